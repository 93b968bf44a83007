"""TensorRT engines: where each is cached, and whether it has earned its place. `engine_building` makes them."""

import functools
import hashlib
import importlib
import importlib.metadata
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fieldassist.errors import InstallError
from fieldassist.files import Versioned, read_versioned
from fieldassist.models.references import Reference
from fieldassist.models.sessions import gpu
from fieldassist.models.sessions.library import TENSORRT, open_graph, runtime

LIBRARIES = "tensorrt-cu13-libs"

cache: Path | None = None  # no engine is used until a home has named its folder


class Verdict(Versioned):
    used: bool = False
    reason: str
    attempts: int
    final: bool = False


@functools.cache
def tensorrt_version() -> str | None:
    """ONNX Runtime's provider is linked against TensorRT 10."""
    versions = (found.version for found in importlib.metadata.distributions(name=LIBRARIES))
    return next((version for version in versions if version.startswith("10.")), None)


def open_tensorrt(path: Path, settings: Mapping[str, str] | None = None) -> Any:
    importlib.import_module("tensorrt_libs")  # which loads the libraries
    return open_graph(path, TENSORRT, settings)


class Engine:
    """Its file is a graph of one node that holds the built engine, so opening it can never start a build."""

    def __init__(self, folder: Path, reference: Reference) -> None:
        made_for = (gpu.card(), runtime().__version__, tensorrt_version(), reference.header.graph, reference.ranges)
        self.folder = folder / hashlib.sha256(repr(made_for).encode()).hexdigest()[:16]
        self.file = self.folder / "engine.onnx"
        self.verdict_file = self.folder / "verdict.json"

    def verdict(self) -> Verdict | None:
        with suppress(InstallError, OSError):
            verdict = read_versioned(Verdict, self.verdict_file, "")
            return verdict if self.file.is_file() or not verdict.used else None
        return None


def approved(reference: Reference) -> Engine | None:
    if not (cache and tensorrt_version()):
        return None
    engine = Engine(cache, reference)
    return engine if (verdict := engine.verdict()) and verdict.used else None
