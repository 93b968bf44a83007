"""A `.photos` file: the tower's summary of each labelled photo. No picture is kept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.errors import InstallError
from fieldassist.files import Sha256, Versioned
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

    def to_bytes(self) -> bytes:
        classes, centre = sorted(set(self.subjects)), self.summaries.mean(axis=0)
        step = np.maximum(np.abs(self.summaries - centre).max(axis=0), 1e-9) / 127
        arrays = {
            "labels": np.array([classes.index(subject) for subject in self.subjects], "<u2"),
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
            return cls(header.weights, header.credit, [header.classes[at] for at in arrays["labels"]], summaries)
        except (KeyError, IndexError, ValueError) as error:
            raise InstallError(f"{name} is damaged ({error}). {MEND}") from error
