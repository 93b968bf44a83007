"""Turns views of one plant into the chance of each subject, taught or not.

Two small logistic models, fitted by `scripts/fit_photos.py`, say whether the crop and the problem are taught ones.
"""

import functools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from fieldassist.arrays import Flags, Floats, softmax
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.photos.examples import examples_in
from fieldassist.photos.head import Classifier, Head
from fieldassist.photos.index import Index
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject

CLUES = ("constant", "strength", "nearness", "caption_lead", "crop_lead")
LEAST_PLANTNESS = 1.75
CAPTION_SHARPNESS = 0.6
CAPTION_TRUST = 0.7  # the most that captions alone may claim
LESION_IN_A_TILE = 0.8  # of many tiles one will look diseased by chance, so only a clear one counts


@functools.cache
def weights() -> dict[str, Floats]:
    fitted = json.loads(files("fieldassist.photos").joinpath("novelty_weights.json").read_bytes())
    return {model: np.array([own[clue] for clue in CLUES], np.float32) for model, own in fitted.items()}


class Reading(NamedTuple):
    """One row for each view."""

    classes: Floats  # the chance of each taught class, if it is one of them
    clues: Floats
    captions: Floats  # the logit of each subject


@dataclass(frozen=True)
class Belief:
    """What `chances` lacks of 1 is the chance of something that the graph does not hold."""

    chances: dict[Subject, float]
    taught: float  # that it is one of the taught classes
    taught_crop: float

    def of_crop(self, crop: str) -> float:
        return sum(chance for subject, chance in self.chances.items() if subject.crop == crop)


class Recogniser:
    def __init__(self, index: Index, classifier: Classifier | None) -> None:
        self.index = index
        self.classifier = classifier
        self.classes = classifier.classes if classifier else []
        self._places = index.places(self.classes)
        self._crops = index.crops[self._places]
        self._healthy = np.array([subject.problem == HEALTHY for subject in self.classes], bool)
        self._on_taught_crop = np.isin(index.crops, self._crops)
        self._untaught = index.crops != ""
        self._untaught[self._places] = False

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Recogniser":
        head = next(map(Head.from_bytes, snapshot.parts_of("photo_head")), None)
        return cls(Index.of(snapshot), Classifier(head, examples_in(snapshot).summaries) if head else None)

    def flaw(self, sighting: Sighting) -> str | None:
        return sighting.flaw or ("no plant" if self.index.plantness(sighting.pooled)[0] < LEAST_PLANTNESS else None)

    def taught_as(self, crop: str) -> set[bool]:
        """True if it was taught healthy, False if diseased."""
        return set(self._healthy[self._crops == crop].tolist())

    def believe(self, sightings: Sequence[Sighting], crop: str = "") -> Belief:
        """With a crop, only its subjects have a chance."""
        allowed = self.index.crops == crop if crop else self.index.crops != ""
        chances = np.zeros(len(allowed), np.float32)
        pooled = np.concatenate([sighting.pooled for sighting in sightings])
        # The tiles of a photo count, together, as much as its thumbnail.
        shares = np.concatenate([[1, *[1 / max(1, len(seen.boxes) - 1)] * (len(seen.boxes) - 1)] for seen in sightings])
        thumbnails = np.concatenate([np.arange(len(sighting.boxes)) == 0 for sighting in sightings])
        of_plants = thumbnails | (self.index.plantness(pooled) >= LEAST_PLANTNESS)
        shares, thumbnails = shares[of_plants], thumbnails[of_plants]
        taught_crop = taught = 0.0
        if allowed[self._places].any():
            reading = self.read(np.concatenate([sighting.summaries for sighting in sightings])[of_plants], crop)
            known_crop, known_problem = (_sigmoid(reading.clues @ weights()[model]) for model in ("crop", "problem"))
            classes, shares = self._pooled(reading.classes, known_crop, shares, thumbnails)
            taught_crop = 1.0 if crop else float(shares @ known_crop)
            taught = taught_crop * float(shares @ known_problem)
            chances[self._places] = taught * classes * allowed[self._places]
            captions = shares @ reading.captions
            for name in set(self._crops[classes > 0.01]):
                share = (taught_crop - taught) * float(classes[self._crops == name].sum())
                chances += share * _by_captions(captions, self._untaught & (self.index.crops == name))
        else:
            captions = shares @ self.index.logits(pooled[of_plants]) / shares.sum()
        chances += (1 - taught_crop) * _by_captions(captions, allowed & ~self._on_taught_crop)
        found = {self.index.subjects[at]: float(chances[at]) for at in np.argsort(-chances) if chances[at] > 0}
        return Belief(found, taught, taught_crop)

    def read(self, summaries: Floats, crop: str = "") -> Reading:
        assert self.classifier
        captions = self.index.logits(summaries[:, : summaries.shape[1] // 2])
        verdict = self.classifier.judge(summaries, captions[:, self._places])
        classes = softmax(np.where(self._crops == crop, verdict.logits, -np.inf) if crop else verdict.logits)
        views, best = np.arange(len(classes)), classes.argmax(axis=1)
        same_crop = self.index.crops == self._crops[best][:, None]

        def lead(ahead: Floats, among: Flags) -> Floats:
            return np.asarray(np.clip(ahead - np.where(among, captions, -np.inf).max(axis=1), -6, 6))

        clues = (
            np.ones(len(best)),
            verdict.strength[views, best].clip(max=1.5),
            verdict.nearness[views, best],
            lead(captions[views, self._places[best]], same_crop & self._untaught),
            lead(np.where(same_crop, captions, -np.inf).max(axis=1), self._untaught & ~self._on_taught_crop),
        )
        return Reading(classes, np.column_stack(clues).astype(np.float32), captions)

    def _pooled(self, classes: Floats, known: Floats, shares: Floats, thumbnails: Flags) -> tuple[Floats, Floats]:
        """The views' joint verdict, and each one's share in it.

        Views of one plant are not independent witnesses, so they are averaged, not multiplied. But a sick plant has
        healthy leaves too: a view of disease is not outvoted by them.
        """
        shares = shares * (known + 0.05)
        joint = _average(classes, shares)
        own = self._crops == self._crops[joint.argmax()]
        healthy, diseases = own & self._healthy, own & ~self._healthy
        sick = classes[:, diseases].sum(axis=1) * known
        sick[~thumbnails & (sick < LESION_IN_A_TILE)] = 0
        if len(classes) > 1 and (moved := joint[own].sum() * sick.max() - joint[diseases].sum()) > 0:
            joint[diseases] = (joint[diseases].sum() + moved) * _average(classes[:, diseases], sick)
            joint[healthy] -= moved
            shares = sick
        return joint.clip(min=0), shares / shares.sum()


def _average(chances: Floats, shares: Floats) -> Floats:
    return softmax(shares @ np.log(chances + 1e-6) / shares.sum())


def _by_captions(logits: Floats, among: Flags) -> Floats:
    chances = np.zeros(len(logits), np.float32)
    if among.any():
        chances[among] = CAPTION_TRUST * softmax(CAPTION_SHARPNESS * logits[among])
    return chances


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits)), np.float32)
