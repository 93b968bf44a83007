"""Reads a snapshot: a zip of a manifest and of plain tables, each file named by its SHA-256."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, TypeAdapter, ValidationError

from fieldassist.errors import InstallError, PhotoError, first_fault
from fieldassist.files import Sha256, Versioned, parse_versioned
from fieldassist.models.pack import Pack, PackManifest

MANIFEST = "snapshot.json"
MEND = "Run `fieldassist setup --snapshot FILE` with a good copy, or `fieldassist setup --starter`."
Table = Literal[
    "facts", "names", "labels", "vectors", "photo_index", "photo_vectors", "photos", "photo_head", "counters"
]
VECTOR_TABLES: dict[str, Table] = {"encoder": "vectors", "vision": "photo_vectors"}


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

    def unmet(self, pack: PackManifest) -> list[str]:
        """The encoders that this pack lacks, or has with other weights than made the vectors."""
        weights = {name: part["cpu"].weights for name, part in pack.parts.items() if "cpu" in part}
        return [name for name, needed in self.encoders.items() if weights.get(name) != needed.weights]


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
        with self._archive() as archive:
            content = archive.read(MANIFEST)
        self.manifest = parse_versioned(SnapshotManifest, content, f"The snapshot {path}", MEND)

    def require_encoders(self, pack: Pack) -> None:
        for part in self.manifest.unmet(pack.manifest):
            raise InstallError(
                f"The snapshot {self.manifest.version} needs the {part} {self.manifest.encoders[part].source}, but the "
                f"model pack has other weights ({pack.variant(part).source}). Build the snapshot with this pack, "
                "or run `fieldassist setup --starter`."
            )

    def require_photos(self) -> None:
        if "vision" not in self.manifest.encoders:
            raise PhotoError(
                f"The knowledge {self.manifest.version} was built without the photo model. "
                "Run `fieldassist setup`; IT's own snapshot must then be built again."
            )

    def verify(self) -> None:
        for _ in self.contents(self.manifest.parts):
            pass

    def rows[Row](self, table: Table, kind: type[Row], unlike: "Snapshot | None" = None) -> Iterator[Row]:
        """With `unlike`, only the rows of parts which that snapshot lacks."""
        adapter = TypeAdapter(kind)
        shared = {part.sha256 for part in unlike.manifest.parts} if unlike else set()
        try:
            for content in self.contents(part for part in self._parts(table) if part.sha256 not in shared):
                yield from map(adapter.validate_json, content.splitlines())
        except ValidationError as error:
            raise self._damaged(f"{table}: {first_fault(error)}") from error

    def vector_parts(self, encoder: str = "encoder") -> Iterator[NDArray[Any]]:
        dtype = vector_dtype(self.manifest.encoders[encoder].width)
        for content in self.parts_of(VECTOR_TABLES[encoder]):
            try:
                table = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
            except ValueError as error:
                raise self._damaged(f"vectors: {error}") from error
            if table.dtype != dtype or table.ndim != 1:
                raise self._damaged("the vectors have the wrong shape")
            yield table

    def vectors(self, encoder: str = "encoder") -> NDArray[Any]:
        """Sorted by key."""
        empty = np.empty(0, vector_dtype(self.manifest.encoders[encoder].width))
        table = np.concatenate([empty, *self.vector_parts(encoder)])
        return table[np.argsort(table["key"])]

    def parts_of(self, table: Table) -> Iterator[bytes]:
        return self.contents(self._parts(table))

    def contents(self, parts: Iterable[Part]) -> Iterator[bytes]:
        """Each checked against its hash. The archive is opened once, since that reads the list of all its files."""
        with self._archive() as archive:
            for part in parts:
                content = archive.read(part.sha256) if archive.getinfo(part.sha256).file_size == part.size else b""
                if hashlib.sha256(content).hexdigest() != part.sha256:
                    raise self._damaged(f"a part of {part.table} has the wrong hash")
                yield content

    def _parts(self, table: Table) -> list[Part]:
        return [part for part in self.manifest.parts if part.table == table]

    @contextmanager
    def _archive(self) -> Iterator[zipfile.ZipFile]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                yield archive
        except (zipfile.BadZipFile, KeyError, zlib.error, EOFError, RuntimeError, UnicodeDecodeError) as error:
            raise self._damaged(str(error)) from error

    def _damaged(self, reason: str) -> InstallError:
        return InstallError(f"The snapshot {self.path} is damaged ({reason}). {MEND}")
