"""The rows of a snapshot's tables."""

from dataclasses import dataclass
from datetime import date, timedelta

import regex

from fieldassist.knowledge.schema import place
from fieldassist.measures.numbers import MeasureError
from fieldassist.measures.periods import read_period
from fieldassist.measures.rates import Rate, read_rate
from fieldassist.measures.units import Customs
from fieldassist.text import listed, name_key

_UNITED_STATES = {name_key(name) for name in ("US", "USA", "United States", "United States of America")}
_STRENGTH = regex.compile(r" \(?\d[\d.,]*(?:E\d+)? ?(?:%|\S+/\S).*|(?<=\w) \(.*\)$")
_COUNT = regex.compile(
    r"(?i)(\d{1,3})(?:\.0)?(?: (?:applications?|sprays?|times))?(?:(?: per | an? | ?/ ?)(?:season|crop|year))?"
)
_CODE = r"(?P<code>(?:(?:BM|[MPU]) ?)?\d{1,2}(?:\.\d)?[A-F]?|UN[A-Z]?|NC|[A-Z]\d?)\b"
_GROUPS = regex.compile(rf"\b(FRAC|IRAC|HRAC)[ :]*(?:GROUP |CODE )?{_CODE}(?: ?(?:[+,;/&]|AND) ?{_CODE})*")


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
    """One use of a product on one crop, in the register's own words. Blank means not stated.

    Each property reads a field. It is None where that is blank, or is not one plain figure; it is never zero for those.
    """

    id: str
    product: str
    crop: str  # blank where the register's crop is none of ours, and in a row about the product as a whole
    target: str  # our problems, parted by semicolons; blank where the register's target is none of ours
    country: str
    source: str
    registration: str = ""
    actives: str = ""
    rate: str = ""
    pre_harvest_interval: str = ""
    re_entry_interval: str = ""
    conditions: str = ""
    buffer_zones: str = ""
    resistance_groups: str = ""
    most_applications: str = ""
    application_interval: str = ""
    growth_stages: str = ""
    water_volume: str = ""
    withdrawn: bool = False
    last_day: str = ""  # of use, as an ISO date
    listed_as: str = ""  # the register's name for the crop and target
    other_names: str = ""  # that the same registration is sold under
    dated: str = ""  # the register's ISO date. A snapshot holds it once, so that a new date changes no row
    reviewed: bool = False

    @property
    def targets(self) -> list[str]:
        return items(self.target)

    @property
    def purpose(self) -> str:
        """What the row is for, in our names and in the register's."""
        ours = [self.target and f"against {listed(self.targets)}", self.crop and f"on {self.crop}"]
        return ", ".join(
            filter(None, [" ".join(filter(None, ours)), self.listed_as and f'listed as "{self.listed_as}"'])
        )

    @property
    def active_names(self) -> list[str]:
        return active_names(self.actives)

    @property
    def groups(self) -> frozenset[str]:
        """Such as "FRAC 11" and "IRAC 3A"."""
        return resistance_groups(self.resistance_groups)

    @property
    def customs(self) -> Customs:
        return Customs("US" if name_key(self.country) in _UNITED_STATES else None, points=True)

    @property
    def dose(self) -> Rate | None:
        try:
            return read_rate(self.rate, self.customs)
        except MeasureError:
            return None

    @property
    def application_limit(self) -> int | None:
        found = _COUNT.fullmatch(self.most_applications)
        return int(found[1]) if found else None

    @property
    def between_applications(self) -> timedelta | None:
        """The least that the label allows."""
        period = read_period(self.application_interval)
        return period.shortest if period else None

    @property
    def pre_harvest(self) -> timedelta | None:
        """Of a range, the longer end. A growth stage is no length of time."""
        period = read_period(self.pre_harvest_interval)
        return period.longest if period else None

    @property
    def re_entry(self) -> timedelta | None:
        period = read_period(self.re_entry_interval)
        return period.longest if period else None

    @property
    def last_day_of_use(self) -> date | None:
        return date.fromisoformat(self.last_day) if self.last_day else None


def items(cell: str) -> list[str]:
    return [item.strip() for item in cell.split(";") if item.strip()]


def active_names(actives: str) -> list[str]:
    """Without their strengths."""
    return list(dict.fromkeys(_STRENGTH.sub("", active) for active in items(actives)))


def resistance_groups(text: str) -> frozenset[str]:
    """A scheme holds for the codes after it: "FRAC 3 + 11". M03 is M3."""
    return frozenset(
        f"{found[1]} {regex.sub(r'(?<![0-9])0+(?=[0-9])| ', '', code)}"
        for found in _GROUPS.finditer(text.upper())
        for code in found.captures("code")
    )


@dataclass(frozen=True)
class Tables:
    facts: list[Fact]
    names: list[Name]
    labels: list[LabelUse]
