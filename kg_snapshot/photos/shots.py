"""Shows each boxed photo from nearer and farther, so that the head learns to tell how large a thing is."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageEnhance, ImageOps

from fieldassist.arrays import Floats
from fieldassist.models.vision import SIDE

CLOSE_UPS = (0.18, 0.4)  # how much of the view's side the thing fills, about


class Shot(NamedTuple):
    image: Image.Image
    boxes: Floats  # [things, 5]: left, top, right, bottom, and the label's number
    across: int


def widths(boxes: Floats, size: tuple[int, int]) -> Floats:
    """Each box's mean side, in the units of `size`."""
    return np.asarray(np.sqrt(((boxes[:, 2:4] - boxes[:, :2]) * size).prod(axis=1)), np.float32)


def shots(image: Image.Image, boxes: Floats, scales: Sequence[int], rng: np.random.Generator) -> Iterator[Shot]:
    """First the photo at each of `scales`, as a laptop will see it."""
    yield from (Shot(image, boxes, across) for across in scales)
    if len(boxes):
        yield _mirrored(Shot(_relit(image, rng), boxes, scales[0]))
        half = max(1, scales[0] // 2)
        yield Shot(image, boxes, half)
        yield _from_afar(Shot(_relit(image, rng), boxes, half))
        yield from (_close_up(_relit(image, rng), boxes, share * rng.uniform(0.75, 1.33), rng) for share in CLOSE_UPS)


def _relit(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Color, ImageEnhance.Contrast):
        image = enhancer(image).enhance(rng.uniform(0.65, 1.2))
    return image


def _mirrored(shot: Shot) -> Shot:
    boxes = shot.boxes.copy()
    boxes[:, [0, 2]] = 1 - boxes[:, [2, 0]]
    return Shot(ImageOps.mirror(shot.image), boxes, shot.across)


def _from_afar(shot: Shot) -> Shot:
    """Four copies in one frame."""
    small = shot._replace(image=shot.image.reduce(2))
    width, height = small.image.size
    frame, boxes = Image.new("RGB", (2 * width, 2 * height)), []
    for x, y in np.ndindex(2, 2):
        copy = small if x == y else _mirrored(small)
        frame.paste(copy.image, (x * width, y * height))
        boxes.append(np.asarray((copy.boxes + np.array([x, y, x, y, 0])) / [2, 2, 2, 2, 1], np.float32))
    return Shot(frame, np.concatenate(boxes), shot.across)


def _close_up(image: Image.Image, boxes: Floats, share: float, rng: np.random.Generator) -> Shot:
    """One tile around one of the things, a large one more often than a small one."""
    sizes = widths(boxes, image.size).astype(np.float64)
    chosen = rng.choice(len(boxes), p=sizes**3 / (sizes**3).sum())
    span = min(max(sizes[chosen] / share, SIDE / 4), *image.size) / np.array(image.size)
    centre = (boxes[chosen, :2] + boxes[chosen, 2:4]) / 2
    corner = np.clip(centre - span * rng.uniform(0.25, 0.75, 2), 0, 1 - span)
    left, top, right, bottom = (np.array([corner, corner + span]) * image.size).round().ravel()
    moved = boxes.copy()
    moved[:, :4] = ((boxes[:, :4] - np.tile(corner, 2)) / np.tile(span, 2)).clip(0, 1)
    shown = (widths(moved, (1, 1)) * np.sqrt(span.prod()) / widths(boxes, (1, 1))) ** 2
    return Shot(image.crop((left, top, right, bottom)).resize((SIDE, SIDE)), moved[shown > 0.15], 1)
