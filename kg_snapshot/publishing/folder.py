"""The published folder. Files go in first and the manifest last, so a laptop may read it at any moment."""

import re
import shutil
import time
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from filelock import FileLock, Timeout

from fieldassist.errors import FieldassistError
from fieldassist.files import replacing, write_atomically
from fieldassist.knowledge import snapshot as snapshots
from fieldassist.knowledge.records import Fact, Name
from fieldassist.knowledge.schema import BANNED, name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models import pack as packs
from fieldassist.models.pack import Pack, PackManifest
from fieldassist.settings import Channel
from fieldassist.sync.downloads import is_whole
from fieldassist.sync.errors import Refused
from fieldassist.sync.releases import (
    MANIFEST,
    Blob,
    Contents,
    Manifest,
    Release,
    SnapshotIndex,
    inflate,
    pack_files,
    parse,
)
from fieldassist.sync.signatures import Succession, fingerprint, public_key, seal, unseal
from kg_snapshot.publishing import edits

_OWN_FILE = re.compile(r"[0-9a-f]{64}\.bin(\.\w+\.tmp)?")


class Published:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest, self.signer = Manifest(), ""
        self._successions: list[Succession] = []
        if (folder / MANIFEST).exists():
            self._successions, self.signer, payload = unseal((folder / MANIFEST).read_bytes())
            self.manifest = parse(Manifest, payload, MANIFEST)

    def publish(self, snapshot: Snapshot, channel: Channel, pack: Pack | None, key: Ed25519PrivateKey) -> Release:
        """Without a pack, the release keeps that of the one before, for laptops that missed it."""
        bans = banned_actives(snapshot)
        if pack:
            snapshot.require_encoders(pack)
            pack.verify()
        pack_id, pack_manifest = (pack.id, None) if pack else self._last_pack(snapshot, channel)
        contents = Contents(snapshot=snapshot.manifest.id, pack=pack_id)
        edits.refuse_withdrawn(self.manifest, contents, snapshot.manifest.version)
        release = Release(
            sequence=self._next_sequence(),
            channel=channel,
            version=snapshot.manifest.version,
            snapshot=snapshot.manifest.id,
            snapshot_index=self._put_snapshot(snapshot),
            pack=pack_id,
            pack_manifest=self._put_pack(pack) if pack else pack_manifest,
        )
        self._sign(edits.with_release(self.manifest, release, bans), key)
        return release

    def withdraw(self, name: str, key: Ed25519PrivateKey) -> None:
        self._sign(edits.without_release(self.manifest, name), key)

    def rotate(self, old: Ed25519PrivateKey, new: Ed25519PrivateKey) -> None:
        self._successions.append(Succession.of(old, public_key(new)))
        self.revoke(public_key(old), new)

    def revoke(self, revoked: str, key: Ed25519PrivateKey) -> None:
        self._sign(edits.with_revoked(self.manifest, [revoked]), key)

    def blobs(self, release: Release) -> set[Blob]:
        index = parse(SnapshotIndex, inflate(self._read(release.snapshot_index), "The index"), "The index")
        blobs = {release.snapshot_index, *index.parts}
        if release.pack_manifest:
            blobs |= {release.pack_manifest, *pack_files(self._pack(release.pack_manifest)).values()}
        return blobs

    def _next_sequence(self) -> int:
        """It rises whatever the clock says. The clock lets a second or a rebuilt folder follow on from the first."""
        return max(self.manifest.sequence + 1, time.time_ns() // 10**6)

    def _sign(self, manifest: Manifest, key: Ed25519PrivateKey) -> None:
        if public_key(key) in manifest.revoked:
            raise FieldassistError(f"The key {fingerprint(public_key(key))} cannot sign once revoked. Use another.")
        wanted = {blob.path for release in manifest.releases for blob in self.blobs(release)}
        self.manifest = manifest.model_copy(update={"sequence": self._next_sequence()})
        sealed = seal(self.manifest.model_dump_json().encode(), key, self._successions)
        write_atomically(self.folder / MANIFEST, sealed)
        for path in self.folder.glob("files/??/*"):
            if _OWN_FILE.fullmatch(path.name) and path.relative_to(self.folder).as_posix() not in wanted:
                path.unlink()

    def _last_pack(self, snapshot: Snapshot, channel: Channel) -> tuple[str | None, Blob | None]:
        for release in self.manifest.offered(channel):
            if release.pack_manifest:
                if snapshot.manifest.unmet(self._pack(release.pack_manifest)):
                    raise FieldassistError(
                        f"{snapshot.manifest.version} has vectors for another encoder than the published models. "
                        "Add --with-models."
                    )
                return release.pack, release.pack_manifest
        return None, None

    def _pack(self, blob: Blob) -> PackManifest:
        return parse(PackManifest, self._read(blob), "The model pack")

    def _read(self, blob: Blob) -> bytes:
        if not is_whole(self.folder / blob.path, blob):
            raise FieldassistError(f"{self.folder / blob.path} is missing or damaged. Restore it from a copy.")
        return (self.folder / blob.path).read_bytes()

    def _put(self, content: bytes) -> Blob:
        if not is_whole(self.folder / (blob := Blob.of(content)).path, blob):
            write_atomically(self.folder / blob.path, content)
        return blob

    def _put_snapshot(self, snapshot: Snapshot) -> Blob:
        with zipfile.ZipFile(snapshot.path) as archive:
            parts = [self._put(zlib.compress(archive.read(part.sha256))) for part in snapshot.manifest.parts]
            index = SnapshotIndex(manifest=archive.read(snapshots.MANIFEST).decode(), parts=parts)
        return self._put(zlib.compress(index.model_dump_json().encode()))

    def _put_pack(self, pack: Pack) -> Blob:
        for name, blob in pack_files(pack.manifest).items():
            copy_file(pack.folder / name, self.folder, blob)
        return self._put((pack.folder / packs.MANIFEST).read_bytes())


@contextmanager
def editing(folder: Path, signers: Sequence[str], *, create: bool = False) -> Iterator[Published]:
    """Only a manifest by one of `signers` is built on, or whoever can write to the folder could get anything signed."""
    if not create and not (folder / MANIFEST).exists():
        raise FieldassistError(f"Nothing is published in {folder}.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".publish.lock", timeout=0):
            published = Published(folder)
            if published.signer not in ("", *signers):
                raise FieldassistError(
                    f"{folder} is signed by another key, {fingerprint(published.signer)}. Give that key. "
                    "If it is lost, see `fieldassist snapshot revoke --help`."
                )
            yield published
    except Timeout:
        raise FieldassistError(f"Someone else is publishing to {folder}. Wait for them to finish.") from None
    except Refused as refusal:
        raise FieldassistError(
            f"{folder / MANIFEST} cannot be built on ({refusal.reason}). Restore it, or publish to a new folder."
        ) from None


def copy_file(original: Path, folder: Path, blob: Blob) -> None:
    if not is_whole(folder / blob.path, blob):
        with original.open("rb") as source, replacing(folder / blob.path) as copy:
            shutil.copyfileobj(source, copy)


def banned_actives(snapshot: Snapshot) -> list[str]:
    """With their aliases, which an older snapshot may use without knowing them as such."""
    snapshot.verify()
    banned = {fact.subject for fact in snapshot.rows("facts", Fact) if (fact.relation, fact.object) == ("is a", BANNED)}
    return sorted(
        {*map(name_of, banned), *(name.name for name in snapshot.rows("names", Name) if name.entity in banned)}
    )
