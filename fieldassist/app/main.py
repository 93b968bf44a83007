"""The app itself: its themes, its command palette, and how it starts and ends."""

import asyncio
import functools
import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from fieldassist.app.console import Console
from fieldassist.app.desk import Desk
from fieldassist.app.history import History
from fieldassist.app.themes import SHADE, SUNLIGHT
from fieldassist.errors import FieldassistError
from fieldassist.home import Home

GRACE_S = 1
COMMANDS = {
    "Speak a question": ("listen", "F2"),
    "Set the current crop": ("choose_crop", "F3"),
    "Browse crops and problems": ("browse", "F4"),
    "Evidence pane on or off": ("switch('evidence')", "F5"),
    "Sources of the answer": ("sources", "F6"),
    "Read the answer aloud": ("read_aloud", "F7"),
    "Read every answer aloud on or off": ("switch('read_aloud')", "Each is read as soon as it is finished"),
    "Sunlight theme on or off": ("switch('sunlight')", "F8"),
    "Facts only on or off": ("switch('facts_only')", "Quicker: facts are quoted, with no language model"),
    "Check for an update": ("update", "Sync with IT's source now"),
    "New conversation": ("start_over", "Ctrl+N"),
    "Help": ("help", "F1"),
}


class FieldApp(App[None]):
    TITLE = "fieldassist"
    CSS_PATH = "app.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+q", "quit", show=False, priority=True)]

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self.history = History(desk.home)
        self._desk = desk
        self.register_theme(SHADE)
        self.register_theme(SUNLIGHT)
        self.theme = (SUNLIGHT if self.history.now.sunlight else SHADE).name

    def get_default_screen(self) -> Console:
        return Console(self._desk, self.history)

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        if isinstance(screen, Console):
            for title, (action, remark) in COMMANDS.items():
                yield SystemCommand(title, remark, functools.partial(screen.run_action, action))
        yield SystemCommand("Quit", "Ctrl+Q", self.action_quit)


def run(home: Home) -> int:
    """Gives the exit status."""
    app = FieldApp(Desk(home))
    app.run(loop=asyncio.new_event_loop())  # with its own loop, Textual would wait for every worker
    with suppress(FieldassistError, OSError):  # the app has shown it
        app.history.save()
    # A model that is loading or a slow download cannot be interrupted, but each is safe to kill.
    deadline = threading.Timer(GRACE_S, os._exit, [app.return_code or 0])
    deadline.daemon = True
    deadline.start()
    return app.return_code or 0
