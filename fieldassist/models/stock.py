"""The packs on a laptop, as setup and sync both handle them."""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.files import write_document
from fieldassist.home import Home
from fieldassist.models.pack import MANIFEST, OPTIONAL_PARTS, SPEECH_PARTS, Pack, PackManifest


def whole_pack(folder: Path, stamps: Path | None = None, *, but: Collection[str] = ()) -> Pack | None:
    """Damage to the parts in `but` does not count."""
    with suppress(InstallError):
        pack = Pack(folder, stamps)
        pack.verify(but)
        return pack
    return None


def share(original: Path, copy: Path) -> None:
    if original == copy:
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    copy.unlink(missing_ok=True)
    try:
        copy.hardlink_to(original)
    except OSError:  # FAT and exFAT have no links
        shutil.copyfile(original, copy)


def kept_parts_folder(home: Home) -> Path:
    """A pack of optional parts alone. A published pack must stay as it was signed, so they cannot join that."""
    return home.models / ".kept-parts"


def speech_packs(home: Home) -> dict[str, Pack]:
    return {part: pack for part, pack in optional_packs(home).items() if part in SPEECH_PARTS}


def optional_packs(home: Home) -> dict[str, Pack]:
    """The pack that holds each optional part: the current one, or else the kept one."""
    packs = [Pack.installed(home)]
    with suppress(InstallError):
        packs.insert(0, Pack(kept_parts_folder(home), home.stamps))
    return {part: pack for part in OPTIONAL_PARTS for pack in packs if pack.has(part)}


def keep_optional_parts(home: Home, coming: Pack) -> None:
    """Sets aside the optional parts that the laptop would lose with the coming pack."""
    folder, held = kept_parts_folder(home), optional_packs(home)
    lost = {part: pack for part, pack in held.items() if not coming.has(part)}
    if all(pack.folder == folder for pack in lost.values()):
        return
    variants = {part: pack.variant(part) for part, pack in lost.items()}
    for part, variant in variants.items():
        for name in variant.files:
            share(lost[part].folder / variant.folder / name, folder / variant.folder / name)
    write_document(folder / MANIFEST, PackManifest(parts={part: {"cpu": each} for part, each in variants.items()}))
    for old in {*folder.glob("*/")} - {folder / variant.folder for variant in variants.values()}:
        shutil.rmtree(old, ignore_errors=True)
