"""Numbers and their units, as people type them."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from fieldassist.knowledge.records import LabelUse
from fieldassist.measures.numbers import MeasureError, plain
from fieldassist.measures.rates import RATE, read_rate
from fieldassist.measures.units import NeedsCustom
from fieldassist.text import fold
from kg_snapshot.rows import RowError

_NUMBER = r"-?\d+(?:\.\d+)?"
_QUANTITY = regex.compile(rf"({_NUMBER})(?: ?(?:-|–|~|～|to) ?({_NUMBER}))? ?((?:[^\d\s,.-]\S*)?)")
_WRITTEN_NUMBER = regex.compile(r"\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))+")
_THOUSANDS = {mark: regex.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{3}})+") for mark in ".,"}
_SAME_UNIT = {"c": "°c", "oc": "°c", "degc": "°c", "day": "days", "d": "days"}
# For each core relation: its unit, and the least and most that a crop can have.
_CORE = {"temperature": ("°C", -60, 60), "soil pH": ("", 0, 14), "days to harvest": ("days", 1, 20_000)}
_TIME = regex.compile(
    r"(?<!\p{L})(?:d|j|h|hrs?|wks?|(?:day|hour|week|month|jour|heure|semaine|dia|hora|semana)s?|tage?|stunden?|bbch)\b"
    r"|天|日|小时|час|дн|сут"
)
_AMOUNT = (
    r"(?:us |imperial )?(?:[mcdh]?l|cc|[mk]?g|gm|t|(?:milli)?lit(?:re|er)s?|(?:kilo)?gram(?:me)?s?|(?:fl\.? ?)?oz|lbs?"
    r"|pts?|qts?|gal|m?克|公斤|毫升|升|м?л|к?г)"
)
_BASIS = r"(?:ha|hectares?|ac|acres?|m[23]?|q|plants?|trees?|tank|seeds?|亩|公顷|га)"
_HAS_AMOUNT = regex.compile(rf"\d ?{_AMOUNT}(?!\p{{L}})")
_RATE = regex.compile(
    rf"\d ?(?:%|ppm|倍)|\d ?{_AMOUNT}(?!\p{{L}})[^/]*?(?:/|\b(?:per|in) ) ?[\d. ]*(?:{_AMOUNT}|{_BASIS})(?!\p{{L}})"
    rf"|\d ?{_AMOUNT}[ .]{_BASIS}-1"
)


class Quantity(NamedTuple):
    low: float
    high: float
    unit: str


def with_points(text: str, decimal: str | None, *, semicolons: bool = False) -> str:
    """Every number with a decimal point, and no mark between its thousands."""

    def pointed(found: regex.Match[str]) -> str:
        number = regex.sub("[ '’]", "", found[0])
        marks = [mark for mark in number if mark in ".,"]
        if not marks:
            return number
        point = decimal or marks[-1]
        if not decimal and _THOUSANDS[point].fullmatch(number) and (point == "," or semicolons):
            raise RowError(
                f'"{number}" is ambiguous; write numbers as 1500 or 1.5, or set decimal = "," or "." in a mapping file'
            )
        whole, _, fraction = number.partition(point)
        between = "." if point == "," else ","
        if not (whole.isdigit() or _THOUSANDS[between].fullmatch(whole)) or (fraction and not fraction.isdigit()):
            raise RowError(f'"{found[0]}" is no number with "{point}" as its decimal mark')
        return whole.replace(between, "") + f".{fraction}" * bool(fraction)

    return _WRITTEN_NUMBER.sub(pointed, text)


def as_quantity(text: str, decimal: str | None, *, semicolons: bool) -> str:
    """The text in its one spelling if it is a number or range, else as it is."""
    signed = text.replace("−", "-")
    if not _QUANTITY.fullmatch(_WRITTEN_NUMBER.sub("1", signed)):
        return text
    pointed = with_points(signed, decimal, semicolons=semicolons)
    return regex.sub(r"^(-?\d+)(?:\.0+|(\.\d*?[1-9])0+)$", r"\1\2", pointed)  # a workbook keeps 6.50 as 6.5


def is_quantity(text: str) -> bool:
    return bool(_QUANTITY.fullmatch(text))


class Units:
    """Each numeric relation has one unit, so that its values can be compared."""

    def __init__(self) -> None:
        self._usual = {relation: unit for relation, (unit, _, _) in _CORE.items()}

    def read(self, relation: str, text: str) -> Quantity:
        if not (found := _QUANTITY.fullmatch(text)):
            raise RowError(f'"{text}" is no number or range with a one-word unit, such as 5.5 or "90-120 days"')
        low, high, unit = float(found[1]), float(found[2] or found[1]), found[3]
        if low > high:
            raise RowError(f'the range "{text}" runs backwards')
        usual = self._usual.setdefault(relation, unit)
        if _unit_key(unit) != _unit_key(usual):
            given, wanted = (f'the unit "{one}"' if one else "no unit" for one in (unit, usual))
            raise RowError(f'"{text}" has {given}, but {relation} has {wanted} elsewhere')
        if relation in _CORE and not _CORE[relation][1] <= low <= high <= _CORE[relation][2]:
            raise RowError(f'{relation} cannot be "{text}"')
        return Quantity(low, high, usual)


def _unit_key(unit: str) -> str:
    return _SAME_UNIT.get(fold(unit), fold(unit))


def doubt_about(column: str, text: str) -> str:
    """Of a label's rate or interval. Raises where the unit is surely wrong, and returns a doubt where it is unknown."""
    folded = fold(text)
    if regex.fullmatch(r"[\d\s.,–-]+", text):
        raise RowError(f'the {column} "{text}" has no unit; leave it blank if it is not stated')
    if regex.match(r"[-−]\d", text):
        raise RowError(f'the {column} "{text}" is negative')
    is_time = column.endswith("interval")
    if not regex.search(r"\d", text) or (_TIME if is_time else _RATE).search(folded):
        return ""
    if is_time and (_HAS_AMOUNT.search(folded) or "%" in text):
        raise RowError(f'the {column} "{text}" is no time, such as "7 days"')
    if not is_time and not regex.search(r"/|\b(?:per|in|par|por)\b", folded):
        raise RowError(f'the {column} "{text}" does not say per what, as "2 kg/ha" does')
    return f'the unit of the {column} "{text}" is not one that I know'


def doubts_of(use: LabelUse) -> Iterator[str]:
    """Where the calculator or the journal could not read a figure. Raises where they would have to guess."""
    for text in filter(None, (use.rate, use.water_volume)):
        try:
            read_rate(text, use.customs)
        except NeedsCustom as doubt:
            if doubt.custom == "system":
                raise RowError(f'"{text}" may be US or imperial; write it as "US gal" or "imperial pt"') from None
        except MeasureError as error:
            if regex.fullmatch(RATE, plain(text)):
                raise RowError(f'"{text}" cannot be used. {error}') from None
    if use.most_applications and use.application_limit is None:
        yield f'the most applications, "{use.most_applications}", is no plain number, so the journal cannot count to it'
    if use.resistance_groups and not use.groups:
        yield f'the resistance group "{use.resistance_groups}" names no scheme; write it as FRAC 11, IRAC 3A or HRAC 9'
