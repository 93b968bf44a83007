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
        count: int = connection.execute("SELECT count(*) FROM entries").fetchone()[0]
        hashes = [sha256 for (sha256,) in connection.execute("SELECT sha256 FROM photos")]
    for ids in _steps(database):
        _versions(database, ids)
    for sha256 in hashes:
        read_photo(database, sha256)
    return count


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
    added = []
    for ids in _steps(source):
        versions = _readable(source, ids)
        with own.writing() as connection:
            for version in versions:
                if not connection.execute("SELECT 1 FROM versions WHERE uid = ?", [version.uid]).fetchone():
                    for photo in photos_of(rows.add_version(connection, version).record):
                        with suppress(Damaged):
                            content = read_photo(source, photo.sha256)
                            connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?)", [photo.sha256, content])
                    added.append(version.revision)
    return added


def _versions(source: Database, ids: range) -> list[rows.Version]:
    sql = f"SELECT {rows.COLUMNS} FROM versions v JOIN entries e ON e.number = v.entry WHERE v.id BETWEEN ? AND ?"
    with source.reading() as connection:
        return list(map(rows.sound_version, connection.execute(f"{sql} ORDER BY v.id", [ids[0], ids[-1]])))


def _readable(source: Database, ids: range) -> list[rows.Version]:
    try:
        return _versions(source, ids)
    except Damaged:
        return [version for one in ids for version in _readable(source, range(one, one + 1))] if len(ids) > 1 else []


def _steps(database: Database) -> list[range]:
    """The versions' ids, a few at a time, so that others can save in between."""
    with database.reading() as connection:
        (last,) = connection.execute("SELECT coalesce(max(id), 0) FROM versions").fetchone()
    if last and last > database.path.stat().st_size:
        raise database.damaged("it counts more versions than it can hold")
    return [range(start, start + VERSIONS_A_STEP) for start in range(1, last + 1, VERSIONS_A_STEP)]
