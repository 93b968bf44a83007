"""Runs the exporter in a pinned environment of its own, so that torch never enters the laptop's."""

import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.models.pack import Pack

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CPU_DECODER = "HuggingFaceTB/SmolLM2-360M-Instruct"
GPU_DECODER = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
_PACKAGES = ("fieldassist", "kg_snapshot", "fieldassist_export")
_RESUME = "Run the same command again to go on from where it stopped."


@dataclass(frozen=True)
class Recipe:
    encoder: str = ENCODER
    decoder: str = CPU_DECODER
    precision: str = "int8"
    gpu_decoder: str = ""

    @classmethod
    def of(cls, pack: Pack) -> "Recipe":
        decoder = pack.variant("decoder")
        on_gpu = pack.variant("decoder", "cuda").source if pack.has("decoder", "cuda") else ""
        return cls(pack.variant("encoder").source, decoder.source, decoder.precision, on_gpu)

    def arguments(self) -> list[str]:
        return [f"--{name.replace('_', '-')}={value}" for name, value in vars(self).items() if value]


def _package_folder(name: str) -> Path:
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin
    return Path(spec.origin).parent


def export_pack(arguments: Sequence[str], work: Path, out: Path) -> None:
    """`work` holds the environment and the downloads. It is kept after a failure, so that a rerun resumes."""
    environment = work / "environment"
    python = environment / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    requirements = _package_folder("fieldassist_export") / "requirements.txt"
    ready = environment / "installed.txt"
    if not ready.is_file() or ready.read_bytes() != requirements.read_bytes():
        venv.create(environment, with_pip=True, symlinks=os.name != "nt")
        _run(
            [str(python), "-m", "pip", "install", "--no-compile", "-r", str(requirements)],
            "Installing the exporter",
        )
        shutil.copyfile(requirements, ready)
    # Copies, since the folder that holds them here also holds this environment's libraries.
    for name in _PACKAGES:
        shutil.rmtree(work / "source" / name, ignore_errors=True)
        shutil.copytree(_package_folder(name), work / "source" / name)
    variables = {"PYTHONPATH": str(work / "source"), "HF_HUB_DISABLE_TELEMETRY": "1"}
    _run(
        [str(python), "-P", "-m", "fieldassist_export", f"--out={out}", *arguments],
        "The export",
        variables,
    )
    shutil.rmtree(work, ignore_errors=True)


def _run(command: list[str], step: str, variables: dict[str, str] | None = None) -> None:
    inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    if subprocess.run(command, env=inherited | (variables or {}), stdout=sys.stderr, check=False).returncode:
        raise InstallError(f"{step} failed; the lines above say why. {_RESUME}")
