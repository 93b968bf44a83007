"""Writes a snapshot file from tables, with vectors from a pack's own encoder."""

import hashlib
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import numpy as np

from fieldassist.files import replacing
from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.snapshot import (
    MANIFEST,
    VECTOR_TABLES,
    EncoderNeeded,
    Part,
    Snapshot,
    SnapshotManifest,
    text_key,
)
from fieldassist.models.encoder import Encoder
from fieldassist.models.pack import Pack
from fieldassist.models.vision import VISION_PART
from fieldassist.models.wordpieces import WordPieces
from kg_snapshot.parts import Vectors, json_lines
from kg_snapshot.photos.building import photo_parts

SENTENCES_A_STEP = 256
Track = Callable[[Sequence[list[str]]], Iterable[list[str]]]
# The order of each table's rows, and what identifies one. Siblings lie together, as an insertion renumbers them.
_ORDER = {
    "facts": (("subject", "crop", "relation", "rank", "id"), "id"),
    "names": (("entity", "crop", "name"), "name"),
    "labels": (("product", "crop", "target", "id"), "id"),
}


def write_snapshot(
    tables: Tables,
    pack: Pack,
    path: Path,
    name: str,
    track: Track = iter,
    reuse: Sequence[Path] = (),
    learnt: Sequence[Path] | None = None,
) -> Snapshot:
    """Encodes only the sentences that neither the file at `path` nor one in `reuse` has.

    `track` may wrap the batches of sentences to encode in a progress bar. With `learnt`, the files of what was
    taught from photos, the snapshot reads photos, if the pack does.
    """
    variant, folder = pack.variant("encoder"), pack.verified("encoder")
    encoder = Encoder(folder)
    needed = EncoderNeeded(source=variant.source, weights=variant.weights, width=encoder.config.width)
    sentences = {
        text_key(fact.full_text): fact.full_text for fact in tables.facts if fact.relation not in ("is a", "affects")
    }
    vectors = Vectors(sentences, "encoder", needed)
    for earlier in dict.fromkeys((path, *reuse)):
        vectors.take_from(earlier)
    if batches := _batches([sentences[key] for key in vectors.missing()], WordPieces(folder)):
        for batch in track(batches):
            vectors.put(np.array(list(map(text_key, batch)), np.uint64), encoder.embed(batch))
    contents = {table: json_lines(getattr(tables, table), *_ORDER[table]) for table in _ORDER}
    contents["vectors"], encoders, parts = vectors.parts(), {"encoder": needed}, []
    if learnt is not None and pack.has(VISION_PART):
        encoders[VISION_PART], of_photos = photo_parts(tables, pack, learnt, track, (path, *reuse))
        contents |= of_photos
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for table, pieces in contents.items():
            for content in pieces:
                parts.append(Part(table=table, sha256=hashlib.sha256(content).hexdigest(), size=len(content)))
                _store(
                    archive, parts[-1].sha256, content, deflate=table not in VECTOR_TABLES.values()
                )  # which hardly shrink
        manifest = SnapshotManifest(
            name=name,
            built=_today(),
            encoders=encoders,
            facts=len(tables.facts),
            reviewed_facts=sum(fact.reviewed for fact in tables.facts),
            parts=parts,
        )
        _store(archive, MANIFEST, manifest.model_dump_json().encode(), deflate=True)
    return Snapshot(path)


def _batches(sentences: Sequence[str], pieces: WordPieces) -> list[list[str]]:
    """Of one length each: padding changes a vector's last bits, and so a rebuild would differ from a fresh build."""
    by_length = defaultdict(list)
    for sentence in sentences:
        by_length[len(pieces.encode([sentence])[0].ids)].append(sentence)
    return [
        same[start : start + SENTENCES_A_STEP]
        for _, same in sorted(by_length.items())
        for start in range(0, len(same), SENTENCES_A_STEP)
    ]


def _store(archive: zipfile.ZipFile, name: str, content: bytes, *, deflate: bool) -> None:
    entry = zipfile.ZipInfo(name)  # which bears no time
    entry.create_system = 0
    archive.writestr(entry, content, zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED)


def _today() -> date:
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return datetime.fromtimestamp(int(fixed), UTC).date() if fixed.isdigit() else date.today()
