"""Makes a virtual environment with nothing but Python."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*command: str | Path) -> None:
    try:
        status = subprocess.run(command, cwd=ROOT, check=False).returncode
    except KeyboardInterrupt:
        status = 130
    if status:
        sys.exit(status)


def install(folder: Path, *requirements: str) -> Path:
    """Returns the folder of the environment's programs."""
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"fieldassist needs Python 3.11 to 3.13, and this is {sys.version.split()[0]}.")
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    if not any(programs.glob("pip*")):
        venv.create(folder, with_pip=True, symlinks=os.name != "nt")
    run(programs / "python", "-m", "pip", "install", *requirements)
    return programs
