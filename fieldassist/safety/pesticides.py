"""Recognising pesticides and their rates in text, with or without a snapshot."""

import functools
import re
from importlib.resources import files

import regex

from fieldassist.text import fold

_NUMBER = (
    r"(?:\d+(?:[.,]\d+)?|\b(?:half an?|an?|one|two|three|four|five|six|seven|eight|nine|ten|twelve|fourteen|fifteen"
    r"|(?:twenty|thirty|forty|fifty|sixty)(?:[ -](?:one|five|eight))?|hundred))"
)
_AMOUNT = (
    r"(?:ml|cc|mg|gm?s?|kgs?|l|lt|ltr|lit|(?:milli)?lit(?:re|er|ro)s?|(?:kilo)?gram(?:me|o)?s?|(?:fl\.? ?)?oz|ounces?"
    r"|lbs?|pounds?|pts?|pints?|qts?|quarts?|tsp|tbsp|(?:tea|table)spoons?|caps?|capfuls?|cups?|м?л|к?г)"
)
_BASIS = (
    r"(?:ha|hectares?|hectareas?|ac|acres?|(?<=/)a|bighas?|feddans?|h?l|lt|ltr|lit|lit(?:re|er|ro)s?|gal|gallons?|m2|m3"
    r"|kg|t|q|tonnes?|tank|knapsack|pump|га|л)"
)
_PERIOD = (
    rf"{_NUMBER}(?: ?(?:-|–|to) ?\d+)?[ -]?(?:(?<=\d ?)[dh]|hrs?|hours?|days?|weeks?|jours?|heures?|dias?|horas?)\b"
)
_CLAUSE = r"(?:[^.;]|a\.i\.|\.(?=\d))"
_RATE = regex.compile(
    rf"{_NUMBER} ?{_AMOUNT}\b\.?{_CLAUSE}{{0,40}}?(?:/|\b(?:per|par|por|an?|in|to|each)\b) ?(?:\d+ ?|one |a |every )?"
    rf"{_BASIS}\b|\d ?{_AMOUNT}[ .·]{_BASIS}[-−]1|\d ?ppm\b"
    r"|\d ?倍液|(?:亩|公顷)[^。;]{0,30}?\d+ ?(?:克|毫升)|\d ?(?:克|毫升) ?/ ?(?:亩|公顷|升)"
)
_THRESHOLD = (
    r"(?: or more)? (?:of (?:the )?(?:plant|lea|tiller|fruit|pod|hill|flower|shoot|ear|boll|tree|bud|head)"
    r"|(?:relative )?humid|infest|damage|incidence|defoliat|dead|bloom|flowering|petal)"
)
_STRENGTH = regex.compile(
    rf"(?:\d ?%|{_NUMBER} ?per ?cent)(?!{_THRESHOLD})|\d ?{_AMOUNT}\b|\b1 ?: ?\d\d+"
    rf"|\bevery {_PERIOD}|{_PERIOD} (?:intervals?|apart)|\brepeat\b[^.;]{{0,25}}\b(?:after|in) {_PERIOD}"
)
_WAITING = regex.compile(
    rf"{_PERIOD}[^.;]{{0,25}}\b(?:before|of|to|until) (?:you )?(?:harvest|pick)"
    rf"|\b(?:harvest|pick|enter|keep out|stay out)[^.;]{{0,40}}\b(?:for|within|until|after) (?:at least )?{_PERIOD}"
)
_INTERVAL = regex.compile(
    r"\b(?:phi|rei|pre-?harvest|re-?entry|withholding|waiting period|(?:harvest|safety) interval|delai avant recolte"
    rf"|plazo de seguridad)\b[^.;]{{0,30}}{_PERIOD}|\b(?:phi|rei) ?[:=] ?\d|间隔期[^。;]{{0,6}}\d+"
)
_TRADE_NAME = regex.compile(r"\b(?i:apply|use|mix|dilute|with) \p{Lu}\p{L}{2,}")
_PESTICIDE = regex.compile(r"\b(?:\w+icides?|spray\w*|drench\w*|neem|copper|sulph?ur|sulfur|bordeaux|bt|trichoderma)\b")
_NUTRIENT = regex.compile(r"\b(?:urea|fertili[sz]er|manure|compost|nitrogen|potash|seeds?|dap|npk|zinc|boron)\b")


@functools.cache
def known_actives() -> list[str]:
    return files("fieldassist.safety").joinpath("actives.txt").read_text(encoding="utf-8").splitlines()


@functools.cache
def _actives() -> re.Pattern[str]:
    """Every start compiles it, which `re` does ten times sooner."""
    longest_first = sorted(known_actives(), key=len, reverse=True)
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, longest_first))})\b")


def actives_in(text: str) -> list[str]:
    return list(_actives().findall(fold(text)))


def names_pesticide(text: str) -> bool:
    return "icide" in fold(text) or bool(actives_in(text))


def label_figure_in(text: str, *, feeding: bool = False, spraying: bool = False) -> str:
    """A rate or interval that only a label row may give.

    With `feeding`, rates of seed and nutrients pass. With `spraying`, the text is known to be about a pesticide.
    """
    typed, text = text, fold(text)
    if found := _INTERVAL.search(text) or (not feeding and _RATE.search(text)):
        return found[0]
    if not (found := (feeding and _RATE.search(text)) or _STRENGTH.search(text) or _WAITING.search(text)):
        return ""
    hinted = (_PESTICIDE.search(text) or _TRADE_NAME.search(typed)) and not (feeding and _NUTRIENT.search(text))
    return found[0] if spraying or hinted or names_pesticide(text) else ""
