"""Cross-validation of photo classes, with some of them left untaught."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.photos.examples import Examples
from fieldassist.photos.head import Classifier
from fieldassist.photos.index import Index
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.tiles import WHOLE
from kg_snapshot.photos.fitting import FOLDS, Rows, fit

NEAR_COPY = 0.9  # a cosine that also catches copies which were cropped, since those would flatter the figures


def with_classes_left_out(
    examples: Examples, index: Index, folds: Rows, seed: int
) -> Iterator[tuple[Recogniser, Rows]]:
    """Each recogniser lacks one fold of the photos and one fifth of the classes. The rows are all that it lacks."""
    subjects, summaries, classes = examples.subjects, examples.summaries, sorted(set(examples.subjects))
    class_folds = dict(zip(classes, np.random.default_rng(seed).permutation(len(classes)) % FOLDS, strict=True))
    for fold in range(FOLDS):
        unseen = (folds == fold) | np.array([class_folds[subject] == fold for subject in subjects])
        head = fit(examples, index, np.flatnonzero(~unseen))
        assert head
        yield Recogniser(index, Classifier(head, summaries)), np.flatnonzero(unseen)


def as_sighting(summary: Floats) -> Sighting:
    pooled, patches = summary.reshape(2, 1, -1)
    return Sighting(Path(), None, [WHOLE], pooled, patches[None])
