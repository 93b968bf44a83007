"""Fits the photo classifier in closed form, so that IT needs no torch and teaching takes seconds.

Kernel ridge regression maps an example to its class. Its leave-one-out outputs, which cost nothing more, then fit a
linear discriminant that puts large and small classes on one footing, and the weights that make the chances honest.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats, softmax, unit_length
from fieldassist.photos.examples import Examples
from fieldassist.photos.head import Classifier, Head, HeadHeader, kernel, standardised
from fieldassist.photos.index import Index
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.subjects import Subject

RIDGE = 0.1
SHRINKAGE = 0.01
SAME_PHOTO = 0.97  # the standardised cosine of a copy; other leaves on one backdrop come close to it
FEWEST_EXAMPLES = 5
MOST_EXAMPLES = 8000  # the kernel's memory grows with the square
DOUBT = 0.02  # of any label: without it, a few easy classes would be called certain
NEWTON_STEPS = 12
FOLDS = 5
Rows = NDArray[np.intp]


def duplicate_groups(summaries: Floats, cosine: float = SAME_PHOTO) -> Rows:
    """For each example, the first that is the same photo."""
    vectors = standardised(summaries, summaries.mean(axis=0), summaries.std(axis=0) + 1e-6)
    groups = np.arange(len(vectors))
    for start in range(0, len(vectors), 1000):
        for row, other in np.argwhere(vectors[start : start + 1000] @ vectors[: start + 1000].T > cosine):
            pair = groups[[start + row, other]]
            if pair[0] != pair[1]:
                groups[groups == pair.max()] = pair.min()
    return groups


def fit(examples: Examples, index: Index, rows: Rows, recipe: str = "0" * 64) -> Head | None:
    """On the examples in `rows`. None, unless two classes have enough of them."""
    by_class = _by_class(examples.subjects, examples.summaries, rows)
    if len(by_class) < 2:
        return None
    classes, counts = list(by_class), np.array(list(map(len, by_class.values())), np.int32)
    rows, labels = np.concatenate(list(by_class.values())), np.repeat(np.arange(len(counts)), counts)
    chosen, targets = examples.summaries[rows], np.eye(len(classes), dtype=np.float32)[labels]
    centre, spread = chosen.mean(axis=0), chosen.std(axis=0) + 1e-6
    vectors = standardised(chosen, centre, spread)
    inverse = np.linalg.inv(kernel(vectors @ vectors.T) + np.float32(RIDGE) * np.eye(len(rows), dtype=np.float32))
    ridge: Floats = (inverse @ targets).astype(np.float32)
    left_out, origins = targets.copy(), examples.origins[rows]
    for views in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(origins)) + 1):  # a photo's go out together
        left_out[views] -= np.linalg.solve(inverse[np.ix_(views, views)], ridge[views])
    typical = (targets * left_out).sum(axis=0) / counts.astype(np.float32)
    shapes = unit_length(left_out)
    mixing, bias = _discriminant(shapes, labels)
    captions = index.logits(chosen[:, : chosen.shape[1] // 2])[:, index.places(classes)]
    scale, direct, caption_weight = _calibrated(np.stack([shapes @ mixing + bias, shapes, captions], axis=-1), targets)
    return Head(
        HeadHeader(recipe=recipe, classes=classes, caption_weight=caption_weight),
        rows=rows.astype(np.int32),
        counts=counts,
        centre=centre,
        spread=spread,
        ridge=ridge,
        typical=typical.clip(min=0.2),
        mixing=(scale * mixing + direct * np.eye(len(classes))).astype(np.float32),
        bias=(scale * bias).astype(np.float32),
    )


def folds_of(groups: Rows, seed: int = 0) -> Rows:
    """Copies of one photo share a fold."""
    return np.asarray(np.random.default_rng(seed).permutation(len(groups))[groups] % FOLDS)


def cross_validation(examples: Examples, index: Index, folds: Rows) -> Iterator[tuple[Recogniser, Rows]]:
    """For each fold, a recogniser that has not seen it."""
    known, folds = np.array([subject in index for subject in examples.subjects]), folds[examples.origins]
    for fold in range(FOLDS):
        head = fit(examples, index, np.flatnonzero(known & (folds != fold)))
        unseen = np.flatnonzero(known & (folds == fold) & np.equal(examples.turns, 0))
        yield Recogniser(index, Classifier(head, examples.summaries) if head else None), unseen


def _by_class(subjects: Sequence[Subject], summaries: Floats, rows: Rows) -> dict[Subject, Rows]:
    """A photo counts once, and not at all if its copies are labelled differently. The largest classes are thinned."""
    groups = rows[duplicate_groups(summaries[rows])]
    labellings = Counter(
        group for group, _ in {(group, subjects[row]) for group, row in zip(groups, rows, strict=True)}
    )
    found: dict[Subject, list[int]] = {}
    for row in rows[groups == rows]:
        if labellings[row] == 1:
            found.setdefault(subjects[row], []).append(row)
    sizes = np.array(list(map(len, found.values())))
    most = next((cap for cap in range(sizes.max(initial=0), 0, -1) if sizes.clip(max=cap).sum() <= MOST_EXAMPLES), 0)
    return {
        subject: np.array(own)[np.linspace(0, len(own) - 1, min(most, len(own))).astype(int)]
        for subject, own in sorted(found.items())
        if len(own) >= FEWEST_EXAMPLES
    }


def _discriminant(points: Floats, labels: Rows) -> tuple[Floats, Floats]:
    means = np.stack([points[labels == label].mean(axis=0) for label in np.unique(labels)])
    scatter = np.cov((points - means[labels]).T)
    mixing = np.linalg.solve(scatter + SHRINKAGE * np.diag(scatter).mean() * np.eye(len(scatter)), means.T)
    return mixing, -0.5 * (means.T * mixing).sum(axis=0)


def _calibrated(scores: Floats, targets: Floats) -> list[float]:
    """The weight of each kind of score, [examples, classes, kinds], that makes the labels likeliest."""
    targets = targets * (1 - DOUBT) + DOUBT * softmax(scores[..., 0] / scores[..., 0].std())
    scores = scores - scores.mean(axis=1, keepdims=True)

    def loss(weights: Floats) -> float:
        logits = scores @ weights
        return float(np.logaddexp.reduce(logits, axis=1).sum() - (targets * logits).sum())

    weights = np.zeros(scores.shape[-1], np.float32)
    for _ in range(NEWTON_STEPS):
        centred = scores - np.einsum("ec,eck->ek", chances := softmax(scores @ weights), scores)[:, None]
        curvature = np.einsum("ec,eck,ecl->kl", chances, centred, centred, optimize=True)
        step = np.linalg.lstsq(curvature, np.einsum("ec,eck->k", targets, centred))[0]
        weights = min(
            (weights + length * step for length in (1, 0.3, 0.1, 0.01, 0)), key=loss
        )  # a full one may overshoot
    return list(map(float, weights))
