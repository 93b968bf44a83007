"""Typed query plans: the logical forms that questions about sets and numbers are parsed into."""

from dataclasses import dataclass
from typing import Literal

from fieldassist.knowledge.records import Fact

Operation = Literal["list", "count", "lowest", "highest"]
Comparison = Literal["lt", "le", "gt", "ge", "eq"]


@dataclass(frozen=True)
class Link:
    """The target stands in `relation` to any one of `entities`."""

    relation: str
    entities: tuple[str, ...]
    inward: bool = False  # the target is the fact's object
    negated: bool = False


@dataclass(frozen=True)
class Bound:
    """A range meets a bound when any part of it does."""

    relation: str
    comparison: Comparison
    value: float


@dataclass(frozen=True)
class Plan:
    kind: str
    operation: Operation = "list"
    links: tuple[Link, ...] = ()
    bounds: tuple[Bound, ...] = ()
    ranked_by: str = ""
    top: int = 1
    crop: str = ""  # facts that hold for another crop do not count


@dataclass(frozen=True)
class Match:
    entity: str
    facts: tuple[Fact, ...]  # one for each condition met, the ranked one last
