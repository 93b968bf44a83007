"""Recognising pesticides and their rates in text, with or without a snapshot."""

import functools
from importlib.resources import files

import regex

from fieldassist.text import fold

_NUMBER = r"(?:\d+(?:[.,]\d+)?|[½¼¾]|\b(?:half an?|an?|one|two|three|four|five|six|seven|eight|ten|twenty))"
_AMOUNT = (
    r"(?:ml|cc|mg|gm?s?|kgs?|l|lt|ltr|lit|(?:milli)?lit(?:re|er)s?|(?:kilo)?gram(?:me)?s?|(?:fl\.? ?)?oz|ounces?"
    r"|lbs?|pounds?|pts?|pints?|qts?|quarts?|tsp|tbsp|(?:tea|table)spoons?|caps?|capfuls?|cups?)"
)
_BASIS = r"(?:ha|hectares?|ac|acres?|bighas?|h?l|lt|ltr|lit|lit(?:re|er)s?|gal|gallons?|m2|m²|kg|tank|knapsack|pump)"
_PERIOD = rf"{_NUMBER}(?: ?(?:-|–|to) ?\d+)?[ -]?(?:(?<=\d ?)[dh]|hrs?|hours?|days?|weeks?)\b"
_RATE = regex.compile(
    rf"{_NUMBER} ?{_AMOUNT}\b\.?[^.;]{{0,40}}?(?:/|\b(?:per|an?|in|to|each)\b) ?(?:\d+ ?|one |a |every )?{_BASIS}\b"
    rf"|\d ?{_AMOUNT}[ .]{_BASIS}-1|\d ?ppm\b|\d ?倍液"
)
_STRENGTH = regex.compile(rf"\d ?(?:%|per ?cent)|\d ?{_AMOUNT}\b|\b1 ?: ?\d\d+|\bevery {_PERIOD}|{_PERIOD} intervals?")
_WAITING = regex.compile(
    rf"{_PERIOD}[^.;]{{0,25}}\b(?:before|of|to|until) (?:you )?(?:harvest|pick)"
    rf"|\b(?:harvest|pick|enter|keep out|stay out)[^.;]{{0,40}}\b(?:for|within|until|after) (?:at least )?{_PERIOD}"
)
_INTERVAL = regex.compile(rf"\b(?:phi|rei|pre-?harvest|re-?entry|withholding|waiting period)\b[^.;]{{0,30}}{_PERIOD}")
_PESTICIDE = regex.compile(r"\b(?:\w+icides?|spray\w*|drench\w*|neem|copper|sulph?ur|sulfur|bordeaux|bt|trichoderma)\b")
_NUTRIENT = regex.compile(r"\b(?:urea|fertili[sz]er|manure|compost|nitrogen|potash|seeds?|dap|npk|zinc|boron)\b")


@functools.cache
def known_actives() -> list[str]:
    return files("fieldassist.safety").joinpath("actives.txt").read_text(encoding="utf-8").splitlines()


@functools.cache
def _actives() -> regex.Pattern[str]:
    return regex.compile(r"\b\L<names>\b", names=known_actives())


def actives_in(text: str) -> list[str]:
    return list(_actives().findall(fold(text)))


def names_pesticide(text: str) -> bool:
    return "icide" in fold(text) or bool(actives_in(text))


def label_figure_in(text: str, *, feeding: bool = False) -> str:
    """A rate or interval that only a label row may give. With `feeding`, rates of seed and nutrients pass."""
    text = fold(text)
    about_pesticide = bool(_PESTICIDE.search(text) or actives_in(text))
    if feeding and _NUTRIENT.search(text) and not names_pesticide(text):
        about_pesticide = False
    patterns = [_INTERVAL, _RATE, _STRENGTH, _WAITING] if about_pesticide else [_INTERVAL] + [_RATE] * (not feeding)
    return next((found[0] for pattern in patterns if (found := pattern.search(text))), "")
