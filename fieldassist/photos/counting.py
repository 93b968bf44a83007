"""Counts in one photo: finds the scale that shows the things as large as the taught ones, and checks what they are."""

import functools
from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from fieldassist.answer import Point
from fieldassist.arrays import Floats, unit_length
from fieldassist.models.vision import PATCHES_ACROSS, SIDE, VisionTower
from fieldassist.photos.counter import Counter, CounterHeader
from fieldassist.photos.density import Density, finest, sheet
from fieldassist.photos.quality import flaw_of
from fieldassist.photos.tiles import view

SHORT_SIDE = 6 * SIDE
TOO_FAR, OTHER_THING = "too far", "other thing"
LARGE, SMALL = 1.7, 0.65  # of the taught width: beyond these another scale is tried
NARROWEST = 1.6  # patches
UNFAMILIAR_WIDENING = 1.5


@dataclass(frozen=True)
class Tally:
    counts: list[int] = field(default_factory=list)  # by label
    points: list[Point] = field(default_factory=list)
    tiles: int = 0
    flaw: str | None = None  # why there is no count
    rival: str = ""  # what it looks more like, where that is the flaw
    unfamiliar: bool = False  # unlike the taught photos, so their errors say less

    @property
    def widening(self) -> float:
        return UNFAMILIAR_WIDENING if self.unfamiliar else 1


class Survey:
    """One photo. Each scale is encoded once, however many counters look at it."""

    def __init__(self, tower: VisionTower, image: Image.Image) -> None:
        self._image = image
        self._sheet = functools.cache(functools.partial(sheet, tower, image))

    def tally(self, counter: Counter) -> Tally:
        if flaw := flaw_of(self._image, view(self._image)):
            return Tally(flaw=flaw)
        header = counter.header
        across, density = self._best_scale(counter)
        tiles = density.widths.size // PATCHES_ACROSS**2
        counts = whole_numbers(header.gain * density.mass.sum(axis=(0, 1)))
        if not any(counts):
            return Tally(counts, tiles=tiles)
        seen = look(self._sheet(1).pooled, self._sheet(across).pooled, density)
        own, *rivals = counter.captions @ seen
        if own - max(rivals) < header.least_lead:
            return Tally(tiles=tiles, flaw=OTHER_THING, rival=header.rivals[np.argmax(rivals)])
        if density.width < NARROWEST:
            return Tally(tiles=tiles, flaw=TOO_FAR)
        points = [
            Point(x=round(x, 4), y=round(y, 4), label=label)
            for at, label in enumerate(header.labels)
            for x, y in density.places(at, counts[at])
        ]
        unfamiliar = across != header.across or seen @ counter.typical < header.least_likeness
        return Tally(counts, points, tiles, unfamiliar=bool(unfamiliar))

    def _best_scale(self, counter: Counter) -> tuple[int, Density]:
        """The whole photo comes first, since a tile of a close-up may show nothing but skin."""

        @functools.cache
        def density(across: int) -> Density:
            return Density.of(counter.heads, self._sheet(across).patches)

        header, most = counter.header, finest(self._image.size)
        across = min(header.across, most)
        if density(1).found and density(1).width * header.across > LARGE * header.width:
            across = min(across, _fitting(header, 1, density(1)))
        elif density(across).found and density(across).width < SMALL * header.width:
            across = min(most, _fitting(header, across, density(across)))
        return across, density(across)


def _fitting(header: CounterHeader, across: int, density: Density) -> int:
    """The scale that would show the things a little larger than taught, since the head misses small ones first."""
    return max(1, round(1.2 * across * header.width / density.width))


def look(whole: Floats, tiles: Floats, density: Density) -> Floats:
    """One vector, from the pooled ones of the whole photo and of the tiles where most was counted."""
    rows, columns, _ = tiles.shape
    shares = density.mass.reshape(rows, PATCHES_ACROSS, columns, -1).sum(axis=(1, 3)) ** 2
    return unit_length(unit_length(whole.mean(axis=(0, 1))) + unit_length(np.tensordot(shares, tiles)))


def whole_numbers(amounts: Floats) -> list[int]:
    """Rounded so that they add up to their rounded sum."""
    counts = np.floor(amounts).astype(int)
    counts[np.argsort(counts - amounts)[: int(amounts.sum() + 0.5) - counts.sum()]] += 1
    return list(map(int, counts))
