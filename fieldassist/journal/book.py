"""The journal itself. Each method is one transaction, and may be called from any thread or process."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from fieldassist.answer import Answer
from fieldassist.files import write_atomically
from fieldassist.home import Home
from fieldassist.journal import rows
from fieldassist.journal.cautions import spray_warnings
from fieldassist.journal.database import Database
from fieldassist.journal.errors import JournalError, Unconfirmed
from fieldassist.journal.fields import Standing, field_keys, name_and_crop, standing
from fieldassist.journal.records import (
    MOST_PHOTOS,
    Entry,
    Feedback,
    Observation,
    Record,
    SavedAnswer,
    SavedPhoto,
    Season,
    Spray,
    answer_of,
    checked,
    cleaned,
    field_key,
    photos_of,
)
from fieldassist.journal.rows import Query
from fieldassist.journal.times import now
from fieldassist.text import one_line

LOGGING_PATIENCE_S = 0.5
ENTRIES_A_READ = 1000  # a long export holds the file only this long at a time, so that others can save
_UNSAFE = re.compile(r"[^\w .-]")
_DECIDES_WARNINGS = ("when", "field", "product", "rate", "label", "objections", "struck")


class Journal:
    def __init__(self, home: str | Path | Home | None = None) -> None:
        self.home = home if isinstance(home, Home) else Home.locate(home)
        self.database = Database(self.home.root / "journal" / "journal.sqlite")

    def observe(
        self, field: str, answer: Answer | None = None, photos: Sequence[str | Path] = (), **details: Any
    ) -> Entry:
        """Takes `severity`, `note`, `crop`, `problem` and `when`. The answer's own photos are copied too."""
        seen = checked(Observation(), field=field, **_about(answer) | details)
        return self._add_with_photos(seen, [*_photos(answer), *photos])

    def mark_wrong(self, answer: Answer | int, note: str = "") -> Entry:
        """Takes an answer, or the number of the entry that holds one."""
        if isinstance(answer, Answer):
            return self._add_with_photos(checked(Feedback(kind="wrong"), note=note, **_about(answer)), _photos(answer))
        if not (saved := answer_of(record := self.entry(answer).record)):
            raise JournalError(f"Entry {answer} holds no answer.")
        wrong = checked(Feedback(kind="wrong", photos=photos_of(record)), note=note, **_about(saved))
        with self.database.writing() as connection:
            return rows.new_version(connection, wrong, None)

    def log_unanswered(self, answer: Answer) -> None:
        """Does nothing for any other answer. It neither fails nor waits long: the answer matters more."""
        only_bad_photos = answer.photos and all(photo.flaw for photo in answer.photos)  # no knowledge would help
        if answer.status == "unknown" and not only_bad_photos:
            with suppress(Exception), Database(self.database.path, LOGGING_PATIENCE_S).writing() as connection:
                rows.new_version(connection, checked(Feedback(kind="unanswered"), **_about(answer)), None)

    def start_season(self, field: str, **details: Any) -> Entry:
        """Takes `crop`, `note` and `when`."""
        season = checked(Season(), field=field, **details)
        with self.database.writing() as connection:
            return rows.new_version(connection, _as_named_before(connection, season), None)

    def warnings(self, spray: Spray) -> list[str]:
        with self.database.reading() as connection:
            return spray_warnings(connection, checked(spray), now())

    def record_spray(self, spray: Spray, despite: Sequence[str] = ()) -> Entry:
        """Raises `Unconfirmed` with its warnings, unless each of them is among `despite`."""
        spray = checked(spray)
        with self.database.writing() as connection:
            return rows.new_version(connection, _warned(connection, spray, despite), None)

    def correct(self, number: int, *, reason: str = "", despite: Sequence[str] = (), **changes: Any) -> Entry:
        """Adds a version, and keeps the earlier ones. `struck=True` takes back an entry made by mistake."""
        reason = cleaned("reason", reason)
        with self.database.writing() as connection:
            earlier = rows.entry(connection, number)
            record = checked(earlier.record, **changes)
            changed = {name for name, value in record if value != getattr(earlier.record, name)}
            if not changed:
                raise JournalError(f"Entry {number} says that already.")
            if isinstance(record, Spray):
                if changed & {"product", "crop", "target"} and record.label and "label" not in changes:
                    raise JournalError("Another use needs its own label row: see `Labels.corrections`.")
                if not record.struck and changed.intersection(_DECIDES_WARNINGS):
                    record = _warned(connection, record, [*despite, *_shown_before(earlier)], number)
            return rows.new_version(connection, record, earlier, reason)

    def entry(self, number: int) -> Entry:
        return self.history(number)[0]

    def history(self, number: int) -> list[Entry]:
        """Newest first; the last is the original."""
        with self.database.reading() as connection:
            return rows.versions(connection, number)

    def search(self, query: Query | str = "", limit: int = 50) -> list[Entry]:
        """Newest first."""
        with self.database.reading() as connection:
            wanted = rows.numbers(connection, Query(query) if isinstance(query, str) else query, limit)
            return rows.entries(connection, wanted)

    def all(self, query: Query) -> Iterator[Entry]:
        """Oldest first, however many there are."""
        with self.database.reading() as connection:
            wanted = rows.numbers(connection, query)[::-1]
        for start in range(0, len(wanted), ENTRIES_A_READ):
            with self.database.reading() as connection:
                found = rows.entries(connection, wanted[start : start + ENTRIES_A_READ])
            yield from found

    def photo(self, saved: SavedPhoto) -> bytes:
        """The file as it was given, with its metadata."""
        return read_photo(self.database, saved.sha256)

    def unpack(self, photos: Sequence[SavedPhoto], folder: Path) -> list[Path]:
        """Writes the original files. Names are numbered and made safe for any system."""
        paths = [folder / f"{at}-{_UNSAFE.sub('_', photo.name)[-60:]}" for at, photo in enumerate(photos, start=1)]
        for path, photo in zip(paths, photos, strict=True):
            write_atomically(path, self.photo(photo))
        return paths

    def fields(self, at: datetime | None = None) -> list[Standing]:
        """The one last worked on first."""
        with self.database.reading() as connection:
            return [standing(connection, key, at or now()) for key in field_keys(connection)]

    def standing(self, field: str, at: datetime | None = None) -> Standing:
        with self.database.reading() as connection:
            if field_key(field) and rows.numbers(connection, Query(field=field), 1):
                return standing(connection, field_key(field), at or now())
        raise JournalError(
            f'The journal has no field "{one_line(field)[:60]}". `fieldassist journal fields` lists them.'
        )

    def _add_with_photos(self, record: Observation | Feedback, given: Sequence[str | Path]) -> Entry:
        paths = list(dict.fromkeys(map(Path, given)))
        if len(paths) > MOST_PHOTOS:
            raise JournalError(f"An entry takes up to {MOST_PHOTOS} photos.")
        if paths:
            from fieldassist.photos.files import open_photo

            for path in paths:
                open_photo(path)  # what cannot be shown later is refused now
        with self.database.writing() as connection:
            photos = [_keep_photo(connection, path) for path in paths]
            record = record.model_copy(update={"photos": photos})
            return rows.new_version(connection, _as_named_before(connection, record), None)


def read_photo(database: Database, sha256: str) -> bytes:
    with database.reading() as connection:
        row = connection.execute("SELECT content FROM photos WHERE sha256 = ?", [sha256]).fetchone()
    if not row or hashlib.sha256(row[0]).hexdigest() != sha256:
        raise database.damaged("a photo is lost or has changed")
    return bytes(row[0])


def _photos(answer: Answer | None) -> list[str]:
    return [photo.path for photo in answer.photos] if answer else []


def _about(answer: Answer | SavedAnswer | None) -> dict[str, Any]:
    if not answer:
        return {}
    saved = SavedAnswer.of(answer) if isinstance(answer, Answer) else answer
    return {"answer": saved, "crop": saved.crop, "problem": saved.settled_problem}


def _keep_photo(connection: sqlite3.Connection, path: Path) -> SavedPhoto:
    content = path.read_bytes()
    saved = SavedPhoto(name=one_line(path.name), sha256=hashlib.sha256(content).hexdigest())
    connection.execute("INSERT OR IGNORE INTO photos VALUES (?, ?)", [saved.sha256, content])
    return saved


def _as_named_before(connection: sqlite3.Connection, record: Record) -> Record:
    """So that "north" and "North" are not only one field, but look it."""
    key = field_key(record.field)
    if key and rows.numbers(connection, Query(field=key), 1):
        return record.model_copy(update={"field": name_and_crop(connection, key)[0]})
    return record


def _shown_before(entry: Entry) -> list[str]:
    return entry.record.warnings if isinstance(entry.record, Spray) else []


def _warned(connection: sqlite3.Connection, spray: Spray, despite: Sequence[str], itself: int = 0) -> Record:
    """Checked in the transaction that saves it, so that a spray which another app has just saved counts."""
    warnings = spray_warnings(connection, spray, now(), itself)
    if not set(warnings) <= set(despite):
        raise Unconfirmed(warnings)
    warned = spray.model_copy(update={"warnings": warnings})
    return warned if itself else _as_named_before(connection, warned)
