"""The photos that will go with the next question."""

from collections.abc import Sequence
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalGroup
from textual.content import Content
from textual.widgets import Static

from fieldassist.app.content import FAINT, plain
from fieldassist.app.picture import Picture
from fieldassist.photos import MOST_PHOTOS


class PhotoTray(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self.photos: list[Path] = []
        self._thumbnails, self._words = Horizontal(classes="thumbnails"), Static()
        self._faults: list[str] = []

    def compose(self) -> ComposeResult:
        yield from (self._thumbnails, self._words)

    def add(self, photos: Sequence[Path]) -> None:
        new = [path for path in dict.fromkeys(photos) if path not in self.photos]
        room = MOST_PHOTOS - len(self.photos)
        self._faults = [f"A question takes {MOST_PHOTOS} photos, so the rest were left out."] * (len(new) > room)
        self._thumbnails.mount_all(map(Picture, new[:room]))
        self._keep([*self.photos, *new[:room]])

    def take(self) -> list[Path]:
        taken, self._faults = self.photos, []
        self._keep([])
        return taken

    def drop_last(self) -> bool:
        """Or first a message. Says whether there was either."""
        was_shown, kept, self._faults = self.display, self.photos if self._faults else self.photos[:-1], []
        self._keep(kept)
        return was_shown

    def on_picture_refused(self, message: Picture.Refused) -> None:
        if message.path in self.photos:
            self._faults = [*self._faults[-2:], message.reason]
            self._keep([path for path in self.photos if path != message.path])

    def _keep(self, photos: list[Path]) -> None:
        self.photos = photos
        self._thumbnails.remove_children([each for each in self.query(Picture) if each.path not in photos])
        lines = [plain(fault, "bold $error") for fault in self._faults]
        if photos:
            lines.append(plain(", ".join(path.name for path in photos), "bold"))
            lines.append(plain("Enter asks, with or without words. Ctrl+G enlarges, Esc removes the last.", FAINT))
        self._words.update(Content("\n").join(lines))
        self._thumbnails.display, self.display = bool(photos), bool(lines)
