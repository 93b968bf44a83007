"""Data goes to stdout; progress and errors go to stderr. No text is ever read as markup."""

import json
from collections.abc import Callable, Iterable, Sequence

from rich.console import Console
from rich.progress import track

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(message: str, style: str = "") -> None:
    err.print(message, style=style, soft_wrap=True)


def print_json(data: object, indent: int | None = None) -> None:
    print(json.dumps(data, ensure_ascii=False, indent=indent), flush=True)


def progress[Item](description: str) -> Callable[[Sequence[Item]], Iterable[Item]]:
    return lambda items: track(items, description, console=err)
