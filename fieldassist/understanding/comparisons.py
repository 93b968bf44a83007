"""The numbers in a question about sets, and how each is compared."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import get_args

import regex

from fieldassist.knowledge.plans import Comparison
from fieldassist.models.classifier import Reading
from fieldassist.text import fold

COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)
_SMALL_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_FIGURE = regex.compile(
    rf"(?<number>(?<![\w.])-?\d+(?:[.,]\d+)?|\b(?:{'|'.join(_SMALL_NUMBERS)})\b)(?= ?°? ?(?<unit>%|[a-z/]*))",
    regex.IGNORECASE,
)
_UNITS = {"degree": "c", "degrees": "c", "percent": "%", "day": "days", "d": "days", "tonnes": "t/ha"}
# A wrong comparison inverts the answer, so plain wordings are read by rule, and only the rest by the tagger.
_AFTER: dict[Comparison, str] = {
    "le": r"(?:or|and) (?:less|fewer|under|below|lower|earlier|sooner|shorter|before)|at most|max",
    "ge": r"(?:or|and) (?:more|above|over|higher|later|longer|up|better|after|greater)|plus|\+|onwards|at least",
}
_BEFORE: dict[Comparison, str] = {
    "le": r"at most|up to|within|<=|≤|maximum of|not? (?:more|higher|longer|later|greater) than|between \S+ ?\S* and",
    "ge": r"at least|>=|≥|minimum of|since|not? (?:less|lower|fewer|shorter|earlier) than|between",
    "lt": r"under|below|before|<|(?:less|fewer|lower|shorter|earlier|smaller) than",
    "gt": r"over|above|after|>|exceeding|(?:more|greater|higher|longer|later|bigger) than",
    "eq": r"exactly|=",
}


@dataclass(frozen=True)
class Figure:
    words: range
    value: float | None  # None where it reads two ways, as "1,500" does
    unit: str
    comparison: Comparison | None


def figures(reading: Reading, in_names: Collection[int]) -> Iterator[Figure]:
    for found in _FIGURE.finditer(reading.text):
        covered = [at for at, word in enumerate(reading.words) if found.start() <= word.start < found.end()]
        if not covered or covered[0] in in_names:
            continue
        stretch, number, unit = range(covered[0], covered[-1] + 1), fold(found["number"]), fold(found["unit"])
        before, after = fold(reading.text[: found.start()]), fold(reading.text[found.end() :])
        ruled = [
            name for name, said in _AFTER.items() if regex.match(rf" ?(?:\S+ )?(?:{said})(?!\w| ?\d| than)", after)
        ]
        ruled += [
            name for name, said in _BEFORE.items() if regex.search(rf"(?<!not? |\w)(?:{said})(?: ph)? ?$", before)
        ]
        tagged = [name for name in COMPARISONS if name in reading.roles(stretch)]
        if number in _SMALL_NUMBERS:
            if ruled or "top" in reading.roles(stretch):  # not the "one" of "which one"
                yield Figure(stretch, _SMALL_NUMBERS.index(number), _UNITS.get(unit, unit), next(iter(ruled), None))
            continue
        value = None if regex.fullmatch(r"\d+,\d{3}", number) else float(number.replace(",", "."))
        yield Figure(stretch, value, _UNITS.get(unit, unit), next(iter(ruled + tagged), None))
