"""An answer before the language model has run: finished lines, and evidence still to be filtered and worded."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fieldassist.answer import Candidate, PhotoFinding, SentenceKind, Status
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact, LabelUse
from fieldassist.knowledge.schema import name_of
from fieldassist.method.filtering import Path, Weighing
from fieldassist.understanding.request import Request, Topic


@dataclass(frozen=True)
class Line:
    kind: SentenceKind
    text: str
    cites: Sequence[Fact | LabelUse] = ()
    heading: str = ""


@dataclass(frozen=True)
class Enquiry:
    """The candidate paths about one subject on one crop."""

    subject: str
    crop: str
    question: str
    weighing: Weighing
    warnings: Sequence[Fact]  # shown with any advice, whatever the filter thinks
    banned: Sequence[Path]


@dataclass
class Outline:
    status: Status
    blocks: list[Line | Enquiry]
    candidates: list[Candidate] = field(default_factory=list)
    options: dict[str, Request] = field(default_factory=dict)
    count: int | None = None
    crop: str = ""  # a photo's guess, which is shown but settles nothing
    photos: list[PhotoFinding] = field(default_factory=list)
    settled: list[Topic] = field(default_factory=list)  # what a follow-up's "it" would mean


def notice(text: str) -> Line:
    return Line("notice", text)


def quoted(fact: Fact, heading: str = "", lead: str = "") -> Line:
    return Line("quoted", lead + fact.full_text, [fact], heading)


def refusal(text: str) -> Outline:
    return Outline("unknown", [notice(text)])


def candidate(knowledge: Knowledge, entity: str, crop: str, score: float, matched: Sequence[Fact] = ()) -> Candidate:
    return Candidate(
        name=name_of(entity),
        aliases=knowledge.lexicon.names(entity, crop)[1:],
        crop=crop or None,
        score=round(score, 4),
        matched=[fact.text for fact in matched],
    )


def merged(outlines: Sequence[Outline]) -> Outline:
    """Answers first, then what was skipped, then the one question back."""
    by_status = {
        status: [part for part in outlines if part.status == status] for status in ("answered", "unknown", "clarify")
    }
    asking, *later = by_status["clarify"] or [Outline("clarify", [])]
    skipped = [
        notice(f"Skipped for now: {topic}. Ask about it on its own.") for part in later for topic in part.settled
    ]
    shown = by_status["answered"] + by_status["unknown"]
    parts = [*by_status["answered"], asking, *by_status["unknown"]]
    return Outline(
        status="answered" if by_status["answered"] else "clarify" if by_status["clarify"] else "unknown",
        blocks=[block for part in shown for block in part.blocks] + skipped + asking.blocks,
        candidates=[found for part in parts for found in part.candidates],
        options=asking.options,
        count=outlines[0].count,
        settled=[topic for part in [*parts, *later] for topic in part.settled],
    )
