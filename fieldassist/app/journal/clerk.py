"""The forms that write to the journal."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from textual.screen import Screen

from fieldassist.app.desk import Desk
from fieldassist.app.drops import dropped_photos
from fieldassist.app.forms import BACK, Ask, Form, Names, Outcome, Values
from fieldassist.app.history import History
from fieldassist.app.turn import Turn
from fieldassist.journal import Entry, JournalError, Labels, Spray, Unconfirmed, WhichRow, whole_exchange, wording
from fieldassist.journal.records import SEVERITIES, Record, SavedAnswer
from fieldassist.journal.times import parse_when, shown

Saved = Callable[[Entry], None]
_HINTS = {
    "field": "its name; a new name adds a field",
    "severity": ", ".join(SEVERITIES),
    "product": "name or registration",
    "rate": "as applied, with its unit",
    "when": "now, or 2026-03-14 16:30",
    "photos": "drop them here",
    "reason": "why it is corrected",
}
_BOXES = {
    "observation": ("field", "when", "crop", "problem", "severity", "note"),
    "spray": ("field", "when", "product", "crop", "target", "rate", "area", "operator", "note"),
    "season": ("field", "when", "crop", "note"),
    "unanswered": ("note",),
    "wrong": ("note",),
}


def _asks(names: Sequence[str], **values: str) -> list[Ask]:
    wide = {"note", "photos", "reason", "severity"} if len(names) > 4 else set(names)
    return [Ask(name, values.get(name, ""), _HINTS.get(name, ""), name in wide) for name in names]


def _details(values: Values, names: Sequence[str]) -> dict[str, Any]:
    return {name: parse_when(values[name]) if name == "when" else values[name] for name in names}


def _spray_sections(spray: Record, warnings: Sequence[str]) -> dict[str, Sequence[str]]:
    told = wording.details(spray)
    limits = [f"{name}: {told[name]}" for name in ("Re-entry", "Harvest")]
    return {
        "Warnings": warnings,
        "By this spray alone": limits,
        "Label row": [told["Label"]] if "Label" in told else [],
    }


def _which_row(choice: WhichRow) -> Outcome:
    *rows, (none, no_row) = choice.rows.items()
    texts = [f"Row {number}: {text}" for number, (_, text) in enumerate(rows, start=1)]
    options = {f"Row {at}": {"row": row} for at, (row, _) in enumerate(rows, start=1)} | {no_row: {"row": none}}
    return Outcome(str(choice), sections={"Label rows": texts}, options=options)


def _to_confirm(spray: Record, warnings: Sequence[str]) -> Outcome:
    """With warnings, a second Enter goes back: nobody passes them by accident."""
    record = {"seen": "\n".join(warnings)}
    options = {BACK: {}, "It was really sprayed: record it": record} if warnings else {"Record it": record, BACK: {}}
    return Outcome("Not saved yet.", sections=_spray_sections(spray, warnings), options=options, default=True)


class Clerk:
    def __init__(self, screen: Screen[None], desk: Desk, history: History, remember: Callable[..., None]) -> None:
        self.app, self.desk, self.history, self.remember = screen.app, desk, history, remember
        self.journal = desk.journal

    def save(self, turn: Turn) -> None:
        answer = whole_exchange(turn.exchange)

        def work(values: Values, _: threading.Event) -> Outcome:
            return Outcome(done=self.journal.observe(answer=answer, photos=(), **values))

        photos = [f"With a copy of {wording.counted(len(answer.photos), 'photo')}."] * bool(answer.photos)
        asks = _asks(
            ("field", "severity", "note", "problem"),
            field=self.history.now.field,
            problem=SavedAnswer.of(answer).settled_problem,
        )
        first = Outcome(sections={"The answer to": [answer.question or "What is this?", *photos]})
        self._open(
            Form("Save in the journal", "saves", asks, work, first, self._names),
            lambda entry: turn.remark(f"Saved as entry {entry.number}, on {entry.record.field}."),
        )

    def mark_wrong(self, turn: Turn) -> None:
        answer = whole_exchange(turn.exchange)

        def work(values: Values, _: threading.Event) -> Outcome:
            return Outcome(done=self.journal.mark_wrong(answer, values["note"]))

        told = "It stays on this laptop until you export feedback for IT from the journal (F9)."
        first = Outcome(sections={"The answer to": [answer.question or "What is this?", told]})
        self._open(
            Form(
                "Mark the answer as wrong", "saves", [Ask("note", hint="what is wrong with it", wide=True)], work, first
            ),
            lambda entry: turn.remark(f"Marked as wrong, in entry {entry.number}."),
        )

    def observe(self, field: str, crop: str, saved: Saved) -> None:
        names = _BOXES["observation"]

        def work(values: Values, _: threading.Event) -> Outcome:
            photos, rest = dropped_photos(values["photos"])
            if rest:
                raise JournalError(f'"{rest}" is not the path of a photo.')
            if not (values["note"] or values["problem"] or photos):
                raise JournalError("Give a note, a problem or a photo.")
            return Outcome(done=self.journal.observe(photos=photos, **_details(values, names)))

        asks = _asks((*names, "photos"), field=field, crop=crop)
        self._open(Form("Note what you saw", "saves", asks, work, names=self._names), saved)

    def start_season(self, field: str, saved: Saved) -> None:
        def work(values: Values, _: threading.Event) -> Outcome:
            return Outcome(done=self.journal.start_season(**_details(values, _BOXES["season"])))

        first = Outcome("When a new crop is sown or planted. Sprays are counted afresh from then.", "")
        self._open(Form("New season", "saves", _asks(_BOXES["season"], field=field), work, first, self._names), saved)

    def spray(self, field: str, crop: str, saved: Saved) -> None:
        def work(values: Values, stop: threading.Event) -> Outcome:
            try:
                with self.desk.knowing(stop) as assistant:
                    spray = Labels(assistant).spray(row=values.get("row", ""), **_details(values, _BOXES["spray"]))
                if "seen" not in values:
                    return _to_confirm(spray, self.journal.warnings(spray))
                return Outcome(done=self.journal.record_spray(spray, values["seen"].splitlines()))
            except WhichRow as choice:
                return _which_row(choice)
            except Unconfirmed as warned:
                return _to_confirm(spray, warned.warnings)

        asks = _asks(_BOXES["spray"], field=field, crop=crop)
        first = Outcome(
            "Enter shows the label row and any warnings, before anything is saved.", "", box="product" * bool(field)
        )
        self._open(Form("Record a spray", "checks", asks, work, first, self._names), saved)

    def correct(self, entry: Entry, saved: Saved) -> None:
        record, names = entry.record, _BOXES[entry.record.kind]
        old = {name: shown(record.when) if name == "when" else getattr(record, name) for name in names}

        def work(values: Values, stop: threading.Event) -> Outcome:
            changes = _details(values, [name for name in names if values[name] != old[name]])
            return self._corrected(entry, changes, values, stop)

        first = Outcome("The original is kept.", "")
        form = Form(
            f"Correct entry {entry.number}", "saves", _asks((*names, "reason"), **old), work, first, self._names
        )
        self._open(form, saved)

    def strike(self, entry: Entry, saved: Saved) -> None:
        def work(values: Values, stop: threading.Event) -> Outcome:
            return self._corrected(entry, {"struck": not entry.record.struck}, values, stop)

        title = f"{'Put back' if entry.record.struck else 'Strike out'} entry {entry.number}"
        told = "A struck-out entry is kept, but holds no field and is not exported. It can be put back."
        first = Outcome(sections={title: [wording.summary(entry.record), told]})
        self._open(Form(title, "does it", _asks(["reason"]), work, first), saved)

    def _corrected(self, entry: Entry, changes: dict[str, Any], values: Values, stop: threading.Event) -> Outcome:
        try:
            if isinstance(entry.record, Spray):
                with self.desk.knowing(stop) as assistant:
                    changes = Labels(assistant).corrections(entry.record, values.get("row", ""), **changes)
            seen = values.get("seen", "").splitlines()
            return Outcome(done=self.journal.correct(entry.number, reason=values["reason"], despite=seen, **changes))
        except WhichRow as choice:
            return _which_row(choice)
        except Unconfirmed as warned:
            return _to_confirm(entry.record.model_copy(update=changes), warned.warnings)

    def _names(self, stop: threading.Event) -> Iterator[Names]:
        yield {"severity": SEVERITIES, "field": [field.field for field in self.journal.fields()]}
        yield self.desk.names(stop)

    def _open(self, form: Form, saved: Saved) -> None:
        def closed(entry: object) -> None:
            if isinstance(entry, Entry):
                if entry.record.field and entry.revision == 1:
                    self.remember(field=entry.record.field)
                saved(entry)

        self.app.push_screen(form, closed)
