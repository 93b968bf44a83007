"""Text for the screen. All that comes from a user or a snapshot passes through `plain`, and so stays text."""

from collections.abc import Sequence

from textual.containers import HorizontalGroup
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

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


class Hanging(HorizontalGroup):
    """Text that wraps clear of what leads it, such as a bullet or a bar."""

    def __init__(self, lead: Content, text: Content | Static, classes: str = "") -> None:
        body = text if isinstance(text, Static) else Static(text)
        super().__init__(Static(lead, classes="lead"), body.add_class("body"), classes=classes)
