"""Brings files from a source onto the disk, resuming where it can, and hands over only verified ones."""

import errno
import shutil
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path

from fieldassist.files import sha256_of
from fieldassist.sync.errors import Refused
from fieldassist.sync.releases import LARGEST_IN_MEMORY, LARGEST_MANIFEST, MANIFEST, Blob
from fieldassist.sync.sources import Source

# Bytes fetched, and bytes known to be needed. It may raise to stop the sync.
Progress = Callable[[int, int], None]
LARGEST_DOWNLOAD = 2**36


def read_manifest(source: Source) -> bytes:
    content = bytearray()
    with closing(source(MANIFEST, 0)) as chunks:
        for chunk in chunks:
            content += chunk
            if len(content) > LARGEST_MANIFEST:
                raise Refused("oversized", f"{MANIFEST} is larger than {LARGEST_MANIFEST >> 20} MiB.")
    return bytes(content)


def is_whole(path: Path, blob: Blob) -> bool:
    return path.is_file() and path.stat().st_size == blob.size and sha256_of(path) == blob.sha256


class Downloads:
    def __init__(self, source: Source, folder: Path, progress: Progress | None = None) -> None:
        self._source, self._folder, self._progress = source, folder, progress
        self.fetched = self._expected = 0

    def expect(self, blobs: Iterable[Blob]) -> None:
        """Stops before a download that cannot fit."""
        size = sum(max(0, blob.size - self._present(blob)) for blob in set(blobs))
        if size > LARGEST_DOWNLOAD:
            raise Refused("oversized", f"the release is larger than {LARGEST_DOWNLOAD >> 30} GiB.")
        self._folder.mkdir(parents=True, exist_ok=True)
        if size > shutil.disk_usage(self._folder).free:
            raise OSError(errno.ENOSPC, f"{size / 1e6:.1f} MB are still to fetch")
        self._expected = self.fetched + size

    def read(self, blob: Blob) -> bytes:
        if blob.size > LARGEST_IN_MEMORY:
            raise Refused("oversized", f"{blob.path} is larger than {LARGEST_IN_MEMORY >> 20} MiB.")
        return self.fetch(blob).read_bytes()

    def fetch(self, blob: Blob) -> Path:
        path = self._folder / blob.sha256
        self._folder.mkdir(parents=True, exist_ok=True)
        # What an earlier run left may be at fault, so a resumed file gets a second try from the start.
        for _ in range(2 if self._present(blob) else 1):
            self._complete(path, blob)
            if is_whole(path, blob):
                return path
            path.unlink()
        raise Refused("tampered", f"{blob.path} does not match its signed hash. Copy the published folder again.")

    def _present(self, blob: Blob) -> int:
        path = self._folder / blob.sha256
        return path.stat().st_size if path.exists() else 0

    def _complete(self, path: Path, blob: Blob) -> None:
        with path.open("ab") as file:
            if file.tell() >= blob.size:
                return
            with closing(self._source(blob.path, file.tell())) as chunks:
                for chunk in chunks:
                    if file.tell() + len(chunk) > blob.size:
                        file.truncate(0)
                        raise Refused("oversized", f"{blob.path} is longer than its signed {blob.size} bytes.")
                    file.write(chunk)
                    self.fetched += len(chunk)
                    if self._progress:
                        self._progress(self.fetched, max(self.fetched, self._expected))
            if file.tell() < blob.size:
                raise Refused("truncated", f"{blob.path} ends after {file.tell()} of {blob.size} bytes.")
