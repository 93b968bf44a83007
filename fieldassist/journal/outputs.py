"""Where exports and backups go. None ever takes the place of a file that is there."""

from itertools import count
from pathlib import Path

from fieldassist.journal.errors import JournalError
from fieldassist.journal.times import now


def new_file(target: str | Path, stem: str, suffix: str) -> Path:
    """In a folder, the file is named by the date and time."""
    path = Path(target).expanduser().absolute()
    if path.is_dir():
        names = (f"{stem}-{now():%Y-%m-%d-%H%M}{f'-{copy}' * (copy > 1)}{suffix}" for copy in count(1))
        return next(path / name for name in names if not (path / name).exists())
    if path.exists():
        raise JournalError(f"{path} exists already, and was left as it is. Give another name, or a folder.")
    if not path.parent.is_dir():  # a drive that is not plugged in must not be made up as a folder
        raise JournalError(f"There is no folder {path.parent}.")
    if path.suffix.lower() != suffix:
        raise JournalError(f"There is no folder {path}. Give one that exists, or a file name that ends in {suffix}.")
    return path
