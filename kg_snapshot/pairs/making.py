"""From labelled photos to a folder of checked pairs."""

import json
import os
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fieldassist.files import sha256_of, write_atomically
from fieldassist.knowledge.base import Knowledge
from fieldassist.photos.subjects import Subject
from fieldassist.text import listed
from kg_snapshot.pairs.checking import Allows, objection
from kg_snapshot.pairs.writing import Labelled, Pair, pairs_of
from kg_snapshot.photos.coco import BoxedPhoto

FORMAT = 1
TRAIN, DROPPED, REVIEW = "train.jsonl", "dropped.jsonl", "review.html"


@dataclass
class Pairs:
    snapshot: str
    kept: list[Pair] = field(default_factory=list)
    dropped: list[tuple[Pair, str]] = field(default_factory=list)  # each with the reason


def with_counts(photos: Sequence[BoxedPhoto], crop: str, things: str) -> list[Labelled]:
    labels = sorted({label for photo in photos for label in photo.counts})
    return [
        Labelled(photo.path, Subject(crop), things, {label: photo.counts[label] for label in labels})
        for photo in photos
    ]


def make_pairs(
    photos: Sequence[Labelled], captions: Mapping[Path, str], knowledge: Knowledge, allows: Allows, seed: int
) -> Pairs:
    """A photo's pairs depend on it and the seed alone, so more photos change none of the earlier pairs."""
    hashes = {photo.path: sha256_of(photo.path) for photo in photos}
    labels: dict[str, set[Subject]] = defaultdict(set)
    for photo in photos:
        if photo.subject.problem:
            labels[hashes[photo.path]].add(photo.subject)
    made = Pairs(knowledge.manifest.version)
    for photo in photos:
        own = sorted(labels[hashes[photo.path]])
        clash = f"The same photo is labelled {listed(map(str, own))}." if len(own) > 1 else ""
        rng = random.Random(f"{seed} {hashes[photo.path]}")
        for pair in pairs_of(photo, captions[photo.path], knowledge, rng):
            uncaptioned = "caption" in pair.grounds and not captions[photo.path]
            if reason := clash or ("It has no caption." if uncaptioned else objection(pair, knowledge, allows)):
                made.dropped.append((pair, reason))
            else:
                made.kept.append(pair)
    return made


def write_pairs(pairs: Pairs, folder: Path) -> None:
    kept = [_dialogue(pair, pairs.snapshot, folder) for pair in pairs.kept]
    dropped = [_dialogue(pair, pairs.snapshot, folder) | {"reason": reason} for pair, reason in pairs.dropped]
    for name, lines in ((DROPPED, dropped), (TRAIN, kept)):
        write_atomically(folder / name, "".join(f"{json.dumps(line)}\n" for line in lines).encode())


def _dialogue(pair: Pair, snapshot: str, folder: Path) -> dict[str, Any]:
    photo, folder = pair.photo.path.resolve(), folder.resolve()
    on_one_drive = photo.anchor == folder.anchor
    return {
        "messages": [
            {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": pair.question}]},
            {"role": "assistant", "content": [{"type": "text", "text": pair.answer}]},
        ],
        "images": [Path(os.path.relpath(photo, folder) if on_one_drive else photo).as_posix()],
        "format": FORMAT,
        "kind": pair.kind,
        "crop": pair.photo.subject.crop,
        "problem": pair.photo.subject.problem,
        "facts": [fact.id for fact in pair.facts],
        "grounds": list(pair.grounds),
        "reviewed": bool(pair.facts) and all(fact.reviewed for fact in pair.facts),
        "snapshot": snapshot,
    }
