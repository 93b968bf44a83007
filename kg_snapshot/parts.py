"""Cuts a snapshot's tables into parts, so that an edit changes few of them."""

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from fieldassist.errors import InstallError
from fieldassist.knowledge.snapshot import EncoderNeeded, Snapshot, text_key, vector_dtype

# An edit costs a part or two, and every update the list of all parts, so parts may be neither large nor small.
LARGEST_PART = 2**18
LARGEST_VECTOR_PART = 2**16  # about what a part of text shrinks to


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


class Vectors:
    def __init__(self, keys: Iterable[int], encoder: str, needed: EncoderNeeded) -> None:
        self._encoder, self._needed = encoder, needed
        self._keys = np.sort(np.fromiter(keys, np.uint64))
        self.table = np.zeros(len(self._keys), vector_dtype(needed.width))
        self.table["key"] = self._keys
        self._filled = np.zeros(len(self._keys), bool)

    def take_from(self, path: Path) -> None:
        with suppress(InstallError):  # what is missing or damaged there is encoded again
            if (
                not self._filled.all()
                and (earlier := Snapshot(path)).manifest.encoders.get(self._encoder) == self._needed
            ):
                for part in earlier.vector_parts(self._encoder):
                    self.put(part["key"], part["vector"])

    def put(self, keys: NDArray[np.uint64], vectors: NDArray[Any]) -> None:
        rows = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        wanted = (self._keys[rows] == keys) & ~self._filled[rows]
        self.table["vector"][rows[wanted]] = vectors[wanted]
        self._filled[rows[wanted]] = True

    def missing(self) -> list[int]:
        return [int(key) for key in self._keys[~self._filled]]

    def parts(self) -> Iterator[bytes]:
        rows = np.flatnonzero(self._filled)
        # The keys are in order, so their other end serves as the hash.
        for part in cut(self._keys[rows].byteswap(), np.full(len(rows), self.table.itemsize), LARGEST_VECTOR_PART):
            content = io.BytesIO()
            np.save(content, self.table[rows[part]])
            yield content.getvalue()


def json_lines(records: Sequence[Any], order: Sequence[str], identity: str) -> Iterator[bytes]:
    if records:
        adapter, records = TypeAdapter(type(records[0])), sorted(records, key=attrgetter(*order))
        lines = [adapter.dump_json(record, exclude_defaults=True) + b"\n" for record in records]
        hashes = np.fromiter((text_key(getattr(record, identity)) for record in records), np.uint64)
        for part in cut(hashes, np.fromiter(map(len, lines), np.int64)):
            yield b"".join(lines[part])
