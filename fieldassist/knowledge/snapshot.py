"""Reads a snapshot: a zip of a manifest and of plain tables, each file named by its SHA-256."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter, ValidationError

from fieldassist.errors import InstallError, first_fault
from fieldassist.files import Sha256, Versioned, parse_versioned
from fieldassist.models.pack import Pack

MANIFEST = "snapshot.json"
MEND = "Run `fieldassist setup --snapshot FILE` with a good copy, or `fieldassist setup --starter`."
Table = Literal["facts", "names", "labels", "vectors"]
Row = TypeVar("Row")


class Part(BaseModel):
    table: str
    sha256: Sha256
    size: int


class EncoderNeeded(BaseModel):
    source: str
    weights: Sha256
    width: int


class SnapshotManifest(Versioned):
    name: str
    built: date
    encoders: dict[str, EncoderNeeded]
    facts: int
    reviewed_facts: int
    parts: list[Part]

    @property
    def id(self) -> str:
        content = [part.sha256 for part in self.parts] + [need.weights for need in self.encoders.values()]
        return hashlib.sha256("".join(content).encode()).hexdigest()[:12]

    @property
    def version(self) -> str:
        return f"{self.name}-{self.id[:8]}"


def vector_dtype(width: int) -> np.dtype[Any]:
    return np.dtype([("key", "<u8"), ("vector", "<f2", (width,))])


def text_key(text: str) -> int:
    """Vectors are found by their text, so facts that share a sentence share its vector."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8])


class Snapshot:
    def __init__(self, path: Path) -> None:
        self.path = path
        if not path.is_file():
            raise InstallError(f"The snapshot {path} is missing. {MEND}")
        self.manifest = parse_versioned(SnapshotManifest, self._read(MANIFEST), f"The snapshot {path}", MEND)

    def require_encoders(self, pack: Pack) -> None:
        for part, needed in self.manifest.encoders.items():
            if pack.variant(part).weights != needed.weights:
                raise InstallError(
                    f"The snapshot {self.manifest.version} needs the {part} {needed.source}, but the model pack "
                    f"has other weights ({pack.variant(part).source}). Build the snapshot with this pack, "
                    "or run `fieldassist setup --starter`."
                )

    def verify(self) -> None:
        for part in self.manifest.parts:
            self._content(part)

    def rows(self, table: Table, kind: type[Row]) -> Iterator[Row]:
        adapter = TypeAdapter(kind)
        try:
            for content in self._contents(table):
                yield from map(adapter.validate_json, content.splitlines())
        except ValidationError as error:
            raise self._damaged(f"{table}: {first_fault(error)}") from error

    def vectors(self) -> NDArray[Any]:
        """Sorted by key."""
        empty = np.empty(0, vector_dtype(self.manifest.encoders["encoder"].width))
        parts = [np.load(io.BytesIO(content), allow_pickle=False) for content in self._contents("vectors")]
        table = np.concatenate([empty, *parts])
        return table[np.argsort(table["key"])]

    def _contents(self, table: Table) -> Iterator[bytes]:
        return (self._content(part) for part in self.manifest.parts if part.table == table)

    def _content(self, part: Part) -> bytes:
        content = self._read(part.sha256)
        if hashlib.sha256(content).hexdigest() != part.sha256:
            raise self._damaged(f"a part of {part.table} has the wrong hash")
        return content

    def _read(self, name: str) -> bytes:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return archive.read(name)
        except (zipfile.BadZipFile, KeyError, zlib.error, EOFError, NotImplementedError) as error:
            raise self._damaged(str(error)) from error

    def _damaged(self, reason: str) -> InstallError:
        return InstallError(f"The snapshot {self.path} is damaged ({reason}). {MEND}")
