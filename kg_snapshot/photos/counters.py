"""Teaches a counter from boxed photos, and checks the counters that go into a snapshot."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats, unit_length
from fieldassist.errors import FieldassistError
from fieldassist.models.vision import PATCHES_ACROSS, TextTower, VisionTower
from fieldassist.photos.counter import MEND, Counter, CounterHeader
from fieldassist.photos.counting import SHORT_SIDE, look, whole_numbers
from fieldassist.photos.density import Density, Weights, finest, sheet
from fieldassist.photos.files import open_photo
from fieldassist.text import base_forms, listed, name_key
from kg_snapshot.photos.coco import BoxedPhoto, BoxesError
from kg_snapshot.photos.descent import Lesson, trained
from kg_snapshot.photos.shots import shots, widths
from kg_snapshot.sources import STARTER

FOLDS = 4
FEWEST_SOURCES, FEWEST_BOXES, MOST_PHOTOS, MOST_LABELS = 20, 20, 1000, 8
COMPONENTS = 256
HELD_BYTES = 1.25e9  # of full features, from which the components are found
_RIVALS = """apples, pears, peaches, plums, cherries, oranges, lemons, pomegranates, persimmons, mangoes, guavas,
    papayas, bananas, coconuts, avocados, olives, grapes, strawberries, raspberries, blueberries, coffee berries,
    tomatoes, peppers, chillies, eggplants, cucumbers, pumpkins, melons, onions, potatoes, cabbages, bean pods, maize
    cobs, cotton bolls, flowers, leaves, diseased leaves, mushrooms, insects"""
_NO_PLANTS = "people, animals, vehicles, buildings, furniture, cooked food, toys, balls, lamps, signs, drawings"
Track = Callable[[str], Callable[[Sequence[Any]], Iterable[Any]]]


@dataclass(frozen=True)
class Brief:
    """What IT says of a counter."""

    weights: str
    crop: str
    things: str
    ripe: Sequence[str] = ()
    note: str = ""
    credit: str = ""


class _Seen(NamedTuple):
    photo: int
    across: int
    plain: bool  # as a laptop would see it
    patches: NDArray[np.float16]
    pooled: Floats
    boxes: Floats


def teach_counter(
    photos: Sequence[BoxedPhoto], brief: Brief, vision: VisionTower, text: TextTower, track: Track = lambda _: iter
) -> Counter:
    labels, across = _labels(photos, brief.ripe), _usual_scale(photos)
    order = np.random.default_rng(0).permutation(len(photos)).tolist()
    stream = (one for at in track("Reading the photos")(order) for one in _seen(photos[at], at, labels, across, vision))
    held = _first(stream)
    centre, basis = _components(held)
    taught = [
        (
            one._replace(patches=one.patches[:0].copy()),
            Lesson.of((one.patches - centre) @ basis, one.boxes, len(labels)),
        )
        for one in itertools.chain(held, stream)
    ]
    del held
    folds = _folds(photos)
    heads = [
        trained([lesson for one, lesson in taught if folds[one.photo] != fold], fold)
        for fold in track("Training")(range(FOLDS))
    ]
    # Each photo with boxes, at its coarsest and its finest plain scale, by the head that had not seen it.
    plain = sorted((pair for pair in taught if pair[0].plain and len(pair[0].boxes)), key=lambda pair: pair[0][:2])
    densities, looks, boxed = [], [], []
    for at, pairs in itertools.groupby(plain, lambda pair: pair[0].photo):
        wholes, lessons = zip(*pairs, strict=True)
        densities.append(Density.of([heads[folds[at]]], lessons[-1].patches.astype(np.float32)))
        looks.append(look(wholes[0].pooled, wholes[-1].pooled, densities[-1]))
        boxed.append([photos[at].counts[label] for label in labels])
    amounts = np.array([density.mass.sum(axis=(0, 1)) for density in densities])
    gain = float(np.clip(np.sum(boxed) / max(amounts.sum(), 1e-6), 0.5, 2))
    rivals, captions = _captions(brief.things, text)
    scores, typical = np.array(looks) @ captions.T, unit_length(np.mean(looks, axis=0))
    likeness = np.array(looks) @ typical
    header = CounterHeader(
        **asdict(brief),
        labels=labels,
        across=across,
        width=float(np.median([density.width for density in densities])),
        gain=gain,
        rivals=rivals,
        # SigLIP may not know the things by their name; then it is held only to what it made of the taught photos.
        least_lead=min(0, float(np.quantile(scores[:, 0] - scores[:, 1:].max(axis=1), 0.02))),
        least_likeness=float(likeness.min() - likeness.std()),
        counted=[whole_numbers(gain * amount) for amount in amounts],
        boxed=boxed,
    )
    return Counter(header, [_on_full_features(head, centre, basis) for head in heads], captions, typical)


def checked_counters(paths: Sequence[Path], weights: str, crops: Collection[str]) -> Iterator[bytes]:
    """Of two for the same things the later stays. One of the starter's goes with a crop that IT took out."""
    kept = {}
    for path in paths:
        header = Counter.from_bytes(content := path.read_bytes(), str(path)).header
        if header.weights != weights:
            raise FieldassistError(f"{path} was taught with other weights than this pack's vision tower. {MEND}")
        if header.crop in crops:
            kept[header.crop, name_key(header.things)] = content
        elif not path.is_relative_to(STARTER):
            raise FieldassistError(f"{path} counts on {header.crop}, which the tables do not hold. Add it there.")
    return iter(kept.values())


def _labels(photos: Sequence[BoxedPhoto], ripe: Sequence[str]) -> list[str]:
    boxes = [boxed.label for photo in photos for boxed in photo.boxes]
    labels, sources = sorted(set(boxes)), {photo.source for photo in photos if photo.boxes}
    if len(sources) < FEWEST_SOURCES:
        raise BoxesError(
            f"A counter needs boxes on {FEWEST_SOURCES} different photos, better 50; these have {len(sources)}."
        )
    if len(photos) > MOST_PHOTOS:
        raise BoxesError(
            f"A counter takes at most {MOST_PHOTOS} photos, not {len(photos)}. Export a varied choice of them."
        )
    if len(labels) > MOST_LABELS:
        raise BoxesError(
            f"A counter takes at most {MOST_LABELS} labels, not {len(labels)}. Leave some out with --ignore."
        )
    if unknown := sorted(set(ripe) - set(labels)):
        raise BoxesError(f"No box is labelled {listed(map(repr, unknown), 'or')}. The labels are {listed(labels)}.")
    if set(ripe) == set(labels):
        raise BoxesError("Ripeness can be taught only if some label is unripe. Leave --ripe out.")
    if rare := [label for label in labels if boxes.count(label) < FEWEST_BOXES]:
        raise BoxesError(f"A label needs {FEWEST_BOXES} boxes. Add some, or use --ignore, for {listed(rare)}.")
    return labels


def _boxes(photo: BoxedPhoto, labels: Sequence[str]) -> Floats:
    return np.array([[*boxed.box, labels.index(boxed.label)] for boxed in photo.boxes], np.float32).reshape(-1, 5)


def _usual_scale(photos: Sequence[BoxedPhoto]) -> int:
    """Three tiles on the short side, or as many more as make a typical thing three patches wide."""
    shares = [
        widths(np.array([box for _, box in photo.boxes], np.float32), (1, 1))
        * max(photo.aspect, 1 / photo.aspect) ** 0.5
        for photo in photos
        if photo.boxes
    ]
    return min(max(3, math.ceil(3 / (PATCHES_ACROSS * np.median(np.concatenate(shares))))), 6)


def _seen(photo: BoxedPhoto, at: int, labels: Sequence[str], usual: int, vision: VisionTower) -> Iterator[_Seen]:
    image = open_photo(photo.path, SHORT_SIDE).image
    if abs(math.log(image.width / image.height / photo.aspect)) > 0.05:
        raise BoxesError(f"{photo.path}, turned upright, has another shape than its boxes were drawn on. Box it again.")
    across = min(usual, finest(image.size))
    scales = sorted({round(2 * across / 3), across}) if photo.boxes else [across]
    for shot in shots(image, _boxes(photo, labels), scales, np.random.default_rng(at)):
        patches, pooled = sheet(vision, shot.image, shot.across)
        yield _Seen(at, shot.across, shot.image is image, patches.astype(np.float16), pooled, shot.boxes)


def _first(stream: Iterator[_Seen]) -> list[_Seen]:
    held: list[_Seen] = []
    while sum(one.patches.nbytes for one in held) < HELD_BYTES and (one := next(stream, None)):
        held.append(one)
    return held


def _components(held: Sequence[_Seen], each: int = 12) -> tuple[Floats, Floats]:
    """The principal ones, of patches drawn half from anywhere and half from within boxes. They make training cheap."""
    rng, drawn = np.random.default_rng(0), []
    for one in held:
        places = rng.random((each, 2))
        if len(one.boxes):
            boxes = rng.choice(one.boxes, each)
            places = np.concatenate([places, boxes[:, :2] + (boxes[:, 2:4] - boxes[:, :2]) * rng.random((each, 2))])
        columns, rows = (places.clip(max=0.999) * one.patches.shape[1::-1]).astype(int).T
        drawn.append(one.patches[rows, columns])
    sample = np.concatenate(drawn).astype(np.float32)
    centre, spread = sample.mean(axis=0), sample.std(axis=0) + 1e-6
    sample = (sample - centre) / spread
    variances, directions = np.linalg.eigh(sample.T @ sample / len(sample))
    variances = variances[-COMPONENTS:].clip(min=1e-3)
    evening = variances**-0.1 / np.sqrt(np.mean(variances**0.8))  # full whitening overfits
    return centre, np.ascontiguousarray(directions[:, -COMPONENTS:] * evening / spread[:, None], np.float32)


def _folds(photos: Sequence[BoxedPhoto]) -> list[int]:
    """Cuts of one photo stay together, and each fold gets its share of those with boxes."""
    sources = dict.fromkeys(photo.source for photo in sorted(photos, key=lambda photo: not photo.boxes))
    folds = {source: at % FOLDS for at, source in enumerate(sources)}
    return [folds[photo.source] for photo in photos]


def _on_full_features(head: Weights, centre: Floats, basis: Floats) -> Weights:
    own = (basis @ head["own"]).astype(np.float16).astype(np.float32)  # as stored
    return {**head, "own": own, "own_bias": head["own_bias"] - centre @ own}


def _captions(things: str, text: TextTower) -> tuple[list[str], Floats]:
    plants, others = (
        [name.strip() for name in names.split(",") if base_forms(name)[-1] not in base_forms(things)[-1:]]
        for names in (_RIVALS, _NO_PLANTS)
    )
    captions = [f"a photo of {name} growing on a plant." for name in (things, *plants)]
    return plants + others, text.embed([*captions, *(f"a photo of {name}." for name in others)])
