"""Where a laptop keeps things, and the one pointer that makes a pack and a snapshot current together."""

import os
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_data_path

from fieldassist.errors import InstallError
from fieldassist.files import FileName, Versioned, read_versioned, write_document


class Current(Versioned):
    pack: FileName
    snapshot: FileName
    banned_actives: list[str] = []  # by the newest release, even while an older snapshot is current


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
