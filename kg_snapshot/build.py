"""Writes a snapshot file from tables, with vectors from a pack's own encoder."""

import hashlib
import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from fieldassist.files import write_atomically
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

# Rows are dealt into parts by hash, so that a small edit changes few files.
ROWS_PER_PART = 512
Track = Callable[[Sequence[list[str]]], Iterable[list[str]]]


def write_snapshot(tables: Tables, pack: Pack, path: Path, name: str, track: Track = iter) -> Snapshot:
    """`track` may wrap the batches of sentences to encode in a progress bar."""
    encoder = Encoder(pack.verified("encoder"))
    sentences = sorted({fact.full_text for fact in tables.facts if fact.relation not in ("is a", "affects")})
    contents = [
        *(("facts", content) for content in _json_lines(tables.facts)),
        *(("names", content) for content in _json_lines(tables.names)),
        *(("labels", content) for content in _json_lines(tables.labels)),
        *(("vectors", _vectors(batch, encoder)) for batch in track(_dealt(sentences))),
    ]
    variant = pack.variant("encoder")
    manifest = SnapshotManifest(
        name=name,
        built=date.today(),
        encoders={"encoder": EncoderNeeded(source=variant.source, weights=variant.weights, width=encoder.config.width)},
        facts=len(tables.facts),
        reviewed_facts=sum(fact.reviewed for fact in tables.facts),
        parts=[
            Part(table=table, sha256=hashlib.sha256(content).hexdigest(), size=len(content))
            for table, content in contents
        ],
    )
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for part, (_, content) in zip(manifest.parts, contents, strict=True):
            archive.writestr(part.sha256, content)
    write_atomically(path, packed.getvalue())
    return Snapshot(path)


def _dealt(rows: Sequence[str]) -> list[list[str]]:
    count = 2 ** (len(rows) // ROWS_PER_PART).bit_length()
    parts = defaultdict(list)
    for row in rows:
        parts[text_key(row) % count].append(row)
    return [sorted(parts[index]) for index in sorted(parts)]


def _json_lines(records: Sequence[Any]) -> Iterator[bytes]:
    if records:
        adapter = TypeAdapter(type(records[0]))
        for lines in _dealt([adapter.dump_json(record, exclude_defaults=True).decode() for record in records]):
            yield "".join(f"{line}\n" for line in lines).encode()


def _vectors(sentences: Sequence[str], encoder: Encoder) -> bytes:
    table = np.empty(len(sentences), vector_dtype(encoder.config.width))
    table["key"] = np.array([text_key(sentence) for sentence in sentences], np.uint64)
    table["vector"] = encoder.embed(sentences)
    content = io.BytesIO()
    np.save(content, table)
    return content.getvalue()
