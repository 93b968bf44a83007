"""A snapshot's graph, vectors and name keys on the disk. They can always be built again."""

import errno
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fieldassist.errors import FieldassistError, InstallError
from fieldassist.files import sha256_of, write_atomically
from fieldassist.knowledge import graph, vectors
from fieldassist.knowledge.records import Fact, LabelUse, Name
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.text import name_key

CACHE_LAYOUT = 5  # raise it when the graph's tables, Kùzu's version or `name_key` change
GRAPH, KEYS = "graph.kuzu", "name-keys.txt"
_NEARLY_FULL, _FULL = 2**24, 2**17
LONGEST_BUILD = 1800  # seconds; a million facts take under a minute


def cache_folder(cache: Path, snapshot: Snapshot) -> Path:
    return cache / "graphs" / f"{snapshot.manifest.id}-{CACHE_LAYOUT}"


def prepare_cache(cache: Path, snapshot: Snapshot) -> Path:
    """Builds it in a process of its own, since on a full disk Kùzu aborts or hangs."""
    folder = cache_folder(cache, snapshot)
    with _lock(folder):
        if _is_whole(folder):
            return folder
    command = (sys.executable, "-X", "utf8", "-m", __name__, cache.absolute(), snapshot.path.absolute())
    # `-m` imports from the working folder first, so that must be the one that holds this very package.
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as build:
        report = _watched(build, cache)
    if not build.returncode:
        return folder
    if "No space left" in report or shutil.disk_usage(cache).free < _NEARLY_FULL:
        raise OSError(errno.ENOSPC, "no room for the graph")
    reason = report.rpartition("\n")[2] or f"exit code {build.returncode}"
    raise InstallError(f"The graph of {snapshot.manifest.version} could not be built ({reason}).")


def _watched(build: "subprocess.Popen[bytes]", cache: Path) -> str:
    """Its errors. Kùzu can spin for ever while it undoes a write that found no room, so then it is killed."""
    try:
        for _ in range(LONGEST_BUILD):
            with suppress(subprocess.TimeoutExpired):
                return build.communicate(timeout=1)[1].decode(errors="replace").strip()
            if shutil.disk_usage(cache).free < _FULL:
                break
        return "it did not finish"
    finally:
        build.kill()


def fill_cache(cache: Path, snapshot: Snapshot) -> Path:
    """In this process."""
    folder = cache_folder(cache, snapshot)
    with _lock(folder):
        if not _is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(exist_ok=True)
            graph.create(folder / GRAPH, snapshot.rows("facts", Fact), snapshot.rows("labels", LabelUse))
            vectors.create(folder, snapshot)
            (folder / KEYS).write_bytes("\n".join(name_key(one.name) for one in snapshot.rows("names", Name)).encode())
            write_atomically(folder / "checksums", _checksums(folder))
    return folder


def _lock(folder: Path) -> FileLock:
    folder.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(folder.with_suffix(".lock"))


def _is_whole(folder: Path) -> bool:
    """Kùzu gives wrong rows from a damaged file without complaint, so the files are hashed at every start."""
    return (folder / "checksums").is_file() and (folder / "checksums").read_bytes() == _checksums(folder)


def _checksums(folder: Path) -> bytes:
    hashes = [sha256_of(folder / name) for name in (GRAPH, KEYS, vectors.INDEX) if (folder / name).is_file()]
    return " ".join([*hashes, *(str(path.stat().st_size) for path in folder.glob(vectors.VECTORS))]).encode()


if __name__ == "__main__":
    try:
        fill_cache(Path(sys.argv[1]), Snapshot(Path(sys.argv[2])))
    except FieldassistError as error:
        sys.exit(str(error))
