"""What is asked, in the graph's terms and with the conversation's context filled in."""

from dataclasses import dataclass, replace

from fieldassist.models.classifier import Reading
from fieldassist.tank import Order

PROBLEM_INTENTS = (
    "control",
    "prevent",
    "overview",
    "symptoms",
    "cause",
    "conditions",
    "spread",
    "scout",
    "compare",
)
ABOUT_A_PROBLEM = (*PROBLEM_INTENTS, "product")
CROP_INTENTS = ("crop_facts", "fertiliser", "seed_rate", "sowing", "varieties")
PLAN_INTENTS = ("list", "count", "lowest", "highest")


@dataclass(frozen=True)
class Topic:
    crop: str = ""  # the graph's name for it, or the user's if the graph has none
    problem: str = ""  # the user's words, or an entity's id once it is settled
    asked: str = ""  # the field of a tank's order that the answer asked for

    @property
    def problem_name(self) -> str:
        return self.problem.removeprefix("problem:")

    def __str__(self) -> str:
        return " on ".join(filter(None, [self.problem_name, self.crop]))


@dataclass(frozen=True)
class Doubt:
    """A crop's name that could stand for others."""

    typed: str
    crops: tuple[str, ...]


@dataclass(frozen=True)
class Request:
    question: str
    intent: str
    reading: Reading
    topics: tuple[Topic, ...]
    detail: str = ""  # the words that narrow the question, beyond its intent and names
    signs: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    replies: tuple[tuple[str, bool | None], ...] = ()  # signs that were asked about, and whether they are seen
    products: tuple[str, ...] = ()
    order: Order | None = None  # a tank question's measures. Its product, crop and target are the fields above
    variety: str = ""
    doubt: Doubt | None = None
    notes: tuple[str, ...] = ()  # corrections, to be shown

    def about(self, *topics: Topic) -> "Request":
        return replace(self, topics=topics, doubt=None, notes=())

    def on_crop(self, crop: str) -> "Request":
        return self.about(*dict.fromkeys(Topic(crop, topic.problem) for topic in self.topics))
