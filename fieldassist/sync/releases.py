"""What a published folder holds: one signed manifest, and the files that its hashes lead to. No I/O."""

import hashlib
import json
import zlib
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from fieldassist.errors import InstallError, first_fault
from fieldassist.files import FileName, Sha256, Versioned, parse_versioned
from fieldassist.models.pack import PackManifest
from fieldassist.settings import Channel
from fieldassist.sync.errors import Refused

MANIFEST = "manifest.txt"
LARGEST_MANIFEST = 2**22
LARGEST_IN_MEMORY = 2**28  # an index, or one part of a snapshot
PublicKey = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Blob(BaseModel, frozen=True):
    sha256: Sha256
    size: int = Field(ge=0)

    @classmethod
    def of(cls, content: bytes) -> "Blob":
        return cls(sha256=hashlib.sha256(content).hexdigest(), size=len(content))

    @property
    def path(self) -> str:
        """In subfolders, for FAT32's limit on a folder; with a suffix, without which IIS serves nothing."""
        return f"files/{self.sha256[:2]}/{self.sha256}.bin"


class SnapshotIndex(Versioned):
    manifest: str  # the snapshot's own, as it was written
    parts: list[Blob]  # compressed, in the manifest's order


class Contents(BaseModel, frozen=True):
    """Without a pack, it stands for the snapshot with any pack."""

    snapshot: FileName
    pack: FileName | None = None

    def covers(self, other: "Contents") -> bool:
        return self.snapshot == other.snapshot and self.pack in (None, other.pack)


class Release(Contents, frozen=True):
    sequence: int
    channel: Channel
    version: str
    snapshot_index: Blob
    pack_manifest: Blob | None = None

    @property
    def name(self) -> str:
        return f"{self.version}+{self.pack[:8]}" if self.pack else self.version


class Manifest(Versioned):
    sequence: int = 0
    releases: list[Release] = Field(default_factory=list)  # oldest first
    withdrawn: list[Contents] = Field(default_factory=list)
    revoked: list[PublicKey] = Field(default_factory=list)
    banned_actives: dict[Channel, list[str]] = Field(default_factory=dict)  # of the newest, withdrawn or not

    def offered(self, channel: Channel) -> list[Release]:
        """Newest first. Pilot laptops take stable releases too."""
        return [release for release in reversed(self.releases) if release.channel in (channel, "stable")]


def pack_files(manifest: PackManifest) -> dict[str, Blob]:
    return {
        f"{variant.folder}/{name}": Blob(sha256=file.sha256, size=file.size)
        for part in manifest.parts.values()
        for variant in part.values()
        for name, file in variant.files.items()
    }


def parse[Document: Versioned](kind: type[Document], content: bytes, name: str) -> Document:
    """Only ever called on bytes that the signature vouches for."""
    try:
        return parse_versioned(kind, content, name, "")
    except InstallError as error:
        cause = error.__cause__
        if not isinstance(cause, ValueError):
            raise Refused("newer format", str(error)) from None
        place = cause.errors()[0] if isinstance(cause, ValidationError) else None
        if (
            place
            and isinstance(path := place["input"], str)
            and {"folder", "[key]", "pack", "snapshot"} & {*place["loc"]}
        ):
            raise Refused("escaping path", f"{name} names {json.dumps(path)}, which is no safe path.") from None
        raise Refused("malformed", f"{name} cannot be read ({first_fault(cause)}).") from None


def inflate(content: bytes, name: str) -> bytes:
    inflater = zlib.decompressobj()
    try:
        inflated = inflater.decompress(content, LARGEST_IN_MEMORY + 1)
    except zlib.error as error:
        raise Refused("malformed", f"{name} cannot be unpacked ({error}).") from None
    if len(inflated) > LARGEST_IN_MEMORY:
        raise Refused("oversized", f"{name} unpacks to more than {LARGEST_IN_MEMORY >> 20} MiB.")
    return inflated
