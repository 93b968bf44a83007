"""Transactions on the journal's file, its migration, and whole copies of it.

Each transaction has a connection of its own, so threads and processes need nothing else between them. SQLite's
rollback journal is used, not its write-ahead log: the one file is then the whole journal, and it can be read on a
disk with no byte to spare.
"""

import os
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from fieldassist.journal.errors import Damaged, JournalError
from fieldassist.journal.migrations import APPLICATION_ID, MIGRATIONS

PATIENCE_S = 30.0
PAGES_A_STEP = 2048  # others may write between two steps of a copy


class Database:
    def __init__(self, path: Path, patience: float = PATIENCE_S) -> None:
        self.path, self._patience = path, patience

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        """Where there is no journal yet, it reads as an empty one and makes none."""
        if self.version():
            with self._transaction("BEGIN") as connection:
                yield connection
        else:
            with closing(sqlite3.connect(":memory:")) as connection:
                _apply_migrations(connection, 0)
                yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """All of it is on the disk when the block ends, or none of it is."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection

    def version(self) -> int:
        if not self.path.exists():
            return 0
        with self._connected() as connection:
            connection.execute("BEGIN")
            return self._checked_version(connection)

    def verify(self) -> None:
        with self._connected() as connection:
            (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
            if os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK):  # it is worded as a write
                connection.execute("INSERT INTO search (search) VALUES ('integrity-check')")
        if verdict != "ok":
            raise self.damaged(verdict.splitlines()[-1])

    @contextmanager
    def copied(self, target: Path) -> Iterator["Database"]:
        """Gives a copy, which takes the name `target` only if the block ends well."""
        staged = Database(target.with_name(f"{target.name}.{secrets.token_hex(4)}.tmp"))
        try:
            with self._connected() as source, staged._connected() as copy:
                source.backup(copy, pages=PAGES_A_STEP)
            yield staged
            staged.path.replace(target)
        finally:
            staged.path.unlink(missing_ok=True)

    def damaged(self, detail: object) -> Damaged:
        mend = "`fieldassist journal restore BACKUP` brings a sound backup in, and keeps a damaged journal aside."
        return Damaged(f"{self.path} is damaged or is not a journal ({detail}). It was left as it is. {mend}")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[sqlite3.Connection]:
        with self._connected() as connection:
            connection.execute(begin)
            if self._checked_version(connection) < max(MIGRATIONS):
                connection.execute("ROLLBACK")
                self._migrate(connection)
                connection.execute(begin)
            yield connection
            connection.execute("COMMIT")

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.execute("BEGIN IMMEDIATE")
        version = self._checked_version(connection)  # another program may have got there first
        if 0 < version < max(MIGRATIONS):
            with self.copied(self.path.with_name(f"{self.path.stem}-format-{version}.sqlite")):
                pass  # against a faulty migration, and for a return to the older release
        _apply_migrations(connection, version)
        connection.execute("COMMIT")

    def _checked_version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        ours = connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
        if not (ours and version > 0) and connection.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise self.damaged("it holds another program's tables")
        if version > max(MIGRATIONS):
            raise JournalError(
                f"{self.path} has format {version}, newer than this release reads. "
                "It was left as it is. Upgrade fieldassist."
            )
        return version

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        """Closing rolls back whatever was not committed."""
        try:
            with closing(sqlite3.connect(self.path, timeout=self._patience, isolation_level=None)) as connection:
                for pragma in ("synchronous = EXTRA", "fullfsync = ON", "foreign_keys = ON", "temp_store = MEMORY"):
                    connection.execute(f"PRAGMA {pragma}")
                connection.text_factory = bytes.decode
                yield connection
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error
        except UnicodeDecodeError as error:
            raise self.damaged(error.reason) from error

    def _explained(self, error: sqlite3.DatabaseError) -> JournalError:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_CORRUPT | sqlite3.SQLITE_NOTADB:
                return self.damaged(error)
            case sqlite3.SQLITE_ERROR if str(error).startswith(("no such table", "no such column", "invalid fts5")):
                return self.damaged(error)
            case sqlite3.SQLITE_BUSY:
                cause = "Another program is holding it. Try again when that has finished."
            case sqlite3.SQLITE_FULL:
                cause = "The disk is full. Make room, then try again."
            case _:
                cause = f"SQLite says: {error}. See that the folder can be written to, and that its disk has room."
        return JournalError(f"Nothing was saved, and {self.path} is as it was. {cause}")


def _apply_migrations(connection: sqlite3.Connection, version: int) -> None:
    for number in range(version + 1, max(MIGRATIONS) + 1):
        for statement in MIGRATIONS[number]:
            connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {number}")
