"""The rows of a snapshot's tables."""

from dataclasses import dataclass

from fieldassist.knowledge.schema import place


@dataclass(frozen=True, slots=True)
class Fact:
    id: str
    subject: str
    relation: str
    object: str
    text: str
    source: str
    crop: str = ""  # the one crop that it holds for; blank for any
    part: str = ""
    caution: str = ""
    reviewed: bool = False
    rank: int = 0  # its row among the subject's facts of this relation: the most useful come first
    low: float | None = None
    high: float | None = None
    unit: str = ""

    @property
    def full_text(self) -> str:
        return f"{self.text} Caution: {self.caution}" if self.caution else self.text

    @property
    def order(self) -> tuple[int, int, str]:
        return place(self.relation), self.rank, self.id


@dataclass(frozen=True, slots=True)
class Name:
    name: str
    entity: str
    crop: str = ""  # "fruit borer" names one insect on tomato, and another on eggplant


@dataclass(frozen=True, slots=True)
class LabelUse:
    """One use of a product, in the register's own words. Blank means not stated."""

    id: str
    product: str
    crop: str
    target: str
    country: str
    source: str
    registration: str = ""
    actives: str = ""
    rate: str = ""
    pre_harvest_interval: str = ""
    re_entry_interval: str = ""
    conditions: str = ""
    reviewed: bool = False


@dataclass(frozen=True)
class Tables:
    facts: list[Fact]
    names: list[Name]
    labels: list[LabelUse]
