"""Turns labelled photos into examples, and says how well a snapshot would know them."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from PIL import Image

from fieldassist.arrays import Floats
from fieldassist.errors import PhotoError
from fieldassist.files import write_atomically
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.models.vision import VISION_PART, WIDTH, VisionTower
from fieldassist.photos.examples import Examples, examples_in, joined
from fieldassist.photos.files import Photo, open_photo
from fieldassist.photos.index import Index
from fieldassist.photos.quality import flaw_of
from fieldassist.photos.sighting import sight
from fieldassist.photos.subjects import Subject
from fieldassist.photos.tiles import view
from kg_snapshot.photos.fitting import cross_validation, duplicate_groups, folds_of

FEW = 40  # a class with fewer photos gains a point or two from seeing each mirrored and turned
_TURNS = (Image.Transpose.FLIP_LEFT_RIGHT, Image.Transpose.ROTATE_90, Image.Transpose.TRANSVERSE)


class Summaries:
    """Kept by their pixels, so that teaching again after adding photos encodes only the new ones."""

    def __init__(self, pack: Pack, cache: Path) -> None:
        self._tower = VisionTower(pack.verified(VISION_PART))
        self._folder = cache / "photos" / pack.variant(VISION_PART).folder

    def of(self, photo: Photo) -> Floats:
        path = self._folder / hashlib.sha256(view(photo.image).tobytes()).hexdigest()[:32]
        if not (path.is_file() and path.stat().st_size == 2 * WIDTH * 4):
            write_atomically(path, sight(self._tower, photo, budget=1).summaries.tobytes())
        return np.fromfile(path, np.float32)


def teach(
    labelled: Mapping[Path, Subject],
    pack: Pack,
    cache: Path,
    credit: str,
    track: Callable[[Sequence[Path]], Iterable[Path]] = iter,
) -> tuple[Examples, list[str]]:
    """The examples, and why each photo that was left out was."""
    summaries, sizes = Summaries(pack, cache), Counter(labelled.values())
    subjects, rows, turns, faults = [], [], [], []
    for path in track(list(labelled)):
        try:
            photo = open_photo(path)
            if flaw := flaw_of(photo.image, view(photo.image)):
                raise PhotoError(f"{path} is {flaw}.")
        except PhotoError as error:
            faults.append(str(error))
            continue
        turned = [replace(photo, image=photo.image.transpose(turn)) for turn in _TURNS if sizes[labelled[path]] < FEW]
        for turn, seen in enumerate([photo, *turned]):
            subjects.append(labelled[path])
            rows.append(summaries.of(seen))
            turns.append(turn)
    table = np.array(rows, np.float32).reshape(-1, 2 * WIDTH)
    return Examples(pack.variant(VISION_PART).weights, credit, subjects, table, turns), faults


def distinct_photos(examples: Examples) -> Counter[Subject]:
    rows = np.unique(examples.origins)
    groups = duplicate_groups(examples.summaries[rows]).tolist() if len(rows) else []
    subjects = [examples.subjects[row] for row in rows.tolist()]
    return Counter(subject for _, subject in set(zip(groups, subjects, strict=True)))


@dataclass
class Score:
    photos: int = 0
    right: int = 0
    right_given_crop: int = 0
    taken_for: list[Subject] = field(default_factory=list)


def cross_validate(new: Examples, snapshot: Snapshot) -> tuple[dict[Subject, Score], Score, Score]:
    """Each new class beside the snapshot's own; and those all together, before and after."""
    index, old = Index.of(snapshot), examples_in(snapshot)
    both = joined([old, new])
    subjects, summaries, first_new = both.subjects, both.summaries, len(old.subjects)
    folds = folds_of(duplicate_groups(summaries))
    scores, before, after = {subject: Score() for subject in sorted(set(new.subjects))}, Score(), Score()
    for examples, of_old in ((both, after), (old, before))[: 1 + bool(first_new)]:
        for recogniser, rows in cross_validation(examples, index, folds):
            chances = recogniser.read(summaries[rows]).classes if recogniser.classes else np.zeros((len(rows), 0))
            for row, own in zip(rows, chances, strict=True):
                ranking = [recogniser.classes[at] for at in np.argsort(-own)]
                _count(scores[subjects[row]] if row >= first_new else of_old, subjects[row], ranking)
    return scores, before, after


def _count(score: Score, truth: Subject, ranking: Sequence[Subject]) -> None:
    score.photos += 1
    score.right += ranking[:1] == [truth]
    score.right_given_crop += [subject for subject in ranking if subject.crop == truth.crop][:1] == [truth]
    score.taken_for += [subject for subject in ranking[:1] if subject != truth]
