"""Brings a model pack into the models folder: the one already there, a copy, or a new export."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.home import Home
from fieldassist.install.exporting import Recipe, export_pack
from fieldassist.models.pack import MANIFEST, Pack

Track = Callable[[Sequence[Path]], Iterable[Path]]


def packs_in(folder: Path) -> list[Path]:
    """The folder itself if it is a pack, else the packs in it, newest first."""
    manifests = [
        *folder.glob(MANIFEST),
        *(path for path in folder.glob(f"*/{MANIFEST}") if path.parent.name[0] != "."),
    ]
    return [path.parent for path in sorted(manifests, key=lambda path: -path.stat().st_mtime)]


def whole_pack(folder: Path) -> Pack | None:
    try:
        pack = Pack(folder)
        pack.verify()
    except InstallError:
        return None
    return pack


def copy_pack(home: Home, source: Path, track: Track = iter) -> Pack:
    if not (found := packs_in(source)):
        raise InstallError(f"{source} holds no model pack: there is no {MANIFEST} in it.")
    original = Pack(found[0])
    if (present := whole_pack(home.pack_folder(original.id))) and present.id == original.id:
        return present
    original.verify()
    staged = home.models / f".copy-{original.id}"
    files = [Path(variant.folder, name) for variant in original.variants for name in variant.files]
    for file in track([*files, Path(MANIFEST)]):
        (staged / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original.folder / file, staged / file)
    return _adopt(home, staged)


def new_pack(home: Home, recipe: Recipe) -> Pack:
    staged = home.models / ".export"
    export_pack(recipe, home.cache / "export", staged)
    return _adopt(home, staged)


def _adopt(home: Home, staged: Path) -> Pack:
    try:
        pack = Pack(staged)
        pack.verify()
    except InstallError:
        shutil.rmtree(staged)  # so that the next run does not resume from damaged files
        raise
    folder = home.models / pack.id
    shutil.rmtree(folder, ignore_errors=True)
    return Pack(staged.rename(folder))
