"""Writes a snapshot file from tables, with vectors from a pack's own encoder."""

import hashlib
import io
import os
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from fieldassist.errors import InstallError
from fieldassist.files import replacing
from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.snapshot import (
    MANIFEST,
    EncoderNeeded,
    Part,
    Snapshot,
    SnapshotManifest,
    text_key,
    vector_dtype,
)
from fieldassist.models.encoder import Encoder
from fieldassist.models.pack import Pack
from fieldassist.models.wordpieces import WordPieces

# An edit costs a part or two, and every update the list of all parts, so parts may be neither large nor small.
LARGEST_PART = 2**18
LARGEST_VECTOR_PART = 2**16  # about what a part of text shrinks to
SENTENCES_A_STEP = 256
Track = Callable[[Sequence[list[str]]], Iterable[list[str]]]
# The order of each table's rows, and what identifies one. Siblings lie together, as an insertion renumbers them.
_ORDER = {
    "facts": (("subject", "crop", "relation", "rank", "id"), "id"),
    "names": (("entity", "crop", "name"), "name"),
    "labels": (("product", "crop", "target", "id"), "id"),
}


def write_snapshot(
    tables: Tables, pack: Pack, path: Path, name: str, track: Track = iter, reuse: Sequence[Path] = ()
) -> Snapshot:
    """Encodes only the sentences that neither the file at `path` nor one in `reuse` has.

    `track` may wrap the batches of sentences to encode in a progress bar.
    """
    variant, folder = pack.variant("encoder"), pack.verified("encoder")
    encoder = Encoder(folder)
    needed = EncoderNeeded(source=variant.source, weights=variant.weights, width=encoder.config.width)
    sentences = {
        text_key(fact.full_text): fact.full_text for fact in tables.facts if fact.relation not in ("is a", "affects")
    }
    vectors = _Vectors(sentences, needed)
    for earlier in dict.fromkeys((path, *reuse)):
        vectors.take_from(earlier)
    if batches := _batches([sentences[key] for key in vectors.missing()], WordPieces(folder)):
        for batch in track(batches):
            vectors.put(np.array(list(map(text_key, batch)), np.uint64), encoder.embed(batch))
    contents = {table: _json_lines(getattr(tables, table), *_ORDER[table]) for table in _ORDER}
    parts = []
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for table, pieces in (contents | {"vectors": vectors.parts()}).items():
            for content in pieces:
                parts.append(Part(table=table, sha256=hashlib.sha256(content).hexdigest(), size=len(content)))
                _store(archive, parts[-1].sha256, content, deflate=table != "vectors")  # which hardly shrink
        manifest = SnapshotManifest(
            name=name,
            built=_today(),
            encoders={"encoder": needed},
            facts=len(tables.facts),
            reviewed_facts=sum(fact.reviewed for fact in tables.facts),
            parts=parts,
        )
        _store(archive, MANIFEST, manifest.model_dump_json().encode(), deflate=True)
    return Snapshot(path)


def cut(hashes: NDArray[np.uint64], sizes: NDArray[np.int64], largest: int = LARGEST_PART) -> Iterator[slice]:
    """Cuts rows into parts, each time before the row with the least hash, until all are small enough.

    The cuts hang on the rows themselves, not on their places or their number, so an edit moves none but the nearest.
    """
    offsets = np.concatenate([[0], np.cumsum(sizes)])
    pending = [(0, len(hashes))] if len(hashes) else []
    while pending:
        start, stop = pending.pop()
        if stop - start == 1 or offsets[stop] - offsets[start] <= largest:
            yield slice(start, stop)
        else:
            middle = start + 1 + int(hashes[start + 1 : stop].argmin())
            pending += [(middle, stop), (start, middle)]


class _Vectors:
    def __init__(self, keys: Iterable[int], needed: EncoderNeeded) -> None:
        self._needed = needed
        self._keys = np.sort(np.fromiter(keys, np.uint64))
        self._table = np.zeros(len(self._keys), vector_dtype(needed.width))
        self._table["key"] = self._keys
        self._filled = np.zeros(len(self._keys), bool)

    def take_from(self, path: Path) -> None:
        with suppress(InstallError):  # what is missing or damaged there is encoded again
            if not self._filled.all() and (earlier := Snapshot(path)).manifest.encoders["encoder"] == self._needed:
                for part in earlier.vector_parts():
                    self.put(part["key"], part["vector"])

    def put(self, keys: NDArray[np.uint64], vectors: NDArray[Any]) -> None:
        rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        wanted = (self._keys[rows] == keys) & ~self._filled[rows]
        self._table["vector"][rows[wanted]] = vectors[wanted]
        self._filled[rows[wanted]] = True

    def missing(self) -> list[int]:
        return [int(key) for key in self._keys[~self._filled]]

    def parts(self) -> Iterator[bytes]:
        rows = np.flatnonzero(self._filled)
        # The keys are in order, so their other end serves as the hash.
        for part in cut(self._keys[rows].byteswap(), np.full(len(rows), self._table.itemsize), LARGEST_VECTOR_PART):
            content = io.BytesIO()
            np.save(content, self._table[rows[part]])
            yield content.getvalue()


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


def _json_lines(records: Sequence[Any], order: Sequence[str], identity: str) -> Iterator[bytes]:
    if records:
        adapter, records = TypeAdapter(type(records[0])), sorted(records, key=attrgetter(*order))
        lines = [adapter.dump_json(record, exclude_defaults=True) + b"\n" for record in records]
        hashes = np.fromiter((text_key(getattr(record, identity)) for record in records), np.uint64)
        for part in cut(hashes, np.fromiter(map(len, lines), np.int64)):
            yield b"".join(lines[part])


def _store(archive: zipfile.ZipFile, name: str, content: bytes, *, deflate: bool) -> None:
    entry = zipfile.ZipInfo(name)  # which bears no time
    entry.create_system = 0
    archive.writestr(entry, content, zipfile.ZIP_DEFLATED if deflate else zipfile.ZIP_STORED)


def _today() -> date:
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return datetime.fromtimestamp(int(fixed), UTC).date() if fixed.isdigit() else date.today()
