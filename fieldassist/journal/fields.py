"""When a field may be entered and harvested."""

import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from fieldassist.journal import rows
from fieldassist.journal.times import shown_limit

_BY_FIELD = "FROM entries INDEXED BY entries_by_field WHERE struck = 0"
BEFORE_PLANTING = timedelta(days=30)  # a spray this soon before a season belongs to it too


@dataclass(frozen=True)
class Limit:
    latest: datetime | None  # the end of the last stated interval
    unstated: list[int]  # the numbers of the sprays whose interval is not stated

    @property
    def earliest(self) -> datetime | None:
        """None where it is unknown, or where no spray sets one."""
        return None if self.unstated else self.latest

    def holds(self, now: datetime) -> bool:
        return bool(self.unstated or (self.latest and self.latest > now))

    def brief(self, now: datetime) -> str:
        if self.unstated:
            return "unknown"
        if not self.latest:
            return "no spray holds it"
        return f"{'not before' if self.holds(now) else 'allowed since'} {shown_limit(self.latest)}"

    def explained(self, now: datetime) -> str:
        if not self.unstated:
            return self.brief(now)
        *others, last = self.unstated
        which = f"spray {last}" + (f" and {len(others)} earlier" if others else "")
        floor = f", and not before {shown_limit(self.latest)}" if self.latest and self.latest > now else ""
        return f"unknown{floor}. No interval is stated for {which}: read the product's label"


@dataclass(frozen=True)
class Standing:
    field: str
    crop: str  # as last recorded
    sprays: int  # this season
    re_entry: Limit
    harvest: Limit


def field_keys(connection: sqlite3.Connection) -> list[str]:
    """The one with the newest entry first."""
    sql = f"SELECT field {_BY_FIELD} AND field > '' GROUP BY field ORDER BY max(at) DESC"
    return [key for (key,) in connection.execute(sql)]


def season_around(connection: sqlite3.Connection, key: str, at: int) -> tuple[int | None, int | None]:
    """The starts of this season and the next."""
    sql = "SELECT max(at) FILTER (WHERE at <= :at), min(at) FILTER (WHERE at > :at)"
    where = f"{_BY_FIELD} AND field = :key AND kind = 'season'"
    start, end = connection.execute(f"{sql} {where}", {"at": at, "key": key}).fetchone()
    return start, end


def name_and_crop(connection: sqlite3.Connection, key: str) -> tuple[str, str]:
    latest = [entry.record for entry in rows.entries(connection, rows.numbers(connection, rows.Query(field=key), 5))]
    this_season = next((at + 1 for at, record in enumerate(latest) if record.kind == "season"), None)
    return latest[0].field, next((record.crop for record in latest[:this_season] if record.crop), "")


def standing(connection: sqlite3.Connection, key: str, now: datetime) -> Standing:
    """A stated interval counts whatever the season. One that is not stated ends only with its season."""
    start = season_around(connection, key, rows.seconds(now))[0] or 0
    sprays = f"{_BY_FIELD} AND field = :key AND kind = 'spray'"
    values = {"key": key, "start": start, "since": start - BEFORE_PLANTING.total_seconds()}

    def limit(column: str) -> Limit:
        (latest,) = connection.execute(f"SELECT max({column}) {sprays}", values).fetchone()
        sql = f"SELECT number {sprays} AND at >= :since AND {column} IS NULL ORDER BY at, number"
        unstated = [number for (number,) in connection.execute(sql, values)]
        return Limit(latest and datetime.fromtimestamp(latest, UTC), unstated)

    (count,) = connection.execute(f"SELECT count(*) {sprays} AND at >= :start", values).fetchone()
    return Standing(*name_and_crop(connection, key), count, limit("re_entry"), limit("harvest"))
