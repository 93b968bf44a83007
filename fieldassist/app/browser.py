"""Goes through crops, their problems and the facts on each, with no question asked."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from fieldassist.app.content import FAINT, Hanging, KeyLine, advice, plain, refill, review, turn_page
from fieldassist.app.desk import Desk
from fieldassist.app.dialogs import entry_row
from fieldassist.app.jobs import Failed, Job
from fieldassist.app.prompt import Line, key
from fieldassist.catalogue import Catalogue, Entry, Page, search


class Browser(Screen[str]):
    """Gives the crop that the user made current, if any."""

    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "move(-1)", "↑↓ Choose"),
        key("down", "move(1)"),
        key("enter", "open", "Enter Open"),
        key("pagedown", "page(1)", "PgDn Read on"),
        key("pageup", "page(-1)"),
        key("f3", "set_crop", "F3 Set crop"),
        key("escape", "back", "Esc Back"),
        key("f4", "dismiss", "F4 Close"),
    ]

    @dataclass
    class Read(Message):
        page: Page
        job: Job

    def __init__(self, desk: Desk, catalogue: Catalogue, crop: str) -> None:
        super().__init__()
        self._desk, self._catalogue = desk, catalogue
        self._crop = crop if catalogue.problems(crop) else ""  # blank while the list holds crops
        self._entries: list[Entry] = []
        self._job: Job | None = None
        self._filter, self._list = Line("Type to filter"), OptionList(classes="brief")
        self._page = VerticalScroll(id="page", can_focus=False)
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Vertical(self._filter, self._list, id="index")
            yield self._page
        yield KeyLine()

    def on_mount(self) -> None:
        self._fill()

    def reload(self, catalogue: Catalogue) -> None:
        """An open page may hold advice that the new snapshot bans."""
        self._catalogue = catalogue
        self._fill(self._chosen)

    @property
    def _chosen(self) -> str:
        return "" if self._list.highlighted is None else self._entries[self._list.highlighted].name

    def on_input_changed(self) -> None:
        self._fill()

    def action_move(self, step: int) -> None:
        (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()

    def action_page(self, step: int) -> None:
        turn_page(self._page, step)

    def action_open(self) -> None:
        if self._chosen and not self._crop:
            self._go_to(self._chosen)

    def on_option_list_option_selected(self) -> None:
        self.action_open()

    def action_back(self) -> None:
        if self._crop:
            self._go_to("")
        else:
            self.dismiss()

    def action_set_crop(self) -> None:
        self.dismiss(self._crop or self._chosen or None)

    def on_option_list_option_highlighted(self) -> None:
        if not self._chosen:
            return
        names = (self._crop, self._chosen) if self._crop else (self._chosen, "")

        def work(job: Job) -> Iterator[Message]:
            yield self.Read(self._desk.look_up(lambda catalogue: catalogue.page(*names), job.stop), job)

        self._forget_job()
        self._job = Job(self, work)

    async def on_browser_read(self, message: Read) -> None:
        if message.job is self._job:
            await self._show(message.page.title, *self._lines(message.page))
            self._page.border_subtitle = review(message.page.facts)

    async def on_failed(self, message: Failed) -> None:
        if message.job is self._job:
            await self._show("", Static(plain(message.reason), classes="fault"))

    def _go_to(self, crop: str) -> None:
        left, self._crop = self._crop, crop
        with self.prevent(Input.Changed):
            self._filter.value = ""
        self._fill(left)

    def _fill(self, wanted: str = "") -> None:
        typed = self._filter.value
        self._entries = search(self._catalogue.problems(self._crop) if self._crop else self._catalogue.crops, typed)
        self.query_one("#index").border_title = plain(f"Problems of {self._crop}" if self._crop else "Crops")
        self._list.set_options(entry_row(entry, typed) for entry in self._entries)
        names = [entry.name for entry in self._entries]
        self._list.highlighted = names.index(wanted) if wanted in names else 0
        if not names:
            self._forget_job()
            self.call_next(self._show, "", Static(plain("Nothing on record has that name.", FAINT)))

    def _forget_job(self) -> None:
        if self._job:
            self._job.stop.set()
        self._job = None

    async def _show(self, title: str, *lines: Widget) -> None:
        await refill(self._page, lines)
        self._page.border_title, self._page.border_subtitle = plain(title), ""

    def _lines(self, page: Page) -> Iterator[Widget]:
        if not self._crop:
            count = len(self._catalogue.problems(self._chosen))
            yield Static(plain(f"Problems on record: {count}. Enter lists them.", "bold"))
        if page.aliases:
            yield Static(plain(f"Also called {', '.join(page.aliases)}.", FAINT))
        sources: dict[str, int] = {}
        mixed = any(fact.reviewed for fact in page.facts)  # otherwise the frame says it for all
        for heading, facts in page.sections.items():
            yield Static(plain(heading), classes="heading")
            for fact in facts:
                text = advice(fact.text) + " " + plain(f"[{sources.setdefault(fact.source, len(sources) + 1)}]", FAINT)
                yield Hanging(Content("• "), text + " " + review([fact]) if mixed and not fact.reviewed else text)
        yield from (Static(plain(notice), classes="notice") for notice in page.notices)
        if sources:
            yield Static("Sources", classes="heading")
            yield from (Hanging(plain(f"[{number}]") + " ", plain(source)) for source, number in sources.items())
