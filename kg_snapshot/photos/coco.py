"""Reads boxes in COCO JSON, as CVAT, Label Studio and Roboflow export them."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat

from fieldassist.answer import Box
from fieldassist.errors import FieldassistError, first_fault
from fieldassist.text import listed, one_line

MOST_MEGABYTES = 200
_Id = int | str
_Pixels = Annotated[float, Field(ge=1, le=10**6)]


class BoxesError(FieldassistError):
    """The boxes cannot be read, or are too few to learn from."""


class Boxed(NamedTuple):
    label: str
    box: Box


@dataclass(frozen=True)
class BoxedPhoto:
    path: Path
    source: str  # cuts and copies of one photo share it
    aspect: float  # width over height, as it was when the boxes were drawn
    boxes: list[Boxed]

    @property
    def counts(self) -> Counter[str]:
        return Counter(boxed.label for boxed in self.boxes)


class _Image(BaseModel):
    id: _Id
    file_name: str
    width: _Pixels
    height: _Pixels
    source_photo: _Id | None = None


class _Category(BaseModel):
    id: _Id
    name: str = Field(max_length=100)


class _Annotation(BaseModel):
    image_id: _Id
    category_id: _Id
    bbox: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]
    iscrowd: bool = False


class _Coco(BaseModel):
    images: list[_Image]
    categories: list[_Category]
    annotations: list[_Annotation]


def read_boxes(path: Path, images: Path | None = None, ignore: Collection[str] = ()) -> list[BoxedPhoto]:
    """A photo with no box shows none of the things. Its file lies in `images`, by default beside the JSON."""
    coco = _parsed(path)
    labels = {category.id: one_line(category.name) for category in coco.categories}
    if unknown := sorted(set(ignore) - set(labels.values())):
        raise BoxesError(f"{path} has no label {listed(map(repr, unknown), 'or')}.")
    photos = {image.id: image for image in coco.images}
    if len(photos) < len(coco.images) or len(labels) < len(coco.categories):
        raise BoxesError(f"{path}: two images, or two categories, have the same id.")
    boxes: dict[_Id, list[Boxed]] = {image: [] for image in photos}
    for number, annotation in enumerate(coco.annotations, start=1):
        place = f"{path}, annotation {number}"
        image, label = photos.get(annotation.image_id), labels.get(annotation.category_id)
        if not image or not label:
            raise BoxesError(f"{place}: its {'category_id' if image else 'image_id'} names nothing in the file.")
        if label not in ignore:
            boxes[image.id].append(Boxed(label, _fractions(annotation, image, place)))
    return [_photo(image, images or path.parent, boxes[image.id]) for image in coco.images]


def _parsed(path: Path) -> _Coco:
    if path.stat().st_size > MOST_MEGABYTES * 1e6:
        raise BoxesError(f"{path} is larger than {MOST_MEGABYTES} MB. Export fewer photos, or the boxes without masks.")
    try:
        return _Coco.model_validate_json(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise BoxesError(f"{path} is not COCO JSON ({one_line(first_fault(error))}).") from error


def _fractions(annotation: _Annotation, image: _Image, place: str) -> Box:
    if annotation.iscrowd:
        raise BoxesError(f"{place} marks a crowd, which has no count. Box each one, or leave the photo out.")
    x, y, width, height = annotation.bbox
    left, right = max(0, x / image.width), min(1, (x + width) / image.width)
    top, bottom = max(0, y / image.height), min(1, (y + height) / image.height)
    if left >= right or top >= bottom or max(width, height) <= 1:
        raise BoxesError(f"{place} is empty or outside its photo. A bbox is left, top, width and height, in pixels.")
    return left, top, right, bottom


def _photo(image: _Image, folder: Path, boxes: list[Boxed]) -> BoxedPhoto:
    name = PureWindowsPath(image.file_name).as_posix()
    if not (file := folder / name).is_file():
        raise BoxesError(f"There is no photo at {one_line(str(file))}. Name the photos' folder with --images.")
    # Roboflow names each altered copy NAME.rf.HASH.jpg.
    source = name.partition(".rf.")[0] if image.source_photo is None else str(image.source_photo)
    return BoxedPhoto(file, source, image.width / image.height, boxes)
