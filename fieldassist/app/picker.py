"""Chooses photos from the disk, with a preview."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from platformdirs import user_pictures_path
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input, OptionList, Static

from fieldassist.app.content import FAINT, KeyLine, plain
from fieldassist.app.drops import dropped_photos
from fieldassist.app.jobs import Failed, Job
from fieldassist.app.picture import Picture
from fieldassist.app.prompt import Line, key
from fieldassist.text import fold

MOST_SHOWN = 500


def _listing(folder: Path) -> tuple[list[Path], list[Path]]:
    """Its folders by name, and its photos newest first."""
    from fieldassist.photos.files import SUFFIXES

    folders, photos = [], {}
    with os.scandir(folder) as found:
        for each in (each for each in found if not each.name.startswith(".")):
            with suppress(OSError):  # a broken link, or a file that has just gone
                if each.is_dir():
                    folders.append(Path(each))
                elif each.name.lower().endswith(SUFFIXES):
                    photos[Path(each)] = each.stat().st_mtime, each.name
    return sorted(folders, key=lambda path: fold(path.name)), sorted(photos, key=photos.__getitem__, reverse=True)


class PhotoPicker(Screen[list[Path]]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("up", "move('cursor_up')", "↑↓ Choose"),
        key("down", "move('cursor_down')"),
        key("pageup", "move('page_up')"),
        key("pagedown", "move('page_down')"),
        key("enter", "take", "Enter Add or open"),
        key("tab", "tick", "Tab Tick several"),
        key("escape,ctrl+o", "dismiss", "Esc Back"),
    ]

    @dataclass
    class Listed(Message):
        folder: Path
        folders: list[Path]
        photos: list[Path]

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._first = folder
        self._listed = self.Listed(Path(), [], [])
        self._shown: list[Path] = []
        self._ticked: list[Path] = []
        self._filter, self._list = Line("Filter, or type a folder's path"), OptionList(classes="brief")
        self._picture, self._words = Picture(), Static()
        self._list.can_focus = False

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield Vertical(self._filter, self._list, id="index")
            yield Vertical(self._words, self._picture, id="page")
        yield KeyLine()

    def on_mount(self) -> None:
        self._go_to(*filter(None, [self._first]), user_pictures_path(), Path.home())

    @property
    def _chosen(self) -> Path | None:
        return None if self._list.highlighted is None else self._shown[self._list.highlighted]

    @property
    def _photo(self) -> Path | None:
        return self._chosen if self._chosen in self._listed.photos else None

    async def action_move(self, action: str) -> None:
        await self._list.run_action(action)

    def action_tick(self) -> None:
        if (photo := self._photo) and (at := self._list.highlighted) is not None:
            (self._ticked.remove if photo in self._ticked else self._ticked.append)(photo)
            self._list.replace_option_prompt_at_index(at, self._row(photo))
            self._list.highlighted = min(at + 1, len(self._shown) - 1)

    async def action_take(self) -> None:
        await self._filter.caught_up()
        typed = self._filter.value.strip()
        if any(mark in typed for mark in "/\\:~"):
            if photos := dropped_photos(typed)[0]:
                self.dismiss(self._ticked + photos)
            else:
                self._go_to(self._listed.folder / os.path.expanduser(typed.strip("'\"")))  # noqa: PTH111
        elif self._photo:
            self.dismiss(self._ticked or [self._photo])
        elif self._chosen:
            self._go_to(self._chosen)

    async def on_option_list_option_selected(self) -> None:
        await self.action_take()

    def on_option_list_option_highlighted(self) -> None:
        self._picture.show(self._photo)
        count = len(self._listed.photos)
        self._words.update(plain(f"{self._listed.folder}\n{count or 'No'} photo{'s' * (count != 1)} here", FAINT))
        self.query_one("#page").border_title = plain(self._photo.name if self._photo else "")

    def on_input_changed(self) -> None:
        self._fill()

    def on_photo_picker_listed(self, message: Listed) -> None:
        self._listed = message
        self.query_one("#index").border_title = plain(message.folder.name or str(message.folder))
        with self.prevent(Input.Changed):
            self._filter.value = ""
        self._fill()

    def on_failed(self, message: Failed) -> None:
        self._words.update(plain(f"That folder cannot be opened. {message.reason}", "bold $error"))

    def on_picture_refused(self, message: Picture.Refused) -> None:
        self._words.update(plain(message.reason, "bold $error"))

    def _go_to(self, *folders: str | Path) -> None:
        """To the first of them that is there."""

        def work(_: Job) -> Iterator[Message]:
            folder = Path(next(filter(os.path.isdir, folders), folders[-1])).resolve()
            yield self.Listed(folder, *_listing(folder))

        Job(self, work)

    def _fill(self) -> None:
        typed, listed = fold(self._filter.value.strip()), self._listed
        above = [listed.folder.parent] * (listed.folder.parent != listed.folder and typed in ("", ".", ".."))
        found = [path for path in listed.folders + listed.photos if typed in fold(path.name)]
        self._shown = above + found[:MOST_SHOWN]
        self._list.set_options(map(self._row, self._shown))
        self._list.highlighted = len(above) if found else 0
        self.query_one("#index").border_subtitle = f"{len(found) - MOST_SHOWN} more: filter" * (len(found) > MOST_SHOWN)
        self.on_option_list_option_highlighted()

    def _row(self, path: Path) -> Content:
        if path == self._listed.folder.parent:
            return plain(".. (the folder above)", "bold")
        if path in self._listed.folders:
            return plain(f"{path.name}{os.sep}", "bold")
        return plain("✓ " * (path in self._ticked) + path.name)
