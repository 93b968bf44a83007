"""Reads source files, of any format and layout, into triples and label rows."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from fieldassist.text import fold
from kg_snapshot import wide
from kg_snapshot.grids import HEADER_WITHIN, SUFFIXES, Grid, read_grids
from kg_snapshot.layouts import ATTRIBUTES, MEASURED, WIDE, Columns, Layout, likeness, ours
from kg_snapshot.mapping import Mapping
from kg_snapshot.quantities import as_quantity, with_points
from kg_snapshot.registers import ephy_tables
from kg_snapshot.rows import EVERY, Fault, Origin, Row, RowError

STARTER = Path(__file__).parent / "starter"
_TABLE_LIKE = (*SUFFIXES, ".ods", ".xlsb", ".numbers")  # the last ones are refused, rather than passed over
_CHOICES = {
    "reviewed": {"yes": "yes", "y": "yes", "true": "yes", "1": "yes", "no": "", "n": "", "false": "", "0": ""},
    "action": {"add": "", "remove": "remove", "delete": "remove"},
}


def read_sources(sources: Sequence[Path], mappings: Sequence[Mapping] = ()) -> Iterator[Row | Fault]:
    for layer, source in enumerate(sources):
        paths = _tables_in(source) if source.is_dir() else [source]
        if not paths:
            yield Fault(Origin(source, layer=layer), 0, "this folder holds no .csv, .tsv, .xlsx or .jsonl table")
        for path in paths:
            fitting = [mapping for mapping in mappings if mapping.fits_file(path) and source != STARTER]
            yield from read_table(path, None, layer, fitting)


def read_table(
    path: Path, layout: Layout | None, layer: int = 0, mappings: Sequence[Mapping] = ()
) -> Iterator[Row | Fault]:
    """Without a layout, the header of each sheet tells which it has."""
    try:
        if mappings and mappings[0].skip and mappings[0].sheet == "*":
            return
        read = _read_file(path, layout, layer, [*mappings, Mapping()])
        yield next(read, Fault(Origin(path, layer=layer), 0, "no row of this file was taken", warning=True))
        yield from read
    except RowError as error:
        yield Fault(Origin(path, layer=layer), 0, str(error))
    except OSError as error:
        yield Fault(Origin(path, layer=layer), 0, f"cannot be read ({error.strerror})")


def _tables_in(folder: Path) -> list[Path]:
    """In the same order on every system, and without the hidden and lock files that programs leave."""
    names = sorted(path.relative_to(folder).parts for path in folder.rglob("*") if path.suffix.lower() in _TABLE_LIKE)
    return [folder.joinpath(*parts) for parts in names if not any(part.startswith((".", "~$")) for part in parts)]


def _read_file(path: Path, layout: Layout | None, layer: int, mappings: Sequence[Mapping]) -> Iterator[Row | Fault]:
    first = mappings[0]
    has_table = False
    for grid in read_grids(path, first.encoding, lambda cells: likeness(cells, first)):
        origin = Origin(path, grid.sheet, layer)
        mapping = next(mapping for mapping in mappings if mapping.fits_sheet(grid.sheet))
        opening = list(itertools.islice(grid.lines, HEADER_WITHIN))
        if mapping.skip or grid.sheet.startswith("#") or not opening:
            continue
        french = (index for index, (_, cells) in enumerate(opening) if ephy_tables.table_of(cells))
        if not (layout or mapping.columns) and (start := next(french, None)) is not None:
            has_table = True
            values = {ours(column): value for column, value in mapping.values.items()}
            yield from ephy_tables.read_rows(itertools.chain(opening[start:], grid.lines), origin, values)
            continue
        scores = [likeness(cells, mapping) if isinstance(cells, list) else -1 for _, cells in opening]
        at = next((index for index, score in enumerate(scores) if score >= min(3, max(scores))), 0)
        if grid.sheet and (grid.hidden or scores[at] < 1):
            reason = "is hidden" if grid.hidden else "has no header that I know"
            yield Fault(
                origin, 0, f"this sheet {reason}, so it is left out; start its name with # if it should be", True
            )
            continue
        has_table = True
        line, header = opening[at]
        try:
            if isinstance(header, RowError):
                raise header
            columns = Columns(header, mapping, layout)
        except RowError as error:
            yield Fault(origin, line, str(error))
            continue
        for above, cells in opening[:at]:
            if isinstance(cells, RowError) or sum(map(bool, cells)) >= max(3, len(columns.layout.required)):
                yield Fault(origin, above, "this row stands above the header, so it is not read", warning=True)
        if columns.unread:
            unread = f"these columns are not read: {', '.join(columns.unread)}; map them, or list them under ignore"
            yield Fault(origin, line, unread, warning=True)
        body = Grid(itertools.chain(opening[at + 1 :], grid.lines), semicolons=grid.semicolons)
        yield from _read_rows(body, origin, columns, mapping)
    if not has_table:
        raise RowError("this file holds no table with a header that I know; a mapping file can name other headers")


def _read_rows(grid: Grid, origin: Origin, columns: Columns, mapping: Mapping) -> Iterator[Row | Fault]:
    declared: set[tuple[str, ...]] = set()
    for line, cells in grid.lines:
        try:
            if isinstance(cells, RowError):
                raise cells
            if not (found := columns.read(cells)):
                continue
            row, relations = Row(origin, line, _with_choices(found[0])), found[1]
            rows = list(wide.triples(row, relations)) if columns.layout in (WIDE, ATTRIBUTES) else [row]
            for each in rows:
                _tidy(each.cells, mapping.decimal, grid.semicolons)
        except RowError as error:
            yield Fault(origin, line, str(error))
            continue
        for each in rows:
            for declaration in _declarations(each, columns.layout, mapping):
                if (key := (declaration["subject"], declaration["object"])) not in declared:
                    declared.add(key)
                    yield declaration
        yield from rows


def _with_choices(cells: dict[str, str]) -> dict[str, str]:
    for column, choices in _CHOICES.items():
        if column in cells:
            if fold(cells[column]) not in choices:
                allowed = "yes, no" if column == "reviewed" else "add, remove"
                raise RowError(f'{column} must be {allowed} or blank, not "{cells[column]}"')
            cells[column] = choices[fold(cells[column])]
    return cells


def _tidy(cells: dict[str, str], decimal: str | None, semicolons: bool) -> None:
    for column, cell in cells.items():
        if "\n" in cell:
            is_list = column in ("actives", "target", "other names", "contains", "lacks", "facts", "photos") or (
                column == "object" and fold(cells["relation"]).startswith("alias")
            )
            cell = cells[column] = "; ".join(wide.names(cell)) if is_list else wide.joined(cell)
        if column in MEASURED:
            cells[column] = with_points(cell, decimal, semicolons=semicolons)
        elif column == "object" and cell.lstrip("-−")[:1].isdigit():
            cells[column] = as_quantity(cell, decimal, semicolons=semicolons)


def _declarations(row: Row, layout: Layout, mapping: Mapping) -> Iterator[Row]:
    """A wide table brings its own crops, and a mapping may say that a column brings new names."""
    if layout is WIDE:
        yield row.stating(row["crop"], "is a", "crop", implied="yes")
    for column, kind in mapping.declare.items():
        if row[column] not in ("", EVERY) and not row.removes:
            stated = ("affects", row["crop"]) if column == "target" else ("is a", kind)
            yield row.stating(row[column], *stated, implied="yes")
