"""What a user is told before a spray is saved. None of it stops the record: what was sprayed was sprayed."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from rapidfuzz import fuzz

from fieldassist.journal import fields, rows
from fieldassist.journal.records import SavedLabel, Spray, field_key
from fieldassist.journal.times import shown
from fieldassist.text import fold, listed

YEAR = timedelta(days=365)
DAY = timedelta(days=1)
CLOCK_SLACK = timedelta(minutes=5)
LIKE_A_TYPO = 80


def spray_warnings(connection: sqlite3.Connection, spray: Spray, now: datetime, itself: int = 0) -> list[str]:
    """Sprays after it count as well as those before, since records are not always written up in order."""
    key, at = field_key(spray.field), rows.seconds(spray.when)
    warnings = [*spray.objections, *_mistyped(connection, spray.field)]
    if spray.when > now + CLOCK_SLACK:
        warnings.append(f"{shown(spray.when)} is in the future by this laptop's clock.")
    if not (label := spray.label):
        return warnings
    reach = max(YEAR, label.between or YEAR)
    query = rows.Query("", key, ["spray"], (spray.when - reach).date(), (spray.when + reach).date())
    near = rows.entries(connection, [number for number in rows.numbers(connection, query) if number != itself])
    others = [entry.record for entry in reversed(near) if isinstance(entry.record, Spray)]
    start, end = fields.season_around(connection, key, at)
    season = [other for other in others if (start or 0) <= rows.seconds(other.when) < (end or 2**62)]
    same = [other for other in others if _same_product(other, spray)]
    warnings += _count(spray, label, same, season)
    warnings += _interval(spray, label, same)
    warnings += _rotation(spray, label, season)
    return warnings


def _mistyped(connection: sqlite3.Connection, name: str) -> Iterator[str]:
    """A slip in a field's name would hide its earlier sprays from every check."""
    key = field_key(name)
    if rows.numbers(connection, rows.Query(field=key), 1):
        return
    for known in fields.field_keys(connection):
        if re.findall(r"\d+", known) == re.findall(r"\d+", key) and fuzz.ratio(known, key) >= LIKE_A_TYPO:
            meant, _ = fields.name_and_crop(connection, known)
            yield f'"{name}" is a new field, so no earlier spray counts. Did you mean "{meant}"?'
            return


def _same_product(one: Spray, other: Spray) -> bool:
    """One registration may be sold under several names, and one name under several registrations."""
    if one.label and other.label and one.label.registration and other.label.registration:
        return one.label.registration == other.label.registration
    return fold(one.product) == fold(other.product)


def _most_in_a_year(spray: Spray, others: Sequence[Spray]) -> int:
    """In any year that holds this spray."""
    times = [spray.when, *(other.when for other in others)]
    starts = [start for start in times if start <= spray.when < start + YEAR]
    return max(sum(start <= moment < start + YEAR for moment in times) for start in starts)


def _count(spray: Spray, label: SavedLabel, same: Sequence[Spray], season: Sequence[Spray]) -> Iterator[str]:
    if label.most_applications is None:
        return
    said = f"of {spray.product} on {spray.field}"
    allowed = f"The label allows {label.most_applications}"
    if (count := _most_in_a_year(spray, [other for other in season if other in same])) > label.most_applications:
        yield f"This makes {count} applications {said} this season. {allowed}."
    elif (count := _most_in_a_year(spray, same)) > label.most_applications:
        yield f"This makes {count} applications {said} within a year. {allowed}: see whether that is a crop or a year."


def _interval(spray: Spray, label: SavedLabel, same: Sequence[Spray]) -> Iterator[str]:
    for other in sorted(same, key=lambda other: abs(other.when - spray.when)):
        # The other spray's row may be for another target, with a longer interval.
        least = max(filter(None, [label.between, other.label.between if other.label else None]), default=None)
        if not least:
            continue
        # A label's "7 days" is met on the same weekday, whatever the hour.
        in_days = not least % DAY
        gap = abs(other.when.date() - spray.when.date()) if in_days else abs(other.when - spray.when)
        if gap < least:
            unit, size = ("day", DAY) if in_days else ("hour", DAY / 24)
            apart, wanted = (f"{count:g} {unit}{'s' * (count != 1)}" for count in (gap // size, least / size))
            yield (
                f"{spray.product} was also sprayed on {spray.field} on {shown(other.when)}, {apart} apart. "
                f"The label asks for {wanted} between applications."
            )
            return


def _groups(spray: Spray, scheme: str) -> set[str]:
    return {group for group in spray.label.groups if group.split()[0] == scheme} if spray.label else set()


def _rotation(spray: Spray, label: SavedLabel, season: Sequence[Spray]) -> Iterator[str]:
    """An insecticide between two fungicides rotates nothing, and all that went on in one day counts as one spray."""
    day = spray.when.date()
    for scheme in dict.fromkeys(group.split()[0] for group in label.groups):
        rivals = [other for other in season if _groups(other, scheme)]
        days = {other.when.date() for other in rivals}
        before, after = (each for each in days if each < day), (each for each in days if each > day)
        neighbours = {day, max(before, default=day), min(after, default=day)}
        for other in reversed(rivals):
            if other.when.date() in neighbours and (shared := _groups(other, scheme) & _groups(spray, scheme)):
                yield (
                    f"This repeats resistance group {listed(sorted(shared))}, as in {other.product} on "
                    f"{shown(other.when)}. Change groups from one spray to the next."
                )
                break
