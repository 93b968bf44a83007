"""Makes a virtual environment with nothing but Python."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PYTHONS = ("3.14", "3.13") if sys.platform == "linux" else ("3.13",)  # as pyproject.toml explains


def run(*command: str | Path) -> None:
    try:
        status = subprocess.run(command, cwd=ROOT, check=False).returncode
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)


def fitting_python() -> list[str]:
    """This one if it will do, or else an installed one that will."""
    if "{}.{}".format(*sys.version_info) in PYTHONS:
        return [sys.executable]
    for version in PYTHONS:
        command = ["py", f"-{version}"] if os.name == "nt" else [f"python{version}"]
        if shutil.which(command[0]) and not subprocess.run([*command, "-V"], cwd=ROOT, capture_output=True).returncode:
            return command
    sys.exit(f"fieldassist's libraries need Python {' or '.join(PYTHONS)} here. Install it, and run this again.")


def install(folder: Path, *requirements: str) -> Path:
    """Returns the folder of the environment's programs."""
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    if not any(programs.glob("pip*")):
        run(*fitting_python(), "-m", "venv", folder)
    run(programs / "python", "-m", "pip", "install", *requirements)
    return programs
