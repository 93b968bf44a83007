"""The line in which a question is typed, with its history, name completion and one-key replies."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.suggester import Suggester
from textual.widgets import Input

from fieldassist.app.drops import dropped_photos
from fieldassist.text import one_line

LONGEST_LINE = 8000  # past what the core takes, so that it is the core that explains its limit


def key(keys: str, action: str, shown: str = "") -> Binding:
    """A screen's key. It goes before the focused input's own, and acts before what is typed next."""
    display, _, description = shown.partition(" ")
    return Binding(keys, action, description, show=bool(shown), key_display=display or None, priority=True)


class Line(Input):
    """An input that keeps fast keys in order, and takes a paste as text: all its lines, and none of its escapes."""

    def __init__(self, placeholder: str) -> None:
        super().__init__(placeholder=placeholder, max_length=LONGEST_LINE, select_on_focus=False)

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding only after its key has bubbled, by when letters typed later may have gone in."""
        for binding in self._bindings.key_to_bindings.get(event.key, ()):
            if await self.app.run_action(binding.action, self):
                event.stop()
                event.prevent_default()
                return

    async def caught_up(self) -> None:
        """A screen's key overtakes the letters typed just before it, unless it waits here."""
        if self.call_later((reached := asyncio.Event()).set):
            await reached.wait()

    def on_paste(self, event: events.Paste) -> None:
        event.stop()
        event.prevent_default()
        self.take_paste(event.text)

    def take_paste(self, text: str) -> None:
        if len(self.value) + len(text) > LONGEST_LINE:
            self.notify(f"That is longer than {LONGEST_LINE} characters, so it was not pasted.", severity="warning")
        else:
            self.replace(" " * text.startswith(" ") + one_line(text), *self.selection)


class Completer(Suggester):
    def __init__(self, complete: Callable[[str], str]) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._complete = complete

    async def get_suggestion(self, value: str) -> str | None:
        return value + rest if (rest := self._complete(value)) else None


class Prompt(Line):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "recall(1)", show=False),
        Binding("down", "recall(-1)", show=False),
        Binding("tab", "complete", show=False),
    ]

    @dataclass
    class Sent(Message):
        text: str

    @dataclass
    class Replied(Message):
        label: str

    @dataclass
    class Dropped(Message):
        photos: list[Path]

    def __init__(self, earlier: Callable[[], Sequence[str]], complete: Callable[[str], str]) -> None:
        super().__init__("Ask a question, or describe what you see")
        self.suggester = Completer(complete)
        self.replies: dict[str, str] = {}  # by key
        self._earlier, self._complete = earlier, complete
        self._steps_back, self._draft = 0, ""

    async def action_submit(self) -> None:
        # Some terminals type a dropped file's path, key by key.
        self.post_message(self.Sent(self._without_photos(self.value)))
        self.value, self._steps_back = "", 0

    def take_paste(self, text: str) -> None:
        super().take_paste(self._without_photos(text))

    def _without_photos(self, text: str) -> str:
        photos, rest = dropped_photos(text)
        if photos:
            self.post_message(self.Dropped(photos))
        return rest

    def fill(self, text: str) -> None:
        self.value = one_line(text)[:LONGEST_LINE]
        self.cursor_position = len(self.value)

    async def on_key(self, event: events.Key) -> None:
        if not self.value and event.key in self.replies:
            event.stop()
            event.prevent_default()
            label, self.replies = self.replies[event.key], {}
            self.post_message(self.Replied(label))

    def action_recall(self, step: int) -> None:
        lines = [*self._earlier(), self._draft if self._steps_back else self.value]
        if 0 <= self._steps_back + step < len(lines):
            self._steps_back, self._draft = self._steps_back + step, lines[-1]
            self.fill(lines[-1 - self._steps_back])
        elif step < 0:
            self.screen.focus_next("Welcome OptionList")

    def action_complete(self) -> None:
        if self.cursor_at_end and (rest := self._complete(self.value)):
            self.insert_text_at_cursor(rest)
        else:
            self.screen.focus_next()
