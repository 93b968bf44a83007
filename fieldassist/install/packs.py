"""Brings a model pack into the models folder: the one already there, a copy, or a new export."""

import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fieldassist.errors import InstallError
from fieldassist.files import write_document
from fieldassist.home import Home
from fieldassist.install.exporting import Recipe, export_pack
from fieldassist.models.pack import MANIFEST, OPTIONAL_PARTS, Pack, PackManifest, Variant
from fieldassist.models.stock import share, whole_pack

Track = Callable[[Sequence[Path]], Iterable[Path]]


class Part(NamedTuple):
    variant: Variant
    folder: Path  # where its files lie now

    @classmethod
    def of(cls, pack: Pack, name: str) -> "Part":
        return cls(pack.variant(name), pack.verified(name))


def packs_in(folder: Path) -> list[Path]:
    """The folder itself if it is a pack, else the packs in it, newest first."""
    manifests = [
        *folder.glob(MANIFEST),
        *(path for path in folder.glob(f"*/{MANIFEST}") if path.parent.name[0] != "."),
    ]
    return [path.parent for path in sorted(manifests, key=lambda path: -path.stat().st_mtime)]


def whole_part(folder: Path, name: str) -> Part | None:
    with suppress(InstallError):
        return Part.of(Pack(folder), name)
    return None


def optional_parts(*folders: Path) -> dict[str, Part]:
    """The whole ones among these packs. A later pack's win."""
    return {name: part for folder in folders for name in OPTIONAL_PARTS if (part := whole_part(folder, name))}


def with_optional(home: Home, pack: Pack, optional: Mapping[str, Part]) -> Pack:
    """The same pack, with just these optional parts. It is a new one, which shares the files of the old."""
    parts = {name: variants for name, variants in pack.manifest.parts.items() if name not in OPTIONAL_PARTS}
    kept = [Part(variant, pack.folder / variant.folder) for variants in parts.values() for variant in variants.values()]
    parts |= {name: {"cpu": optional[name].variant} for name in OPTIONAL_PARTS if name in optional}
    if parts == pack.manifest.parts and all(part.folder.parent == pack.folder for part in optional.values()):
        return pack
    in_place = pack.folder == home.models  # FIELDASSIST_MODELS names this one pack
    shutil.rmtree(home.models / ".extended", ignore_errors=True)
    staged = pack.folder if in_place else home.models / ".extended"
    for variant, folder in [*kept, *optional.values()]:
        for name in variant.files:
            share(folder / name, staged / variant.folder / name)
    write_document(staged / MANIFEST, PackManifest(parts=parts))
    return Pack(staged) if in_place else _adopt(home, staged)


def copy_pack(home: Home, source: Path, track: Track = iter) -> Pack:
    if not (found := packs_in(source)):
        raise InstallError(f"{source} holds no model pack: there is no {MANIFEST} in it.")
    original = Pack(found[0])
    original.variant("decoder")  # the exporter also makes packs of Whisper alone
    if (present := whole_pack(home.pack_folder(original.id))) and present.id == original.id:
        return present
    original.verify()
    staged = _staging(home, f".copy-{original.id}")
    files = [Path(variant.folder, name) for variant in original.variants for name in variant.files]
    for file in track([*files, Path(MANIFEST)]):
        (staged / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original.folder / file, staged / file)
    return _adopt(home, staged)


def new_pack(home: Home, recipe: Recipe) -> Pack:
    staged = _staging(home, ".export")
    export_pack(recipe.arguments(), home.cache / "export", staged)
    return _adopt(home, staged)


def _staging(home: Home, name: str) -> Path:
    if (home.models / MANIFEST).is_file():
        raise InstallError(
            f"FIELDASSIST_MODELS names one pack, {home.models}, which setup does not replace. "
            "Unset it, or set it to a folder that may hold packs."
        )
    return home.models / name


def _adopt(home: Home, staged: Path) -> Pack:
    try:
        pack = Pack(staged)
        pack.verify()
    except InstallError:
        shutil.rmtree(staged)  # so that the next run does not resume from damaged files
        raise
    folder = home.models / pack.id
    if (present := whole_pack(folder)) and present.id == pack.id:  # a running program may have it open
        shutil.rmtree(staged)
        return present
    shutil.rmtree(folder, ignore_errors=True)
    return Pack(staged.rename(folder))
