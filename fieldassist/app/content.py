"""Text for the screen. All that comes from a user or a snapshot passes through `plain`, and so stays text."""

from collections.abc import Iterable, Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Footer, Static

from fieldassist.answer import Evidence
from fieldassist.text import one_line

FAINT = "$faint"
CAUTION = "bold $warning"


def plain(text: str, style: str = "") -> Content:
    """Without markup or terminal escapes. Line breaks are kept."""
    return Content.styled("\n".join(map(one_line, text.splitlines())), style)


def advice(text: str) -> Content:
    """With its caution standing out."""
    action, caution, rest = text.partition("Caution:")
    return plain(action) + (" " + plain(caution + rest, CAUTION) if caution else "")


def review(facts: Sequence[Evidence]) -> Content:
    if all(fact.reviewed for fact in facts):
        return plain("reviewed" if facts else "", "$success")
    return plain("partly reviewed" if any(fact.reviewed for fact in facts) else "not reviewed", CAUTION)


def bar(share: float, width: int, style: str = "$primary") -> Content:
    """It reads without colour, too."""
    filled = round(min(1, max(0, share)) * width)
    return Content.assemble(("■" * filled, style), ("·" * (width - filled), FAINT))


def turn_page(pane: Widget, step: int) -> None:
    """Two lines stay in view, so that the reader keeps the place."""
    pane.scroll_relative(y=step * max(1, pane.size.height - 2), animate=False)


async def refill(pane: Widget, lines: Iterable[Widget]) -> None:
    async with pane.batch():
        await pane.remove_children()
        await pane.mount_all(lines)
    pane.scroll_home(animate=False)


def say_when_more(pane: Widget, frame: Widget, otherwise: str = "") -> None:
    """The frame tells of text below the fold, where a label's conditions may be."""

    def say() -> None:
        more = pane.scroll_y < pane.max_scroll_y
        frame.border_subtitle = plain("PgDn: there is more to read", CAUTION) if more else plain(otherwise)

    def changed() -> None:
        frame.call_after_refresh(say)

    for measure in ("virtual_size", "scroll_y"):
        frame.watch(pane, measure, changed)


class Hanging(HorizontalGroup):
    """Text that wraps clear of what leads it, such as a bullet or a bar."""

    def __init__(self, lead: Content, text: Content | Static, classes: str = "") -> None:
        body = text if isinstance(text, Static) else Static(text)
        super().__init__(Static(lead, classes="lead"), body.add_class("body"), classes=classes)


class KeyLine(Footer):
    """The screen's keys, in its own order, and as many as fit whole."""

    def __init__(self) -> None:
        super().__init__(compact=True, show_command_palette=False)
        self._width = 0

    def compose(self) -> ComposeResult:
        room = self._width = self.app.size.width
        order = [binding.description for binding in Binding.make_bindings(self.screen.BINDINGS)]
        for key in sorted(super().compose(), key=lambda key: order.index(vars(key)["description"])):
            room -= len(f"{vars(key)['key_display']} {vars(key)['description']} ")
            if room >= 0:
                yield key

    def on_resize(self) -> None:
        if self._width != self.app.size.width:
            self.refresh(recompose=True)
