"""Picks the rate, the tank, the area and the water out of a question, as they were typed."""

from collections import defaultdict
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import regex

from fieldassist.measures.numbers import NUMBER, MeasureError, plain
from fieldassist.measures.rates import PERCENT, RATE, read_rate
from fieldassist.measures.units import SPRAYERS, UNIT, Customs, kind_of_unit, read_amount

PRODUCT = "§"  # stands for the product's name, whose own numbers are no measures
LEAST_WATER = Fraction(25, 10_000)  # litres on a square metre; with no word to tell, less is taken for product
LEAST_TANK = 1  # litre
CONTAINERS = rf"(?:{SPRAYERS}|drum|barrel|tanki|mist ?blower|boom|drone|watering can|bucket)s?\b"
_ROUGHLY = Customs("US", "liquid", Fraction(2000), points=True)  # to sort measures by, never to calculate with
# What comes just before a number is taken along, so that "15-20 L", "2 x 15 L" and "-15 L" are asked about.
_LEAD = rf"(?<![\p{{L}}\d.,/])(?:{NUMBER} ?(?:-|to|or|x|×|by) ?|(?<!\S)-(?=\d))?"
_AMOUNT = rf"(?P<amount>{_LEAD}{NUMBER}[ -]?(?P<unit>{UNIT})|\b(?P<one>an?) (?P<unit>{UNIT}))"
_LAND = rf"(?P<land>(?:{NUMBER}[ -]?|an? )(?P<unit>{UNIT}))"
# These are slow to compile, so that waits for their first use.
_COVERS = rf"(?:(?P<count>{NUMBER}) )?\b{CONTAINERS} (?:covers?|does|treats|sprays) (?:about )?{_LAND}"
_TANKS_OF = rf"(?P<tanks>{NUMBER} {SPRAYERS}s?) of {_AMOUNT}(?: each)?"
_RATE = rf"{_LEAD}{RATE}"
_PERCENT = rf"{_LEAD}{PERCENT}"
_GPA = rf"{_LEAD}{NUMBER} ?gpa\b"
_UNUSED = r"(?!1(?![.,/]?\d))\d[\d.,/]*(?<=\d)(?: ?\p{L}+)?"  # "one" is more often a pronoun
_EACH = regex.compile(r"\b(?:per|each|every) (?P<unit>lit(?:re|er)|l|gal(?:lon)?)\b")
_WATER_BEFORE = regex.compile(r"\b(?:water|volume|output|calibrated)(?: (?:rate|volume|is|of|at|to))*:? $")
_WATER_AFTER = regex.compile(r" (?:of )?(?:spray )?(?:water|volume)\b")
_RATE_BEFORE = regex.compile(r"\b(?:rate|dose|dosage)(?: (?:is|of))*:? $")
_ACTIVE = regex.compile(r"\ba\.? ?i\b|\bactive (?:ingredient|substance)")


class Measures(NamedTuple):
    fields: dict[str, str]  # of an order. Two values for one are joined, and so asked about
    unused: list[str]  # numbers that were not understood


def measures_in(question: str) -> Measures:
    return _Picker(question).measures()


class _Picker:
    def __init__(self, question: str) -> None:
        self._text = regex.sub(rf"(?<={NUMBER} ?{UNIT}) (?:of )?{PRODUCT}", " product", plain(question))
        self._found: dict[str, list[str]] = defaultdict(list)

    def measures(self) -> Measures:
        if _ACTIVE.search(self._text):  # a rate of active is not a rate of product
            self._found["rate"].append("a rate of active ingredient")
        self._text = regex.sub(_TANKS_OF, self._tanks_of, self._text)
        self._take(_COVERS, self._cover)
        self._take(_GPA, lambda found: {"water": found[0]})
        self._take(_RATE, self._rate)
        self._take(_PERCENT, lambda found: {"rate": found[0]})
        self._take(_AMOUNT, self._amount)
        if "tank" not in self._found:
            self._take(_EACH, lambda found: {"tank": f"1 {found['unit']}"})
        fields = {field: " or ".join(dict.fromkeys(values)) for field, values in self._found.items()}
        return Measures(fields, regex.findall(_UNUSED, self._text))

    def _take(self, pattern: str | regex.Pattern[str], sort: Callable[[regex.Match[str]], dict[str, str]]) -> None:
        at = 0
        while found := regex.search(pattern, self._text, pos=at):
            fields = sort(found)
            for field, value in fields.items():
                self._found[field].append(value)
            if fields:
                self._text = self._text[: found.start()] + "|" * len(found[0]) + self._text[found.end() :]
            at = found.end("unit") if not fields and "unit" in found.groupdict() else found.end()

    def _tanks_of(self, found: regex.Match[str]) -> str:
        """In "10 pumps of 15 L per acre", the size is not what is per acre."""
        self._found["tank"].append(found["amount"])
        return found["tanks"]

    def _cover(self, found: regex.Match[str]) -> dict[str, str]:
        is_land = kind_of_unit(found["unit"]) == "area"
        return {"water": f"{found['count'] or 1} tank per {regex.sub('^an? ', '', found['land'])}"} if is_land else {}

    def _rate(self, found: regex.Match[str]) -> dict[str, str]:
        typed, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
        kind, basis = kind_of_unit(found["unit"]), kind_of_unit(found["basis"])
        top = found.string[found.start() : found.end("unit")]
        base = f"{found['count'] or 1} {found['basis']}"
        said = found.string[found.end("unit") : found.start("basis")]
        loose = bool(regex.search(r" (?:in|to|for) ", said))
        if "area" not in (kind, basis):
            if kind == "tanks" or basis == "mass":
                return {}
            if basis == "tanks" and "product" not in said and ("water" in said or self._litres(top) >= 5):
                return {"tank": top}
            in_tank = regex.match(rf" ?{CONTAINERS}", after) or (loose and not self._has_tank(before + after))
            return {"rate": typed} | ({"tank": base} if basis == "volume" and found["count"] and in_tank else {})
        if kind == "area":
            return {"water": typed} if basis == "tanks" and not loose else {}
        whole = {"area": base} if loose and found["count"] else {}
        called_water = "water" in typed or _WATER_AFTER.match(after) or _WATER_BEFORE.search(before)
        if kind == "tanks" or (called_water and kind == "volume" and "product" not in typed):
            return {"water": typed} | whole
        if "product" in typed or _RATE_BEFORE.search(before) or regex.match(f" of {PRODUCT}", after) or kind == "mass":
            return {"rate": typed} | whole
        if loose:  # "15 L for 1 acre" may be a tank and an area
            return {"rate": typed} | whole if self._litres(top) < LEAST_TANK else {}
        return {"water" if self._is_watery(typed) else "rate": typed}

    def _amount(self, found: regex.Match[str]) -> dict[str, str]:
        typed, kind, after = found["amount"], kind_of_unit(found["unit"]), found.string[found.end() :]
        if kind == "area":
            return {"area": typed}
        if kind == "tanks":
            return {"area": typed} if regex.search(r"s$|/|0\.", typed) else {}
        if found["one"] and not regex.search("lit|gal", found["unit"]):
            return {}
        if regex.match(rf" (?:\p{{L}}+ )?{CONTAINERS}", after) and not after.startswith((" product", " per", " in")):
            return {"tank": typed}
        if regex.match(r" (?:pack|bottle|can|bag|left)", after):
            return {}
        if kind == "volume" and self._litres(typed) >= LEAST_TANK and not after.startswith(" product"):
            return {"tank": typed}
        return {"rate": typed} if "rate" in self._found else {}  # a second amount of product casts doubt on the first

    def _has_tank(self, rest: str) -> bool:
        amounts = regex.finditer(_AMOUNT, regex.sub(_RATE, "|", rest))
        return "tank" in self._found or any("tank" in self._amount(found) for found in amounts)

    def _litres(self, typed: str) -> Fraction:
        """What cannot be read counts as a tankful, so that it is asked about."""
        try:
            amount = read_amount(typed, _ROUGHLY)
        except MeasureError:
            return Fraction(5 if regex.search(r"(?<![a-z])(?:l|lt|ltr|lit|gal)", typed) else 0)
        return amount.size if amount.unit.kind == "volume" else Fraction(0)

    def _is_watery(self, typed: str) -> bool:
        try:
            return (
                read_rate(typed.replace(",", "" if regex.search(r",\d{3}", typed) else "."), _ROUGHLY).most
                >= LEAST_WATER
            )
        except MeasureError:
            return False
