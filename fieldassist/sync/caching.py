"""Builds a new snapshot's cache in a process of its own: on a full disk Kùzu aborts, and would take the app along."""

import errno
import shutil
import subprocess
import sys
from pathlib import Path

import fieldassist
from fieldassist.errors import InstallError
from fieldassist.home import Home
from fieldassist.knowledge.base import cache_folder
from fieldassist.knowledge.snapshot import Snapshot

_BUILD = """
import sys
from pathlib import Path
from fieldassist.knowledge.base import prepare_cache
from fieldassist.knowledge.snapshot import Snapshot
prepare_cache(Path(sys.argv[1]), Snapshot(Path(sys.argv[2])))
"""
_NEARLY_FULL = 2**24


def build_cache(home: Home, snapshot: Snapshot) -> None:
    if (cache_folder(home.cache, snapshot) / "checksums").exists():  # the assistant checks them at every start
        return
    command = (sys.executable, "-X", "utf8", "-c", _BUILD, home.cache.absolute(), snapshot.path.absolute())
    # `-c` imports from the working folder first, so that must be the one that holds this very package.
    done = subprocess.run(command, cwd=Path(fieldassist.__file__).parents[1], capture_output=True, check=False)
    if not done.returncode:
        return
    report = done.stderr.decode(errors="replace").strip()
    if "No space left" in report or shutil.disk_usage(home.cache).free < _NEARLY_FULL:
        raise OSError(errno.ENOSPC, "no room for the graph")
    reason = report.rpartition("\n")[2] or f"exit code {done.returncode}"
    raise InstallError(f"The graph of {snapshot.manifest.version} could not be built ({reason}).")
