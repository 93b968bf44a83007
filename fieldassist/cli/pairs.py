"""`fieldassist snapshot pairs`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from fieldassist import Assistant
from fieldassist.cli.console import progress, say
from fieldassist.cli.teaching import Names, photo_base, renamings
from fieldassist.errors import FieldassistError, PhotoError
from fieldassist.files import write_atomically
from fieldassist.home import Home
from fieldassist.text import one_line


def pairs(
    folder: Annotated[Path, typer.Option("--out", help="A new folder for the pairs.", file_okay=False)],
    folders: Annotated[
        list[Path] | None,
        typer.Argument(help="Each holds one folder of photos for each class.", exists=True, file_okay=False),
    ] = None,
    crop: Annotated[str, typer.Option(help="The crop, where the folders' names do not say.", show_default=False)] = "",
    names: Names = None,
    boxes: Annotated[Path | None, typer.Option(help="COCO JSON, for counts.", exists=True, dir_okay=False)] = None,
    images: Annotated[Path | None, typer.Option(help="The boxes' photos. Default: beside the JSON.")] = None,
    things: Annotated[str, typer.Option(help="What the boxes mark, such as apples.", show_default=False)] = "",
    captions: Annotated[
        Path | None, typer.Option(help="A table with photo and caption. Default: the model's.", exists=True)
    ] = None,
    snapshot: Annotated[Path | None, typer.Option(help="The knowledge. Default: the installed.", exists=True)] = None,
    sample: Annotated[int, typer.Option(help="How many photos to lay out for review.", min=1, max=500)] = 24,
    seed: int = 0,
) -> None:
    """Write questions and answers on labelled photos, to tune the vision-language model.

    \b
    fieldassist snapshot pairs photos/ --crop bean --out pairs
    fieldassist snapshot pairs --boxes orchard.json --crop apple --things apples --out pairs
    """
    from fieldassist.photos.files import open_photo
    from kg_snapshot.evaluation.trial import on_trial
    from kg_snapshot.pairs import captioning, making, review
    from kg_snapshot.pairs.writing import Labelled
    from kg_snapshot.photos.coco import read_boxes
    from kg_snapshot.photos.folders import Naming, labelled_photos

    if not (folders or boxes):
        raise typer.BadParameter("give folders of photos, --boxes or both")
    if boxes and not (crop and one_line(things)):
        raise typer.BadParameter("--boxes needs --crop and --things")
    if any((folder / name).exists() for name in (making.TRAIN, making.DROPPED, making.REVIEW)):
        raise FieldassistError(f"{folder} already holds pairs, which may have been edited. Choose a new folder.")
    home = Home.locate()
    pack, base = photo_base(home, snapshot)
    with on_trial(pack, base, home) if snapshot else closing(Assistant(home)) as assistant:
        parts, naming = assistant.parts, Naming.of(base)
        photos = [Labelled(*item) for item in labelled_photos(folders or [], naming, crop, renamings(names)).items()]
        if boxes:
            boxed_crop = naming.subject("healthy", crop=crop).crop
            photos += making.with_counts(read_boxes(boxes, images), boxed_crop, one_line(things))
        given = captioning.read_captions(captions) if captions else {}
        readable = []
        for photo in progress("Reading the photos")(photos):
            try:
                open_photo(photo.path)
                readable.append(photo)
            except PhotoError as error:
                say(f"Left out: {error}", "yellow")
        texts = {photo.path: given[photo.path.resolve()] for photo in readable if photo.path.resolve() in given}
        wanting = [photo.path for photo in readable if photo.path not in texts]
        texts |= captioning.model_captions(wanting, pack, home.cache, progress("Writing captions"))
        made = making.make_pairs(readable, texts, parts.knowledge, parts.router.register.allows, seed)
    if not readable:
        raise FieldassistError("There is no photo to write pairs on.")
    page = review.review_page(made, readable, sample, seed)
    making.write_pairs(made, folder)
    write_atomically(folder / making.REVIEW, page.encode(errors="replace"))
    for kind, kept, dropped in review.tally(made):
        print(f"{kind:12}{kept:6} kept{dropped:6} dropped")
    say(f"Wrote {folder / making.TRAIN}. Read {folder / making.REVIEW} before you train on it.")
