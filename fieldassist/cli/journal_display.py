"""Shows the journal in a terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich.table import Table
from rich.text import Text

from fieldassist.cli.console import out, print_json, say
from fieldassist.journal import Entry, Journal, Limit, Standing, wording
from fieldassist.journal.records import answer_of
from fieldassist.journal.tables import to_json
from fieldassist.journal.times import now, shown
from fieldassist.text import one_line


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """In a pipe it is tab-separated, with nothing wrapped or cut."""
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    if not out.is_terminal:
        print("\n".join("\t".join(row) for row in [headers, *cells]))
        return
    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold", no_wrap=header in ("Entry", "When", "Asked", "Laptops"))
    for row in cells:
        table.add_row(*map(Text, row))
    out.print(table)


def _show_pairs(pairs: Mapping[str, str]) -> None:
    for name, value in pairs.items():
        for line in value.splitlines():
            out.print(Text.assemble((f"{name}: ", "bold"), one_line(line)), soft_wrap=True)


def show_entries(entries: Sequence[Entry]) -> None:
    if not entries:
        say("No entry fits.")
        return
    rows = (
        (entry.number, shown(entry.record.when), entry.record.field, wording.summary(entry.record)) for entry in entries
    )
    show_table(["Entry", "When", "Field", "What"], rows)


def show_entry(history: list[Entry]) -> None:
    out.print(wording.title(history[0]), style="bold green", soft_wrap=True)
    _show_pairs(wording.details(history[0].record) | {"Corrected": "\n".join(wording.corrections(history))})
    if answer := answer_of(history[0].record):
        out.print(f"\n{wording.OLD_ANSWER}", style="italic", soft_wrap=True)
        lines = [
            text for line in answer.lines for text in (line.heading and f"{line.heading}:", wording.line_text(line))
        ]
        out.print("\n".join(map(one_line, filter(None, [*lines, *wording.sources(answer)]))), soft_wrap=True)


def show_saved(journal: Journal, entry: Entry, as_json: bool) -> None:
    if as_json:
        print_json(to_json(entry))
        return
    out.print(f"Saved: {wording.title(entry)}", style="bold green", soft_wrap=True)
    _show_pairs(wording.details(entry.record))
    if entry.record.kind in ("spray", "season") and not entry.record.struck:
        print()
        show_fields([journal.standing(entry.record.field)], as_json=False)


def show_fields(fields: Sequence[Standing], as_json: bool) -> None:
    if as_json:
        limits = [{name: _limit(getattr(field, name)) for name in ("re_entry", "harvest")} for field in fields]
        print_json([vars(field) | own for field, own in zip(fields, limits, strict=True)])
    elif len(fields) == 1:
        out.print(f"{one_line(fields[0].field)}, by all its sprays", style="bold green", soft_wrap=True)
        _show_pairs(wording.standing(fields[0], now()))
    elif fields:
        rows = [(at.field, at.crop, at.sprays, at.re_entry.brief(now()), at.harvest.brief(now())) for at in fields]
        show_table(["Field", "Crop", "Sprays", "Re-entry", "Harvest"], rows)
    else:
        say("The journal has no fields yet. Start with `fieldassist journal observe` or `spray`.")


def _limit(limit: Limit) -> dict[str, object]:
    earliest = "unknown" if limit.unstated else limit.latest and limit.latest.astimezone().isoformat()
    return {"earliest": earliest, "holds": limit.holds(now()), "unstated": limit.unstated}
