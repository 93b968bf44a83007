"""Everything that a snapshot says a photo may show, with the vector of its captions."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats, unit_length
from fieldassist.knowledge.snapshot import Snapshot, text_key
from fieldassist.photos.subjects import NO_PLANT, Captioned, Subject

LOGIT_SCALE = 112.7  # SigLIP's own


class Index:
    def __init__(self, rows: Sequence[Captioned], vectors: NDArray[Any]) -> None:
        """`vectors` is a snapshot's table of them, sorted by key."""
        self.subjects = [row.subject for row in rows]
        self.crops = np.array([row.crop for row in rows])
        self._places = {subject: at for at, subject in enumerate(self.subjects)}
        self._no_plant = np.array([subject == NO_PLANT for subject in self.subjects])
        # A row has one caption or two, so its first and last are all.
        keys = np.array([[text_key(row.captions[end]) for row in rows] for end in (0, -1)], np.uint64)
        self._vectors = unit_length(
            vectors["vector"][np.searchsorted(vectors["key"], keys)].sum(axis=0, dtype=np.float32)
        )

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Index":
        return cls(list(snapshot.rows("photo_index", Captioned)), snapshot.vectors("vision"))

    def __contains__(self, subject: Subject) -> bool:
        return subject in self._places

    def places(self, subjects: Sequence[Subject]) -> NDArray[np.intp]:
        return np.array([self._places[subject] for subject in subjects], np.intp)

    def logits(self, pooled: Floats) -> Floats:
        """[views, subjects]"""
        return np.asarray(LOGIT_SCALE * pooled @ self._vectors.T)

    def plantness(self, pooled: Floats) -> Floats:
        """By how much the best caption of a plant beats the best of anything else: [views]."""
        logits = self.logits(pooled)
        return np.asarray(logits[:, ~self._no_plant].max(axis=1) - logits[:, self._no_plant].max(axis=1))
