"""The table that maps a register's names for crops and targets to ours."""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator

from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import name_of
from fieldassist.text import base_forms, name_key
from kg_snapshot.entities import Entities
from kg_snapshot.rows import Row, RowError
from kg_snapshot.wide import names

NONE = "none"  # for a name that is known to be none of ours
LONGEST_NAME = 6  # words


class RegisterNames:
    """A later row for the same name, and for a target the same crop, replaces an earlier one."""

    def __init__(self, entities: Entities, facts: Iterable[Fact]) -> None:
        self._entities = entities
        self._crops: dict[str, list[str]] = {}
        self._targets: dict[tuple[str, str], list[str]] = {}  # by name and crop; a blank crop is any
        self._problems = defaultdict(set)
        for fact in facts:
            if fact.relation == "affects":
                self._problems[name_of(fact.object)].add(name_of(fact.subject))
        self.crops_in = functools.cache(self._crops_in)

    def add(self, row: Row, *, built_in: bool = False) -> None:
        """The built-in table may name what this snapshot lacks."""
        key = name_key(row["register name"])
        if not (row["crop"] or row["problem"]):
            raise RowError(f"give a crop, a problem or both; write {NONE} for a name that is none of ours")
        typed = [name for name in names(row["crop"]) if name != NONE]
        crops = [self._entities.crop(name) for name in typed if not built_in or self._entities.find(name, "crop")]
        if not row["problem"]:
            self._crops[key] = crops
            return
        problems = [name for name in names(row["problem"]) if name != NONE]
        for crop in crops if typed else [""]:
            for name in problems:
                if not (built_in or self._entities.find(name, "problem", crop)):
                    raise RowError(f'"{name}" is no known problem{self._entities.suggestion(name, "problem")}')
            self._targets[key, crop] = problems

    def crops(self, name: str) -> list[str] | None:
        """None where the table does not have the name."""
        return self._crops.get(name_key(name))

    def targets(self, name: str, crop: str) -> list[str] | None:
        """Only those that affect the crop. None where the table has none such, and does not say so."""
        typed = self._targets.get((name_key(name), crop), self._targets.get((name_key(name), "")))
        found = [name_of(self._entities.find(problem, "problem", crop)) for problem in typed or ()]
        own = list(dict.fromkeys(problem for problem in found if problem in self._problems.get(crop, ())))
        return own if own or typed == [] else None

    def has_problems(self, crop: str) -> bool:
        return crop in self._problems

    def _crops_in(self, text: str) -> frozenset[str] | None:
        """Ours, of all that the text names. None where it names no crop of the table."""
        found = list(self._named(base_forms(text)))
        return frozenset(crop for crops in found for crop in crops) if found else None

    def _named(self, forms: list[str]) -> Iterator[list[str]]:
        start = 0
        while start < len(forms):
            ends = range(min(len(forms), start + LONGEST_NAME), start, -1)
            end = next((end for end in ends if "".join(forms[start:end]) in self._crops), None)
            if end:
                yield self._crops["".join(forms[start:end])]
            start = end or start + 1
