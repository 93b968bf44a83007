"""Where a laptop keeps things, and the one pointer that makes a pack and a snapshot current together."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path
from pydantic import Field

from fieldassist.errors import InstallError
from fieldassist.files import FileName, Versioned, read_versioned, write_document


class Current(Versioned):
    pack: FileName
    snapshot: FileName
    banned_actives: list[str] = Field(default_factory=list)  # by the newest release, even after a rollback


@dataclass(frozen=True)
class Home:
    root: Path
    models: Path

    @classmethod
    def locate(cls, root: str | Path | None = None) -> "Home":
        root = Path(root or os.environ.get("FIELDASSIST_HOME") or user_data_path("fieldassist", False))
        models = Path(os.environ.get("FIELDASSIST_MODELS") or root / "models")
        return cls(root.expanduser().absolute(), models.expanduser().absolute())

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def stamps(self) -> Path:
        return self.cache / "verified"

    @property
    def settings_file(self) -> Path:
        return self.root / "settings.toml"

    @property
    def latest_date(self) -> Path:
        return self.root / "latest-date.json"

    @property
    def pointer(self) -> Path:
        return self.root / "current.json"

    def snapshot_file(self, snapshot_id: str) -> Path:
        return self.root / "snapshots" / f"{snapshot_id}.snapshot"

    def pack_folder(self, pack_id: str) -> Path:
        """The models folder holds packs by id, unless it is itself a pack."""
        return self.models if (self.models / "pack.json").is_file() else self.models / pack_id

    def current(self) -> Current:
        if not self.pointer.exists():
            raise InstallError(f"fieldassist is not set up in {self.root}. Run `fieldassist setup`.")
        return read_versioned(Current, self.pointer, "Run `fieldassist setup`.")

    def make_current(self, current: Current) -> None:
        write_document(self.pointer, current)

    def current_if_any(self) -> Current | None:
        """None where the pointer is missing or damaged."""
        with suppress(InstallError):
            return self.current()
        return None

    def bans(self) -> list[str]:
        """What a new pointer must carry over, so that no ban is revived."""
        return current.banned_actives if (current := self.current_if_any()) else []

    @contextmanager
    def changing(self, wait: float = 0) -> Iterator[None]:
        """One setup, sync or rollback at a time. Answers go on meanwhile."""
        self.cache.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.cache / "setup.lock").acquire(wait)
        except Timeout:
            raise InstallError(f"Another setup or sync is running in {self.root}. Wait for it to finish.") from None
        with held:
            yield

    def lease(self, current: Current) -> ExitStack:
        """Keeps clean-up away from this pack and snapshot, until it is closed or the process ends."""
        lease = ExitStack()
        path = self.cache / "leases" / f"{current.pack}+{current.snapshot}+{secrets.token_hex(4)}"
        with suppress(OSError):  # a full disk must not stop an answer
            path.parent.mkdir(parents=True, exist_ok=True)
            lease.callback(path.unlink, missing_ok=True)
            lease.enter_context(FileLock(path, thread_local=False))
        return lease

    def leased(self) -> set[str]:
        """The ids of the packs and snapshots that running programs have loaded."""
        ids: set[str] = set()
        for path in self.cache.glob("leases/*"):
            try:
                with FileLock(path, timeout=0):
                    pass
                path.unlink(missing_ok=True)
            except OSError:  # of which Timeout is one
                ids.update(path.name.split("+")[:2])
        return ids
