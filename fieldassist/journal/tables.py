"""Entries as CSV and JSON."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from fieldassist.files import replacing
from fieldassist.journal.records import Entry, Spray, answer_of, photos_of
from fieldassist.journal.times import shown, shown_limit

COLUMNS = """entry kind when field crop problem severity product registration actives resistance_groups target rate area
operator re_entry harvest warnings label note question photos snapshot revision""".split()
# Where the list separator is a semicolon, a spreadsheet starts a new cell at each one, inside quotes or not.
_FORMULA = re.compile(r"(^\s*|[;\t\r\n]\"?)(?=[=+\-@＝＋－＠])")
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CONVERTED = re.compile(
    rf"(?![1-9]\d{{0,10}}$)[(.$€£]?\d[\d .,:/\-e+%)]*(?: ?[ap]m?)?|\d+[ -]?{_MONTH}|{_MONTH}[ -]?\d+|true|false",
    re.IGNORECASE,
)
_TIMES = ("when", "re_entry", "harvest", "first_asked", "last_asked")


def as_text(value: str) -> str:
    """With an apostrophe before what a spreadsheet would run, or make a date or a number of: =A1, 3-4, 007."""
    return f"'{value}" if _CONVERTED.fullmatch(value) else _FORMULA.sub(r"\1'", value)


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> int:
    count = 0
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")  # Excel takes UTF-8 only after this mark
        writer = csv.DictWriter(text, columns, extrasaction="ignore")
        writer.writeheader()
        for row in rows:
            typed = {name: value for name, value in row.items() if value and name not in _TIMES}
            writer.writerow({**row, **{name: as_text(cell) for name, cell in typed.items() if isinstance(cell, str)}})
            count += 1
        text.detach()
    return count


def csv_row(entry: Entry) -> dict[str, object]:
    record = entry.record
    row = vars(record) | {"entry": entry.number, "revision": entry.revision, "when": shown(record.when)}
    row["photos"] = "; ".join(photo.name for photo in photos_of(record))
    if answer := answer_of(record):
        row |= {"question": answer.question, "snapshot": answer.snapshot}
    if isinstance(record, Spray):
        for name, limit in (("re_entry", record.re_entry), ("harvest", record.harvest)):
            row[name] = shown_limit(limit) if limit else "unknown"
        row["warnings"] = " ".join(record.warnings)
        if label := record.label:
            row |= {"registration": label.registration, "actives": label.actives, "label": label.text}
            row |= {"resistance_groups": "; ".join(label.groups), "snapshot": label.snapshot}
    return row


def to_json(entry: Entry) -> dict[str, Any]:
    data = {"entry": entry.number, "uid": entry.uid, "revision": entry.revision, "saved": entry.saved.isoformat()}
    data |= {"reason": entry.reason} | entry.record.model_dump(mode="json")
    if isinstance(spray := entry.record, Spray):
        data["re_entry"], data["harvest"] = (limit and limit.isoformat() for limit in (spray.re_entry, spray.harvest))
    return data
