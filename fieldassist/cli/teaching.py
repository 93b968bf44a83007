"""`fieldassist snapshot teach`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldassist.cli.console import out, progress, say
from fieldassist.errors import FieldassistError
from fieldassist.files import write_atomically
from fieldassist.home import Home
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.text import listed

if TYPE_CHECKING:
    from fieldassist.photos.examples import Examples

Folders = Annotated[
    list[Path], typer.Argument(help="Each holds one folder of photos for each class.", exists=True, file_okay=False)
]
Names = Annotated[list[str] | None, typer.Option("--name", help='"FOLDER=CROP PROBLEM", where its name does not say.')]


def renamings(names: list[str] | None) -> dict[str, str]:
    if bare := [name for name in names or [] if "=" not in name]:
        raise typer.BadParameter(f'"{bare[0]}" is not FOLDER=CROP PROBLEM')
    return {folder.strip(): meaning for folder, _, meaning in (name.rpartition("=") for name in names or [])}


def photo_base(home: Home, snapshot: Path | None) -> tuple[Pack, Snapshot]:
    """The installed pack, and the given or else the installed snapshot."""
    current = home.current()
    base = Snapshot(snapshot or home.snapshot_file(current.snapshot))
    base.require_photos()
    return Pack.installed(home, current), base


def teach(
    folders: Folders,
    file: Annotated[Path, typer.Option("--out", help="The .photos file to write.", dir_okay=False)],
    crop: Annotated[str, typer.Option(help="The crop, where the folders' names do not say.", show_default=False)] = "",
    names: Names = None,
    snapshot: Annotated[
        Path | None, typer.Option(help="The knowledge that holds these problems. Default: the installed.", exists=True)
    ] = None,
    credit: Annotated[str, typer.Option(help="Who took and labelled the photos.", show_default=False)] = "",
) -> None:
    """Teach classes from folders of labelled photos, and show their cross-validated accuracy.

    \b
    fieldassist snapshot teach photos/ --crop bean --out bean.photos
    fieldassist snapshot build knowledge.xlsx bean.photos --out farm.snapshot
    """
    from fieldassist.photos.examples import SUFFIX
    from kg_snapshot.photos import teaching
    from kg_snapshot.photos.fitting import FEWEST_EXAMPLES
    from kg_snapshot.photos.folders import Naming, labelled_photos

    if file.suffix != SUFFIX:
        raise typer.BadParameter(f"the file's name must end in {SUFFIX}")
    home = Home.locate()
    pack, base = photo_base(home, snapshot)
    base.require_encoders(pack)
    labelled = labelled_photos(folders, Naming.of(base), crop, renamings(names))
    examples, left_out = teaching.teach(labelled, pack, home.cache, credit, progress("Reading the photos"))
    for reason in left_out:
        say(f"Left out: {reason}", "yellow")
    counts = teaching.distinct_photos(examples)
    if few := [str(subject) for subject in sorted(set(labelled.values())) if counts[subject] < 2 * FEWEST_EXAMPLES]:
        raise FieldassistError(
            f"A class needs {2 * FEWEST_EXAMPLES} good, different photos, better 20 or more: {listed(few)}."
        )
    write_atomically(file, examples.to_bytes())
    _report(examples, base)
    say(f"Wrote {file}. Give it to `fieldassist snapshot build` with your tables.")


def _report(examples: "Examples", base: Snapshot) -> None:
    from rich.table import Table

    from fieldassist.photos.subjects import HEALTHY
    from kg_snapshot.photos.teaching import cross_validate

    scores, before, after = cross_validate(examples, base)
    table = Table("Class", "Photos", "Right", "Crop given", "Most taken for", box=None, pad_edge=False)
    for subject, score in scores.items():
        rival = Counter(map(str, score.taken_for)).most_common(1)
        shares = (f"{right / score.photos:.0%}" for right in (score.right, score.right_given_crop))
        table.add_row(str(subject), str(score.photos), *shares, rival[0][0] if rival else "")
    out.print(table)
    right, photos = sum(score.right for score in scores.values()), examples.photos_by_class.total()
    print(f"Cross-validated, with copies of a photo in one fold: {right / photos:.1%} of {photos} photos are right.")
    if before.photos:
        print(
            f"Photos taught earlier: {before.right / before.photos:.1%} before, {after.right / after.photos:.1%} now."
        )
    kinds = {(subject.crop, subject.problem == HEALTHY) for subject in scores}
    if one_sided := sorted(crop for crop, healthy in kinds if (crop, not healthy) not in kinds):
        say(
            f"Answers are sure only of crops taught both healthy and diseased. Here {listed(one_sided)} are not.",
            "yellow",
        )
