r"""Finds photos in what a terminal pastes when files are dropped on it.

'/home/ana/leaf 1.jpg'          GNOME Terminal, Konsole, VS Code
/Users/ana/leaf\ 1.jpg          macOS Terminal, iTerm2
"C:\Users\Ana\leaf 1.jpg"       Windows Terminal, the Windows console, and Explorer's "Copy as path"
& 'C:\Users\Ana\leaf 1.jpg'     VS Code with PowerShell
file:///home/ana/leaf%201.jpg   a file manager's "Copy"
/home/ana/leaf 1.jpg            kitty, Alacritty, and Finder's "Copy as Pathname"
"""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

LONGEST_DROP = 20_000
MOST_TRIES = 300
# Not `photos.files.SUFFIXES` at first, which would load Pillow for every question.
_ENDING = re.compile(r"""\.([a-z]{3,4})['"]?(?=$|[\s'"?,]|[/~]|[a-z]:\\)""", re.IGNORECASE)
_START = re.compile(r"""(?:& )?['"]|file:|~?/|\.\.?[/\\]|[a-z]:[/\\]|\\\\|(?<!\S)\S""", re.IGNORECASE)
_ABSOLUTE = re.compile(r"""(?:& )?['"]?(?:file:|~?/|[a-z]:[/\\]|\\\\)""", re.IGNORECASE)


def dropped_photos(text: str) -> tuple[list[Path], str]:
    """The photos, and the text around them. The disk settles where a path with spaces starts."""
    photos, rest, done = [], [], 0
    for ending in _ENDING.finditer(text[:LONGEST_DROP]):
        from fieldassist.photos.files import SUFFIXES

        if f".{ending[1].lower()}" in SUFFIXES and (found := _photo_ending(text, done, ending.end())):
            photos.append(found[1])
            rest.append(text[done : found[0]])
            done = ending.end()
    return photos, " ".join(" ".join([*rest, text[done:]]).split()) if photos else text


def _photo_ending(text: str, earliest: int, end: int) -> tuple[int, Path] | None:
    starts = [found.start() for found in _START.finditer(text, earliest, end)][-MOST_TRIES:]
    for start in starts:
        for path in _readings(text[start:end]):
            if os.path.isfile(path):  # noqa: PTH113 - it does not raise for a name that is too long
                return start, Path(path).absolute()
    # A whole path to a file that is not there is still no question: it is reported as a missing photo.
    for start in starts:
        if _ABSOLUTE.match(text, start) and (start == earliest or text[start - 1].isspace()):
            return start, Path(next(_readings(text[start:end])))
    return None


def _readings(typed: str) -> Iterator[str]:
    bare = typed.removeprefix("& ")
    quoted = len(bare) > 1 and bare[0] == bare[-1] and bare[0] in "'\""
    inner = bare[1:-1] if quoted else bare
    if inner.lower().startswith("file:"):
        from urllib.request import url2pathname

        with suppress(ValueError, OSError):
            yield url2pathname(urlsplit(inner).path)
    forms = [inner, inner.replace("''", "'")]  # PowerShell doubles a quote
    with suppress(ValueError):
        forms += shell if len(shell := shlex.split(bare)) == 1 else []
    for form in forms:
        yield os.path.expanduser(form) if form.startswith("~/") else form  # noqa: PTH111
    if os.name != "nt" and (drive := re.match(r"([a-z]):\\", inner, re.IGNORECASE)):  # Linux inside Windows
        yield f"/mnt/{drive[1].lower()}/" + inner[3:].replace("\\", "/")
    if os.name == "nt" and (drive := re.match(r"/(?:cygdrive/)?([a-z])/", forms[-1])):  # Git Bash
        yield f"{drive[1]}:/{forms[-1][drive.end() :]}"
