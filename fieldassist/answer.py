"""What a question gives: a stream of events that ends in an `Answer`."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel

Status = Literal["answered", "clarify", "unknown", "error"]
SentenceKind = Literal["title", "written", "seen", "quoted", "label", "notice", "question", "option"]
Box = tuple[float, float, float, float]  # left, top, right and bottom, as fractions of the upright photo


class Candidate(BaseModel):
    name: str
    aliases: list[str]
    crop: str | None
    score: float
    matched: list[str] = []  # the recorded signs that fit a description
    taught: bool | None = None  # with a photo: whether it was learnt from photos, or is only matched by its words


class Point(BaseModel):
    """A thing that was counted."""

    x: float
    y: float
    label: str


class PhotoFinding(BaseModel):
    path: str
    flaw: str | None = None  # why it was set aside: dark, glaring, blurred, tiny or no plant
    tiles: int = 0
    regions: list[Box] = []  # the parts that spoke most for the first candidate
    points: list[Point] = []


class Evidence(BaseModel):
    """A fact or a label row. Its place in `Answer.facts`, from 1, is its citation number."""

    id: str
    text: str
    source: str
    reviewed: bool
    subject: str
    relation: str
    crop: str | None


class WeighedPath(BaseModel):
    facts: list[str]
    text: str
    similarity: float
    entropy_gain: float | None  # None where the path was not probed
    score: float
    kept: bool
    reason: str


class Sentence(BaseModel):
    """`written` ones are the decoder's and have passed the check. `seen` ones are the vision-language model's, have
    passed its guard, and are not facts. All others come from code.
    """

    kind: SentenceKind
    text: str
    citations: list[int] = []
    heading: str = ""  # only on the first sentence under it

    @property
    def marks(self) -> str:
        return f" [{', '.join(map(str, self.citations))}]" if self.citations else ""

    @property
    def bullet(self) -> str:
        return "- " if self.kind in ("written", "seen", "quoted", "label") else ""

    def __str__(self) -> str:
        line = f"{self.bullet}{self.text}{self.marks}"
        return f"{self.heading}:\n{line}" if self.heading else line


class Answer(BaseModel):
    status: Status
    question: str
    answer: str
    intent: str | None = None
    crop: str | None = None
    candidates: list[Candidate] = []
    count: int | None = None
    options: list[str] = []  # the replies that a `clarify` offers
    photos: list[PhotoFinding] = []
    facts: list[Evidence] = []
    sentences: list[Sentence] = []
    paths: list[WeighedPath] = []
    provider: str | None = None
    snapshot: str | None = None
    timings_ms: dict[str, float] = {}

    def to_json(self, *, explain: bool = False) -> dict[str, Any]:
        left_out = {"count": self.count is None, "paths": not explain, "photos": not self.photos}
        return self.model_dump(exclude={key for key, absent in left_out.items() if absent})


@dataclass(frozen=True)
class Understood:
    intent: str
    crop: str | None
    candidates: list[Candidate]


@dataclass(frozen=True)
class Facts:
    """The likely evidence, found before the language model runs. The entropy filter may still change it."""

    facts: list[Evidence]


@dataclass(frozen=True)
class Done:
    answer: Answer


Event = Understood | Facts | Sentence | Done
