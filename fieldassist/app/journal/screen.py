"""The journal's screen: a list that is searched as you type, and the chosen entry or field in full."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from fieldassist.answer import PhotoFinding
from fieldassist.app.content import CAUTION, FAINT, Hanging, KeyLine, advice, plain, refill, say_when_more, turn_page
from fieldassist.app.jobs import Failed, Job
from fieldassist.app.journal.clerk import Clerk
from fieldassist.app.journal.exporting import export
from fieldassist.app.prompt import Line, key
from fieldassist.app.viewer import PhotoViewer
from fieldassist.journal import Entry, Query, Standing, wording
from fieldassist.journal.records import FEEDBACK_KINDS, FIELD_KINDS, answer_of, field_key, photos_of
from fieldassist.journal.times import now

MOST_LISTED = 200
VIEWS = {
    "Entries": Query(),
    "Fields": Query(),
    "Feedback": Query(kinds=FEEDBACK_KINDS),
    "Struck out": Query(kinds=FIELD_KINDS + FEEDBACK_KINDS, struck=True),
}
_EMPTY = {
    "Entries": "Nothing is saved yet. Ctrl+S in the conversation saves an answer; here, F2 records a spray.",
    "Fields": "A field appears here with its first entry.",
    "Feedback": "Unanswered questions, and answers marked wrong with Ctrl+R, wait here until you export them for IT.",
    "Struck out": "No entry has been struck out.",
}


def _cell(text: str, width: int) -> Content:
    return plain(text).truncate(width, ellipsis=True, pad=True) + " "


def _row(item: Entry | Standing) -> Content:
    if isinstance(item, Standing):
        limits = {"enter": item.re_entry, "pick": item.harvest}
        told = (f"{name}: {_short(limit.brief(now()))}" if limit.holds(now()) else "" for name, limit in limits.items())
        return _cell(item.field, 16) + Content("").join(_cell(text, 28) for text in told)
    record = item.record
    head = f"{item.number:>4} {record.when.astimezone():%Y-%m-%d} "
    return head + (_cell(record.field, 14) if record.field else Content()) + plain(wording.summary(record))


def _short(limit: str) -> str:
    return limit.replace("not before", "from")


def _pairs(pairs: Mapping[str, str]) -> Iterator[Widget]:
    for name, value in pairs.items():
        urgent = name == "Warned" or (name in ("Re-entry", "Harvest") and value.startswith(("unknown", "not before")))
        if value:
            yield Hanging(Content.styled(f"{name:10}", FAINT), plain(value, CAUTION * urgent))


def _entry_lines(history: list[Entry], field: Standing | None) -> Iterator[Widget]:
    if field:  # another spray may hold it for longer
        yield Static(plain(f"{field.field}, by all its sprays"), classes="heading")
        yield from _pairs(wording.limits(field, now()))
        yield Static("This spray", classes="heading")
    yield from _pairs(wording.details(history[0].record) | {"Corrected": "\n".join(wording.corrections(history))})
    if answer := answer_of(history[0].record):
        yield Static(plain(wording.OLD_ANSWER), classes="notice")
        for line in answer.lines:
            yield from [Static(plain(line.heading), classes="heading")] * bool(line.heading)
            yield Static(advice(wording.line_text(line)), classes="title" * (line.kind == "title"))
        yield Static(plain("\n".join(wording.sources(answer)), FAINT))


class JournalScreen(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("tab", "view(1)", "Tab View"),
        key("shift+tab", "view(-1)"),
        key("enter", "open", "Enter Edit"),
        key("f2", "spray", "F2 Spray"),
        key("f3", "observe", "F3 Note"),
        key("f4", "season", "F4 Season"),
        key("f5", "export", "F5 Export"),
        key("f8", "strike", "F8 Strike"),
        key("escape", "back", "Esc Back"),
        key("ctrl+g", "photos", "^G Photos"),
        key("f9,ctrl+l", "dismiss"),
        key("up", "move('cursor_up')"),
        key("down", "move('cursor_down')"),
        key("pageup", "page(-1)"),
        key("pagedown", "page(1)"),
    ]

    @dataclass
    class Found(Message):
        items: Sequence[Entry | Standing]
        wanted: int
        job: Job

    @dataclass
    class Read(Message):
        history: list[Entry]
        field: Standing | None
        job: Job

    @dataclass
    class Unpacked(Message):
        photos: list[PhotoFinding]

    def __init__(self, clerk: Clerk) -> None:
        super().__init__()
        self._clerk, self._journal = clerk, clerk.journal
        self._view, self._field = "Entries", ""
        self._items: Sequence[Entry | Standing] = []
        self._finding: Job | None = None
        self._reading: Job | None = None
        self._filter, self._list = Line("Type to search"), OptionList(classes="brief")
        self._frame = Vertical(self._filter, self._list, id="entries")
        self._page = VerticalScroll(id="entry", can_focus=False)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        yield from (self._frame, self._page, KeyLine())

    def on_mount(self) -> None:
        say_when_more(self._page, self._page)
        self._find()

    @property
    def _chosen(self) -> Entry | Standing | None:
        return None if self._list.highlighted is None else self._items[self._list.highlighted]

    @property
    def _query(self) -> Query:
        return replace(VIEWS[self._view], text=self._filter.value * (self._view != "Fields"), field=self._field)

    @property
    def _place(self) -> tuple[str, str]:
        """The field and crop that a new entry starts from."""
        about = self._chosen.record if isinstance(self._chosen, Entry) else self._chosen
        return (about.field, about.crop) if about and about.field else (self._clerk.history.now.field, "")

    def on_input_changed(self) -> None:
        self._find()

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def action_page(self, step: int) -> None:
        turn_page(self._page, step)

    def action_view(self, step: int) -> None:
        names = list(VIEWS)
        self._go_to(names[(names.index(self._view) + step) % len(names)])

    def action_back(self) -> None:
        if self._field:
            self._go_to("Fields")
        else:
            self.dismiss()

    def action_open(self) -> None:
        if isinstance(chosen := self._chosen, Standing):
            self._go_to("Entries", chosen.field)
        elif chosen:
            self._clerk.correct(chosen, self._saved)

    def action_spray(self) -> None:
        self._clerk.spray(*self._place, self._saved)

    def action_observe(self) -> None:
        self._clerk.observe(*self._place, self._saved)

    def action_season(self) -> None:
        self._clerk.start_season(self._place[0], self._saved)

    def action_strike(self) -> None:
        if isinstance(self._chosen, Entry):
            self._clerk.strike(self._chosen, self._saved)

    def action_export(self) -> None:
        export(self._clerk, self._chosen if isinstance(self._chosen, Entry) else None, self._query)

    def action_photos(self) -> None:
        def work(_: Job) -> Iterator[Message]:
            shutil.rmtree(folder := self._journal.home.cache / "journal-photos", ignore_errors=True)
            paths = self._journal.unpack(photos, folder)
            yield self.Unpacked([PhotoFinding(path=str(path)) for path in paths])

        if photos := photos_of(self._chosen.record) if isinstance(self._chosen, Entry) else []:
            Job(self, work)

    def on_journal_screen_unpacked(self, message: Unpacked) -> None:
        self.app.push_screen(PhotoViewer(self._journal.home, message.photos))

    async def on_journal_screen_found(self, message: Found) -> None:
        if message.job is not self._finding:
            return
        self._items, self._reading = message.items[:MOST_LISTED], None
        self._list.set_options(map(_row, self._items))
        numbers = [item.number if isinstance(item, Entry) else None for item in self._items]
        self._list.highlighted = numbers.index(message.wanted) if message.wanted in numbers else 0
        self._frame.border_subtitle = f"the newest {MOST_LISTED}" * (len(message.items) > MOST_LISTED)
        if not self._items:
            await self._show("", Static(plain("Nothing fits." if self._filter.value else _EMPTY[self._view], FAINT)))

    async def on_option_list_option_highlighted(self) -> None:
        def read(number: int, job: Job) -> Iterator[Message]:
            record = (history := self._journal.history(number))[0].record
            counts = record.kind == "spray" and not record.struck
            yield self.Read(history, self._journal.standing(record.field) if counts else None, job)

        if isinstance(chosen := self._chosen, Entry):
            self._reading = Job(self, partial(read, chosen.number))
        elif chosen:
            hint = Static(plain("Enter lists its entries.", FAINT))
            await self._show(chosen.field, *_pairs(wording.standing(chosen, now())), hint)

    async def on_journal_screen_read(self, message: Read) -> None:
        if message.job is self._reading:
            await self._show(wording.title(message.history[0]), *_entry_lines(message.history, message.field))

    async def on_failed(self, message: Failed) -> None:
        await self._show("", Static(plain(message.reason), classes="fault"))

    def _saved(self, entry: Entry) -> None:
        if entry.revision == 1:
            self._go_to("Entries", wanted=entry.number)
        else:
            self._find(entry.number)

    def _go_to(self, view: str, field: str = "", wanted: int = 0) -> None:
        self._view, self._field = view, field
        with self.prevent(Input.Changed):
            self._filter.value = ""
        self._find(wanted)

    def _find(self, wanted: int = 0) -> None:
        query, typed, of_fields = self._query, field_key(self._filter.value), self._view == "Fields"

        def work(job: Job) -> Iterator[Message]:
            if job.stop.is_set():
                return
            if of_fields:
                yield self.Found([each for each in self._journal.fields() if typed in field_key(each.field)], 0, job)
            else:
                yield self.Found(self._journal.search(query, MOST_LISTED + 1), wanted, job)

        if self._finding:
            self._finding.stop.set()
        self._finding = Job(self, work)
        names = [(name, f"{name} of {self._field}" if self._field and name == self._view else name) for name in VIEWS]
        tabs = (plain(f"[{text}]") if name == self._view else plain(text, f"not bold {FAINT}") for name, text in names)
        self._frame.border_title = Content("  ").join(tabs)

    async def _show(self, title: str, *lines: Widget) -> None:
        await refill(self._page, lines)
        self._page.border_title = plain(title)
