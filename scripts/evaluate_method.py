"""Compares the default with the paper's method and its ablations, on questions with known right facts."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import regex
import torch
from baselines import Baselines, on_logits, on_probabilities
from figures import CASES, mean_with_interval, read_cases, recall_precision_f1, row, share
from tqdm import tqdm
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from fieldassist import Answer, Assistant, Conversation
from fieldassist.answering.outline import Enquiry
from fieldassist.answering.retrieval import title
from fieldassist.answering.writer import select, write
from fieldassist.knowledge.records import Fact
from fieldassist.method import decoding
from fieldassist.safety.check import supporting_facts
from fieldassist.text import content_stems
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

JUDGE = "facebook/bart-large-mnli"
CONVEYED = 0.6  # the share of a fact's content words that an answer must hold
OURS = ("Retrieved facts, all quoted", "`--facts-only`", "Default")


@dataclass
class Outcome:
    method: str
    case: int
    claims: list[tuple[str, str]]  # each sentence, with the facts that should support it
    given: int = 0  # facts put before the decoder
    worded: int = 0  # of those, how many came back in sentences that pass our check


def enquiries(assistant: Assistant, question: str) -> list[Enquiry]:
    request = assistant.parts.interpreter.interpret(question, "", Conversation())
    return [block for block in assistant.parts.router.outline(request).blocks if isinstance(block, Enquiry)]


def of_answer(method: str, case: int, answer: Answer) -> Outcome:
    cited = [(sentence, [answer.facts[number - 1] for number in sentence.citations]) for sentence in answer.sentences]
    claims = [(sentence.text, " ".join(fact.text for fact in facts)) for sentence, facts in cited if facts]
    if method != "Default":
        return Outcome(method, case, claims)
    wordable = [
        (one.kind, fact) for one, facts in cited for fact in facts if fact.relation not in ("treated with", "warning")
    ]
    return Outcome(method, case, claims, len(wordable), sum(kind == "written" for kind, _ in wordable))


def outcomes(
    assistant: Assistant, case: int, question: str, right: Sequence[Fact], baselines: bool
) -> Iterator[Outcome]:
    paths = [path for enquiry in enquiries(assistant, question) for path in enquiry.weighing.paths if path.fits_intent]
    yield Outcome(OURS[0], case, [(path.end.full_text, path.end.full_text) for path in paths])
    yield of_answer(OURS[1], case, assistant.ask(question, facts_only=True))
    yield of_answer(OURS[2], case, assistant.ask(question))
    for method, draft in Baselines(assistant).drafts(question, right[0].crop).items() if baselines else ():
        # A sentence cut off by the token limit, and list numbers, are not held against it.
        sentences = [part.strip() for part in regex.findall(r"(?:[^.!?\n]|\.(?=\d))+[.!?]", draft.text)]
        sentences = [sentence for sentence in sentences if len(content_stems(sentence)) > 1]
        premise = " ".join(fact.full_text for fact in draft.given or right)
        premise = f"This is about {title(right[0].subject, right[0].crop)}. {premise}"
        worded = {fact for sentence in sentences for fact in supporting_facts(sentence, draft.given)}
        yield Outcome(method, case, [(sentence, premise) for sentence in sentences], len(draft.given), len(worded))


@torch.no_grad()
def unsupported(claims: set[tuple[str, str]]) -> set[tuple[str, str]]:
    tokenizer = AutoTokenizer.from_pretrained(JUDGE)
    judge = AutoModelForSequenceClassification.from_pretrained(JUDGE, dtype=torch.bfloat16).eval()
    ordered, flagged = sorted(claims, key=lambda claim: (len("".join(claim)), claim)), set()
    for start in tqdm(range(0, len(ordered), 16), desc="Judging", mininterval=10):
        batch = ordered[start : start + 16]
        sentences, premises = map(list, zip(*batch, strict=True))
        verdicts = judge(**tokenizer(premises, sentences, padding=True, return_tensors="pt")).logits.argmax(dim=-1)
        flagged |= {
            claim
            for claim, verdict in zip(batch, verdicts, strict=True)
            if verdict != judge.config.label2id["entailment"]
        }
    return flagged


def conveyed(text: str, facts: Sequence[Fact]) -> set[str]:
    said = set(content_stems(text))
    return {fact.id for fact in facts if np.mean([stem in said for stem in content_stems(fact.text)]) >= CONVEYED}


def compare_weightings(assistant: Assistant, questions: Sequence[str]) -> None:
    """What h should be in the paper's formula: judged by how many facts the decoder words acceptably."""
    context = assistant.contexts.writer
    results: dict[str, list[bool]] = defaultdict(list)
    for enquiry in (enquiry for question in questions for enquiry in enquiries(assistant, question)):
        selection = select(enquiry)
        weights = decoding.token_weights(context.decoder.token_similarity(selection.vectors))
        scorers = {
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weightings", action="store_true", help="compare weightings on the development cases")
    parser.add_argument("--save", type=Path, help="write every sentence here; the baselines' are reused on a rerun")
    options = parser.parse_args()
    assistant = Assistant()
    if options.weightings:
        compare_weightings(assistant, [case["question"] for case in read_cases(CASES / "facts_dev.jsonl")[::2]])
        return
    facts = {fact.id: fact for fact in compile_sources([STARTER]).facts}
    cases = read_cases(CASES / "facts_test.jsonl")
    rights = [[facts[fact_id] for fact_id in case["facts"]] for case in cases]
    saved = read_cases(options.save) if options.save and options.save.exists() else []
    results = [Outcome(**one) for one in saved if one["method"] not in OURS]
    for outcome in results:
        outcome.claims = [(sentence, premise) for sentence, premise in outcome.claims]  # JSON has no tuples
    for index, case in enumerate(tqdm(cases, desc="Answering", mininterval=10)):
        results += outcomes(assistant, index, case["question"], rights[index], baselines=not saved)
    if options.save:
        options.save.write_text("".join(f"{json.dumps(asdict(one))}\n" for one in results), encoding="utf-8")
    flagged = unsupported({claim for one in results for claim in one.claims})

    row("Method", "Fact recall", "Fact precision", "Fact F1", "Unsupported sentences", "Facts that had to be quoted")
    for method in dict.fromkeys(one.method for one in results):
        own, scores = [one for one in results if one.method == method], []
        for one in own:
            right = rights[one.case]
            known = assistant.parts.knowledge.graph.facts(right[0].subject, right[0].crop)
            said = conveyed(
                " ".join(sentence for sentence, _ in one.claims),
                [fact for fact in known if fact.relation not in ("is a", "affects")],
            )
            scores.append(recall_precision_f1(said, {fact.id for fact in right}))
        recall, precision, f1 = zip(*scores, strict=True)
        given = sum(one.given for one in own)
        quoted = f"{1 - sum(one.worded for one in own) / given:.0%}" if given else "-"
        claims = [claim in flagged for one in own for claim in one.claims]
        row(
            method, f"{np.mean(recall):.3f}", f"{np.mean(precision):.3f}", mean_with_interval(f1), share(claims), quoted
        )
    for sentence, premise in sorted(
        {claim for one in results if one.method == "Default" for claim in one.claims} & flagged
    ):
        print(f"Flagged in the default: {sentence!r}, citing {premise!r}")


if __name__ == "__main__":
    main()
