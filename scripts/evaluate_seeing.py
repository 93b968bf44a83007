"""Measures the vision-language model on labelled photos. Each PACK is a model pack with that part.

python scripts/evaluate_seeing.py counts PACK apple_test.json --things apples
python scripts/evaluate_seeing.py naming PACK... --photos ../shared/data/photos/ibean/val --crop bean
python scripts/evaluate_seeing.py guard PACK --photos FOLDER --most 30
"""

import argparse
import json
import random
import statistics
import sys
import time
from collections import defaultdict
from itertools import compress
from operator import not_
from pathlib import Path

import regex
from figures import mean_with_interval, row, share

from fieldassist import Assistant
from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.schema import entity
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.models.vlm import PART
from fieldassist.photos.files import open_photo
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.seeing.guard import Fault, Guard
from fieldassist.seeing.questions import worded
from fieldassist.seeing.viewer import Viewer
from fieldassist.text import mentions
from kg_snapshot.evaluation.intervals import difference
from kg_snapshot.photos.coco import read_boxes
from kg_snapshot.photos.folders import Naming, labelled_photos

NAMING = "Which disease is on this leaf, if any?"  # no training pair has these words
VISUAL = ("What do you see on the leaves?", "What growth stage is this?", "What colour are the spots?")


def viewer_of(pack: Path) -> Viewer:
    return Viewer(Pack(pack).verified(PART))


def counts(options: argparse.Namespace) -> None:
    """Where the model gives no number, the photo is left out of its error."""
    viewer, said = viewer_of(options.pack), {}
    errors: dict[str, list[float]] = {}
    photos = read_boxes(options.boxes)
    for photo in photos:
        image, asked = open_photo(photo.path).image, {"total": (options.things, len(photo.boxes))}
        if options.ripe:
            asked["ripe"] = f"ripe {options.things}", photo.counts[options.ripe]
        said[photo.path.name] = numbers = {key: viewer.own_count(image, things) for key, (things, _) in asked.items()}
        for key, number in numbers.items():
            if number is not None:
                errors.setdefault(key, []).append(abs(number - asked[key][1]))
    for key, own in errors.items():
        row(f"{options.things}, {key}", f"{len(own)} of {len(photos)} photos", mean_with_interval(own))
    if options.out:
        options.out.write_text(json.dumps(said, indent=1), encoding="utf-8")


def labelled(assistant: Assistant, options: argparse.Namespace) -> list[tuple[Path, Subject]]:
    naming = Naming.of(Snapshot(assistant.home.snapshot_file(assistant.parts.current.snapshot)))
    photos = list(labelled_photos([options.photos], naming, options.crop).items())
    return random.Random(0).sample(photos, min(options.most or len(photos), len(photos)))


def named(reply: str, classes: set[Subject], lexicon: Lexicon) -> set[Subject]:
    """By any of its names, with or without the crop's. "Not healthy" names nothing."""
    reply = regex.sub(r"(?i)\bnot healthy", "", reply)
    return {
        subject
        for subject in classes
        for name in lexicon.names(entity("problem", subject.problem), subject.crop)
        if mentions(reply, name.removeprefix(f"{subject.crop} "))
    }


def naming(options: argparse.Namespace) -> None:
    """A reply is right if it names the photo's class and no other. The guard plays no part."""
    assistant = Assistant()
    photos, lexicon = labelled(assistant, options), assistant.parts.knowledge.lexicon
    classes = {subject for _, subject in photos}
    choices = ", ".join(sorted({subject.problem for subject in classes}))
    questions = {"open": NAMING, "with the classes listed": f"{NAMING}\nOptions: {choices}."}
    right: dict[tuple[str, Path], list[bool]] = defaultdict(list)
    for pack in options.packs:
        viewer = viewer_of(pack)
        for path, subject in photos:
            image = open_photo(path).image
            for way, question in questions.items():
                reply = " ".join(viewer.reply([image], question, limit=24))
                right[way, pack].append(named(reply, classes, lexicon) == {subject})
                print(pack.name, path.name, way, reply, sep="\t", file=sys.stderr)
    sick = [subject.problem != HEALTHY for _, subject in photos]
    row("Asked", "Pack", "Diseased photos", "Healthy photos", "Diseased, against the first pack")
    for (way, pack), own in sorted(right.items(), key=lambda item: item[0][0]):
        ours, first = ([(hit, 1) for hit in compress(hits, sick)] for hits in (own, right[way, options.packs[0]]))
        gain = difference(ours, first)
        points = f"{100 * gain.value:+.1f} ({100 * gain.low:+.1f} to {100 * gain.high:+.1f})" if gain else ""
        row(way, pack.name, share(compress(own, sick)), share(compress(own, map(not_, sick))), points)


def guard(options: argparse.Namespace) -> None:
    """With each photo's label in the classifier's place. Every sentence goes to stderr, with its verdict."""
    assistant, viewer = Assistant(), viewer_of(options.packs[0])
    verdicts, seconds = [], defaultdict(list)
    for path, subject in labelled(assistant, options):
        checker, image = Guard(assistant.parts.knowledge, subject), open_photo(path).image
        for question in VISUAL:
            start = time.perf_counter()
            for sentence in viewer.reply([image], worded(question)):
                verdicts.append(fault := checker.fault(sentence, question))
                print(subject, fault.name if fault else "SHOWN", sentence, sep="\t", file=sys.stderr)
            seconds[question].append(time.perf_counter() - start)
    for fault in (None, *Fault):
        row(fault or "shown", share(verdict == fault for verdict in verdicts))
    for question, own in seconds.items():
        row(question, f"median {statistics.median(own):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    counting = commands.add_parser("counts", help="the mean absolute error of the model's own counts")
    counting.add_argument("pack", type=Path)
    counting.add_argument("boxes", type=Path, help="COCO JSON")
    counting.add_argument("--things", required=True, help="what to ask for, in the plural")
    counting.add_argument("--ripe", metavar="LABEL", help="also ask how many are ripe: those with this label")
    counting.add_argument("--out", type=Path, help="write each photo's counts here")
    counting.set_defaults(action=counts)
    for action, meaning in ((naming, "the share of photos named rightly"), (guard, "what the guard withholds")):
        command = commands.add_parser(action.__name__, help=meaning)
        command.add_argument("packs", type=Path, nargs="+" if action is naming else 1)
        command.add_argument("--photos", type=Path, required=True, help="a folder of class folders")
        command.add_argument("--crop", default="")
        command.add_argument("--most", type=int, help="a seeded sample of this many photos")
        command.set_defaults(action=action)
    options = parser.parse_args()
    options.action(options)


if __name__ == "__main__":
    main()
