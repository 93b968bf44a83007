"""What the journal stores. These copy answers and label rows, so that they read the same whatever becomes of those.

A change here that an older release could misread or would drop needs a new migration, if only an empty one.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from fieldassist.answer import Answer, Evidence
from fieldassist.errors import first_fault
from fieldassist.journal.errors import JournalError
from fieldassist.journal.times import YEARS, now
from fieldassist.text import fold, one_line

Kind = Literal["observation", "spray", "season", "unanswered", "wrong"]
Severity = Literal["", "none", "low", "medium", "high"]
SEVERITIES = get_args(Severity)[1:]
FIELD_KINDS: tuple[Kind, ...] = ("observation", "spray", "season")
FEEDBACK_KINDS: tuple[Kind, ...] = ("unanswered", "wrong")
LONGEST_NAME = 200
LONGEST_NOTE = 8000
MOST_PHOTOS = 20
MOST_PROBLEMS = 5


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class SavedLine(Stored):
    kind: str
    text: str
    heading: str = ""
    citations: list[int] = []


class SavedSource(Stored):
    id: str
    source: str
    reviewed: bool
    label: str = ""  # the text of a label row; blank for a fact

    @classmethod
    def of(cls, fact: Evidence) -> Self:
        label = fact.text if fact.relation == "label use" else ""
        return cls(id=fact.id, source=fact.source, reviewed=fact.reviewed, label=label)


class SavedAnswer(Stored):
    question: str
    status: str
    intent: str = ""
    crop: str = ""
    snapshot: str = ""
    problems: list[tuple[str, float]] = []
    lines: list[SavedLine] = []
    sources: list[SavedSource] = []

    @classmethod
    def of(cls, answer: Answer) -> Self:
        lines = [SavedLine(**line.model_dump(include=set(SavedLine.model_fields))) for line in answer.sentences]
        for number, photo in enumerate(answer.photos, start=1):  # a file's name may say where it was taken
            name = one_line(Path(photo.path).name)
            lines = [line.model_copy(update={"text": line.text.replace(name, f"photo {number}")}) for line in lines]
        return cls(
            question=one_line(answer.question)[:LONGEST_NOTE],
            status=answer.status,
            intent=answer.intent or "",
            crop=answer.crop or "",
            snapshot=answer.snapshot or "",
            problems=[(candidate.name, candidate.score) for candidate in answer.candidates[:MOST_PROBLEMS]],
            lines=lines,
            sources=list(map(SavedSource.of, answer.facts)),
        )

    @property
    def settled_problem(self) -> str:
        """Blank where the answer was unsure, or only listed problems: a guess must not be recorded as a finding."""
        named = len(self.problems) == 1 and self.status != "clarify"
        settled = self.status == "answered" if self.intent == "diagnose" else named
        return self.problems[0][0] if self.problems and settled else ""


class SavedPhoto(Stored):
    name: str
    sha256: str


class SavedLabel(Stored):
    """None means not stated."""

    id: str
    text: str  # the whole row as it was printed, with its conditions
    source: str
    snapshot: str
    row: dict[str, Any]  # every field, in the register's words
    registration: str = ""
    actives: str = ""
    groups: list[str] = []  # such as "FRAC 11"
    most_applications: int | None = None
    between: timedelta | None = None
    pre_harvest: timedelta | None = None
    re_entry: timedelta | None = None
    reviewed: bool = False


class _Record(Stored):
    when: AwareDatetime = Field(default_factory=now)
    field: str = ""
    crop: str = ""
    note: str = ""
    struck: bool = False  # entered by mistake: it is kept, but counts for nothing


class _Answered(_Record):
    problem: str = ""
    answer: SavedAnswer | None = None
    photos: list[SavedPhoto] = []


class Observation(_Answered):
    kind: Literal["observation"] = "observation"
    severity: Severity = ""


class Feedback(_Answered):
    kind: Literal["unanswered", "wrong"]


class Spray(_Record):
    kind: Literal["spray"] = "spray"
    product: str
    target: str = ""
    rate: str = ""
    area: str = ""
    operator: str = ""
    label: SavedLabel | None = None  # None where the register has no row for it
    objections: list[str] = []  # the register's: withdrawn, expired, banned, or over the label's rate
    warnings: list[str] = []  # all that were shown before it was saved

    @property
    def re_entry(self) -> datetime | None:
        return None if not self.label or self.label.re_entry is None else self.when + self.label.re_entry

    @property
    def harvest(self) -> datetime | None:
        return None if not self.label or self.label.pre_harvest is None else self.when + self.label.pre_harvest


class Season(_Record):
    """A new crop on a field, from which sprays are counted afresh."""

    kind: Literal["season"] = "season"


Record = Observation | Feedback | Spray | Season
RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="kind")])


@dataclass(frozen=True)
class Entry:
    """One version of a record. `uid` stays the same through corrections, and on any laptop."""

    number: int
    uid: str
    revision: int  # 1 is the original
    saved: datetime
    reason: str
    record: Record


def field_key(name: str) -> str:
    return fold(one_line(name))


def cleaned(name: str, text: str) -> str:
    longest = LONGEST_NOTE if name in ("note", "reason") else LONGEST_NAME
    if len(text) > longest:
        raise JournalError(f"The {name} is longer than {longest} characters. Shorten it.")
    return one_line(text)


def checked[AnyRecord: Record](record: AnyRecord, **changes: Any) -> AnyRecord:
    """As it may be saved. These rules apply on the way in only, so that no later rule makes a record unreadable."""
    if unknown := set(changes) - (set(type(record).model_fields) - {"kind"}):
        raise JournalError(f"This {record.kind} entry has no {min(unknown)}.")
    values = {
        name: cleaned(name, value) if isinstance(value, str) else value
        for name, value in (dict(record) | changes).items()
    }
    if "severity" in values and (severity := values.pop("severity").lower()):
        if severity not in SEVERITIES:
            raise JournalError(f"The severity is one of {', '.join(SEVERITIES)}, or blank.")
        values["severity"] = severity
    try:
        made = type(record).model_validate(values)
    except ValidationError as error:
        raise JournalError(f"The entry cannot be saved ({first_fault(error)}).") from error
    if made.kind in FIELD_KINDS and not field_key(made.field):
        raise JournalError("Name the field.")
    if isinstance(made, Spray) and not made.product:
        raise JournalError("Name the product.")
    if made.when.year not in YEARS:
        raise JournalError(f"The year {made.when.year} cannot be right. Give the date, or set the laptop's clock.")
    return made  # type: ignore[return-value]


def photos_of(record: Record) -> list[SavedPhoto]:
    return record.photos if isinstance(record, _Answered) else []


def answer_of(record: Record) -> SavedAnswer | None:
    return record.answer if isinstance(record, _Answered) else None


def searched_text(record: Record) -> Iterator[str]:
    """Not an answer's whole text, which names many things that were not seen in the field."""
    yield from (value for _, value in record if isinstance(value, str))
    if answer := answer_of(record):
        yield answer.question
        yield from (name for name, _ in answer.problems[:3])
    if isinstance(record, Spray) and record.label:
        yield from (record.label.registration, record.label.actives, *record.label.groups)
