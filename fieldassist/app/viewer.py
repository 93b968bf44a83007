"""Photos as large as the terminal allows, with the parts that decided an answer or the things that were counted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Static

from fieldassist.answer import PhotoFinding
from fieldassist.app.content import CAUTION, KeyLine, plain
from fieldassist.app.jobs import Failed, Job
from fieldassist.app.picture import Picture, point_colours
from fieldassist.app.prompt import key
from fieldassist.app.turn import Turn, marked_photos
from fieldassist.errors import FieldassistError
from fieldassist.files import replacing
from fieldassist.home import Home


def open_outside(path: Path) -> None:
    """In the program that the system has for such files."""
    import typer

    if typer.launch(str(path)):
        raise FieldassistError(f"No program could be started to show {path}.")


def view_photos(screen: Screen[None], home: Home, waiting: Sequence[Path], turn: Turn | None) -> None:
    """Those that wait for a question, or else the latest up to this turn."""
    findings, about = [PhotoFinding(path=str(path)) for path in waiting], ""
    if not findings and (seen := [answer for answer in (turn.exchange if turn else []) if answer.photos]):
        findings = marked_photos(seen[-1])
        about = "".join(first.name for first in seen[-1].candidates[:1] if first.name != "healthy")
    if findings:
        screen.app.push_screen(PhotoViewer(home, findings, about))
    else:
        screen.notify("There is no photo here yet. Ctrl+O adds one.")


class PhotoViewer(Screen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("right,down", "step(1)", "←→ Other photos"),
        key("left,up", "step(-1)"),
        key("space", "marks", "Space Marks on or off"),
        key("enter", "open", "Enter Open at full size"),
        key("escape,ctrl+g", "dismiss", "Esc Back"),
    ]

    def __init__(self, home: Home, findings: Sequence[PhotoFinding], about: str = "") -> None:
        super().__init__()
        self._home, self._findings, self._about = home, findings, about
        self._at, self._marked = 0, True
        self._picture, self._caption = Picture(), Static()

    def compose(self) -> ComposeResult:
        yield from (self._picture, self._caption, KeyLine())

    def on_mount(self) -> None:
        self.action_step(0)

    def action_step(self, step: int) -> None:
        self._at = (self._at + step) % len(self._findings)
        finding = self._findings[self._at]
        self._picture.show(Path(finding.path), finding if self._marked else None)
        name = plain(f"{self._at + 1}/{len(self._findings)} {Path(finding.path).name}", "bold")
        self._caption.update(" " + Content(" · ").join([name, *self._legend(finding)]))

    def action_marks(self) -> None:
        self._marked = not self._marked
        self.action_step(0)

    def action_open(self) -> None:
        finding = self._findings[self._at]

        def work(_: Job) -> list[Message]:
            from fieldassist.photos.marking import marked

            with replacing(path := self._home.cache / "marked-photo.jpg") as file:
                marked(finding).save(file, "JPEG", quality=92)
            open_outside(path)
            return []

        Job(self, work)

    def on_picture_refused(self, message: Picture.Refused) -> None:
        self._caption.update(plain(message.reason, "bold $error"))

    def on_failed(self, message: Failed) -> None:
        self._caption.update(plain(message.reason, "bold $error"))

    def _legend(self, finding: PhotoFinding) -> Iterator[Content]:
        if finding.flaw:
            yield plain(f"set aside: {finding.flaw}", CAUTION)
        if finding.regions and self._marked:
            yield plain(f"the bright part spoke most for {self._about or 'the answer'}")
        counts = Counter(point.label for point in finding.points)
        for label, colour in point_colours(finding).items():
            yield Content.styled("■ ", colour) + plain(f"{label}: {counts[label]} marked")
