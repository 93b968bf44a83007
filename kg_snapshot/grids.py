"""Turns CSV, TSV, XLSX and JSON Lines files into numbered rows of text."""

import codecs
import csv
import io
import itertools
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from kg_snapshot.rows import RowError

TEXT_SUFFIXES = (".csv", ".tsv")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
SUFFIXES = (*TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".jsonl", ".ndjson")
HEADER_WITHIN = 30  # rows that hold anything
LARGEST_FILE = 2**30
Line = tuple[int, list[str] | RowError]


class DateCell(str):
    """Spreadsheets turn a typed 6-7 into a date, so a date is no proof of what was meant."""


@dataclass(frozen=True)
class Grid:
    lines: Iterator[Line]
    sheet: str = ""
    hidden: bool = False
    semicolons: bool = False  # the mark of a spreadsheet that writes 1.500 for fifteen hundred


def read_grids(path: Path, encoding: str, likeness: Callable[[list[str]], int]) -> Iterator[Grid]:
    """`likeness` scores a row as a header. The separator is the one that gives the best."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise RowError("only .csv, .tsv, .xlsx and .jsonl (one object a line) tables are read")
    if path.stat().st_size > LARGEST_FILE:
        raise RowError("this file is larger than 1 GB; split it")
    if suffix in WORKBOOK_SUFFIXES:
        yield from _sheets(path.read_bytes())
        return
    text = _decoded(path.read_bytes(), encoding)
    if suffix not in TEXT_SUFFIXES:
        yield Grid(_json_lines(text))
        return

    def best_header(separator: str) -> int:
        opening = itertools.islice(_separated(text[: 2**16], separator), HEADER_WITHIN)
        return max((likeness(cells) for _, cells in opening if isinstance(cells, list)), default=0)

    separator = max(sorted("\t,;|", key=text[: 2**12].count, reverse=True), key=best_header)
    yield Grid(_separated(text, separator), semicolons=separator == ";")


def _decoded(content: bytes, encoding: str) -> str:
    # Most encodings decode any bytes, so a mapping that outlives its file's encoding would garble every name.
    other = not codecs.lookup(encoding).name.startswith("utf-8")
    if other and not content.isascii() and content.decode("utf-8", "ignore").encode() == content:
        raise RowError(f'this file is UTF-8, but the mapping says encoding = "{encoding}"')
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = len(content[: error.start + 1].splitlines())
        raise RowError(
            f'line {line} is not {encoding.removesuffix("-sig").upper()} text; save the file as "CSV UTF-8", '
            'or name its encoding in a mapping file, as in: encoding = "cp1252"'
        ) from None


def _separated(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, strict=True, skipinitialspace=True)
    for line in itertools.count(1):
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield line, RowError(f'a quote is not closed or not doubled ({error}); write "" for a quote in quoted text')
        else:
            if "".join(cells).strip():
                yield line, cells


def _json_lines(text: str) -> Iterator[Line]:
    """The header is every key that any line has."""
    records = [(line, _record(content)) for line, content in enumerate(text.split("\n"), start=1) if content.strip()]
    header = list(dict.fromkeys(key for _, record in records if isinstance(record, dict) for key in record))
    if header:
        yield 0, header
    for line, record in records:
        yield line, [record.get(key, "") for key in header] if isinstance(record, dict) else record


def _record(content: str) -> dict[str, str] | RowError:
    try:
        pairs = json.loads(content, object_pairs_hook=tuple)
        if not isinstance(pairs, tuple):
            raise ValueError("it is no object")
        record = {key.strip().lower(): _text(value) for key, value in pairs}
        if len(record) < len(pairs):
            raise ValueError("a key appears twice")
    except (ValueError, RecursionError) as error:
        return RowError(f"each line must be one JSON object of texts, numbers or lists of them ({error})")
    return record


def _sheets(content: bytes) -> Iterator[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))  # by content: many an .xls is an .xlsx
        for about in workbook.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet:
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=True)
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                rows = _unmerged(cells, sheet.merged_cell_ranges or [])
                yield Grid(rows, about.name, hidden=about.visible != SheetVisibleEnum.Visible)
    except CalamineError as error:
        raise RowError(f"this is no workbook, or is damaged or has a password ({error})") from None


def _unmerged(rows: list[list[Any]], merged: Iterable[tuple[tuple[int, int], tuple[int, int]]]) -> Iterator[Line]:
    """A cell merged downwards holds for each of its rows."""
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    for line, row in enumerate(rows, start=1):
        if "".join(cells := list(map(_text, row))).strip():
            yield line, cells


def _text(value: object) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int() | float():
            return f"{value:.15g}"
        case list():
            return ";\n".join(map(_text, value))
        case tuple():
            raise ValueError("a value is an object")
        case date() | time() | timedelta():
            return DateCell(value)
    return str(value)  # a formula's error, such as #N/A
