"""Puts a release's pack and snapshot beside the current ones, from what the laptop has and what it must fetch."""

import os
import shutil
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.files import replacing, write_atomically
from fieldassist.home import Home
from fieldassist.knowledge import snapshot as snapshots
from fieldassist.knowledge.cache import prepare_cache
from fieldassist.knowledge.records import Name
from fieldassist.knowledge.snapshot import Part, Snapshot, SnapshotManifest
from fieldassist.models import pack as packs
from fieldassist.models.pack import Pack, PackManifest
from fieldassist.models.stock import whole_pack
from fieldassist.sync.downloads import Downloads, is_whole
from fieldassist.sync.errors import Refused
from fieldassist.sync.releases import Blob, Release, SnapshotIndex, inflate, pack_files, parse

_ZIP_FAULTS = (OSError, zipfile.BadZipFile, KeyError, zlib.error, EOFError, NotImplementedError, RuntimeError)


def whole_snapshot(home: Home, snapshot_id: str) -> Snapshot | None:
    with suppress(InstallError):
        snapshot = Snapshot(home.snapshot_file(snapshot_id))
        snapshot.verify()
        return snapshot
    return None


def stage(home: Home, release: Release, downloads: Downloads, own_packs: Sequence[str]) -> tuple[str, Snapshot]:
    """Returns the pack's id and the snapshot, ready to answer. `own_packs` serve a release that brings no pack."""
    snapshot = whole_snapshot(home, release.snapshot)
    if snapshot and snapshot.manifest.version == release.version:
        pack_id = _stage_pack(home, release, snapshot.manifest, downloads, own_packs)
    else:
        index = parse(SnapshotIndex, inflate(downloads.read(release.snapshot_index), "The index"), "The index")
        manifest = parse(SnapshotManifest, index.manifest.encode(), "The snapshot")
        if manifest.id != release.snapshot or len(manifest.parts) != len(index.parts):
            raise Refused("malformed", f"the index is not that of {release.version}.")
        pack_id = _stage_pack(home, release, manifest, downloads, own_packs)
        snapshot = _assemble(home, index, manifest, downloads)
    prepare_cache(home.cache, snapshot)
    list(snapshot.rows("names", Name))  # the one table that building the cache has not read
    return pack_id, snapshot


def _stage_pack(
    home: Home, release: Release, snapshot: SnapshotManifest, downloads: Downloads, own_packs: Sequence[str]
) -> str:
    pinned = (home.models / packs.MANIFEST).is_file()  # FIELDASSIST_MODELS names one pack, which stays
    if release.pack and release.pack_manifest and not pinned:
        if present := whole_pack(home.pack_folder(release.pack), home.stamps):
            manifest, content = present.manifest, b""
        else:
            content = downloads.read(release.pack_manifest)
            manifest = parse(PackManifest, content, "The model pack")
        if not snapshot.unmet(manifest):
            if not present:
                _fill_pack(home, home.pack_folder(release.pack), manifest, downloads)
                write_atomically(home.pack_folder(release.pack) / packs.MANIFEST, content)  # last: now it is a pack
            return release.pack
    else:
        candidates = own_packs or ([Pack(home.models).id] if pinned else [])
        whole = {each: pack for each in candidates if (pack := whole_pack(home.pack_folder(each), home.stamps))}
        if not whole:
            raise InstallError("This laptop has no whole model pack, and the release brings none. " + packs.MEND)
        for pack_id, pack in whole.items():
            if not snapshot.unmet(pack.manifest):
                return pack_id
    raise Refused(
        "another encoder",
        f"the vectors of {release.version} were made with other weights than this laptop's models have. "
        "IT must publish it with --with-models.",
    )


def _fill_pack(home: Home, folder: Path, manifest: PackManifest, downloads: Downloads) -> None:
    files = {folder / name: blob for name, blob in pack_files(manifest).items() if not is_whole(folder / name, blob)}
    here = {}
    for other in home.models.glob(f"*/{packs.MANIFEST}"):
        with suppress(InstallError):
            for name, blob in pack_files(Pack(other.parent).manifest).items():
                if blob in files.values() and blob not in here and is_whole(other.parent / name, blob):
                    here[blob] = other.parent / name
    downloads.expect(blob for blob in files.values() if blob not in here)
    for blob in files.values():
        here[blob] = here.get(blob) or downloads.fetch(blob)
    for path, blob in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        try:
            os.link(here[blob], path)  # an unchanged model takes no more room
            with path.open("ab") as linked:
                os.fsync(linked.fileno())
        except OSError:
            with here[blob].open("rb") as original, replacing(path) as copy:
                shutil.copyfileobj(original, copy)


def _assemble(home: Home, index: SnapshotIndex, manifest: SnapshotManifest, downloads: Downloads) -> Snapshot:
    path = home.snapshot_file(manifest.id)
    published = {part.sha256: (part, blob) for part, blob in zip(manifest.parts, index.parts, strict=True)}
    # The old archives close first: Windows replaces no open file, and one of them may be a damaged `path`.
    with replacing(path) as file, zipfile.ZipFile(file, "w", compresslevel=1) as archive, ExitStack() as stack:
        here: dict[str, zipfile.ZipFile] = {}
        for other in path.parent.glob("*.snapshot"):
            with suppress(*_ZIP_FAULTS):
                old = stack.enter_context(zipfile.ZipFile(other))
                here |= dict.fromkeys(old.namelist(), old)
        downloads.expect(blob for name, (_, blob) in published.items() if name not in here)
        archive.writestr(snapshots.MANIFEST, index.manifest, zipfile.ZIP_DEFLATED)
        for name, (part, blob) in published.items():
            content = _own_part(here.get(name), part) or _fetched_part(downloads, part, blob)
            worth_it = blob.size < 0.8 * part.size  # vectors hardly shrink
            archive.writestr(name, content, zipfile.ZIP_DEFLATED if worth_it else zipfile.ZIP_STORED)
    return Snapshot(path)


def _own_part(archive: zipfile.ZipFile | None, part: Part) -> bytes | None:
    with suppress(*_ZIP_FAULTS):
        if archive and Blob.of(content := archive.read(part.sha256)).sha256 == part.sha256:
            return content
    return None


def _fetched_part(downloads: Downloads, part: Part, blob: Blob) -> bytes:
    content = inflate(downloads.read(blob), blob.path)
    if Blob.of(content).sha256 != part.sha256:
        raise Refused("malformed", f"{blob.path} is not the part of {part.table} that the snapshot names.")
    return content
