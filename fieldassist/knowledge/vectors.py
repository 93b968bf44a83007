"""A snapshot's vectors in the cache. They are its bulk, so each is read, and checked, only when it is asked for."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.knowledge.snapshot import Snapshot, text_key
from fieldassist.models.encoder import Encoder

INDEX, VECTORS = "index.npy", "vectors.bin"


def create(folder: Path, snapshot: Snapshot) -> None:
    keys, checksums = [np.empty(0, np.uint64)], []
    with (folder / VECTORS).open("wb") as file:
        for part in snapshot.vector_parts():
            keys.append(part["key"].copy())
            checksums += [zlib.crc32(vector.tobytes()) for vector in part["vector"]]
            file.write(part["vector"].tobytes())
    stored = np.concatenate(keys)
    rows = np.argsort(stored)
    np.save(folder / INDEX, np.stack([stored[rows], rows.astype(np.uint64), np.array(checksums, np.uint64)[rows]]))


class Vectors:
    def __init__(self, folder: Path, encoder: Encoder) -> None:
        self._path = folder / VECTORS
        self._encoder = encoder
        self._keys, self._rows, self._checksums = np.load(folder / INDEX)

    def __call__(self, texts: Sequence[str]) -> Floats:
        """From the snapshot where it has them whole, else encoded now."""
        width = self._encoder.config.width
        vectors, missing = np.empty((len(texts), width), np.float32), []
        places = np.searchsorted(self._keys, keys := np.array(list(map(text_key, texts)), np.uint64))
        with self._path.open("rb", buffering=0) as file:
            for index, place in enumerate(places):
                if place < len(self._keys) and self._keys[place] == keys[index]:
                    file.seek(int(self._rows[place]) * 2 * width)
                    if (
                        len(content := file.read(2 * width)) == 2 * width
                        and zlib.crc32(content) == self._checksums[place]
                    ):
                        vectors[index] = np.frombuffer(content, "<f2")
                        continue
                missing.append(index)
        vectors[missing] = self._encoder.embed([texts[index] for index in missing])
        return vectors
