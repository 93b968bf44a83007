"""Reads source tables into rows that remember where they came from."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fieldassist.text import one_line

STARTER = Path(__file__).parent / "starter"
SUFFIXES = (".tsv", ".csv")
FACT_COLUMNS = ("subject", "relation", "object", "source"), ("crop", "text", "part", "caution", "reviewed")
LABEL_COLUMNS = (
    ("product", "crop", "target", "country", "source"),
    (
        "registration",
        "actives",
        "rate",
        "pre-harvest interval",
        "re-entry interval",
        "conditions",
        "reviewed",
    ),
)
LONGEST_CELL = 2000


@dataclass(frozen=True)
class Fault:
    file: Path
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}{f', row {self.line}' if self.line else ''}: {self.message}"


@dataclass(frozen=True)
class Row:
    file: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def fault(self, message: str) -> Fault:
        return Fault(self.file, self.line, message)


def read_sources(sources: Sequence[Path]) -> Iterator[Row | Fault]:
    for source in sources:
        tables = [path for path in sorted(source.rglob("*")) if path.suffix.lower() in SUFFIXES]
        if source.is_dir() and not tables:
            yield Fault(source, 0, "this folder holds no .csv or .tsv table")
        for path in tables or [source] * (not source.is_dir()):
            try:
                yield from _read_table(path)
            except UnicodeDecodeError:
                yield Fault(path, 0, 'this is not UTF-8 text; save it as "CSV UTF-8"')
            except (OSError, csv.Error) as error:
                yield Fault(path, 0, f"cannot be read ({error})")


def _read_table(path: Path) -> Iterator[Row | Fault]:
    if path.suffix.lower() not in SUFFIXES:
        yield Fault(path, 0, 'only .csv and .tsv tables are read; save it as "CSV UTF-8"')
        return
    content = path.read_text(encoding="utf-8-sig")
    delimiter = max("\t,;", key=content.lstrip().partition("\n")[0].count)
    lines = enumerate(csv.reader(io.StringIO(content), delimiter=delimiter, strict=True), start=1)
    filled = ((line, [one_line(cell) for cell in cells]) for line, cells in lines if "".join(cells).strip())
    line, header = next(filled, (1, []))
    header = [column.lower() for column in header]
    required, optional = LABEL_COLUMNS if "product" in header else FACT_COLUMNS
    if complaint := _header_fault(header, required, optional):
        yield Fault(path, line, complaint)
        return
    for line, cells in filled:
        row = Row(path, line, dict(zip(header, cells, strict=False)))
        if any(cell for index, cell in enumerate(cells) if index >= len(header) or not header[index]):
            yield row.fault("a cell stands under no header; put quotes around text that holds the separator")
        elif blank := [column for column in required if not row[column]]:
            yield row.fault(f"{' and '.join(blank)} may not be blank")
        elif max(map(len, cells)) > LONGEST_CELL:
            yield row.fault(f"a cell is longer than {LONGEST_CELL} characters")
        else:
            yield row


def _header_fault(header: Sequence[str], required: Sequence[str], optional: Sequence[str]) -> str:
    named = [column for column in header if column]
    if missing := [column for column in required if column not in named]:
        return f"the first row must be the header, and lacks: {', '.join(missing)}"
    if unknown := [column for column in named if column not in (*required, *optional)]:
        return f"unknown column {', '.join(unknown)}; the others allowed are: {', '.join(optional)}"
    return "a column appears twice" if len(set(named)) < len(named) else ""
