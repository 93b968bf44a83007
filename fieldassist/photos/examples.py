"""A `.photos` file: the tower's summary of each labelled photo. No picture is kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats
from fieldassist.errors import InstallError
from fieldassist.files import Sha256, Versioned
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.vision import WIDTH
from fieldassist.photos.stored import packed, unpacked
from fieldassist.photos.subjects import Subject

SUFFIX = ".photos"
MEND = "Teach it again with `fieldassist snapshot teach`."


class _Header(Versioned):
    weights: Sha256
    credit: str
    classes: list[Subject]


@dataclass(frozen=True)
class Examples:
    weights: str  # of the vision tower that saw them
    credit: str
    subjects: Sequence[Subject]
    summaries: Floats
    turns: Sequence[int]  # 0 for a photo; then 1, 2 and so on for its turned views, which follow it

    @property
    def origins(self) -> NDArray[np.intp]:
        """For each row, that of its photo."""
        return np.arange(len(self.turns)) - np.array(self.turns, np.intp)

    @property
    def photos_by_class(self) -> Counter[Subject]:
        return Counter(subject for subject, turn in zip(self.subjects, self.turns, strict=True) if not turn)

    def to_bytes(self) -> bytes:
        classes, centre = sorted(set(self.subjects)), self.summaries.mean(axis=0)
        step = np.maximum(np.abs(self.summaries - centre).max(axis=0), 1e-9) / 127
        arrays = {
            "labels": np.array([classes.index(subject) for subject in self.subjects], "<u2"),
            **({"turns": np.array(self.turns, np.uint8)} if any(self.turns) else {}),
            "centre": centre,
            "step": step,
            "steps": np.round((self.summaries - centre) / step).astype(np.int8),
        }
        return packed(_Header(weights=self.weights, credit=self.credit, classes=classes), arrays)

    @classmethod
    def from_bytes(cls, content: bytes, name: str) -> "Examples":
        header, arrays = unpacked(_Header, content, name, MEND)
        try:
            summaries = arrays["steps"] * arrays["step"] + arrays["centre"]
            subjects = [header.classes[at] for at in arrays["labels"]]
            turns = arrays.get("turns", np.zeros(len(subjects), int)).tolist()
            return cls(header.weights, header.credit, subjects, summaries, turns)
        except (KeyError, IndexError, ValueError) as error:
            raise InstallError(f"{name} is damaged ({error}). {MEND}") from error


def joined(several: Sequence[Examples]) -> Examples:
    return Examples(
        weights=several[0].weights if several else "",
        credit="; ".join(one.credit for one in several),
        subjects=[subject for one in several for subject in one.subjects],
        summaries=np.concatenate([np.empty((0, 2 * WIDTH), np.float32), *(one.summaries for one in several)]),
        turns=[turn for one in several for turn in one.turns],
    )


def examples_in(snapshot: Snapshot) -> Examples:
    return joined([Examples.from_bytes(content, str(snapshot.path)) for content in snapshot.parts_of("photos")])
