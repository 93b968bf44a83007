"""`fieldassist snapshot teach-count`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fieldassist.cli.console import out, progress, say
from fieldassist.errors import FieldassistError
from fieldassist.files import write_atomically
from fieldassist.home import Home
from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.text import name_key, one_line, words

if TYPE_CHECKING:
    from fieldassist.photos.counter import CounterHeader

LONGEST_TEXT = 500


def teach_count(
    boxes: Annotated[Path, typer.Argument(help="The boxes, in COCO JSON.", exists=True, dir_okay=False)],
    crop: Annotated[str, typer.Option(help="The crop in the photos.")],
    file: Annotated[Path, typer.Option("--out", help="The .counter file to write.", dir_okay=False)],
    things: Annotated[str | None, typer.Option(help="What is boxed, in the plural. Default: the crop's fruit.")] = None,
    ripe: Annotated[list[str] | None, typer.Option(help="A label that means ripe. All others mean unripe.")] = None,
    ignore: Annotated[list[str] | None, typer.Option(help="A label that is not to be counted.")] = None,
    images: Annotated[
        Path | None, typer.Option(help="The photos' folder. Default: the JSON's.", exists=True, file_okay=False)
    ] = None,
    snapshot: Annotated[
        Path | None, typer.Option(help="The knowledge that holds the crop. Default: the installed.", exists=True)
    ] = None,
    note: Annotated[str, typer.Option(help="A sentence to show with each count.", show_default=False)] = "",
    credit: Annotated[str, typer.Option(help="Who took and boxed the photos.", show_default=False)] = "",
) -> None:
    """Teach a counter from boxed photos, and show its cross-validated error.

    \b
    fieldassist snapshot teach-count boxes.json --crop mango --out mango.counter
    fieldassist snapshot teach-count boxes.json --crop tomato --ripe red --out tomato.counter
    fieldassist snapshot build knowledge.xlsx mango.counter --out farm.snapshot
    """
    from fieldassist.models.vision import TEXT_PART, VISION_PART, TextTower, VisionTower
    from fieldassist.photos.counter import SUFFIX
    from kg_snapshot.photos.coco import read_boxes
    from kg_snapshot.photos.counters import Brief, teach_counter

    if file.suffix != SUFFIX:
        raise typer.BadParameter(f"the file's name must end in {SUFFIX}")
    if things is not None and not words(things):
        raise typer.BadParameter('--things needs a name, such as "apple blossoms"')
    if max(map(len, (things or "", note, credit))) > LONGEST_TEXT:
        raise typer.BadParameter(f"--things, --note and --credit take at most {LONGEST_TEXT} characters")
    photos, home = read_boxes(boxes, images, ignore or ()), Home.locate()
    current = home.current()
    pack = Pack.installed(home, current)
    crop = _known_crop(crop, Snapshot(snapshot or home.snapshot_file(current.snapshot)))
    brief = Brief(pack.variant(VISION_PART).weights, crop, things or plural(crop), ripe or [], note, credit)
    vision, text = VisionTower(pack.verified(VISION_PART)), TextTower(pack.verified(TEXT_PART))
    counter = teach_counter(photos, brief, vision, text, progress)
    write_atomically(file, counter.to_bytes())
    _report(counter.header)
    if all(photo.boxes for photo in photos):
        say(
            f"Every photo shows {counter.header.things}. Add some with none, so that it learns what to pass over.",
            "yellow",
        )
    say(f"Wrote {file}. Give it to `fieldassist snapshot build` with your tables.")


def plural(name: str) -> str:
    if name.endswith("y") and name[-2:-1] not in "aeou":
        return f"{name[:-1]}ies"
    return name + ("es" if name.endswith(("ato", "ngo", "s", "sh", "ch")) else "s")


def _known_crop(typed: str, snapshot: Snapshot) -> str:
    if found := Lexicon(snapshot.rows("names", Name)).lookup(name_key(typed), ["crop"]):
        return name_of(found[0].entity)
    raise FieldassistError(
        f'The knowledge has no crop "{one_line(typed)}". Add it to the tables, and name their snapshot with --snapshot.'
    )


def _report(header: "CounterHeader") -> None:
    import numpy as np
    from rich.table import Table

    from kg_snapshot.evaluation.intervals import estimate

    groups = [("all", header.labels), ("ripe", header.ripe), ("unripe", header.unripe)]
    groups += [(label, [label]) for label in header.labels if all([label] != labels for _, labels in groups)]
    table = Table(header.things, "A photo", "Error (95% interval)", "Guessing the mean", box=None, pad_edge=False)
    weak = False
    for name, labels in groups:
        counted, boxed = header.totals(header.counted, labels), header.totals(header.boxed, labels)
        if labels and (error := estimate([(miss, 1) for miss in np.abs(counted - boxed)])):
            guessing = float(np.abs(boxed - boxed.mean()).mean())
            weak |= error.value >= guessing
            spread = f"{error.value:.2f} ({error.low:.2f}–{error.high:.2f})"
            table.add_row(name, f"{boxed.mean():.1f}", spread, f"{guessing:.2f}")
    out.print(table)
    print(
        f"Mean absolute error on {len(header.boxed)} photos, each counted by a head that had not seen its source photo."
    )
    if weak:
        say("It does no better than guessing. Check that every one is boxed, and add more varied photos.", "yellow")
