"""Lengths of time, as labels state them."""

from datetime import timedelta
from typing import NamedTuple

import regex

from fieldassist.text import fold

_HOURS = {
    "h|hrs?|hours?|heures?|horas?|stunden?|小时": 1,
    "d|j|days?|jours?|dias?|tage?|天|日": 24,
    "wks?|weeks?|semaines?|semanas?": 7 * 24,
}
_NUMBER = r"\d{1,4}(?:\.\d{1,2})?"
_PERIOD = regex.compile(rf"(?:at least |min(?:imum|\.)? )?({_NUMBER})(?: ?(?:-|–|to|a) ?({_NUMBER}))? ?(\p{{L}}+)\.?")


class Period(NamedTuple):
    shortest: timedelta
    longest: timedelta


def read_period(text: str) -> Period | None:
    """None unless the whole text is one period or range: "3 days under cover, else 7" is for a person to read."""
    if found := _PERIOD.fullmatch(fold(text).strip()):
        for spelling, hours in _HOURS.items():
            if regex.fullmatch(spelling, found[3]):
                return Period(*sorted(timedelta(hours=hours * float(end)) for end in (found[1], found[2] or found[1])))
    return None
