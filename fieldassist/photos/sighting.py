"""A photo as the vision tower saw it: a thumbnail, then its tiles."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fieldassist.answer import Box
from fieldassist.arrays import Floats
from fieldassist.models.vision import LAYERS, Pixels, VisionTower
from fieldassist.photos.files import Photo
from fieldassist.photos.quality import flaw_of
from fieldassist.photos.tiles import BUDGET, WHOLE, grid, view

MIDDLE_LAYERS = LAYERS[:2]


@dataclass(frozen=True)
class Sighting:
    path: Path
    flaw: str | None
    boxes: list[Box]
    pooled: Floats  # [views, width]
    patches: Floats  # [views, patches, width]
    views: Sequence[Pixels] = ()

    @property
    def summaries(self) -> Floats:
        """What the head reads: [views, 2 * width]."""
        return np.concatenate([self.pooled, self.patches.mean(axis=1)], axis=1)


def sight(tower: VisionTower, photo: Photo, budget: int = BUDGET) -> Sighting:
    thumbnail = view(photo.image)
    flaw = flaw_of(photo.image, thumbnail)
    tiles = [] if flaw else grid(photo.image.size, budget)
    pooled, patches = tower.encode(views := [thumbnail, *(view(photo.image, box) for box in tiles)])
    return Sighting(photo.path, flaw, [WHOLE, *tiles], pooled, patches[:, :, : len(MIDDLE_LAYERS)].sum(axis=2), views)
