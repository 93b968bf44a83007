"""The `fieldassist` command."""

import io
import sys

import typer

from fieldassist import FieldassistError
from fieldassist.cli import ask, setup, snapshot
from fieldassist.cli.console import say

app = typer.Typer(
    help='An offline crop-health assistant. Try: fieldassist ask "How do I control late blight in potato?"',
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(ask.ask)
app.command()(setup.setup)
app.command()(setup.doctor)
app.add_typer(snapshot.app, name="snapshot")


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows a pipe is not UTF-8 by default
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        app(prog_name="fieldassist")
    except (FieldassistError, OSError) as error:
        say(str(error), "red")
        sys.exit(1)
