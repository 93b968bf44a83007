"""`fieldassist journal`: writing it and reading it."""

import sys
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from fieldassist import Answer, Assistant
from fieldassist.cli import journal_display as display
from fieldassist.cli import journal_files
from fieldassist.cli.console import print_json, say
from fieldassist.cli.journal_files import Field, Since, Until, query
from fieldassist.journal import Entry, Journal, JournalError, Labels, Spray, Unconfirmed, WhichRow, whole_exchange
from fieldassist.journal.records import FEEDBACK_KINDS, FIELD_KINDS, SEVERITIES
from fieldassist.journal.tables import to_json
from fieldassist.journal.times import parse_when

app = typer.Typer(
    help="""Record what was seen and sprayed, and see when a field may be entered and harvested.

    \b
    fieldassist ask --save North "How do I control late blight in potato?"
    fieldassist journal spray North Fictol --crop potato --rate "1.5 L/ha"
    fieldassist journal fields
    fieldassist journal backup E:/
    """,
    no_args_is_help=True,
)
Severity = StrEnum("Severity", SEVERITIES)  # type: ignore[misc]
Kind = StrEnum("Kind", FIELD_KINDS + FEEDBACK_KINDS)  # type: ignore[misc]
FieldName = Annotated[str, typer.Argument(help="The field's name.", metavar="FIELD")]
Number = Annotated[int, typer.Argument(help="The entry's number.", metavar="ENTRY")]
Text = Annotated[str | None, typer.Option(metavar="TEXT")]
When = Annotated[str | None, typer.Option(help="2026-03-14 16:30, 2026-03-14 or yesterday. Default: now.")]
Rate = Annotated[str | None, typer.Option(help='As it was applied, such as "2 L/ha".')]
Row = Annotated[str, typer.Option(help="The label row's id, where several fit; or none.")]
Anyway = Annotated[bool, typer.Option("--anyway", help="Record it in spite of warnings.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def _given(**values: Any) -> dict[str, Any]:
    return {name: parse_when(value) if name == "when" else value for name, value in values.items() if value is not None}


@app.command()
def observe(
    field: FieldName,
    note: Annotated[str, typer.Argument(help="What was seen.")] = "",
    crop: Text = None,
    problem: Text = None,
    severity: Severity | None = None,
    photo: Annotated[list[Path] | None, typer.Option(help="A photo to keep a copy of; may be repeated.")] = None,
    when: When = None,
    as_json: AsJson = False,
) -> None:
    """Record what was seen. To keep an answer with it, use `fieldassist ask --save FIELD`."""
    if not (note.strip() or problem or photo):
        raise typer.BadParameter("give a note, --problem or --photo")
    details = _given(note=note, crop=crop, problem=problem, severity=severity, when=when)
    display.show_saved(journal := Journal(), journal.observe(field, photos=photo or [], **details), as_json)


def keep_answers(answers: Sequence[Answer], field: str | None, severity: str | None, note: str) -> None:
    """For `ask`, once its answers are shown. They are a question's, and those to the replies that followed."""
    journal, answer = Journal(), whole_exchange(answers)
    journal.log_unanswered(answer)
    if field is not None:
        entry = journal.observe(field, answer, severity=severity or "", note=note)
        say(f"Saved in the journal as entry {entry.number}, on {entry.record.field}.", "green")


@app.command()
def wrong(
    number: Number,
    note: Annotated[str, typer.Argument(help="What is wrong with it.")] = "",
    as_json: AsJson = False,
) -> None:
    """Mark the answer that an entry holds as wrong. `feedback` exports it for IT."""
    display.show_saved(journal := Journal(), journal.mark_wrong(number, note), as_json)


@app.command()
def spray(
    field: FieldName,
    product: Annotated[str, typer.Argument(help="Its name or registration number.")],
    crop: Annotated[str, typer.Option(help="The crop, which decides the label row.")],
    target: Annotated[str | None, typer.Option(help="The pest or disease.")] = None,
    rate: Rate = None,
    area: Text = None,
    operator: Text = None,
    note: Text = None,
    when: When = None,
    row: Row = "",
    anyway: Anyway = False,
    as_json: AsJson = False,
) -> None:
    """Record a spray, with a copy of its label row. Warnings come first, and --anyway records it even so.

    \b
    fieldassist journal spray North Fictol --crop potato --rate "1.5 L/ha" --when "yesterday 17:00"
    """
    journal, labels = Journal(), Labels(Assistant())
    details = _given(target=target, rate=rate, area=area, operator=operator, note=note, when=when or "now")

    def save(row: str, despite: Sequence[str]) -> Entry:
        return journal.record_spray(labels.spray(field, product, crop, row, **details), despite)

    display.show_saved(journal, _confirmed(save, row, anyway), as_json)


@app.command()
def season(field: FieldName, crop: Text = None, note: Text = None, when: When = None, as_json: AsJson = False) -> None:
    """Record that a new crop was sown or planted. Sprays are counted afresh from then."""
    journal = Journal()
    display.show_saved(journal, journal.start_season(field, **_given(crop=crop, note=note, when=when)), as_json)


@app.command()
def correct(
    number: Number,
    field: Text = None,
    crop: Text = None,
    problem: Text = None,
    severity: Text = None,
    product: Text = None,
    target: Text = None,
    rate: Rate = None,
    area: Text = None,
    operator: Text = None,
    note: Text = None,
    when: Text = None,
    struck: Annotated[bool | None, typer.Option("--strike/--unstrike", help="It was entered by mistake.")] = None,
    reason: Annotated[str, typer.Option(help="Why it is corrected.")] = "",
    row: Row = "",
    anyway: Anyway = False,
    as_json: AsJson = False,
) -> None:
    """Correct an entry, or strike it out. The original is kept, and `show` lists the changes.

    \b
    fieldassist journal correct 12 --field "South field" --reason "wrong field"
    fieldassist journal correct 13 --strike
    """
    changes = _given(field=field, crop=crop, problem=problem, severity=severity, note=note, when=when, struck=struck)
    changes |= _given(product=product, target=target, rate=rate, area=area, operator=operator)
    if not (changes or row):
        raise typer.BadParameter("give what to change, such as --note")
    journal, labels = Journal(), Labels(Assistant())

    def save(row: str, despite: Sequence[str]) -> Entry:
        record = journal.entry(number).record
        settled = labels.corrections(record, row, **changes) if isinstance(record, Spray) else changes
        return journal.correct(number, reason=reason, despite=despite, **settled)

    display.show_saved(journal, _confirmed(save, row, anyway), as_json)


def _confirmed(save: Callable[[str, Sequence[str]], Entry], row: str, anyway: bool) -> Entry:
    """Asks where there is a keyboard. A script is told which option settles it."""
    at_keyboard, seen = sys.stdin.isatty(), list[str]()
    while True:
        try:
            return save(row, seen)
        except WhichRow as choice:
            say(str(choice), "bold")
            for number, (row_id, text) in enumerate(choice.rows.items(), start=1):
                say(f"{f'{number}.' if at_keyboard else f'--row {row_id}'}  {text}")
            reply = typer.prompt("Its number", default="", show_default=False, err=True) if at_keyboard else ""
            if not (row := {str(at): row_id for at, row_id in enumerate(choice.rows, start=1)}.get(reply.strip(), "")):
                raise JournalError("Nothing was saved. Choose a row, or give one with --row.") from None
        except Unconfirmed as warned:
            for warning in warned.warnings:
                say(f"Warning: {warning}", "yellow")
            if not (anyway or (at_keyboard and typer.confirm("Record it even so?", err=True))):
                raise JournalError("Nothing was saved. If it was really sprayed, record it with --anyway.") from None
            seen = warned.warnings


@app.command()
def search(
    words: Annotated[list[str] | None, typer.Argument(help="Words, or their starts.")] = None,
    field: Field = "",
    kind: Annotated[list[Kind] | None, typer.Option(help="Default: observation, spray and season.")] = None,
    since: Since = "",
    until: Until = "",
    struck: Annotated[bool, typer.Option("--struck", help="List the entries that were struck out.")] = False,
    limit: Annotated[int, typer.Option(min=1)] = 30,
    as_json: AsJson = False,
) -> None:
    """List entries, newest first.

    \b
    fieldassist journal search blight --field "North field" --since 2026-03-01
    fieldassist journal search --kind unanswered --kind wrong
    """
    journal = Journal()
    wanted = query(journal, field, since, until, text=" ".join(words or []), kinds=kind or FIELD_KINDS, struck=struck)
    found = journal.search(wanted, limit + 1)
    if as_json:
        print_json([to_json(entry) for entry in found[:limit]])
    else:
        display.show_entries(found[:limit])
    if len(found) > limit:
        say(f"These are the newest {limit}. --limit shows more.")


@app.command()
def show(number: Number, as_json: AsJson = False) -> None:
    """Show an entry in full, with its corrections."""
    history = Journal().history(number)
    if as_json:
        print_json(to_json(history[0]) | {"earlier": list(map(to_json, history[1:]))})
    else:
        display.show_entry(history)


@app.command()
def fields(
    field: Annotated[str, typer.Argument(help="One field. Default: all.", show_default=False)] = "",
    as_json: AsJson = False,
) -> None:
    """Show each field's earliest re-entry and harvest."""
    journal = Journal()
    display.show_fields([journal.standing(field)] if field else journal.fields(), as_json)


for command in journal_files.COMMANDS:
    app.command()(command)
