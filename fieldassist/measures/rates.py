"""So much for so much: 1.5-2 L/ha, 30 g per 10 L, 0.2%."""

from dataclasses import dataclass
from fractions import Fraction

import regex

from fieldassist.measures.numbers import NUMBER, MeasureError, exactly, shown
from fieldassist.measures.units import (
    GRAM,
    LITRE,
    ML,
    UNIT,
    Amount,
    Customs,
    NeedsCustom,
    Unit,
    bounded,
    positive,
    read_unit,
)

_SPAN = rf"(?P<low>{NUMBER})(?: ?(?:-|to) ?(?P<high>{NUMBER}))?"
_OF_WHAT = r"(?: (?:of )?(?:water|product|spray|mix)| d'eau)?"
PER = r"(?: ?/ ?| (?:per|par|an?|each|every|(?:in|to|for)(?: each| every| an?)?) )"
RATE = rf"{_SPAN}[ -]?(?P<unit>{UNIT})\.?{_OF_WHAT}{PER}(?:(?P<count>{NUMBER})[ -]?)?(?P<basis>{UNIT}){_OF_WHAT}"
PERCENT = rf"{_SPAN} ?(?:%|per ?cent\b)(?: ?\(?(?P<by>[vw])/v\)?)?"
_SHORT_FORMS = {r"(?<=\d) ?gpa$": " gal/acre", r"/ ?a$": "/acre", r"[ .·](ha|l)-1$": r"/\1"}


@dataclass(frozen=True)
class Rate:
    """From `low` to `high` of the unit, for each `per`. The two are equal unless it is a range."""

    low: Fraction
    high: Fraction
    unit: Unit
    per: Amount

    @property
    def least(self) -> Fraction:
        """Litres or kilograms, for each square metre or litre."""
        return self.low * self.unit.size / self.per.size

    @property
    def most(self) -> Fraction:
        return self.high * self.unit.size / self.per.size

    @property
    def is_for_spraying(self) -> bool:
        return self.unit.kind in ("volume", "mass") and self.per.unit.kind in ("area", "volume")

    @property
    def units(self) -> str:
        return f"{self.unit.name}/{self.per.unit.name if self.per.number == 1 else self.per}"

    def spelt(self) -> str:
        """Its upper end, unrounded, in a spelling with one reading."""
        return f"{exactly(self.high)} {self.unit.name}/{exactly(self.per.number)} {self.per.unit.name}".replace(
            "/1 ", "/"
        )

    def __str__(self) -> str:
        return f"{'-'.join(map(shown, dict.fromkeys([self.low, self.high])))} {self.units}"


def read_rate(text: str, customs: Customs) -> Rate:
    """The whole text must be the rate: "g a.i./ha", "L/ha/year" and "g/L of compost" mean something else."""
    typed = bounded(text)
    for short, full in _SHORT_FORMS.items():
        if short != r"/ ?a$" or regex.search("oz|pt|qt|lb|gal", typed):  # beside metric units, "a" may be the are
            typed = regex.sub(short, full, typed)
    if not (found := regex.fullmatch(RATE, typed) or regex.fullmatch(PERCENT, typed)):
        raise MeasureError(f'"{text}" is not a rate such as 2 L/ha or 30 g per 10 L.')
    low, high = (positive(number, customs) for number in (found["low"], found["high"] or found["low"]))
    if low > high:
        raise MeasureError(f'The range "{text}" runs backwards.')
    if "unit" in found.groupdict():
        per = Amount(positive(found["count"] or "1", customs), read_unit(found["basis"], customs))
        return Rate(low, high, read_unit(found["unit"], customs), per)
    if not (form := {"v": "liquid", "w": "solid"}.get(found["by"]) or customs.form):
        raise NeedsCustom("form", typed)
    return Rate(10 * low, 10 * high, ML if form == "liquid" else GRAM, Amount(Fraction(1), LITRE))
