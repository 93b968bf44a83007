"""`fieldassist journal`: the commands that write or read files."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from fieldassist import Assistant
from fieldassist import journal as api
from fieldassist.cli.console import print_json, say
from fieldassist.cli.journal_display import show_table
from fieldassist.journal import Journal, JournalError, Labels, Query
from fieldassist.journal.outputs import new_file
from fieldassist.journal.tables import write_csv
from fieldassist.journal.times import parse_day
from fieldassist.journal.wording import counted

Field = Annotated[str, typer.Option(help="Only this field.", show_default=False)]
Since = Annotated[str, typer.Option(help="From this day, as 2026-03-14.", show_default=False)]
Until = Annotated[str, typer.Option(help="Up to and with this day.", show_default=False)]
Out = Annotated[Path, typer.Option(help="A new file, or a folder to put one in.")]
Numbers = Annotated[list[int], typer.Argument(help="The entries' numbers.", metavar="ENTRY...")]


def query(journal: Journal, field: str, since: str, until: str, **others: Any) -> Query:
    if field and not others.get("struck"):
        journal.standing(field)  # a mistyped field is an error, not an empty list
    first, last = (parse_day(day) if day else None for day in (since, until))
    return Query(field=field, since=first, until=last, **others)


def csv(out: Out = Path(), field: Field = "", since: Since = "", until: Until = "") -> None:
    """Export observations, sprays and seasons for a spreadsheet."""
    journal = Journal()
    path, count = api.export_csv(journal, out, query(journal, field, since, until))
    say(f"Exported {counted(count, 'entry', 'entries')}.")
    print(path)


def sheet(numbers: Numbers, out: Out = Path()) -> None:
    """Write a printable advice sheet for the farmer. Open it in a browser to print it."""
    print(api.advice_sheet(Journal(), numbers, out, Labels(Assistant())))


def case(
    numbers: Numbers,
    out: Out = Path(),
    with_location: Annotated[bool, typer.Option("--with-location", help="Add GPS and the original files.")] = False,
) -> None:
    """Write a case file for an expert, with the photos but not their GPS."""
    print(api.case_file(Journal(), numbers, out, with_location=with_location))


def feedback(out: Out = Path(), since: Since = "") -> None:
    """Export unanswered questions and answers marked wrong, for IT."""
    path, count = api.export_feedback(Journal(), out, parse_day(since) if since else None)
    say(f"Exported {counted(count, 'question')}, with no field's name and no photo.")
    print(path)


def merge(
    sources: Annotated[list[Path], typer.Argument(help="Feedback files, or folders of them.", exists=True)],
    out: Annotated[Path | None, typer.Option(help="Write the whole list to a new CSV file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """For IT: merge many laptops' feedback into the knowledge to add, most asked first.

    \b
    fieldassist journal merge inbox/ --out to-add.csv
    """
    reports, faults = api.read_reports(sources)
    for fault in faults:
        say(f"Left out: {fault}", "yellow")
    if not (gaps := api.merge(reports)):
        raise JournalError("There is no feedback in those files.")
    say(f"Read {counted(len(reports), 'file')} from {counted(len({each.laptop for each in reports}), 'laptop')}.")
    rows = [asdict(gap) | {"last_asked": str(gap.last_asked)} for gap in gaps]
    if out:
        flat = [
            {name: " | ".join(cell[:20]) if isinstance(cell, list) else cell for name, cell in row.items()}
            for row in rows
        ]
        write_csv(path := new_file(out, "knowledge-to-add", ".csv"), list(rows[0]), flat)
        say(f"Wrote {path}.")
    if as_json:
        print_json(rows)
    elif not out:
        table = [(gap.asked, gap.laptops, gap.kind, gap.crop, gap.what, "".join(gap.questions[:1])) for gap in gaps]
        show_table(["Asked", "Laptops", "Kind", "Crop", "What", "Commonest question"], table)
    if faults:
        raise JournalError(f"The list leaves out {counted(len(faults), 'file')} that could not be read.")


def backup(target: Annotated[Path, typer.Argument(help="A folder, or a new .sqlite file.")]) -> None:
    """Copy the whole journal, with its photos, and check the copy. The app may be open."""
    print(api.back_up(Journal(), target))


def restore(backup: Annotated[Path, typer.Argument(help="A file from `journal backup`.")]) -> None:
    """Add what a backup holds and this journal lacks. Nothing is removed."""
    done = api.restore(Journal(), backup)
    if done.set_aside:
        say(f"The journal was damaged. What could be read was kept, and the file is now {done.set_aside}.", "yellow")
    print(f"Added {counted(done.entries, 'entry', 'entries')} and {counted(done.corrections, 'correction')}.")


def check() -> None:
    """Read the whole journal and its photos, and report any damage."""
    journal = Journal()
    print(f"No damage in {counted(api.check(journal.database), 'entry', 'entries')}: {journal.database.path}")


COMMANDS = (csv, sheet, case, feedback, merge, backup, restore, check)
