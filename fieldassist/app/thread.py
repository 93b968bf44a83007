"""The scrolling conversation: its turns, and remarks between them."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual.containers import VerticalGroup, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from fieldassist.app.content import Hanging, plain
from fieldassist.app.turn import Turn

MOST_TURNS = 30  # layout slows with every widget on the screen
MOST_NEWS = 20


class Thread(VerticalScroll, can_focus=False):
    """An answer is read from its top, so the view holds the question there and does not chase the last line."""

    @dataclass
    class Scrolled(Message):
        more: bool

    def __init__(self) -> None:
        super().__init__()
        self.latest: Turn | None = None
        self.picked: Turn | None = None
        self._held: Widget | None = None
        self._put = 0

    def on_mount(self) -> None:
        self.watch(self, "virtual_size", self._settle, init=False)
        self.watch(self, "scroll_y", self._scrolled, init=False)

    def on_resize(self) -> None:
        self._settle()

    async def add(self, turn: Turn) -> None:
        if self.latest:
            self.latest.cancel()
        self.latest, self._held, self._put = turn, turn, int(self.scroll_y)
        self._pick(turn)
        await self.mount(turn)
        await self.remove_children(list(self.query(Turn))[:-MOST_TURNS])

    async def clear(self) -> None:
        self.latest = self.picked = self._held = None
        await self.remove_children("Turn, .remark")

    def _pick(self, turn: Turn) -> None:
        if self.picked:
            self.picked.remove_class("picked")
        self.picked = turn.add_class("picked")

    def step(self, step: int) -> Turn | None:
        turns = list(self.query(Turn))
        if self.picked in turns:
            self._held = turn = turns[min(max(0, turns.index(self.picked) + step), len(turns) - 1)]
            self._pick(turn)
            self._settle()
        return self.picked

    def remark(self, text: str, kind: str) -> None:
        self.mount(Static(plain(text), classes=f"remark {kind}"))

    def announce(self, version: str, news: Sequence[str], *, same_version: bool) -> None:
        """It goes under the answer being read, and does not move it."""
        lines: list[Widget] = [Hanging(Content("• "), plain(item)) for item in news[:MOST_NEWS]]
        if len(news) > MOST_NEWS:
            lines.append(Static(f"And {len(news) - MOST_NEWS} more changes."))
        used = {turn.answer.snapshot for turn in self.query(Turn) if turn.answer} - {None}
        if used if same_version else used - {version}:
            lines.append(Static("Earlier answers came from the old knowledge: ask again before you act on one."))
        title = Static(plain(f"What is new in {version}" if news else f"Now answering from {version}"), classes="title")
        self.mount(VerticalGroup(title, *lines, classes="remark news"))
        if self.latest:
            self.notify("The knowledge was updated. See the end of the conversation.")

    def _settle(self) -> None:
        self.call_after_refresh(self._hold)

    def _hold(self) -> None:
        if self._held:
            self._put = min(self._held.virtual_region.y, self.max_scroll_y)
            self.scroll_to(y=self._put, animate=False, immediate=True)
        self._scrolled()

    def _scrolled(self) -> None:
        # Once the reader scrolls, the view is theirs.
        if self._held and self.scroll_y != min(self._put, self.max_scroll_y):
            self._held = None
        self.post_message(self.Scrolled(self.scroll_y < self.max_scroll_y))
