"""Cuts a large photo into tiles, so that a small lesion fills more than a few pixels."""

import math

from PIL import Image

from fieldassist.answer import Box
from fieldassist.models.vision import SIDE, Pixels, pixels

WHOLE: Box = (0, 0, 1, 1)
BUDGET = 6


def grid(size: tuple[int, int], budget: int = BUDGET) -> list[Box]:
    """As many tiles as the budget and the pixels allow, as near to square as may be. A small photo gets none."""
    width, height = size
    fitting = [
        (columns, rows)
        for columns in range(1, max(1, min(budget, width // SIDE)) + 1)
        for rows in range(1, max(1, min(budget // columns, height // SIDE)) + 1)
    ]

    def worth(shape: tuple[int, int]) -> float:
        columns, rows = shape
        return math.log(columns * rows) - 1.5 * abs(math.log(width / columns * rows / height))

    columns, rows = max(fitting, key=worth)
    boxes = [(x / columns, y / rows, (x + 1) / columns, (y + 1) / rows) for y in range(rows) for x in range(columns)]
    return boxes if len(boxes) > 1 else []


def view(image: Image.Image, box: Box = WHOLE) -> Pixels:
    left, top, right, bottom = box
    return pixels(image, (left * image.width, top * image.height, right * image.width, bottom * image.height))
