"""Removes old versions and what a stopped sync left. Only names that fieldassist gives are ever touched."""

import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.home import Home
from fieldassist.sync.state import read_state

_ID = re.compile(r"[0-9a-f]{12}(?=$|\.snapshot$|-\d+(?:\.lock)?$)")


def downloads_folder(home: Home) -> Path:
    return home.cache / "downloads"


def clean_up(home: Home) -> None:
    """The caller holds the home's lock. What cannot be removed now goes next time."""
    kept = home.leased() | {name for entry in read_state(home).history for name in (entry.pack, entry.snapshot)}
    snapshots = home.snapshot_file("any").parent
    try:
        current = home.current()
    except InstallError:
        versions = []  # there is no telling what is wanted
    else:
        kept |= {current.pack, current.snapshot}
        # A models folder outside the home may serve other homes too.
        packs = home.models.glob("*") if home.models.is_relative_to(home.root) else ()
        versions = [*snapshots.glob("*"), *home.cache.glob("graphs/*"), *packs]
    _remove(path for path in versions if (found := _ID.match(path.name)) and found[0] not in kept)
    staged = [*snapshots.glob("*.snapshot.*.tmp"), *home.root.glob("current.json.*.tmp")]
    _remove([downloads_folder(home), *staged, *home.root.glob("sync.json.*.tmp")])


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        with suppress(OSError):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
