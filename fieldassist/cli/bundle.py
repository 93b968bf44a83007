"""`fieldassist bundle`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fieldassist.cli.console import say
from fieldassist.settings import read_settings


class System(StrEnum):
    windows = "windows"
    linux = "linux"
    macos = "macos"


PYTHONS = {System.windows: ["3.13"], System.linux: ["3.14", "3.13"], System.macos: ["3.13"]}  # those with Kùzu wheels


def bundle(
    out: Annotated[Path, typer.Argument(help="A new or empty folder.", file_okay=False)],
    published: Annotated[Path, typer.Option("--from", help="The published folder.", exists=True, file_okay=False)],
    keys: Annotated[
        list[Path], typer.Option("--trust", help="A public key; repeat it for a spare.", exists=True, dir_okay=False)
    ],
    settings: Annotated[Path | None, typer.Option(help="The laptops' settings.", exists=True, dir_okay=False)] = None,
    system: Annotated[System, typer.Option(help="The laptops' system.")] = System.windows,
    python: Annotated[str, typer.Option(help="The laptops' Python. Default: the newest that works there.")] = "",
    gpu: Annotated[bool, typer.Option("--gpu", help="Take the runtime for NVIDIA GPUs.")] = False,
    app: Annotated[
        Path | None, typer.Option(help="fieldassist's source or wheel. Default: the one installed here.", exists=True)
    ] = None,
) -> None:
    """Make a folder from which a laptop installs everything with no network. This downloads wheels with pip.

    \b
    fieldassist bundle E:/fieldassist --from published --trust it.key.pub --settings settings.toml
    """
    from kg_snapshot.publishing.bundle import holds_secret, installed_project, write_bundle
    from kg_snapshot.publishing.wheels import Target

    if (python := python or PYTHONS[system][0]) not in PYTHONS[system]:
        raise typer.BadParameter(f"--python must be {' or '.join(PYTHONS[system])} on {system}")
    extras = ["gpu" if gpu else "cpu", "voice"]
    write_bundle(out, published, keys, settings, app or installed_project(), Target(system, python), extras, say)
    if system == System.windows:
        say(f"Made {out}. On each laptop, run install.cmd in it.")
        say(f"For laptops without Python {python}, add python-{python}.N-amd64.exe from python.org to the folder.")
    else:
        say(f"Made {out}. On each laptop, run: python{python} install.py")
    if settings and holds_secret(read_settings(settings)):
        say("Its settings.toml holds a token or password: hand the folder to your own people only.", "yellow")
