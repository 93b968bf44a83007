"""The `fieldassist` command."""

import atexit
import gc
import io
import sys
from typing import TYPE_CHECKING

from fieldassist.errors import FieldassistError

if TYPE_CHECKING:
    import typer


def commands() -> "typer.Typer":
    """Imported here, so that the app need not wait for them."""
    import typer

    from fieldassist.cli import ask, bundle, evaluate, journal, setup, snapshot, sync, tank

    app = typer.Typer(
        help="An offline crop-health assistant. With no command, it opens the app.\n\n"
        'Try: fieldassist ask "How do I control late blight in potato?"',
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for command in (ask.ask, tank.tank, setup.setup, setup.doctor, sync.trust, sync.sync, sync.rollback, bundle.bundle):
        app.command()(command)
    app.command("eval")(evaluate.evaluate)
    app.add_typer(journal.app, name="journal")
    app.add_typer(snapshot.app, name="snapshot")
    return app


def open_app() -> int:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise FieldassistError(
            'The app needs a terminal. From a script or a pipe, use `fieldassist ask "QUESTION"`; '
            "`fieldassist --help` lists the commands."
        )
    from fieldassist.app.main import run
    from fieldassist.home import Home

    return run(Home.locate())


def main() -> None:
    atexit.register(gc.freeze)  # a last collection would add a tenth of a second to every command
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows a pipe is not UTF-8 by default
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        sys.exit(commands()(prog_name="fieldassist") if sys.argv[1:] else open_app())
    except (FieldassistError, OSError) as error:
        from fieldassist.cli.console import say

        say(str(error), "red")
        sys.exit(1)
