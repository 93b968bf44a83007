"""Drawn leaves, since an export has no photos at hand to check parity on."""

from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageDraw

_FILES = {"small.jpg": (256, 256), "wide.png": (800, 450), "tall.webp": (600, 900), "large.jpg": (4000, 3000)}


def draw_leaves(folder: Path) -> list[Path]:
    """Of each size, one upright and one to be turned by its EXIF."""
    paths = []
    for seed, (name, size) in enumerate(2 * list(_FILES.items())):
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 1 if seed < len(_FILES) else 6
        paths.append(folder / f"{seed}-{name}")
        draw_leaf(seed).resize(size, Image.Resampling.BICUBIC).save(paths[-1], exif=exif, quality=90)
    return paths


def draw_leaf(seed: int, spots: int = 12) -> Image.Image:
    rng = np.random.default_rng(seed)
    image = Image.new("RGB", (512, 512), (110, 90, 65))
    pen, along = ImageDraw.Draw(image), np.linspace(0, 1, 40)
    widths = 170 * np.sin(np.pi * along**0.75)
    edge = [[(256 + side * width, 490 - 470 * at) for at, width in zip(along, widths, strict=True)] for side in (1, -1)]
    pen.polygon(edge[0] + edge[1][::-1], (int(rng.integers(40, 90)), int(rng.integers(110, 160)), 45))
    pen.line([(256, 510), (256, 30)], (150, 190, 110), 5)
    for at in range(4, 32, 5):
        for side in edge:
            pen.line([(256, side[at][1]), side[at + 6]], (130, 175, 95), 2)
    for x, y, radius in rng.uniform((160, 160, 5), (350, 400, 16), (spots, 3)):
        pen.circle((x, y), radius, (85, 50, 25), (200, 190, 60), 3)
    grain = rng.normal(0, 9, (256, 256, 1)).repeat(2, axis=0).repeat(2, axis=1)
    return Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8))
