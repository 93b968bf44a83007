"""`fieldassist trust`, `sync` and `rollback`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import BarColumn, DownloadColumn, Progress, TransferSpeedColumn

from fieldassist.cli.console import err, out, print_json, say
from fieldassist.home import Home

UNREACHABLE = 3


def trust(
    key: Annotated[Path | None, typer.Argument(help="IT's public key.", exists=True, dir_okay=False)] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Never accept this key again.")] = False,
) -> None:
    """Accept releases that this key signs. With no key, list the trusted ones.

    \b
    fieldassist trust it.key.pub
    """
    from fieldassist.sync.keyring import read_public_key, revoke_key, trust_key
    from fieldassist.sync.signatures import fingerprint
    from fieldassist.sync.state import read_state

    home = Home.locate()
    if key:
        (revoke_key if revoke else trust_key)(home, read_public_key(key))
    elif revoke:
        raise typer.BadParameter("give the key to revoke")
    known = read_state(home).trust
    lines = [f"trusted {fingerprint(each)}" for each in known.keys] or ["No key is trusted."]
    print("\n".join(lines + [f"revoked {fingerprint(each)}" for each in known.revoked]))


def sync(
    source: Annotated[str | None, typer.Argument(help="A folder or URL. Default: source in settings.toml.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the result as JSON.")] = False,
) -> None:
    """Take IT's newest release. Exits with 0 when up to date, 3 when there is no link, and 1 on any other fault.

    \b
    fieldassist sync
    fieldassist sync E:/published
    """
    from fieldassist import sync as updates

    try:
        with download_bar() as progress:
            result = updates.sync(Home.locate(), source, progress)
    except updates.Unreachable as error:
        say(str(error), "yellow")
        raise typer.Exit(UNREACHABLE) from None
    if as_json:
        print_json(asdict(result))
    elif result.changed:
        lines = [f"Updated to {result.version} ({result.fetched / 1e6:.2f} MB fetched).", *result.news]
        out.print("\n".join(lines), soft_wrap=True)
    else:
        held = f"Staying on {result.version} after a rollback, until IT publishes a newer release."
        out.print(held if result.held else f"Up to date: {result.version}.", soft_wrap=True)


def rollback() -> None:
    """Go back to the previous version, until IT publishes a newer release. Bans and withdrawals stay in force."""
    from fieldassist import sync as updates

    version = updates.rollback(Home.locate()).version
    out.print(f"Back on {version}, until IT publishes a newer release.", soft_wrap=True)


@contextmanager
def download_bar() -> Iterator[Callable[[int, int], None]]:
    columns = "Fetching", BarColumn(), DownloadColumn(), TransferSpeedColumn()
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
