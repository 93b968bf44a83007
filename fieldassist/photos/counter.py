"""A `.counter` file: the heads that count one kind of thing, and their errors on photos that they had not seen."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import AfterValidator, Field, FiniteFloat, model_validator

from fieldassist.arrays import Floats
from fieldassist.errors import InstallError
from fieldassist.files import Sha256, Versioned
from fieldassist.models.vision import LAYERS, WIDTH
from fieldassist.photos.density import Weights, forward
from fieldassist.photos.stored import packed, unpacked
from fieldassist.text import one_line

SUFFIX = ".counter"
MEND = "Teach it again with `fieldassist snapshot teach-count`."
COVERAGE = 0.9
_LAYERS = ("own", "own_bias", "mix", "mix_bias", "out", "out_bias")
_Text = Annotated[str, Field(max_length=500), AfterValidator(one_line)]
_Name = Annotated[_Text, Field(min_length=1)]
_Positive = Annotated[FiniteFloat, Field(gt=0)]
_Counts = list[list[Annotated[int, Field(ge=0, le=10**6)]]]


class Range(NamedTuple):
    best: int
    low: int
    high: int


class CounterHeader(Versioned):
    weights: Sha256  # of the vision tower that it reads
    crop: _Name
    things: _Name  # in the plural
    labels: list[_Name] = Field(min_length=1)
    ripe: list[_Name]  # if any are, the other labels are unripe
    note: _Text
    credit: _Text
    across: int = Field(ge=1)  # tiles on the short side of a photo like the taught ones
    width: _Positive  # of a thing in such a photo, in patches
    gain: _Positive
    rivals: list[_Name] = Field(min_length=1)
    least_lead: FiniteFloat  # of the things' caption over the rivals'
    least_likeness: FiniteFloat  # to the taught photos
    # For each taught photo that shows any, by label. The count is by the head that had not seen the photo.
    counted: _Counts = Field(min_length=1)
    boxed: _Counts

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        lengths = set(map(len, self.counted + self.boxed))
        if len(self.counted) != len(self.boxed) or lengths != {len(self.labels)} or set(self.ripe) - set(self.labels):
            raise ValueError("its labels and counts do not fit together")
        return self

    @property
    def unripe(self) -> list[str]:
        return [label for label in self.labels if self.ripe and label not in self.ripe]

    def totals(self, counts: Sequence[Sequence[int]], labels: Collection[str]) -> Floats:
        return np.array(counts, np.float32) @ np.array([label in labels for label in self.labels], np.float32)

    def ranged(self, counts: Sequence[int], labels: Collection[str], widening: float = 1) -> Range:
        """A conformal range. Errors grow as the root of the count, and in proportion beyond the most ever taught."""
        counted, boxed = self.totals(self.counted, labels), self.totals(self.boxed, labels)
        errors = np.sort(np.abs(counted - boxed) / np.sqrt(counted + 1))
        error = errors[min(len(errors), math.ceil(COVERAGE * (len(errors) + 1))) - 1]
        best = int(self.totals([counts], labels)[0])
        reach = int(widening * error * math.sqrt((best + 1) * max(1, best / max(1, float(boxed.max())))) + 1e-4)
        return Range(best, max(0, best - reach), best + reach)


@dataclass(frozen=True)
class Counter:
    header: CounterHeader
    heads: Sequence[Weights]  # one for each fold of the cross-validation
    captions: Floats  # the things', then each rival's
    typical: Floats  # the mean look of the taught photos

    def to_bytes(self) -> bytes:
        arrays = {layer: np.array([head[layer] for head in self.heads], "<f4") for layer in _LAYERS}
        halved = {"own": arrays["own"], "captions": self.captions}
        arrays |= {name: array.astype("<f2") for name, array in halved.items()}
        return packed(self.header, arrays | {"typical": self.typical})

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Counter":
        header, stored = unpacked(CounterHeader, content, name, MEND)
        try:
            arrays = {key: np.asarray_chkfinite(array, np.float32) for key, array in stored.items()}
            layers = zip(*(arrays[layer] for layer in _LAYERS), strict=True)
            heads = [dict(zip(_LAYERS, head, strict=True)) for head in layers]
            outputs = {forward(head, np.zeros((1, 1, len(LAYERS) * WIDTH), np.float32)).logs.shape for head in heads}
            shapes = (outputs, arrays["captions"].shape, arrays["typical"].shape)
            if shapes != ({(1, len(header.labels) + 1)}, (len(header.rivals) + 1, WIDTH), (WIDTH,)):
                raise ValueError("its arrays have the wrong shape")
        except (KeyError, ValueError, TypeError) as error:
            raise InstallError(f"{name} is damaged ({error}). {MEND}") from error
        return cls(header, heads, arrays["captions"], arrays["typical"])
