"""The status line. It keeps the snapshot and the models current, and the rest of the app told of them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING

from textual.content import Content
from textual.message import Message
from textual.reactive import reactive
from textual.widget import Widget

from fieldassist.app.content import CAUTION, plain
from fieldassist.app.desk import Desk
from fieldassist.app.jobs import Failed, Job
from fieldassist.errors import InstallError

if TYPE_CHECKING:
    from fieldassist.catalogue import Catalogue

LOOK_EVERY_S = 60  # for a snapshot that a scheduled `fieldassist sync` has installed
SYNC_EVERY_S = 15 * 60
STILL_WORKS = "Advice on pesticide poisoning works even so."


class StatusLine(Widget):
    device = reactive("loading")
    microphone = reactive("")
    link = reactive("")

    @dataclass
    class Loaded(Message):
        """It bubbles only where there is something new."""

        catalogue: "Catalogue"
        news: list[str]

    @dataclass
    class Warmed(Message, bubble=False):
        provider: str

    @dataclass
    class Synced(Message, bubble=False):
        link: str
        remark: str
        news: Sequence[str] = ()

    @dataclass
    class Trouble(Message):
        reason: str

    def __init__(self, desk: Desk, *, facts_only: bool) -> None:
        super().__init__()
        self.facts_only = facts_only
        self.catalogue: Catalogue | None = None
        self._desk = desk
        self._told: tuple[str, list[str]] = ("", [])
        self._syncing: Job | None = None
        self._sync_was_asked_for = False
        self._last_fault: dict[bool, str] = {}

    def start(self) -> None:
        self.load()
        self.sync()
        self.set_interval(LOOK_EVERY_S, self.load)
        self.set_interval(SYNC_EVERY_S, self.sync)

    def render(self) -> Content:
        cells = [plain(cell) for cell in (self.device, self.microphone, self.link) if cell]
        gap = Content(" · ")
        if not self.catalogue:
            return gap.join(cells)
        status = self.catalogue.status
        review = plain(status.review, "" if status.review == "reviewed" else CAUTION)
        rest = gap + gap.join([plain(status.age(date.today())), review, *cells])
        # A long name gives way, since its end tells versions apart and the rest must be seen.
        version, room = plain(status.version), max(9, self.size.width - rest.cell_length)
        return (version if version.cell_length <= room else "…" + version[1 - room :]) + rest

    def load(self, news: Sequence[str] = ()) -> None:
        shown = self.catalogue

        def work(job: Job) -> Iterator[Message]:
            catalogue = self._desk.load(job.stop)
            yield self.Loaded(catalogue, list(news) or self._news(shown, catalogue))
            yield self.Warmed(self._desk.warm(job.stop, facts_only=self.facts_only))

        Job(self, work)

    def sync(self, *, asked_for: bool = False) -> None:
        def work(_: Job) -> Iterator[Message]:
            yield self._fetch()

        self._sync_was_asked_for |= asked_for
        self._syncing = self._syncing or Job(self, work)

    def _news(self, old: "Catalogue | None", new: "Catalogue") -> list[str]:
        """Of a change that another process made, or that brought bans alone."""
        if not old:
            return []
        if old.status.version == new.status.version:
            return [f"Now banned: {active}." for active in sorted(new.bans - old.bans)]
        from fieldassist.sync import latest_news

        with suppress(InstallError):
            return latest_news(self._desk.home)
        return []

    def _fetch(self) -> Synced:
        if not self._desk.has_source():
            return self.Synced("", "No source of updates is set. IT sets one in settings.toml.")
        from fieldassist.sync import Unreachable, sync

        try:
            result = sync(self._desk.home)
        except Unreachable as error:
            return self.Synced("offline", str(error))
        remark = f"Staying on {result.version} after a rollback." if result.held else f"Up to date: {result.version}."
        return self.Synced("synced", remark, result.news)

    def on_status_line_loaded(self, message: Loaded) -> None:
        told = message.catalogue.status.version, message.news
        if told == self._told:  # two loads may meet the same change
            message.news = []
        elif message.news:
            self._told = told
        if message.catalogue is self.catalogue and not message.news:
            message.stop()
        self.catalogue = message.catalogue
        self.refresh()

    def on_status_line_warmed(self, message: Warmed) -> None:
        self._last_fault[False] = ""
        self.device = "CPU" if message.provider == "CPUExecutionProvider" else "GPU"

    def on_status_line_synced(self, message: Synced) -> None:
        if self._sync_was_asked_for:
            self.notify(plain(message.remark).plain, markup=False)
        self._syncing, self._sync_was_asked_for, self.link = None, False, message.link
        if message.link == "synced":
            self.load(message.news)

    def on_failed(self, message: Failed) -> None:
        in_sync = message.job is self._syncing
        if message.reason not in self._last_fault.values() or (in_sync and self._sync_was_asked_for):
            told = f"The update failed. {message.reason}" if in_sync else f"{message.reason} {STILL_WORKS}"
            self.post_message(self.Trouble(told))
        self._last_fault[in_sync] = message.reason  # these jobs repeat, and their faults should not
        if in_sync:
            self._syncing, self._sync_was_asked_for, self.link = None, False, "update failed"
            self.load()  # a withdrawal counts even so
        else:
            self.device = "not ready"
