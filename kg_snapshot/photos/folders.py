"""Reads folders of labelled photos. A folder's name says what its photos show, and is never guessed at."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from fieldassist.errors import FieldassistError
from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.photos.files import SUFFIXES
from fieldassist.photos.subjects import HEALTHY, Captioned, Subject
from fieldassist.text import base_forms, listed, name_key, words

_PADDING = frozenset(base_forms("leaf plant disease"))


class FolderError(FieldassistError):
    pass


class Naming:
    """Finds the subject in names such as `bean/rust`, `Tomato___Early_blight` or `healthy maize leaves`."""

    def __init__(self, lexicon: Lexicon, subjects: Iterable[Subject]) -> None:
        self._lexicon = lexicon
        self._subjects = set(subjects)

    @classmethod
    def of(cls, snapshot: Snapshot) -> "Naming":
        subjects = (row.subject for row in snapshot.rows("photo_index", Captioned))
        return cls(Lexicon(snapshot.rows("names", Name)), subjects)

    def subject(self, name: str, above: Sequence[str] = (), crop: str = "") -> Subject:
        """`above` names the folders that hold this one, the nearest first."""
        if crop and not self._lexicon.lookup(name_key(crop), ["crop"]):
            raise FolderError(f'the knowledge has no crop "{crop}"')
        crops = list(filter(None, map(self._crop_in, (crop, *above, name))))
        if not crops:
            raise FolderError("it names no crop that I know; give --crop")
        crop = crops[0]
        if Subject(crop, HEALTHY) not in self._subjects:
            raise FolderError(f"the knowledge has no problems of {crop}; add them to the tables first")
        forms, own = (
            base_forms(name),
            {form for alias in self._lexicon.names(f"crop:{crop}") for form in base_forms(alias)},
        )
        uncropped = [form for form in forms if form not in own]
        for variant in (forms, uncropped, uncropped[1:] if uncropped[:1] == ["leaf"] else [], _bare(uncropped)):
            if variant == [HEALTHY]:
                return Subject(crop, HEALTHY)
            if len(found := self._problems(variant, crop) or self._problems([*base_forms(crop), *variant], crop)) == 1:
                return found[0]
        raise FolderError(f"it is neither {HEALTHY} nor one problem on record for {crop}")

    def _crop_in(self, text: str) -> str:
        found = self._lexicon.scan(words(text), ["crop"])
        return name_of(found[0].entities[0]) if found and len(found[0].entities) == 1 else ""

    def _problems(self, forms: Sequence[str], crop: str) -> list[Subject]:
        names = [name for name in self._lexicon.lookup("".join(forms), ["problem"]) if name.crop in ("", crop)]
        found = sorted({Subject(crop, name_of(name.entity)) for name in names} & self._subjects)
        return [one for one in found if name_key(one.problem) == "".join(forms)] or found


def labelled_photos(
    roots: Sequence[Path], naming: Naming, crop: str = "", renamed: Mapping[str, str] | None = None
) -> dict[Path, Subject]:
    """`renamed` gives, for a folder's name, another to read in its place."""
    labelled: dict[Path, Subject] = {}
    faults = []
    for root in roots:
        photos = [
            path
            for path in sorted(root.rglob("*"))
            if path.suffix.lower() in SUFFIXES and not any(part[0] == "." for part in path.relative_to(root).parts)
        ]
        if not photos:
            faults.append(f"{root}: it holds no JPEG, PNG, WebP or HEIC photo")
        for folder in dict.fromkeys(path.parent for path in photos):
            name, *above = reversed([root.resolve().name, *folder.relative_to(root).parts])
            try:
                subject = naming.subject((renamed or {}).get(name, name), above, crop)
                labelled |= {path: subject for path in photos if path.parent == folder}
            except FolderError as error:
                faults.append(f"{folder}: {error}")
    if unused := sorted(set(renamed or {}) - {path.parent.name for path in labelled}) * (not faults):
        faults.append(f"No folder of photos is called {listed(unused, 'or')}")
    if faults:
        mend = 'Name each folder after its problem, or give --name "FOLDER=CROP PROBLEM".'
        raise FolderError("\n".join([*(f"{fault}." for fault in faults), mend]))
    return labelled


def _bare(forms: Sequence[str]) -> list[str]:
    return [form for form in forms if form not in _PADDING]
