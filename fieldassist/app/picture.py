"""A photo in a terminal's cells, two pixels to each."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rich.color import Color
from rich.segment import Segment
from rich.style import Style
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from fieldassist.answer import PhotoFinding
from fieldassist.app.jobs import Failed, Job

if TYPE_CHECKING:
    from PIL.Image import Image

KEPT_SIDE = 400
DIMMED = 0.4
MARK_COLOURS = ("magenta", "cyan", "yellow", "white")


def point_colours(finding: PhotoFinding) -> dict[str, str]:
    labels = sorted({point.label for point in finding.points})
    return {label: MARK_COLOURS[at % len(MARK_COLOURS)] for at, label in enumerate(labels)}


class Picture(Widget):
    @dataclass
    class Opened(Message, bubble=False):
        image: "Image"
        job: Job

    @dataclass
    class Refused(Message):
        path: Path
        reason: str

    def __init__(self, path: Path | None = None) -> None:
        super().__init__()
        self.path = path
        self._finding: PhotoFinding | None = None
        self._image: Image | None = None
        self._job: Job | None = None
        self._drawn: tuple[Size, list[Strip]] | None = None

    def on_mount(self) -> None:
        self.show(self.path, self._finding)

    def on_unmount(self) -> None:
        if self._job:
            self._job.stop.set()

    def show(self, path: Path | None, finding: PhotoFinding | None = None) -> None:
        def work(job: Job) -> Iterator[Message]:
            from fieldassist.photos.files import open_photo

            if path and not job.stop.wait(0.05):  # a held arrow key passes over many
                (image := open_photo(path, KEPT_SIDE // 2).image).thumbnail((KEPT_SIDE, KEPT_SIDE))
                yield self.Opened(image, job)

        self.on_unmount()
        self.path, self._finding, self._image, self._drawn = path, finding, None, None
        self._job = Job(self, work) if path else None
        self.refresh()

    def on_picture_opened(self, message: Opened) -> None:
        if message.job is self._job:
            self._image = message.image
            self.refresh()

    def on_failed(self, message: Failed) -> None:
        if message.job is self._job and self.path:
            self.post_message(self.Refused(self.path, message.reason))

    def render_line(self, y: int) -> Strip:
        if self._image and self.size.area and not (self._drawn and self._drawn[0] == self.size):
            self._drawn = self.size, _strips(_fitted(self._image, self.size, self._finding))
        strips = self._drawn[1] if self._drawn else []
        return (strips[y] if y < len(strips) else Strip([])).adjust_cell_length(self.size.width, self.rich_style)


def _fitted(photo: "Image", room: Size, finding: PhotoFinding | None) -> "Image":
    """Marks go on after shrinking, which would wipe out thin lines. Dimming shows a region without colour, too."""
    from PIL import ImageDraw

    scale = min(room.width / photo.width, 2 * room.height / photo.height)
    width, height = max(1, round(photo.width * scale)), max(2, round(photo.height * scale / 2) * 2)
    small = photo.resize((width, height))
    if not finding or not (finding.regions or finding.points):
        return small
    image = small.point(lambda value: round(value * (DIMMED if finding.regions else 0.7)))
    pen, sides = ImageDraw.Draw(image), (width, height) * 2
    boxes = [[round(share * side) for share, side in zip(region, sides, strict=True)] for region in finding.regions]
    for left, top, right, bottom in boxes:
        pen.rectangle((left - 1, top - 1, right, bottom), MARK_COLOURS[0])
    for left, top, right, bottom in boxes:
        image.paste(small.crop((left, top, right, bottom)), (left, top))
    colours = point_colours(finding)
    spots = [(min(int(at.x * width), width - 1), min(int(at.y * height), height - 1)) for at in finding.points]
    for x, y in spots:  # or a magenta dot would be lost on a red fruit
        pen.point([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)], "black")
    for spot, point in zip(spots, finding.points, strict=True):
        pen.point(spot, colours[point.label])
    return image


def _strips(image: "Image") -> list[Strip]:
    data = image.tobytes()
    colours = [Color.from_rgb(*data[at : at + 3]) for at in range(0, len(data), 3)]
    rows = [colours[at : at + image.width] for at in range(0, len(colours), image.width)]
    return [
        Strip([Segment("▀", Style.from_color(*cell)) for cell in zip(upper, lower, strict=True)], image.width)
        for upper, lower in zip(rows[::2], rows[1::2], strict=True)
    ]
