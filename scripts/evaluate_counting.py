"""Scores the starter's counters on photos kept out of their training, at other scales, and on photos with no fruit.

python scripts/evaluate_counting.py ../shared/data/photos [--rival COUNTS.json...]

Each COUNTS.json holds another model's counts, as `evaluate_seeing.py counts --out` writes them.
"""

import argparse
import collections
import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from counting_boxes import LEAVES_A_CLASS, SETS, leaves, write_sets
from PIL import Image

from fieldassist.home import Home
from fieldassist.models.pack import Pack
from fieldassist.models.vision import VISION_PART, VisionTower
from fieldassist.photos.counter import Counter, CounterHeader
from fieldassist.photos.counting import SHORT_SIDE, Survey, Tally
from fieldassist.photos.files import open_photo
from kg_snapshot.evaluation.intervals import Estimate, difference, estimate
from kg_snapshot.photos.coco import BoxedPhoto, read_boxes
from kg_snapshot.sources import STARTER

CLOSE_UPS, MOSAICS, MOSAIC_SIDE = 15, 3, 3
Rival = dict[str, dict[str, int | None]]


class Case(NamedTuple):
    tally: Tally
    truth: list[int]


def shown(figure: Estimate | None) -> str:
    return f"{figure.value:.2f} ({figure.low:.2f} to {figure.high:.2f})" if figure else "none"


def picture(path: Path) -> Image.Image:
    return open_photo(path, SHORT_SIDE).image


def errors(header: CounterHeader, cases: Sequence[Case], labels: Sequence[str]) -> tuple[list[float], str]:
    """A refusal counts as a count of none, and as a range that misses."""
    truths = header.totals([case.truth for case in cases], labels)
    ranges = [header.ranged(tally.counts, labels, tally.widening) if tally.counts else None for tally, _ in cases]
    misses = [abs((found.best if found else 0) - truth) for found, truth in zip(ranges, truths, strict=True)]
    covered = [
        (bool(found and found.low <= truth <= found.high), 1) for found, truth in zip(ranges, truths, strict=True)
    ]
    breadth = np.mean([found.high - found.low for found in ranges if found])
    return misses, (
        f"{len(cases)} photos of {truths.mean():.1f}, error {shown(estimate([(miss, 1) for miss in misses]))}, "
        f"in range {shown(estimate(covered))}, breadth {breadth:.1f}, refused {ranges.count(None)}, "
        f"called unfamiliar {sum(tally.unfamiliar for tally, _ in cases)}"
    )


def report_held_out(
    header: CounterHeader, photos: Sequence[BoxedPhoto], tallies: Sequence[Tally], rival: Rival
) -> None:
    cases = [
        Case(tally, [photo.counts[label] for label in header.labels])
        for photo, tally in zip(photos, tallies, strict=True)
    ]
    for name, labels in {"total": header.labels, "ripe": header.ripe, "unripe": header.unripe}.items():
        if not labels:
            continue
        misses, summary = errors(header, cases, labels)
        truths = header.totals([case.truth for case in cases], labels)
        print(f"{header.things}, {name}: {summary}")
        for whose, mean in {"taught": header.totals(header.boxed, labels).mean(), "held-out": truths.mean()}.items():
            guessing = np.abs(truths - mean)
            ratio = shown(estimate(list(zip(misses, guessing, strict=True))))
            print(f"  guessing the {whose} mean: {shown(estimate([(miss, 1) for miss in guessing]))}, ratio {ratio}")
        if rival and name != "unripe":
            said = [rival[photo.path.name][name] for photo in photos]
            given = [at for at, count in enumerate(said) if count is not None]
            theirs = [(abs(said[at] - truths[at]), 1) for at in given]
            lead = shown(difference(theirs, [(misses[at], 1) for at in given]))
            print(f"  rival, where it gave a number ({len(given)}): {shown(estimate(theirs))}, worse by {lead}")
    hits = sum(map(boxes_dotted, photos, tallies))
    print(f"  dots that have a box of their label to themselves: {hits} of {sum(len(one.points) for one in tallies)}")


def boxes_dotted(photo: BoxedPhoto, tally: Tally) -> int:
    """Each dot takes the smallest free box that holds it."""
    free = sorted(photo.boxes, key=lambda boxed: (boxed.box[2] - boxed.box[0]) * (boxed.box[3] - boxed.box[1]))
    for dot in tally.points:
        for at, (label, (left, top, right, bottom)) in enumerate(free):
            if label == dot.label and left <= dot.x <= right and top <= dot.y <= bottom:
                del free[at]
                break
    return len(photo.boxes) - len(free)


def close_ups(photos: Sequence[BoxedPhoto], labels: Sequence[str]) -> Iterator[tuple[Image.Image, list[int]]]:
    """Three times as wide as the largest fruit, and enlarged. A fruit counts if a quarter of its box shows."""
    for photo in photos[:CLOSE_UPS]:
        image = picture(photo.path)
        boxes = np.array([box for _, box in photo.boxes]) * (image.size * 2)
        areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
        side = min(3 * areas.max() ** 0.5, *image.size)
        corner = np.clip(boxes[areas.argmax()].reshape(2, 2).mean(axis=0) - side / 2, 0, np.array(image.size) - side)
        within = (boxes - np.tile(corner, 2)).clip(0, side)
        showing = (within[:, 2:] - within[:, :2]).prod(axis=1) > areas / 4
        counts = collections.Counter(boxed.label for boxed, shows in zip(photo.boxes, showing, strict=True) if shows)
        frame = (corner[0], corner[1], corner[0] + side, corner[1] + side)
        yield image.resize((SHORT_SIDE, SHORT_SIDE), box=frame), [counts[label] for label in labels]


def mosaics(photos: Sequence[BoxedPhoto], labels: Sequence[str]) -> Iterator[tuple[Image.Image, list[int]]]:
    """Nine photos in one frame stand in for a photo from three times as far."""
    for start in range(0, MOSAICS * MOSAIC_SIDE**2, MOSAIC_SIDE**2):
        group = photos[start : start + MOSAIC_SIDE**2]
        width, height = picture(group[0].path).size
        frame = Image.new("RGB", (MOSAIC_SIDE * width, MOSAIC_SIDE * height))
        for at, photo in enumerate(group):
            frame.paste(picture(photo.path), (at % MOSAIC_SIDE * width, at // MOSAIC_SIDE * height))
        yield frame, [sum(photo.counts[label] for photo in group) for label in labels]


def outcome(tally: Tally) -> str:
    return tally.flaw or f"counted {sum(tally.counts)}"


def main(photos: Path, rival: Sequence[Path]) -> None:
    theirs = {name: counts for path in rival for name, counts in json.loads(path.read_bytes()).items()}
    home = Home.locate()
    tower = VisionTower(Pack.installed(home).verified(VISION_PART))
    counters = {crop: Counter.from_bytes((STARTER / "photos" / f"{crop}.counter").read_bytes(), crop) for crop in SETS}
    with tempfile.TemporaryDirectory() as folder:
        write_sets(photos, Path(folder))
        held = {crop: read_boxes(Path(folder, f"{crop}_test.json")) for crop in SETS}
    groups = {crop: [photo.path for photo in held[crop]] for crop in SETS} | {
        "leaves": leaves(photos, LEAVES_A_CLASS, 2 * LEAVES_A_CLASS),
        "no plant": sorted((photos / "not_plants").glob("*.jpg")),
    }
    tallies = collections.defaultdict(list)
    for group, paths in groups.items():
        for path in paths:
            survey = Survey(tower, picture(path))
            for crop, counter in counters.items():
                tallies[crop, group].append(survey.tally(counter))
    for crop, counter in counters.items():
        header = counter.header
        report_held_out(header, held[crop], tallies[crop, crop], theirs)
        for made in (close_ups, mosaics):
            cases = [
                Case(Survey(tower, image).tally(counter), truth) for image, truth in made(held[crop], header.labels)
            ]
            print(f"  {made.__name__}: {errors(header, cases, header.labels)[1]}")
            print("   ", ", ".join(f"{outcome(tally)} of {sum(truth)}" for tally, truth in cases))
        for group in groups:
            if group != crop:
                print(
                    f"  on photos of {group}: {dict(collections.Counter(map(outcome, tallies[crop, group])))}",
                    flush=True,
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--rival", type=Path, nargs="+", default=[])
    main(**vars(parser.parse_args()))
