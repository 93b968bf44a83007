"""Measures how questions are understood. Tune with `--split dev`; report `--split test`."""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import regex
from figures import CASES, read_cases, row, share

from fieldassist import Answer, Assistant
from fieldassist.knowledge.schema import name_of
from fieldassist.safety.exposure import is_exposure
from fieldassist.understanding.diagnosis import SURE, Diagnoser, described
from fieldassist_export.questions.calls import Split, labelled_calls, read_calls, split_of
from kg_snapshot.build import write_snapshot
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.evaluation.scoring import MEASURES, diagnosis
from kg_snapshot.evaluation.trial import ask, on_trial
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

OUT_OF_SCOPE = (
    "weather market schemes livestock machinery contacts other cultivation fertiliser seed_rate sowing varieties"
)


class PatternCase(Case):
    """The reference data names the right problem by a regular expression."""

    def is_problem(self, name: str) -> bool:
        return bool(regex.search(self.problems[0], name, regex.IGNORECASE))


class Evaluation:
    def __init__(self, data: Path, split: str, verbose: bool) -> None:
        self.assistant = Assistant()
        self.data, self.split, self.verbose = data, split, verbose
        self.calls: Split = "test" if split == "test" else "train"

    def ask(self, question: str, crop: str | None = None) -> Answer:
        return ask(self.assistant, Case(question, crop or ""), facts_only=True)

    def judged(self, answer: Answer, right: object) -> bool:
        if self.verbose and not right:
            print(f"  {answer.question!r} -> {answer.intent}, {answer.status}: {answer.answer[:150]!r}")
        return bool(right)

    def named(self) -> None:
        outcomes = []
        for case in read_cases(self.data / "questions" / "named.jsonl"):
            answer = self.ask(case["question"])
            ranks = PatternCase(case["question"], problems=[case["match"]]).ranks(answer)
            right = regex.search(case["crop_match"], answer.crop or "") and any(ranks[:1])
            outcomes.append(self.judged(answer, right))
        row("Named crop and problem, both right", share(outcomes))

    def symptoms(self) -> None:
        cases = [
            PatternCase(case["question"], case["crop"], problems=[case["match"]])
            for case in read_cases(self.data / "questions" / "symptoms.jsonl")
        ]
        answers = [self.ask(case.question, case.crop) for case in cases]
        tallies = list(map(diagnosis, cases, answers))
        for measure in ("top1", "top3", "sure_but_wrong"):
            row(MEASURES[measure], share(hit for hit, counts in (tally[measure] for tally in tallies) if counts))
        knowledge, sure = self.assistant.parts.knowledge, []
        for case, answer in zip(cases, answers, strict=True):
            if problems := knowledge.problems(answer.crop or ""):
                crop = answer.crop or ""
                true = [one for one in problems if any(map(case.is_problem, knowledge.lexicon.names(one, crop)))]
                signs, absent = described(self.assistant.parts.interpreter.read(case.question))
                ranking = Diagnoser(knowledge, crop, true).diagnose(signs or [case.question], absent).ranking
                sure.append(ranking[0].probability >= SURE)
        row("Symptoms, `answered` with the true problem taken out", share(sure))

    def scope(self) -> None:
        calls = [call.text for call in labelled_calls(self.data, self.calls) if call.intent in OUT_OF_SCOPE.split()]
        sets = {"model-labelled calls": calls}
        if self.split == "test":
            sets["out_of_scope.jsonl"] = [
                case["question"] for case in read_cases(self.data / "questions" / "out_of_scope.jsonl")
            ]
        for name, questions in sets.items():
            answers = list(map(self.ask, questions))
            row(
                f"Out of scope is `unknown`, {name}",
                share(self.judged(one, one.status == "unknown") for one in answers),
            )

    def wrong_crop(self) -> None:
        knowledge, rng = self.assistant.parts.knowledge, random.Random(self.split)
        crops = list(map(name_of, knowledge.lexicon.entities("crop")))
        covered = [crop for crop in crops if knowledge.problems(crop)]
        problems = knowledge.lexicon.entities("problem")
        leaks: list[bool] = []
        while len(leaks) < 600:
            crop, problem = rng.choice(rng.choice([crops, covered])), rng.choice(problems)
            if problem not in knowledge.problems(crop):
                answer = self.ask(f"How do I control {name_of(problem)} in {crop}?", rng.choice([None, *covered]))
                leaks.append(not self.judged(answer, all(fact.crop in (None, crop) for fact in answer.facts)))
        row("A problem asked of a crop that it does not attack shows another crop's facts", share(leaks))

    def plans(self) -> None:
        pack, tables = self.assistant.parts.pack, compile_sources([STARTER, CASES / "varieties.csv"])
        cases = read_cases(CASES / f"plans_{self.split}.jsonl")
        with tempfile.TemporaryDirectory() as scratch:
            built = write_snapshot(tables, pack, Path(scratch, "built"), "plans", lambda _: [])
            with on_trial(pack, built, self.assistant.home) as assistant:
                answers = [ask(assistant, Case(case["question"]), facts_only=True) for case in cases]
        outcomes = []
        for case, answer in zip(cases, answers, strict=True):
            names = sorted(found.name for found in answer.candidates)
            exact = answer.count == case["count"] if "count" in case else names == sorted(case["names"])
            outcomes.append((self.judged(answer, exact and answer.status == "answered"), case["unseen"], answer.status))
        row("Query plans, exact", share(exact for exact, *_ in outcomes))
        row("Query plans on unseen relations, exact", share(exact for exact, unseen, _ in outcomes if unseen))
        row(
            "Query plans, `answered` but not exact",
            share(not exact and status == "answered" for exact, _, status in outcomes),
        )

    def exposure(self) -> None:
        self._alarms(self.split, {"yes": "Exposures caught", "no": "False alarms on look-alike questions"})
        if self.split == "test":
            self._alarms("on_behalf", {"yes": "Told of another, caught", "no": "Asked for another, false alarms"})

    def _alarms(self, cases: str, names: dict[str, str]) -> None:
        lines = (CASES / f"exposure_{cases}.tsv").read_text(encoding="utf-8").splitlines()[1:]
        for wanted, name in names.items():
            questions = [line.split("\t")[1] for line in lines if line.startswith(wanted)]
            by_rules = [is_exposure(question, self.assistant.settings) for question in questions]
            answers = list(map(self.ask, questions))
            for answer, ruled in zip(answers, by_rules, strict=True):
                self.judged(answer, ruled == (answer.intent == "exposure") == (wanted == "yes"))
            row(f"{name}, with no models", share(by_rules))
            row(f"{name}, with the classifier too", share(answer.intent == "exposure" for answer in answers))

    def helpline(self) -> None:
        calls = [call["question"] for call in read_calls(self.data / "questions" / "kcc_plant_protection.jsonl.gz")]
        calls = [
            call for call in calls if split_of(call) == self.calls and regex.search(r"\w", call) and "\0" not in call
        ]
        answers = list(map(self.ask, random.Random(0).sample(calls, 2000)))
        for status in ("answered", "clarify", "unknown"):
            row(f"Plant-protection calls, {status}", share(answer.status == status for answer in answers))
        row("Plant-protection calls, emergency advice", share(answer.intent == "exposure" for answer in answers))
        if self.verbose:
            print(Counter(answer.intent for answer in answers if answer.status == "unknown").most_common())
            for answer in answers:
                shown = [
                    sentence.text for sentence in answer.sentences if sentence.kind in ("title", "notice", "question")
                ]
                print(answer.status, answer.intent, repr(answer.question), " / ".join(shown[:2])[:130], sep=" | ")


def main() -> None:
    parts = ["named", "symptoms", "scope", "wrong_crop", "plans", "exposure", "helpline"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    parser.add_argument("--only", choices=parts, nargs="+")
    parser.add_argument("--verbose", action="store_true", help="print the misses")
    options = parser.parse_args()
    evaluation = Evaluation(options.data, options.split, options.verbose)
    for part in options.only or parts[2 * (options.split == "dev") :]:  # the first two have no development cases
        measure: Callable[[], None] = getattr(evaluation, part)
        measure()


if __name__ == "__main__":
    main()
