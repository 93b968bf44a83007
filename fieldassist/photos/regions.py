"""Finds the part of a photo that speaks most for a subject."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fieldassist.answer import Box
from fieldassist.models.vision import PATCHES_ACROSS
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject

WINDOW = 6  # patches


def deciding_regions(recogniser: Recogniser, sighting: Sighting, subject: Subject) -> list[Box]:
    """The telling patches of the view that shows it best. Captions know no patches, so there it is the whole view."""
    if subject.problem in ("", HEALTHY):
        return []
    if not recogniser.classifier or subject not in recogniser.classes:
        logits = recogniser.index.logits(sighting.pooled)[:, recogniser.index.places([subject])[0]]
        return [sighting.boxes[int(logits.argmax())]]
    summaries, at = sighting.summaries, recogniser.classes.index(subject)
    best = int(recogniser.classifier.judge(summaries, np.zeros(1, np.float32)).strength[:, at].argmax())
    evidence = recogniser.classifier.evidence(summaries[best], sighting.patches[best], subject)
    sums = sliding_window_view(evidence.reshape(PATCHES_ACROSS, -1), (WINDOW, WINDOW)).sum(axis=(2, 3))
    row, column = divmod(int(sums.argmax()), len(sums))
    left, top, right, bottom = sighting.boxes[best]
    across, down = (right - left) / PATCHES_ACROSS, (bottom - top) / PATCHES_ACROSS
    x, y = left + column * across, top + row * down
    return [(round(x, 3), round(y, 3), round(x + WINDOW * across, 3), round(y + WINDOW * down, 3))]
