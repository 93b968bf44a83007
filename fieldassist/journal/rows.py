"""Entries as rows: how a version is added, and how entries are selected. The caller holds the transaction."""

import json
import math
import sqlite3
import uuid
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple

from fieldassist.journal.errors import Damaged, JournalError
from fieldassist.journal.records import FIELD_KINDS, RECORD, Entry, Kind, Record, Spray, field_key, searched_text
from fieldassist.journal.times import day_start
from fieldassist.text import base_form, words

MOST_TERMS = 30
COLUMNS = "e.number, v.crc, e.uid, v.uid, v.revision, v.saved, v.reason, v.record"
# Where two copies of a journal corrected one entry, both settle on the same version.
_NEWEST_FIRST = "revision DESC, saved DESC, v.uid DESC"


@dataclass(frozen=True)
class Query:
    """Every word of `text` must start a word of the entry. Both days are included."""

    text: str = ""
    field: str = ""
    kinds: Sequence[Kind] = FIELD_KINDS
    since: date | None = None
    until: date | None = None
    struck: bool = False  # the entries that were struck out, in place of the others


class Version(NamedTuple):
    """As it is stored, in any copy of the journal."""

    entry_uid: str
    uid: str
    revision: int
    saved: str
    reason: str
    record: str

    @property
    def crc(self) -> int:
        """SQLite would not notice one flipped bit in a text, and 14 days might read as 4."""
        return zlib.crc32("\n".join(map(str, self)).encode())


def seconds(moment: datetime) -> int:
    return math.ceil(moment.timestamp())


def new_version(connection: sqlite3.Connection, record: Record, earlier: Entry | None, reason: str = "") -> Entry:
    uid, revision = (earlier.uid, earlier.revision + 1) if earlier else (uuid.uuid4().hex, 1)
    saved = datetime.now(UTC).isoformat(timespec="seconds")
    return add_version(connection, Version(uid, uuid.uuid4().hex, revision, saved, reason, record.model_dump_json()))


def add_version(connection: sqlite3.Connection, new: Version) -> Entry:
    entry_uid, uid, revision, saved, reason, stored = new
    record = RECORD.validate_json(stored)
    connection.execute("INSERT OR IGNORE INTO entries (uid) VALUES (?)", [entry_uid])
    number: int = connection.execute("SELECT number FROM entries WHERE uid = ?", [entry_uid]).fetchone()[0]
    version = connection.execute(
        "INSERT INTO versions (uid, entry, revision, saved, reason, record, crc) VALUES (?, ?, ?, ?, ?, ?, ?)",
        [uid, number, revision, saved, reason, stored, new.crc],
    ).lastrowid
    # With base forms after the words as typed, "tomatoes" finds "tomato" and so does "tomatoe".
    found = [word.text for word in words(" ".join(searched_text(record)))]
    indexed = " ".join([*found, *(form for word in found if (form := base_form(word)) != word)])
    connection.execute("INSERT INTO search (rowid, words) VALUES (?, ?)", [version, indexed])
    newest = connection.execute(f"SELECT id FROM versions v WHERE entry = ? ORDER BY {_NEWEST_FIRST}", [number])
    if newest.fetchone()[0] == version:
        limits = (record.re_entry, record.harvest) if isinstance(record, Spray) else (None, None)
        times = [moment and seconds(moment) for moment in (record.when, *limits)]
        connection.execute(
            "UPDATE entries SET version = ?, kind = ?, field = ?, struck = ?, at = ?, re_entry = ?, harvest = ?"
            " WHERE number = ?",
            [version, record.kind, field_key(record.field), record.struck, *times, number],
        )
    return Entry(number, entry_uid, revision, datetime.fromisoformat(saved), reason, record)


def entry(connection: sqlite3.Connection, number: int) -> Entry:
    return versions(connection, number)[0]


def versions(connection: sqlite3.Connection, number: int) -> list[Entry]:
    """Newest first."""
    sql = f"SELECT {COLUMNS} FROM entries e JOIN versions v ON v.entry = e.number WHERE e.number = ?"
    found = connection.execute(f"{sql} ORDER BY {_NEWEST_FIRST}", [number]).fetchall() if 0 < number < 2**63 else []
    if not found:
        raise JournalError(f"The journal has no entry {number}.")
    return list(map(_entry, found))


def entries(connection: sqlite3.Connection, wanted: Sequence[int]) -> list[Entry]:
    """In the order given."""
    sql = (
        f"SELECT {COLUMNS} FROM json_each(?) wanted CROSS JOIN entries e ON e.number = wanted.value"
        " CROSS JOIN versions v ON v.id = e.version ORDER BY wanted.key"
    )
    return list(map(_entry, connection.execute(sql, [json.dumps(list(wanted))])))


def numbers(connection: sqlite3.Connection, query: Query, limit: int = -1) -> list[int]:
    """Newest first."""
    conditions: dict[str, object] = {
        "struck = ?": query.struck,
        "kind IN (SELECT value FROM json_each(?))": json.dumps(list(query.kinds)),
    }
    source = "entries INDEXED BY entries_by_time"
    if query.field:
        conditions["field = ?"], source = field_key(query.field), "entries INDEXED BY entries_by_field"
    if query.since:
        conditions["at >= ?"] = seconds(day_start(query.since))
    if query.until:
        conditions["at < ?"] = seconds(day_start(query.until + timedelta(days=1)))
    if query.text.strip():
        match = " AND ".join(_terms(query.text)) or '""'
        conditions["version IN (SELECT rowid FROM search WHERE search MATCH ?)"] = match
    sql = f"SELECT number FROM {source} WHERE {' AND '.join(conditions)} ORDER BY at DESC, number DESC LIMIT ?"
    return [number for (number,) in connection.execute(sql, [*conditions.values(), min(limit, 2**62)])]


def _terms(text: str) -> Iterator[str]:
    """Only letters and digits get through, so nothing typed is read as FTS5's syntax."""
    for term in text.split()[:MOST_TERMS]:
        if found := [word.text for word in words(term)]:
            # A number is matched whole: plot 1 is not plot 12.
            phrase = f'"{" ".join(found)}"{"" if found[-1].isdigit() else "*"}'
            yield f'({phrase} OR "{" ".join(map(base_form, found))}")'


def sound_version(row: Sequence[Any]) -> Version:
    """From a row of `COLUMNS`."""
    number, crc, *stored = row
    if (version := Version(*stored)).crc != crc:
        raise Damaged(f"Entry {number} is damaged. `fieldassist journal restore BACKUP` mends it from a backup.")
    return version


def _entry(row: Sequence[Any]) -> Entry:
    uid, _, revision, saved, reason, stored = sound_version(row)
    return Entry(row[0], uid, revision, datetime.fromisoformat(saved), reason, RECORD.validate_json(stored))
