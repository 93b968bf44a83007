"""The counting head: from a sheet of patch features, how much of a thing lies in each patch, and how wide it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

from fieldassist.arrays import Floats
from fieldassist.models.vision import PATCHES_ACROSS, VisionTower
from fieldassist.photos.tiles import view

MOST_TILES = 60
SMALLEST_TILE = 160  # pixels
FAINTEST = 0.02  # of a thing, in nine patches: fainter haze would add up over a large photo
Weights = Mapping[str, Floats]


class Sheet(NamedTuple):
    """All tiles of a photo, laid out as they lie in it."""

    patches: Floats  # [patch rows, patch columns, features]
    pooled: Floats  # [tile rows, tile columns, width]


class Activations(NamedTuple):
    """One row for each patch."""

    own: Floats
    around: Floats  # `own`, of nine patches
    mixed: Floats
    logs: Floats  # of each label's density, then of the thing's width in patches


@dataclass(frozen=True)
class Density:
    mass: Floats  # [rows, columns, labels]; each thing adds up to 1
    widths: Floats  # [rows, columns], in patches

    @classmethod
    def of(cls, heads: Sequence[Weights], patches: Floats) -> "Density":
        logs = np.array([forward(head, patches).logs for head in heads]).reshape(len(heads), *patches.shape[:2], -1)
        mass = np.exp(logs[..., :-1].clip(max=1)).mean(axis=0)
        mass *= neighbours(mass).sum(axis=-1, keepdims=True) > FAINTEST
        return cls(mass, np.exp(logs[..., -1].mean(axis=0).clip(-2, 4)))

    @property
    def found(self) -> bool:
        return bool(self.mass.sum() >= 0.5)

    @property
    def width(self) -> float:
        """Of a typical thing, in patches."""
        return float(np.exp(np.average(np.log(self.widths), weights=self.mass.sum(axis=-1) + 1e-9)))

    def places(self, label: int, count: int) -> list[tuple[float, float]]:
        """As fractions of the photo. Each takes the heaviest spot left, and clears a thing's width around it."""
        left, found = self.mass[..., label].copy(), []
        rows, columns = left.shape
        y, x = np.indices(left.shape, np.float32) + 0.5
        for _ in range(count):
            # A large thing's mass is spread thin, and would lose to every small one's.
            heft = (neighbours(left[..., None]).sum(axis=-1) + 2 * left) * self.widths.clip(min=2)
            peak = np.unravel_index(heft.argmax(), left.shape)
            reach = max(1.0, 0.6 * float(self.widths[peak]))
            near = np.exp(-((((x - x[peak]) ** 2 + (y - y[peak]) ** 2) / reach**2) ** 2) / 2)
            taken = left * near + 1e-9 * near
            found.append((float(np.average(x, weights=taken)) / columns, float(np.average(y, weights=taken)) / rows))
            left -= taken
        return found


def tiling(size: tuple[int, int], across: int) -> tuple[int, int]:
    """Columns and rows of nearly square tiles, with `across` of them on the short side."""
    columns, rows = (min(MOST_TILES, int(across * side / min(size) + 0.5)) for side in size)
    return columns, rows


def finest(size: tuple[int, int]) -> int:
    """The most tiles that the short side can take."""
    fitting = range(1, min(size) // SMALLEST_TILE + 1)
    return max((across for across in fitting if np.prod(tiling(size, across)) <= MOST_TILES), default=1)


def sheet(tower: VisionTower, image: Image.Image, across: int) -> Sheet:
    columns, rows = tiling(image.size, across)
    boxes = [(x / columns, y / rows, (x + 1) / columns, (y + 1) / rows) for y in range(rows) for x in range(columns)]
    pooled, patches = tower.encode([view(image, box) for box in boxes])
    tiles = patches.reshape(rows, columns, PATCHES_ACROSS, PATCHES_ACROSS, -1).swapaxes(1, 2)
    return Sheet(tiles.reshape(rows * PATCHES_ACROSS, columns * PATCHES_ACROSS, -1), pooled.reshape(rows, columns, -1))


def neighbours(cells: Floats) -> Floats:
    """[rows, columns, n] to [rows, columns, 9 * n], so that a 3 by 3 convolution is one product."""
    rows, columns, depth = cells.shape
    padded = np.zeros((rows + 2, columns + 2, depth), np.float32)
    padded[1:-1, 1:-1] = cells
    return np.concatenate([padded[y : y + rows, x : x + columns] for y in range(3) for x in range(3)], axis=-1)


def forward(head: Weights, patches: Floats) -> Activations:
    rows, columns, features = patches.shape
    own = np.maximum(patches.reshape(-1, features) @ head["own"] + head["own_bias"], 0)
    around = neighbours(own.reshape(rows, columns, -1)).reshape(len(own), -1)
    mixed = np.maximum(around @ head["mix"] + head["mix_bias"], 0)
    return Activations(own, around, mixed, mixed @ head["out"] + head["out_bias"])
