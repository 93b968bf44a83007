"""Finds the part of a photo that speaks most for a subject."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fieldassist.answer import Box
from fieldassist.arrays import Flags
from fieldassist.models.vision import PATCHES_ACROSS, SIDE, Pixels
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject

WINDOW = 5  # patches
OFF_FOLIAGE = 0.17  # soil is as brown as a lesion, so what is not green counts for less


def deciding_regions(recogniser: Recogniser, sighting: Sighting, subject: Subject) -> list[Box]:
    """The telling patches of the view that shows it best. Captions know no patches, so there it is the whole view."""
    if subject.problem in ("", HEALTHY):
        return []
    if not recogniser.classifier or subject not in recogniser.classes:
        logits = recogniser.index.logits(sighting.pooled)[:, recogniser.index.places([subject])[0]]
        return [sighting.boxes[int(logits.argmax())]]
    summaries, at = sighting.summaries, recogniser.classes.index(subject)
    best = int(recogniser.classifier.judge(summaries, np.zeros(1, np.float32)).strength[:, at].argmax())
    likeness = recogniser.classifier.likeness(sighting.patches[best], subject)
    evidence = (likeness - likeness.mean()).clip(0, 3 * likeness.std()) * np.where(
        _foliage(sighting.views[best]), 1, OFF_FOLIAGE
    )
    sums = sliding_window_view(evidence.reshape(PATCHES_ACROSS, -1), (WINDOW, WINDOW)).sum(axis=(2, 3))
    row, column = divmod(int(sums.argmax()), len(sums))
    left, top, right, bottom = sighting.boxes[best]
    across, down = (right - left) / PATCHES_ACROSS, (bottom - top) / PATCHES_ACROSS
    x, y = left + column * across, top + row * down
    return [(round(x, 3), round(y, 3), round(x + WINDOW * across, 3), round(y + WINDOW * down, 3))]


def _foliage(view: Pixels) -> Flags:
    patch = SIDE // PATCHES_ACROSS
    red, green, blue = view.reshape(PATCHES_ACROSS, patch, PATCHES_ACROSS, patch, 3).mean(axis=(1, 3)).reshape(-1, 3).T
    return np.asarray(green > np.maximum(0.95 * red, blue))
