"""Hashed, versioned and atomically written files: what packs, snapshots and the pointer share."""

import ctypes
import hashlib
import json
import os
import secrets
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import BaseModel, StringConstraints

from fieldassist.errors import InstallError, first_fault

# One path component, so that no manifest can point outside its folder.
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
PRIVATE = 0o600


class Versioned(BaseModel):
    """A stored document. The default of `format` is the newest that this release reads."""

    format: int = 1


def parse_versioned[Document: Versioned](kind: type[Document], content: bytes, name: str, mend: str) -> Document:
    try:
        fields = json.loads(content)
        stored = Versioned.model_validate(fields).format
        if stored > kind.model_fields["format"].default:
            raise InstallError(f"{name} has format {stored}, newer than this release reads. Upgrade fieldassist.")
        return kind.model_validate(fields)
    except ValueError as error:
        raise InstallError(f"{name} is damaged ({first_fault(error)}). {mend}") from error


def read_versioned[Document: Versioned](kind: type[Document], path: Path, mend: str) -> Document:
    if not path.is_file():
        raise InstallError(f"{path} is missing. {mend}")
    return parse_versioned(kind, path.read_bytes(), str(path), mend)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def replacing(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole and on the disk. After a failure nothing is left of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    staged = path.with_name(f"{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _rename(staged, path)
    finally:
        staged.unlink(missing_ok=True)


def _rename(staged: Path, path: Path) -> None:
    for _ in range(20 if os.name == "nt" else 0):  # Windows refuses while a reader or a virus scanner has it open
        with suppress(PermissionError):
            staged.replace(path)
            return
        time.sleep(0.1)
    staged.replace(path)


def write_atomically(path: Path, content: bytes, mode: int = 0o666) -> None:
    with replacing(path, mode) as file:
        file.write(content)


def write_document(path: Path, document: BaseModel) -> None:
    write_atomically(path, document.model_dump_json(indent=1).encode())


def native_path(path: Path) -> Path:
    """For Kùzu and Vosk, which on Windows open only ASCII paths: a user named José has the short name JOS~1."""
    if sys.platform == "win32" and not str(path).isascii():
        short = ctypes.create_unicode_buffer(2**15)
        if ctypes.windll.kernel32.GetShortPathNameW(str(path.parent), short, len(short)):  # the file may be new
            return Path(short.value, path.name)
    return path
