"""The classifier of taught classes: a kernel over their examples, and a linear map of its values."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats, unit_length
from fieldassist.files import Sha256, Versioned
from fieldassist.photos.examples import MEND
from fieldassist.photos.stored import packed, unpacked
from fieldassist.photos.subjects import HEALTHY, Subject

KERNEL_SLOPE = 0.5
NEIGHBOURS = 3


class HeadHeader(Versioned):
    recipe: Sha256  # of all that it was fitted on
    classes: list[Subject]
    caption_weight: float


class Verdict(NamedTuple):
    """Each is [views, classes]."""

    logits: Floats
    strength: Floats  # about 1 where the view is as typical of the class as its own examples are
    nearness: Floats  # the mean cosine to its nearest examples


def standardised(summaries: Floats, centre: Floats, spread: Floats) -> Floats:
    """Of unit length, with the pooled half and the patches' half counting the same."""
    halves = ((summaries - centre) / spread).reshape(len(summaries), 2, -1)
    return np.asarray(unit_length(halves).reshape(summaries.shape) * np.float32(0.5**0.5))


def kernel(cosines: Floats) -> Floats:
    return np.asarray(np.exp(KERNEL_SLOPE * (cosines - 1)))


@dataclass(frozen=True)
class Head:
    header: HeadHeader
    rows: NDArray[np.int32]  # which of all examples it rests on, class by class
    counts: NDArray[np.int32]  # of those, in each class
    centre: Floats
    spread: Floats
    ridge: Floats  # [examples, classes]
    typical: Floats  # [classes]: the ridge's output for a class's own examples, each left out
    mixing: Floats  # [classes, classes]
    bias: Floats

    def to_bytes(self) -> bytes:
        return packed(self.header, {name: array for name, array in vars(self).items() if name != "header"})

    @classmethod
    def from_bytes(cls, content: bytes) -> "Head":
        header, arrays = unpacked(HeadHeader, content, "The snapshot's photo classifier", MEND)
        return cls(header, **arrays)


class Classifier:
    def __init__(self, head: Head, summaries: Floats) -> None:
        self.classes = head.header.classes
        self._head = head
        self._examples = standardised(summaries[head.rows], head.centre, head.spread)

    def judge(self, summaries: Floats, caption_logits: Floats) -> Verdict:
        head, cosines = self._head, self._cosines(summaries)
        outputs = kernel(cosines) @ head.ridge
        logits = unit_length(outputs) @ head.mixing + head.bias + head.header.caption_weight * caption_logits
        by_class = np.split(cosines, np.cumsum(head.counts)[:-1], axis=1)
        nearness = np.column_stack([np.sort(own, axis=1)[:, -NEIGHBOURS:].mean(axis=1) for own in by_class])
        return Verdict(logits, outputs / head.typical, nearness)

    def likeness(self, patches: Floats, subject: Subject) -> Floats:
        """How much each patch is like this class, and like disease at all, rather than like health."""
        head, width = self._head, patches.shape[1]
        means = np.add.reduceat(self._examples[:, -width:], np.cumsum(head.counts) - head.counts) / head.counts[:, None]
        healthy = np.array([other.problem == HEALTHY for other in self.classes])
        own = healthy & [other.crop == subject.crop for other in self.classes]
        health = means[healthy].mean(axis=0) if healthy.any() else 0
        its_health = means[own][0] if own.any() else health
        ways = np.stack([means[self.classes.index(subject)] - its_health, means[~healthy].mean(axis=0) - health])
        scaled = unit_length((patches - head.centre[-width:]) / head.spread[-width:])
        return np.asarray(scaled @ unit_length(ways).sum(axis=0))

    def _cosines(self, summaries: Floats) -> Floats:
        return np.asarray(standardised(summaries, self._head.centre, self._head.spread) @ self._examples.T)
