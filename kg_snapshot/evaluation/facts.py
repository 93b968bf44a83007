"""Which facts an answer gives, and which of its sentences say more than their facts. By words, not by our own check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from fieldassist import Answer
from fieldassist.answer import Evidence
from fieldassist.knowledge.records import Fact
from fieldassist.text import content_stems, words
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.rows import SourceError

CONVEYED = 0.6  # the share of a fact's content words that an answer must hold
_ID = regex.compile(r"[a-z2-7]{12}")
_JOINING = "additionally in addition"
_NEGATIONS = {"no", "not"}


class Claim(NamedTuple):
    sentence: str
    premise: str  # the facts that should support it


def conveys(text: str, fact: str) -> bool:
    said, wanted = set(content_stems(text)), content_stems(fact)
    return bool(wanted) and sum(stem in said for stem in wanted) / len(wanted) >= CONVEYED


def recall_precision_f1(found: set[str], right: set[str]) -> tuple[float, float, float]:
    hits = len(found & right)
    return hits / len(right), hits / max(1, len(found)), 2 * hits / (len(found) + len(right))


class FactBook:
    """The facts of all the snapshots under test, so that one which has lost a fact is marked down for it."""

    def __init__(self, facts: Iterable[Fact]) -> None:
        self.by_id = {fact.id: fact for fact in facts}
        self._by_subject = defaultdict(list)
        for fact in self.by_id.values():
            if fact.relation not in ("is a", "affects"):
                self._by_subject[fact.subject].append(fact)

    def require(self, cases: Sequence[Case]) -> None:
        unknown = [
            case.fault(f"no snapshot here has a fact {name}; give an id from `ask --json`, or two words or more")
            for case in cases
            for name in case.facts
            if _ID.fullmatch(name) and name not in self.by_id
        ]
        if unknown:
            raise SourceError(unknown)

    def has_ids(self, case: Case) -> bool:
        return all(name in self.by_id for name in case.facts)

    def score(self, case: Case, text: str) -> tuple[float, float, float]:
        """Precision is among the facts on the same subject and crop, which only ids can tell."""
        right = [self.by_id[name] for name in case.facts if name in self.by_id]
        near = [other for fact in right for other in self._by_subject[fact.subject] if other.crop in ("", fact.crop)]
        texts = {name: name for name in case.facts} | {fact.id: fact.text for fact in (*right, *near)}
        return recall_precision_f1({name for name, fact in texts.items() if conveys(text, fact)}, set(case.facts))


def claims(answer: Answer) -> list[Claim]:
    """Every sentence that cites something."""
    return [Claim(text, " ".join(fact.text for fact in facts)) for _, text, facts in _citing(answer)]


def unsupported(answer: Answer) -> list[bool]:
    """For each stated sentence: whether it has a word, number or "not" that nothing it cites has."""
    stated = [(text, facts) for kind, text, facts in _citing(answer) if kind not in ("option", "question")]
    return [
        bool(_meaning(text) - _meaning(" ".join([_JOINING, *(f"{f.text} {f.subject} {f.crop or ''}" for f in facts)])))
        for text, facts in stated
    ]


def _meaning(text: str) -> set[str]:
    return {*content_stems(text), *_NEGATIONS.intersection(word.text for word in words(text))}


def _citing(answer: Answer) -> Iterator[tuple[str, str, list[Evidence]]]:
    for sentence in answer.sentences:
        if sentence.citations:
            yield sentence.kind, sentence.text, [answer.facts[number - 1] for number in sentence.citations]
