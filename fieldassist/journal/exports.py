"""The journal as a CSV file, as an advice sheet for a farmer, and as a case file for an expert.

The last two are single HTML files that hold their photos, and that any browser opens and prints offline.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fieldassist.files import replacing
from fieldassist.journal import wording
from fieldassist.journal.book import Journal
from fieldassist.journal.errors import Damaged, JournalError
from fieldassist.journal.outputs import new_file
from fieldassist.journal.records import Entry, Observation, SavedAnswer, SavedLine, answer_of, field_key, photos_of
from fieldassist.journal.rows import Query
from fieldassist.journal.tables import COLUMNS, csv_row, write_csv
from fieldassist.journal.times import now, shown
from fieldassist.settings import read_settings

if TYPE_CHECKING:
    from fieldassist.journal.pictures import Picture
    from fieldassist.journal.register import Labels

MOST_ENTRIES = 200
RECENT_SPRAYS = 8
SHEET_PIXELS, CASE_PIXELS = 900, 3000


@dataclass(frozen=True)
class _Section:
    entry: Entry
    lines: Sequence[SavedLine]
    notices: Sequence[str]
    pictures: "Iterator[Picture | str]"  # made one at a time, as the page is written


def export_csv(journal: Journal, target: str | Path, query: Query | None = None) -> tuple[Path, int]:
    path = new_file(target, "journal", ".csv")
    return path, write_csv(path, COLUMNS, map(csv_row, journal.all(query or Query())))


def advice_sheet(journal: Journal, numbers: Sequence[int], target: str | Path, register: "Labels") -> Path:
    """Saved advice is checked against today's register first, since a farmer will act on it."""
    path, entries = new_file(target, "advice", ".html"), _chosen(journal, numbers)
    for entry in entries:
        if entry.record.struck or not entry.record.field:
            raise JournalError(f"Entry {entry.number} is not a standing record of a field, so it is not advice.")
    sections = [
        _Section(entry, *_advice(journal, entry.record, register), _pictures(journal, entry, SHEET_PIXELS, False))
        for entry in entries
        if isinstance(entry.record, Observation)
    ]
    settings = read_settings(journal.home.settings_file)
    return _write(path, "advice", sections=sections, fields=_fields(journal, entries), settings=settings)


def case_file(journal: Journal, numbers: Sequence[int], target: str | Path, *, with_location: bool = False) -> Path:
    """`with_location` adds the photos' GPS, and their original files with all else that those hold."""
    path, entries = new_file(target, "case", ".html"), _chosen(journal, numbers)
    sections = [
        _Section(
            entry,
            answer.lines if (answer := answer_of(entry.record)) else [],
            wording.corrections(journal.history(entry.number)),
            _pictures(journal, entry, CASE_PIXELS, with_location),
        )
        for entry in entries
    ]
    return _write(path, "case", sections=sections, fields=_fields(journal, entries), with_location=with_location)


def _chosen(journal: Journal, numbers: Sequence[int]) -> list[Entry]:
    if not 0 < len(numbers) <= MOST_ENTRIES:
        raise JournalError(f"Choose from 1 to {MOST_ENTRIES} entries.")
    return list(map(journal.entry, dict.fromkeys(numbers)))


def _fields(journal: Journal, entries: Sequence[Entry]) -> list[dict[str, Any]]:
    """Each field's standing, with the sprays that were chosen and its latest ones."""
    found = []
    for key in dict.fromkeys(field_key(entry.record.field) for entry in entries if not entry.record.struck):
        if key:
            chosen = [entry for entry in entries if field_key(entry.record.field) == key and not entry.record.struck]
            latest = journal.search(Query(field=key, kinds=["spray"]), RECENT_SPRAYS)
            sprays = {entry.number: entry for entry in [*latest, *chosen] if entry.record.kind == "spray"}
            ordered = sorted(sprays.values(), key=lambda entry: entry.record.when, reverse=True)
            found.append({"standing": journal.standing(key), "sprays": ordered})
    return found


def _advice(journal: Journal, seen: Observation, register: "Labels") -> tuple[list[SavedLine], list[str]]:
    if not (answer := seen.answer):
        return [], []
    if _marked_wrong(journal, answer):
        return [], ["The advice saved with this entry was marked wrong, so it is left out."]
    if answer.problems and seen.problem and seen.problem not in (answer.settled_problem, answer.problems[0][0]):
        return [], [f"The advice saved with this entry was not about {seen.problem}, so it is left out."]
    if answer.crop and field_key(seen.crop) != field_key(answer.crop):
        return [], [f"The advice saved with this entry was for {answer.crop}, so it is left out."]
    lines, notices = register.still_sound(answer)
    return [line for line in lines if line.kind != "question"], notices


def _marked_wrong(journal: Journal, answer: SavedAnswer) -> bool:
    return any(answer_of(entry.record) == answer for entry in journal.all(Query(kinds=["wrong"])))


def _pictures(journal: Journal, entry: Entry, side: int, with_location: bool) -> "Iterator[Picture | str]":
    from fieldassist.journal.pictures import picture

    for photo in photos_of(entry.record):
        try:
            yield picture(photo.name, journal.photo(photo), side, with_location=with_location)
        except Damaged:
            yield f"The journal's copy of {photo.name} is damaged."


def _write(path: Path, page: str, **values: Any) -> Path:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("fieldassist.journal", "pages")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    pages.globals |= {"wording": wording, "shown": shown, "now": now()}
    with replacing(path) as file:
        pages.get_template(f"{page}.html").stream(values).dump(file, "utf-8")
    return path
