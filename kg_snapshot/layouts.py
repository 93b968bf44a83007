"""The kinds of table, and how a table's header and a mapping give each of our columns its text."""

import functools
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from fieldassist.text import fold, name_key, one_line
from kg_snapshot.grids import DateCell
from kg_snapshot.mapping import Cell, Mapping
from kg_snapshot.rows import RowError

LONGEST_CELL = 2000
_PLACEHOLDER = regex.compile(r"\{([^{}]+)\}")
_SPREADSHEET_ERROR = regex.compile(r"#(?:N/A|NAME\?|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|CALC!|##+)")


@dataclass(frozen=True)
class Layout:
    name: str
    required: tuple[str, ...]
    optional: tuple[str, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.required, *self.optional)


WIDE_RELATIONS = {
    "aliases": "alias",
    "kind": "is a",
    "cause": "caused by",
    "symptoms": "symptom",
    "conditions": "favoured by",
    "scouting": "scouted by",
    "management": "managed by",
    "prevention": "prevented by",
    "pesticides": "treated with",
}
MEASURED = ("rate", "water volume", "application interval", "pre-harvest interval", "re-entry interval")
DATES = ("last day of use", "register date")
_OF_A_PRODUCT = ("registration", "other names", "actives", "resistance groups")
_OF_A_USE = (*MEASURED, "most applications", "growth stages", "conditions", "buffer zones")
AS_TYPED = ("source", *_OF_A_PRODUCT, *_OF_A_USE)
TRIPLES = Layout(
    "triples",
    ("subject", "relation", "object", "source"),
    ("crop", "text", "part", "caution", "reviewed", "action", "replaces"),
)
WIDE = Layout("a wide table", ("crop", "problem", "source"), (*WIDE_RELATIONS, "caution", "reviewed"))
LABELS = Layout(
    "a label table",
    ("product", "crop", "target", "country", "source"),
    (*_OF_A_PRODUCT, *_OF_A_USE, "status", *DATES, "reviewed", "action"),
)
NAMES = Layout("a table of a register's names", ("register name",), ("crop", "problem"))
ATTRIBUTES = Layout("a table of attributes", ("subject", "source"), ("crop", "reviewed"))
QUESTIONS = Layout(
    "a table of questions",
    (),  # a photo needs no question
    ("question", "crop", "photos", "status", "problem", "contains", "lacks", "facts", "reference"),
)
CAPTIONS = Layout("a table of captions", ("photos", "caption"), ())
_LAYOUTS = (TRIPLES, WIDE, LABELS, NAMES, QUESTIONS, CAPTIONS)
_OURS = {name_key(column): column for layout in _LAYOUTS for column in layout.columns}


def _header_key(header: str) -> str:
    return one_line(fold(header))


def ours(column: str) -> str:
    return _OURS.get(name_key(column), column)


def _templates(cell: Cell) -> list[list[str]]:
    """Each as text and headers by turns. A bare header stands for {header}."""
    parts = filter(None, [cell] if isinstance(cell, str) else cell)
    return [_PLACEHOLDER.split(part) if _PLACEHOLDER.search(part) else ["", part, ""] for part in parts]


def _headers_named(mapping: Mapping) -> list[str]:
    cells = [*mapping.columns.values(), *mapping.relations.values()]
    return [
        *(name for cell in cells for parts in _templates(cell) for name in parts[1::2]),
        *mapping.only,
        *mapping.split,
    ]


def likeness(cells: list[str], mapping: Mapping) -> int:
    """How many cells of this row are headers that we look for."""
    named = set(map(_header_key, _headers_named(mapping)))
    return len(
        {cell for cell in cells if len(cell) < 200 and (_header_key(cell) in named or ours(cell) in _OURS.values())}
    )


@functools.lru_cache(maxsize=2**16)  # which also makes equal cells share one string
def _cleaned(cell: str) -> str:
    """Line breaks stay, since they part the items of a list."""
    return "\n".join(filter(None, map(one_line, unicodedata.normalize("NFC", cell).splitlines())))


class Columns:
    """Raises RowError where the header does not fit."""

    def __init__(self, header: Sequence[str], mapping: Mapping, layout: Layout | None = None) -> None:
        self._own_header = [one_line(name) for name in header]
        self._header = [*self._own_header, *(name for split in mapping.split.values() for name in split.into)]
        self._blank = {*mapping.blank}
        self._splits = [(self._index(name), split) for name, split in mapping.split.items()]
        self._only = [(self._index(name), set(map(fold, kept))) for name, kept in mapping.only.items()]
        self._values = {ours(column): value for column, value in mapping.values.items()}
        self._renamed = {
            ours(column): {fold(old): new for old, new in names.items()} for column, names in mapping.rename.items()
        }
        mapped = {ours(column): cell for column, cell in mapping.columns.items()}
        taken = set(map(_header_key, _headers_named(mapping)))
        unmapped = [name for name in self._own_header if name and _header_key(name) not in taken]
        present = {*mapped, *self._values, *map(ours, unmapped)}
        layouts = (WIDE, ATTRIBUTES) if mapping.relations else (TRIPLES, WIDE, LABELS)
        layout = layout or (NAMES if NAMES.required[0] in present else None)
        self.layout = layout or min(
            layouts, key=lambda one: (len(set(one.required) - present), -len(present.intersection(one.columns)))
        )
        if missing := [column for column in self.layout.required if column not in present]:
            raise RowError(
                f"as {self.layout.name}, the header lacks: {', '.join(missing)}; rename a column, or use a mapping "
                f"file (the header has: {', '.join(self._own_header)[:300]})"
            )
        # A misspelt "caution" must not vanish, so only a mapping can leave a column out.
        others = [name for name in unmapped if ours(name) not in self.layout.columns or ours(name) in mapped]
        self.unread = [name for name in others if not mapping.ignores(name)]
        named = [*mapped, *self._values, *self._renamed, *([] if taken else self.unread)]
        if unknown := [name for name in named if ours(name) not in self.layout.columns]:
            raise RowError(
                f"unknown column {', '.join(unknown)}; the columns of {self.layout.name} are: "
                f"{', '.join(self.layout.columns)}"
            )
        by_name = [name for name in unmapped if name not in others]
        if len(set(map(ours, by_name))) < len(by_name):
            raise RowError("a column appears twice")
        if both := [column for column in self._values if column in (*mapped, *map(ours, by_name))]:
            raise RowError(f"{', '.join(both)} is both a column and one of the mapping's values; drop one of them")
        self._cells = {ours(name): [(["", ""], [self._index(name)])] for name in by_name}
        self._cells |= {column: self._compiled(cell) for column, cell in mapped.items()}
        self._relations = {relation: self._compiled(cell) for relation, cell in mapping.relations.items()}
        self._unnamed = (
            [] if mapping.ignores("") else [index for index, name in enumerate(self._own_header) if not name]
        )

    def read(self, cells: list[str]) -> tuple[dict[str, str], dict[str, str]] | None:
        """Our columns and the mapping's relations, without the blank ones. None for a row to pass over."""
        width = len(self._own_header)
        cells = cells + [""] * (width - len(cells))
        if any(cell.strip() for cell in (*cells[width:], *(cells[index] for index in self._unnamed))):
            raise RowError("a cell stands under no header; put quotes around text that holds the separator")
        del cells[width:]
        if cells[0].strip() == self._own_header[0] and list(map(one_line, cells)) == self._own_header:
            return None  # the header again, where tables were joined
        if not all(fold(_cleaned(cells[index])) in kept for index, kept in self._only if index < width):
            return None
        for index, split in self._splits:
            if len(parts := cells[index].split(split.by)) != len(split.into):
                raise RowError(f'"{_cleaned(cells[index])}" does not split by "{split.by}" into {len(split.into)}')
            cells += parts
        if not all(fold(_cleaned(cells[index])) in kept for index, kept in self._only):
            return None
        found = self._values | self._filled(self._cells, cells)
        for column, names in self._renamed.items():
            if column in found:
                found[column] = names.get(fold(found[column]), found[column])
        if blank := [column for column in self.layout.required if not found.get(column)]:
            raise RowError(f"{' and '.join(blank)} may not be blank")
        return found, self._filled(self._relations, cells)

    def _index(self, name: str) -> int:
        found = [index for index, own in enumerate(self._header) if _header_key(own) == _header_key(name)]
        if len(found) > 1:
            raise RowError(f'the column "{name}" appears twice')
        if not found:
            raise RowError(f'the mapping names the column "{name}", but the header has: {", ".join(self._header)}')
        return found[0]

    def _compiled(self, cell: Cell) -> list[tuple[list[str], list[int]]]:
        return [(parts[::2], list(map(self._index, parts[1::2]))) for parts in _templates(cell)]

    def _filled(self, columns: dict[str, list[tuple[list[str], list[int]]]], cells: list[str]) -> dict[str, str]:
        found: dict[str, str] = {}
        for column, templates in columns.items():
            for texts, indexes in templates:
                if not (cells[indexes[0]] and (first := self._cell(cells, indexes[0], dated=column in DATES))):
                    continue
                text = texts[0] + first + texts[1]
                for index, after in zip(indexes[1:], texts[2:], strict=True):
                    if not (cell := self._cell(cells, index)):
                        raise RowError(f"{self._header[index]} is blank, so {column} would be incomplete")
                    text += cell + after
                found[column] = f"{found[column]}; {text}" if column in found else text
        return found

    def _cell(self, cells: list[str], index: int, *, dated: bool = False) -> str:
        if isinstance(cells[index], DateCell) and not dated:
            raise RowError(f"{self._header[index]} holds the date {cells[index]}; format it as Text, and type it again")
        if len(cells[index]) > LONGEST_CELL:
            raise RowError(f"{self._header[index]} is longer than {LONGEST_CELL} characters")
        if (cell := _cleaned(cells[index])) in self._blank:
            return ""
        if cell.startswith("#") and _SPREADSHEET_ERROR.fullmatch(cell):
            raise RowError(f"{self._header[index]} holds the spreadsheet error {cell}")
        return cell
