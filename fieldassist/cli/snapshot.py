"""`fieldassist snapshot`: hands over to the builder, which a laptop otherwise never imports."""

import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from fieldassist.cli import counting, pairs, publishing, teaching
from fieldassist.cli.console import progress, say
from fieldassist.files import replacing
from fieldassist.home import Home
from fieldassist.knowledge.changes import changes
from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.text import one_line

WARNINGS_IN_A_BUILD = 10

app = typer.Typer(help="Check tables of knowledge, and build and publish snapshots of them.", no_args_is_help=True)
Sources = Annotated[
    list[Path],
    typer.Argument(
        help="CSV, TSV, XLSX or JSON Lines tables, .photos and .counter files, or folders of them.", exists=True
    ),
]
Starter = Annotated[bool, typer.Option(help="Lay the sources over the starter knowledge.")]
Mappings = Annotated[
    list[Path] | None,
    typer.Option("--mapping", help="A TOML file that fits other headers or an encoding.", exists=True, dir_okay=False),
]
Questions = Annotated[
    Path | None,
    typer.Option(help="A table of questions whose answers must be as expected.", exists=True, dir_okay=False),
]
Strict = Annotated[bool, typer.Option("--strict", help="Count warnings as faults.")]
SnapshotFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]


@app.command()
def template(file: Annotated[Path, typer.Argument(dir_okay=False)] = Path("knowledge.xlsx")) -> None:
    """Write an empty workbook for the agronomist to fill in."""
    from kg_snapshot.template import write_template

    write_template(file)
    say(f"Wrote {file}. Fill it in, then run: fieldassist snapshot check {file}")


@app.command()
def check(
    sources: Sources,
    starter: Starter = True,
    mappings: Mappings = None,
    questions: Questions = None,
    strict: Strict = False,
) -> None:
    """Report every fault in the sources, by file, sheet and row.

    \b
    fieldassist snapshot check knowledge.xlsx
    fieldassist snapshot check register.csv --mapping register.toml
    """
    tables, warnings = _compile(sources, starter, mappings, strict)
    for warning in warnings:
        say(warning, "yellow")
    if questions:
        _build(tables, _learnt(sources, starter), "check", questions, [])
    noted = f" Warnings: {len(warnings)}." if warnings else ""
    print(f"No faults: {len(tables.facts)} facts and {len(tables.labels)} label rows.{noted}")


@app.command()
def build(
    sources: Sources,
    out: Annotated[Path, typer.Option(help="The snapshot file to write; its name names the snapshot.", dir_okay=False)],
    starter: Starter = True,
    mappings: Mappings = None,
    questions: Questions = None,
    strict: Strict = False,
    reuse: Annotated[
        list[Path] | None, typer.Option(help="An earlier snapshot, whose vectors save encoding.", exists=True)
    ] = None,
) -> None:
    """Check the sources, and build a snapshot with the installed model pack's encoder.

    \b
    fieldassist snapshot build knowledge.xlsx --out farm.snapshot
    fieldassist snapshot build tables/ --questions questions.csv --out farm.snapshot
    """
    from kg_snapshot.grids import SUFFIXES

    if out.suffix.lower() in SUFFIXES or out.stem == "starter":
        raise typer.BadParameter("choose a name of your own for the snapshot, such as farm.snapshot")
    if out.exists() and out.suffix != ".snapshot" and not zipfile.is_zipfile(out):
        raise typer.BadParameter(f"{out} exists and is no snapshot, so it is left as it is")
    tables, warnings = _compile(sources, starter, mappings, strict)
    for warning in warnings[:WARNINGS_IN_A_BUILD]:
        say(warning, "yellow")
    if len(warnings) > WARNINGS_IN_A_BUILD:
        say(f"`fieldassist snapshot check` lists all {len(warnings)} warnings.", "yellow")
    version = _build(tables, _learnt(sources, starter), out.stem, questions, reuse or [], out)
    say(f"Built {version}. Try it here with: fieldassist setup --snapshot {out}")


@app.command()
def diff(old: SnapshotFile, new: SnapshotFile) -> None:
    """Show what a technician would see change between two snapshots."""
    from kg_snapshot.photos.changes import photo_changes

    before, after = Snapshot(old), Snapshot(new)
    lines = changes(before, after) + photo_changes(before, after)
    for line in lines:
        print(one_line(line))
    say(f"Changes: {len(lines)}." if lines else "No changes.")


for command in (teaching.teach, counting.teach_count, pairs.pairs, *publishing.COMMANDS):
    app.command()(command)


def _learnt(sources: list[Path], starter: bool) -> list[Path]:
    from kg_snapshot.photos.building import learnt_files
    from kg_snapshot.sources import STARTER

    return learnt_files([STARTER] * starter + sources)


def _compile(sources: list[Path], starter: bool, mappings: list[Path] | None, strict: bool) -> tuple[Tables, list[str]]:
    from kg_snapshot.mapping import read_mappings
    from kg_snapshot.photos.building import only_learnt
    from kg_snapshot.rows import SourceError
    from kg_snapshot.sources import STARTER
    from kg_snapshot.tables import compile_with_warnings

    fitted = [mapping for path in mappings or [] for mapping in read_mappings(path)]
    of_tables = [source for source in sources if not only_learnt(source)]
    if not (starter or of_tables):
        raise typer.BadParameter("what was taught from photos needs tables of its crops, or the starter")
    tables, warnings = compile_with_warnings([STARTER] * starter + of_tables, fitted)
    if strict and warnings:
        raise SourceError(warnings)
    return tables, list(map(str, warnings))


def _build(
    tables: Tables, learnt: list[Path], name: str, questions: Path | None, reuse: list[Path], out: Path | None = None
) -> str:
    """It builds in the cache, so that `out` stays as it was if a question fails, and no encoding is lost."""
    from kg_snapshot.build import write_snapshot
    from kg_snapshot.evaluation.cases import read_cases
    from kg_snapshot.gate import failures
    from kg_snapshot.rows import SourceError

    asked, home = read_cases(questions) if questions else [], Home.locate()
    current = home.current()
    pack = Pack.installed(home, current)
    last_build = home.cache / "last-build.snapshot"
    # The last release comes first: laptops hold its vectors, and another machine's may differ in their last bits.
    earlier = [*reuse, *([out] if out else []), last_build, home.snapshot_file(current.snapshot)]
    encoded: list[int] = []

    def track(batches: Sequence[list[str]]) -> Iterable[list[str]]:
        encoded.extend(map(len, batches))
        return progress("Encoding the knowledge")(batches)

    home.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home.cache) as scratch:
        snapshot = write_snapshot(tables, pack, Path(scratch, "built.snapshot"), name, track, earlier, learnt)
        say(f"Sentences encoded: {sum(encoded)}.")
        failed = failures(asked, snapshot, home) if asked else []
        if out and not failed:
            with snapshot.path.open("rb") as built, replacing(out) as copy:
                shutil.copyfileobj(built, copy)
        snapshot.path.replace(last_build)
    if failed:
        raise SourceError(failed)
    if asked:
        say(f"Questions answered as expected: {len(asked)}.")
    return snapshot.manifest.version
