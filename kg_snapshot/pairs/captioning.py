"""A caption for each photo: IT's own, or else the model's, which is kept so that a second run goes on from there."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.files import sha256_of, write_atomically
from fieldassist.models.pack import Pack
from fieldassist.models.vlm import PART
from fieldassist.photos.files import open_photo
from fieldassist.seeing.viewer import Viewer
from fieldassist.text import capitalised, one_line
from kg_snapshot.layouts import CAPTIONS
from kg_snapshot.rows import Row, SourceError
from kg_snapshot.sources import read_table

LONGEST_CAPTION = 500  # characters
PROMPT = "Describe this photo."
Track = Callable[[Sequence[Path]], Iterable[Path]]


def read_captions(path: Path) -> dict[Path, str]:
    """A photo's path starts from the table's folder."""
    captions, faults = dict[Path, str](), []
    for row in read_table(path, CAPTIONS):
        if not isinstance(row, Row):
            faults += [row] * (not row.warning)
            continue
        photo, caption = path.parent / row["photos"].replace("\\", "/"), _sentence(row["caption"])
        if not os.path.isfile(photo):  # noqa: PTH113 - Path.is_file raises on a name that is too long
            faults.append(row.fault(f"there is no photo {photo}"))
        elif not 0 < len(caption) <= LONGEST_CAPTION:
            faults.append(row.fault(f"a caption has 1 to {LONGEST_CAPTION} characters"))
        elif captions.setdefault(photo.resolve(), caption) != caption:
            faults.append(row.fault(f"{row['photos']} already has another caption"))
    if faults:
        raise SourceError(faults)
    return captions


def model_captions(photos: Sequence[Path], pack: Pack, cache: Path, track: Track = iter) -> dict[Path, str]:
    """Its first sentence alone: the later ones stray."""
    if not photos:
        return {}
    if not pack.has(PART):
        raise InstallError(
            f"{len(photos)} photos have no caption, such as {photos[0]}. Give them in a table with --captions, "
            "or add the model that writes them: `fieldassist setup --vlm`."
        )
    viewer, captions = Viewer(pack.verified(PART)), {}
    for photo in track(photos):
        kept = cache / "captions" / pack.variant(PART).weights[:16] / sha256_of(photo)
        if not kept.is_file():
            with closing(viewer.reply([open_photo(photo).image], PROMPT)) as reply:
                write_atomically(kept, _sentence(next(reply, "")).encode())
        captions[photo] = kept.read_text("utf-8")
    return captions


def _sentence(text: str) -> str:
    text = capitalised(one_line(text))
    return text + "." * text[-1:].isalnum()
