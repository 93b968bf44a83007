"""The app itself: its themes, its command palette, and how it starts and ends."""

import asyncio
import functools
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any, ClassVar

from textual.app import App, SystemCommand
from textual.binding import Binding, BindingType
from textual.screen import Screen

from fieldassist.app.console import Console
from fieldassist.app.desk import Desk
from fieldassist.app.history import History
from fieldassist.app.keys import COMMANDS
from fieldassist.app.themes import SHADE, SUNLIGHT
from fieldassist.errors import FieldassistError
from fieldassist.home import Home

GRACE_S = 1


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
            for title, action in COMMANDS.items():
                yield SystemCommand(title, "", functools.partial(screen.run_action, action))
        yield SystemCommand("Quit (Ctrl+Q)", "", self.action_quit)


@contextmanager
def _screen_to_itself() -> Iterator[None]:
    """Textual draws on stderr, where ALSA prints its complaints and which sounddevice shuts for a while.

    So the app draws on stdout, and native libraries write to nowhere.
    """
    stream, descriptor = sys.__stderr__, os.dup(2)
    with Path(os.devnull).open("wb") as nowhere, redirect_stderr(sys.stdout):
        os.dup2(nowhere.fileno(), 2)
        sys.__stderr__ = sys.__stdout__  # type: ignore[misc]
        try:
            yield
        finally:
            sys.__stderr__ = stream  # type: ignore[misc]
            os.dup2(descriptor, 2)
            os.close(descriptor)


def run(home: Home) -> int:
    """Gives the exit status."""
    app = FieldApp(Desk(home))
    with _screen_to_itself():
        app.run(loop=asyncio.new_event_loop())  # with its own loop, Textual would wait for every worker
    with suppress(FieldassistError, OSError):  # the app has shown it
        app.history.save()
    # A model that is loading or a slow download cannot be interrupted, but each is safe to kill.
    deadline = threading.Timer(GRACE_S, os._exit, [app.return_code or 0])
    deadline.daemon = True
    deadline.start()
    return app.return_code or 0
