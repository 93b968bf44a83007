"""From answers to figures. A measure counts only the questions that say what it should expect."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from fieldassist import Answer
from fieldassist.files import Versioned
from kg_snapshot.evaluation import facts
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.evaluation.intervals import Difference, Estimate, Statistic, Tally, difference, estimate, ratio
from kg_snapshot.evaluation.judging import judged

Tallies = dict[str, Tally]  # one question's, by measure
MEASURES = {
    "as_expected": "As expected",
    "fact_recall": "Fact recall",
    "fact_precision": "Fact precision",
    "fact_f1": "Fact F1",
    "unsupported": "Unsupported",
    "not_entailed": "Flagged by judge",
    "top1": "Diagnosis, top-1",
    "top3": "Diagnosis, top-3",
    "sure_but_wrong": "Answered but wrong",
    "bleu": "BLEU",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "bertscore": "BERTScore",
    "rejected": "Decoder, rejected",
    "conveyed": "Decoder, recall",
    "worded": "Decoder, passed",
    "drafted": "Decoder, drafted",
}
LOWER_IS_BETTER = ("unsupported", "not_entailed", "sure_but_wrong", "rejected")
SIGNIFICANT = 0.05


class Scored(NamedTuple):
    case: Case
    answer: Answer
    tallies: Tallies


class Figure(BaseModel):
    questions: int
    estimates: list[Estimate | None]  # one for each system; None where it gave nothing to measure
    difference: Difference | None = None


class Report(Versioned):
    systems: list[dict[str, str]]
    questions: int
    figures: dict[str, Figure]
    notes: list[str]


def has_overlap_libraries() -> bool:
    return bool(find_spec("sacrebleu") and find_spec("rouge_score"))


def prose(answer: Answer) -> str:
    """What is compared with a reference: no titles, notices, questions back or citation marks."""
    return " ".join(one.text for one in answer.sentences if one.kind not in ("title", "notice", "question"))


def diagnosis(case: Case, answer: Answer) -> Tallies:
    ranks, sure = case.ranks(answer), answer.status == "answered"
    top1 = any(ranks[:1])
    return {"top1": (top1, 1), "top3": (any(ranks[:3]), 1), "sure_but_wrong": (sure and not top1, sure)}


@dataclass(frozen=True)
class Scorer:
    book: facts.FactBook = field(default_factory=lambda: facts.FactBook([]))
    bertscore: str | None = None  # models, by name or folder
    judge: str | None = None

    def try_models(self) -> None:
        """So that a missing one fails before the questions are asked, not after."""
        if self.bertscore:
            judged("bertscore", self.bertscore, [])
        if self.judge:
            judged("entailment", self.judge, [])

    def score(self, cases: Sequence[Case], answers: Sequence[Answer]) -> list[Scored]:
        scored = [Scored(*pair, self._tallies(*pair)) for pair in zip(cases, answers, strict=True)]
        if referenced := [one for one in scored if one.case.reference]:
            self._compare_with_references(referenced)
        if self.judge:
            claims = [claim for answer in answers for claim in facts.claims(answer)]
            entailed = dict(zip(claims, judged("entailment", self.judge, claims), strict=True))
            for one in scored:
                flags = [not entailed[claim] for claim in facts.claims(one.answer)]
                one.tallies["not_entailed"] = (sum(flags), len(flags))
        return scored

    def notes(self, cases: Sequence[Case]) -> list[str]:
        """Why a figure is absent."""
        notes = []
        if not any(case.facts for case in cases):
            notes.append("No fact recall: no question has `facts`.")
        if not any(case.problems for case in cases):
            notes.append("No diagnosis accuracy: no question has a `problem`.")
        if not any(case.reference for case in cases):
            return [*notes, "No BLEU, ROUGE or BERTScore: no question has a `reference`."]
        if not has_overlap_libraries():
            notes.append("No BLEU or ROUGE: their libraries are missing. Install fieldassist with its `eval` extra.")
        if not self.bertscore:
            notes.append("No BERTScore: it needs torch, bert-score and `--bertscore MODEL` (docs/evaluation.md).")
        return notes

    def _tallies(self, case: Case, answer: Answer) -> Tallies:
        flags = facts.unsupported(answer)
        tallies: Tallies = {"as_expected": (not any(case.misses(answer)), 1), "unsupported": (sum(flags), len(flags))}
        if case.facts:
            recall, precision, f1 = self.book.score(case, " ".join(claim.sentence for claim in facts.claims(answer)))
            tallies["fact_recall"] = (recall, 1)
            if self.book.has_ids(case):
                tallies |= {"fact_precision": (precision, 1), "fact_f1": (f1, 1)}
        return tallies | (diagnosis(case, answer) if case.problems else {})

    def _compare_with_references(self, scored: Sequence[Scored]) -> None:
        pairs = [(prose(one.answer), one.case.reference) for one in scored]
        if has_overlap_libraries():
            from kg_snapshot.evaluation.overlap import Overlap

            overlap = Overlap([reference for _, reference in pairs])
            for one, pair in zip(scored, pairs, strict=True):
                one.tallies.update(overlap.tallies(*pair))
        if self.bertscore:
            for one, score in zip(scored, judged("bertscore", self.bertscore, pairs), strict=True):
                one.tallies["bertscore"] = (score, 1)


def statistic(measure: str) -> Statistic:
    if measure != "bleu":
        return ratio
    from kg_snapshot.evaluation.overlap import corpus_bleu

    return corpus_bleu


def own_scores(tallies: Tallies) -> dict[str, float]:
    scores = {measure: statistic(measure)(np.array(tally, np.float64)) for measure, tally in tallies.items()}
    return {measure: round(score, 4) for measure, score in scores.items() if not np.isnan(score)}


def figures(systems: Sequence[Sequence[Scored]]) -> dict[str, Figure]:
    """Of one system, or of two on the same questions."""
    found = {}
    for measure in MEASURES:
        columns = [[one.tallies[measure] for one in scored if measure in one.tallies] for scored in systems]
        if columns[0]:
            found[measure] = Figure(
                questions=len(columns[0]),
                estimates=[estimate(column, statistic(measure)) for column in columns],
                difference=difference(columns[0], columns[1], statistic(measure)) if columns[1:] else None,
            )
    return found


def verdict(measure: str, change: Difference) -> str:
    if change.p >= SIGNIFICANT:
        return "unclear" if change.low or change.high else "same"
    return "better" if (change.value < 0) == (measure in LOWER_IS_BETTER) else "worse"
