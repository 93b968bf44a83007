"""Dates as users type them and as they are shown: the laptop's own time, year first."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from fieldassist.journal.errors import JournalError
from fieldassist.text import one_line

YEARS = range(1971, 2200)
DAY_END = time(23, 59, 59)
_WHEN = re.compile(r"(today|yesterday|\d{4}-\d\d?-\d\d?)(?:[ t](\d\d?):(\d\d)(?::\d\d)?)?")


def now() -> datetime:
    return datetime.now().astimezone().replace(microsecond=0)


def parse_when(text: str) -> datetime:
    """A day with no hour counts from its end, so that no interval comes out too short."""
    text, moment = one_line(text).lower(), now()
    if text in ("", "now"):
        return moment
    day, clock = _day_and_time(text)
    if clock is None and day == moment.date():
        return moment
    return datetime.combine(day, DAY_END if clock is None else clock).astimezone()


def parse_day(text: str) -> date:
    return _day_and_time(one_line(text).lower())[0]


def _day_and_time(text: str) -> tuple[date, time | None]:
    if found := _WHEN.fullmatch(text):
        today = now().date()
        with suppress(ValueError):
            named = {"today": today, "yesterday": today - timedelta(days=1)}
            day = named.get(found[1]) or date(*map(int, found[1].split("-")))
            if day.year in YEARS:
                return day, time(int(found[2]), int(found[3])) if found[2] else None
    raise JournalError(f'"{text[:40]}" is not a date that I can be sure of. Write 2026-03-14 or 2026-03-14 16:30.')


def day_start(day: date) -> datetime:
    return datetime.combine(day, time()).astimezone()


def shown(moment: datetime) -> str:
    """A day that was given with no hour is shown with none."""
    return f"{moment:%Y-%m-%d}" if moment.time() == DAY_END else f"{moment.astimezone():%Y-%m-%d %H:%M}"


def shown_limit(moment: datetime) -> str:
    """The end of an interval, rounded up to the minute."""
    return f"{(moment + timedelta(seconds=59)).astimezone():%Y-%m-%d %H:%M}"
