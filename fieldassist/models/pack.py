"""The model pack: a folder of exported models, and a manifest of their hashes, licences and parity."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, StringConstraints

from fieldassist.errors import InstallError
from fieldassist.files import FileName, Sha256, Versioned, read_versioned, sha256_of, write_atomically
from fieldassist.home import Current, Home

MANIFEST = "pack.json"
MEND = "Run `fieldassist setup`, or `fieldassist setup --from FOLDER` with a good copy of the pack."
Provider = Literal["cpu", "cuda"]
SPEECH_PARTS = ("whisper", "vosk")
OPTIONAL_PARTS = (*SPEECH_PARTS, "vlm")
# File names joined by slashes. None starts with a dot, so no manifest can point outside its folder.
InnerPath = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*(/[A-Za-z0-9][A-Za-z0-9._-]*)*$")]


class PackedFile(BaseModel):
    size: int
    sha256: Sha256


class Variant(BaseModel):
    """One model. An exported one has passed the parity gate; one used as its makers ship it has no `parity`."""

    folder: FileName
    source: str
    weights: Sha256  # of the full-precision weights, so equal across exports and machines
    licence: str
    precision: str
    parity: dict[str, float]
    files: dict[InnerPath, PackedFile]


def packed_files(folder: Path) -> dict[str, PackedFile]:
    return {
        path.relative_to(folder).as_posix(): PackedFile(size=path.stat().st_size, sha256=sha256_of(path))
        for path in sorted(folder.rglob("*"))
        if path.is_file()
    }


class PackManifest(Versioned):
    parts: dict[str, dict[Provider, Variant]]


class Pack:
    def __init__(self, folder: Path, stamps: Path | None = None) -> None:
        """`stamps` remembers which files were hashed, so that a start need not read gigabytes."""
        self.folder = folder
        self.manifest = read_versioned(PackManifest, folder / MANIFEST, MEND)
        self._stamps = stamps

    @classmethod
    def installed(cls, home: Home, current: Current | None = None) -> "Pack":
        return cls(home.pack_folder((current or home.current()).pack), home.stamps)

    @property
    def id(self) -> str:
        return hashlib.sha256(self.manifest.model_dump_json().encode()).hexdigest()[:12]

    @property
    def variants(self) -> list[Variant]:
        return [variant for part in self.manifest.parts.values() for variant in part.values()]

    def has(self, part: str, provider: Provider = "cpu") -> bool:
        return provider in self.manifest.parts.get(part, {})

    def variant(self, part: str, provider: Provider = "cpu") -> Variant:
        if not self.has(part, provider):
            raise InstallError(f"The model pack in {self.folder} has no {part}. {MEND}")
        return self.manifest.parts[part][provider]

    def verified(self, part: str, provider: Provider = "cpu") -> Path:
        """The part's folder, once its files are known to be whole."""
        variant = self.variant(part, provider)
        self._verify(variant)
        return self.folder / variant.folder

    def verify(self, but: Collection[str] = ()) -> None:
        for part, variants in self.manifest.parts.items():
            for variant in () if part in but else variants.values():
                self._verify(variant)

    def _verify(self, variant: Variant) -> None:
        for name, expected in variant.files.items():
            path = self.folder / variant.folder / name
            if not path.is_file():
                raise InstallError(f"The model file {path} is missing. {MEND}")
            status = path.stat()
            seen = f"{path} {status.st_size} {status.st_mtime_ns} {expected.sha256}"
            stamp = self._stamps and self._stamps / hashlib.sha256(seen.encode()).hexdigest()
            if stamp and stamp.exists():
                continue
            if status.st_size != expected.size or sha256_of(path) != expected.sha256:
                raise InstallError(f"The model file {path} is damaged. {MEND}")
            if stamp:
                write_atomically(stamp, b"")
