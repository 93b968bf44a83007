"""A snapshot's tables for photos: captions and their vectors, taught examples and their classifier, and counters."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from fieldassist.errors import FieldassistError, InstallError
from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.snapshot import EncoderNeeded, Snapshot, text_key
from fieldassist.models.pack import Pack
from fieldassist.models.vision import TEXT_PART, VISION_PART, WIDTH, TextTower
from fieldassist.photos import counter, examples
from fieldassist.photos.examples import Examples
from fieldassist.photos.head import Head
from fieldassist.photos.index import Index
from fieldassist.photos.subjects import Captioned
from fieldassist.text import listed
from kg_snapshot.parts import Vectors, json_lines
from kg_snapshot.photos.captions import photo_index
from kg_snapshot.photos.counters import checked_counters
from kg_snapshot.photos.fitting import fit
from kg_snapshot.sources import STARTER

LEARNT = (examples.SUFFIX, counter.SUFFIX)
CAPTIONS_A_STEP = 4
FITTING = b"3"  # raise it when `fit` changes, so that no earlier classifier is reused


def learnt_files(sources: Sequence[Path]) -> list[Path]:
    """A file of IT's takes the place of the starter's of the same name."""
    found = [path for source in sources for path in _files_in(source) if path.suffix in LEARNT]
    own = {path.name for path in found if not path.is_relative_to(STARTER)}
    return list(dict.fromkeys(path for path in found if not (path.is_relative_to(STARTER) and path.name in own)))


def only_learnt(source: Path) -> bool:
    return bool(files := _files_in(source)) and all(path.suffix in LEARNT for path in files)


def _files_in(source: Path) -> list[Path]:
    return sorted(filter(Path.is_file, source.rglob("[!.]*"))) if source.is_dir() else [source]


def photo_parts(
    tables: Tables,
    pack: Pack,
    learnt: Sequence[Path],
    track: Callable[[Sequence[list[str]]], Iterable[list[str]]],
    earlier: Sequence[Path],
) -> tuple[EncoderNeeded, dict[str, Iterator[bytes]]]:
    variant = pack.variant(VISION_PART)
    needed = EncoderNeeded(source=variant.source, weights=variant.weights, width=WIDTH)
    rows = photo_index(tables)
    captions = {text_key(caption): caption for row in rows for caption in row.captions}
    vectors = Vectors(captions, VISION_PART, needed)
    for path in dict.fromkeys(earlier):
        vectors.take_from(path)
    if missing := [captions[key] for key in vectors.missing()]:
        tower = TextTower(pack.verified(TEXT_PART))
        for batch in track([missing[at : at + CAPTIONS_A_STEP] for at in range(0, len(missing), CAPTIONS_A_STEP)]):
            vectors.put(np.array(list(map(text_key, batch)), np.uint64), tower.embed(batch))
    index = Index(rows, vectors.table)
    files = {path.read_bytes(): path for path in learnt if path.suffix == examples.SUFFIX}
    taught = examples.joined([_checked(content, path, needed, index) for content, path in files.items()])
    counters = [path for path in learnt if path.suffix == counter.SUFFIX]
    return needed, {
        "photo_index": json_lines(rows, ("crop", "problem", "captions"), "problem"),
        "photo_vectors": vectors.parts(),
        "photos": iter(files),
        "counters": checked_counters(counters, needed.weights, {row.crop for row in rows}),
        "photo_head": _head(taught, _recipe(files, taught, rows), index, earlier),
    }


def _checked(content: bytes, path: Path, needed: EncoderNeeded, index: Index) -> Examples:
    taught = Examples.from_bytes(content, str(path))
    if taught.weights != needed.weights:
        raise FieldassistError(
            f"{path} was taught with other weights than this pack's {needed.source}. {examples.MEND}"
        )
    # A problem that IT took out of the starter takes the starter's photos with it.
    if not path.is_relative_to(STARTER) and (lost := sorted(one for one in set(taught.subjects) if one not in index)):
        raise FieldassistError(
            f"{path} teaches {listed(map(str, lost))}, which the tables do not hold. Add them there."
        )
    return taught


def _recipe(files: Iterable[bytes], taught: Examples, rows: Sequence[Captioned]) -> str:
    subjects = set(taught.subjects)
    captions = [caption.encode() for row in rows if row.subject in subjects for caption in row.captions]
    return hashlib.sha256(b"\0".join([FITTING, *files, *captions])).hexdigest()


def _head(taught: Examples, recipe: str, index: Index, earlier: Sequence[Path]) -> Iterator[bytes]:
    """An earlier one serves if it can: a new fit may differ in its last bits, and every laptop would fetch it."""
    for path in earlier:
        with suppress(InstallError):
            for content in Snapshot(path).parts_of("photo_head"):
                if Head.from_bytes(content).header.recipe == recipe:
                    return iter([content])
    rows = np.flatnonzero([subject in index for subject in taught.subjects])
    head = fit(taught, index, rows, recipe) if len(rows) else None
    return iter([head.to_bytes()] if head else [])
