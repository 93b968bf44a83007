"""`fieldassist snapshot`: hands over to the builder, which a laptop otherwise never imports."""

from pathlib import Path
from typing import Annotated

import typer

from fieldassist.cli.console import progress, say
from fieldassist.home import Home
from fieldassist.knowledge.records import Tables
from fieldassist.models.pack import Pack

app = typer.Typer(help="Check tables of knowledge, and build snapshots from them.", no_args_is_help=True)
Sources = Annotated[list[Path], typer.Argument(help="CSV or TSV files, or folders of them.", exists=True)]
Starter = Annotated[bool, typer.Option(help="Lay the sources over the starter knowledge.")]


def _compile(sources: list[Path], starter: bool) -> Tables:
    from kg_snapshot.sources import STARTER
    from kg_snapshot.tables import compile_sources

    return compile_sources([STARTER] * starter + sources)


@app.command()
def check(sources: Sources, starter: Starter = True) -> None:
    """Report every fault in the sources, by file and row."""
    tables = _compile(sources, starter)
    print(f"No faults: {len(tables.facts)} facts and {len(tables.labels)} label rows.")


@app.command()
def build(
    sources: Sources,
    out: Annotated[Path, typer.Option(help="The snapshot file to write; its name names the snapshot.", dir_okay=False)],
    starter: Starter = True,
) -> None:
    """Check the sources, and build a snapshot with the installed model pack's encoder."""
    from kg_snapshot.build import write_snapshot

    if out.suffix.lower() in (".csv", ".tsv") or out.stem == "starter":
        raise typer.BadParameter("choose a name of your own for the snapshot, such as farm.snapshot")
    tables, home = _compile(sources, starter), Home.locate()
    pack = Pack(home.pack_folder(home.current().pack), home.stamps)
    snapshot = write_snapshot(tables, pack, out, out.stem, progress("Encoding the knowledge"))
    say(f"Built {snapshot.manifest.version}. Install it with: fieldassist setup --snapshot {out}")
