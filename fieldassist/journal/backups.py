"""Backups are whole journals. Restoring one adds what the journal lacks, and takes nothing away."""

import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fieldassist.journal import rows
from fieldassist.journal.book import Journal, read_photo
from fieldassist.journal.database import Database
from fieldassist.journal.errors import Damaged, JournalError
from fieldassist.journal.migrations import MIGRATIONS
from fieldassist.journal.outputs import new_file
from fieldassist.journal.records import photos_of

VERSIONS_A_STEP = 200


@dataclass(frozen=True)
class Restored:
    entries: int
    corrections: int
    set_aside: Path | None = None  # where a damaged journal now is


def check(database: Database) -> int:
    """Reads all of it, and gives the number of entries."""
    if database.version():
        database.verify()
    with database.reading() as connection:
        numbers = [number for (number,) in connection.execute("SELECT number FROM entries")]
        hashes = [sha256 for (sha256,) in connection.execute("SELECT sha256 FROM photos")]
    for start in range(0, len(numbers), VERSIONS_A_STEP):
        with database.reading() as connection:
            rows.entries(connection, numbers[start : start + VERSIONS_A_STEP])
    for sha256 in hashes:
        read_photo(database, sha256)
    return len(numbers)


def back_up(journal: Journal, target: str | Path) -> Path:
    """To a new file, or into a folder. The copy is read back in full before it gets its name."""
    if not journal.database.version():
        raise JournalError("The journal is empty, so there is nothing to back up.")
    path = new_file(target, "journal", ".sqlite")
    with journal.database.copied(path) as copy:
        try:
            check(copy)
        except Damaged as error:
            check(journal.database)
            raise JournalError(f"The copy in {path.parent} did not read back right. Try another drive.") from error
    return path


def restore(journal: Journal, backup: str | Path) -> Restored:
    """It may be stopped and run again. The backup is only read."""
    source, own = Database(Path(backup)), journal.database
    if not (source.path.is_file() and source.version()):
        raise JournalError(f"There is no backup of a journal at {backup}.")
    own.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=own.path.parent) as scratch:
        if source.version() < max(MIGRATIONS):
            with source.copied(older := Path(scratch, "older.sqlite")):
                source = Database(older)
        check(source)
        set_aside = _set_aside(own)
        added = _merge(source, own)
    if set_aside:
        with suppress(Damaged):  # what was saved since the backup, as far as it can still be read
            added += _merge(Database(set_aside), own)
    return Restored(added.count(1), len(added) - added.count(1), set_aside)


def _set_aside(database: Database) -> Path | None:
    try:
        check(database)
    except Damaged:
        return database.path.rename(new_file(database.path.parent, "damaged", ".sqlite"))
    return None


def _merge(source: Database, own: Database) -> list[int]:
    """Gives the revision of each version added. They go in order, so that an empty journal gets the same numbers."""
    with source.reading() as connection:
        (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM versions").fetchone()
    added = []
    for start in range(1, last + 1, VERSIONS_A_STEP):
        versions = _readable(source, range(start, start + VERSIONS_A_STEP))
        with own.writing() as connection:
            for version in versions:
                if not connection.execute("SELECT 1 FROM versions WHERE uid = ?", [version.uid]).fetchone():
                    for photo in photos_of(rows.add_version(connection, version).record):
                        with suppress(Damaged):
                            content = read_photo(source, photo.sha256)
                            connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?)", [photo.sha256, content])
                    added.append(version.revision)
    return added


def _readable(source: Database, ids: range) -> list[rows.Version]:
    sql = (
        "SELECT e.uid, v.uid, revision, saved, reason, record FROM versions v"
        " JOIN entries e ON e.number = v.entry WHERE v.id BETWEEN ? AND ? ORDER BY v.id"
    )
    try:
        with source.reading() as connection:
            versions = [rows.Version(*row) for row in connection.execute(sql, [ids[0], ids[-1]])]
        for version in versions:
            rows.parsed(version.record, version.entry_uid)
    except Damaged:
        return [version for one in ids for version in _readable(source, range(one, one + 1))] if len(ids) > 1 else []
    return versions
