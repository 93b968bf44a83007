"""Compares the default with the paper's method and its ablations, by the measures of `fieldassist eval`."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import regex
from baselines import Baselines, on_logits, on_probabilities
from figures import CASES, mean_with_interval, read_cases, row, share
from tqdm import tqdm

from fieldassist import Answer, Assistant
from fieldassist.answering.retrieval import title
from fieldassist.answering.writer import select, write
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.method import decoding
from fieldassist.models.pack import Pack
from fieldassist.safety.check import supporting_facts
from fieldassist.text import content_stems
from fieldassist_export.judges import entailment
from kg_snapshot.evaluation import cases as tables
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.evaluation.facts import Claim, FactBook, claims
from kg_snapshot.evaluation.trial import ask, on_trial
from kg_snapshot.evaluation.writing import enquiries

JUDGE = "facebook/bart-large-mnli"
OURS = ("Retrieved facts, all quoted", "`--facts-only`", "Default")


@dataclass
class Outcome:
    method: str
    case: int
    claims: list[Claim]
    given: int = 0  # facts put before the decoder
    worded: int = 0  # of those, how many came back in sentences that pass our check


def of_default(number: int, answer: Answer) -> Outcome:
    kinds = [
        sentence.kind
        for sentence in answer.sentences
        for cited in sentence.citations
        if answer.facts[cited - 1].relation not in ("treated with", "warning")
    ]
    return Outcome(OURS[2], number, claims(answer), len(kinds), kinds.count("written"))


def ours(assistant: Assistant, number: int, case: Case) -> Iterator[Outcome]:
    paths = [path for enquiry in enquiries(assistant, case.question) for path in enquiry.weighing.paths]
    yield Outcome(
        OURS[0], number, [Claim(path.end.full_text, path.end.full_text) for path in paths if path.fits_intent]
    )
    yield Outcome(OURS[1], number, claims(ask(assistant, case, facts_only=True)))
    yield of_default(number, ask(assistant, case, facts_only=False))


def baselines(assistant: Assistant, number: int, question: str, right: Sequence[Fact]) -> Iterator[Outcome]:
    for method, draft in Baselines(assistant).drafts(question, right[0].crop).items():
        # A sentence cut off by the token limit, and list numbers, are not held against it.
        sentences = [part.strip() for part in regex.findall(r"(?:[^.!?\n]|\.(?=\d))+[.!?]", draft.text)]
        sentences = [sentence for sentence in sentences if len(content_stems(sentence)) > 1]
        premise = " ".join(fact.full_text for fact in draft.given or right)
        premise = f"This is about {title(right[0].subject, right[0].crop)}. {premise}"
        worded = {fact for sentence in sentences for fact in supporting_facts(sentence, draft.given)}
        yield Outcome(method, number, [Claim(one, premise) for one in sentences], len(draft.given), len(worded))


def compare_weightings(assistant: Assistant, questions: Sequence[str]) -> None:
    """What h should be in the paper's formula: judged by how many facts the decoder words acceptably."""
    context = assistant.contexts.writer
    results: dict[str, list[bool]] = defaultdict(list)
    for enquiry in (enquiry for question in questions for enquiry in enquiries(assistant, question)):
        selection = select(enquiry)
        weights = decoding.token_weights(context.decoder.token_similarity(selection.vectors))
        scorers: dict[str, decoding.Scorer] = {
            "No weighting": decoding.unweighted,
            "Probabilities": on_probabilities(weights),
            "Raw logits": on_logits(weights),
            "Centred logits": decoding.kg_weighted(weights),
        }
        for name, scorer in scorers.items():
            lines = write(enquiry.question, selection, context, scorer)
            worded = [line for line in lines if line.heading not in ("Pesticides", "Note")]
            results[name] += [line.kind == "quoted" for line in worded for _ in line.cites]
    for name, quoted in results.items():
        row(name, share(quoted))


def report(results: Sequence[Outcome], cases: Sequence[Case], book: FactBook) -> None:
    made = [claim for one in results for claim in one.claims]
    flagged = {claim for claim, entailed in zip(made, entailment(JUDGE, made), strict=True) if not entailed}
    row("Method", "Fact recall", "Fact precision", "Fact F1", "Unsupported sentences", "Facts that had to be quoted")
    for method in dict.fromkeys(one.method for one in results):
        own = [one for one in results if one.method == method]
        scores = [book.score(cases[one.case], " ".join(claim.sentence for claim in one.claims)) for one in own]
        recall, precision, f1 = zip(*scores, strict=True)
        given = sum(one.given for one in own)
        quoted = f"{1 - sum(one.worded for one in own) / given:.0%}" if given else "-"
        flags = share(claim in flagged for one in own for claim in one.claims)
        row(method, f"{np.mean(recall):.3f}", f"{np.mean(precision):.3f}", mean_with_interval(f1), flags, quoted)
    for claim in sorted({claim for one in results if one.method == OURS[2] for claim in one.claims} & flagged):
        print(f"Flagged in the default: {claim.sentence!r}, citing {claim.premise!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--untuned", type=Path, help="a pack whose decoder has no adapter; it adds the baselines")
    parser.add_argument("--weightings", action="store_true", help="compare weightings on the development cases")
    parser.add_argument("--save", type=Path, help="write every sentence here; the baselines' are reused on a rerun")
    options, assistant = parser.parse_args(), Assistant()
    snapshot = Snapshot(assistant.home.snapshot_file(assistant.home.current().snapshot))
    with ExitStack() as opened:
        untuned = options.untuned and opened.enter_context(on_trial(Pack(options.untuned), snapshot, assistant.home))
        if options.weightings:
            questions = [case["question"] for case in read_cases(CASES / "facts_dev.jsonl")[::2]]
            return compare_weightings(untuned or assistant, questions)
        cases, book = tables.read_cases(CASES / "facts_test.jsonl"), FactBook(snapshot.rows("facts", Fact))
        book.require(cases)
        saved = read_cases(options.save) if options.save and options.save.exists() else []
        saved = [one | {"claims": list(map(Claim._make, one["claims"]))} for one in saved if one["method"] not in OURS]
        results = [Outcome(**one) for one in saved]
        for number, case in enumerate(tqdm(cases, desc="Answering", mininterval=10)):
            if untuned and not saved:
                results += baselines(untuned, number, case.question, [book.by_id[name] for name in case.facts])
            results += ours(assistant, number, case)
    if options.save:
        options.save.write_text("".join(f"{json.dumps(asdict(one))}\n" for one in results), encoding="utf-8")
    return report(results, cases, book)


if __name__ == "__main__":
    main()
