"""Installs or upgrades fieldassist from this folder, for this user, with no network and no admin rights.

`fieldassist bundle` copies this file into the folder. It runs on a bare Python.
"""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import venv
from pathlib import Path

WINDOWS = os.name == "nt"


def run(*command: "str | Path") -> None:
    variables = os.environ | {"PIP_CONFIG_FILE": os.devnull}  # a laptop's own pip settings have no say
    if subprocess.run(command, env=variables, check=False).returncode:
        sys.exit("The install stopped; the lines above say why. It is safe to run it again.")


def check_python(bundle: Path) -> None:
    made_for = json.loads((bundle / "bundle.json").read_bytes())
    system = {"Darwin": "macos"}.get(platform.system(), platform.system().lower())
    python = ".".join(platform.python_version_tuple()[:2])
    if (made_for["system"], made_for["python"]) != (system, python):
        sys.exit(f"This folder is for Python {made_for['python']} on {made_for['system']}, not {python} on {system}.")


def install_app(bundle: Path, versions: Path) -> Path:
    """Each version has an environment of its own, so a failed upgrade leaves the old one working."""
    requirements = bundle / "requirements.txt"
    environment = versions / hashlib.sha256(requirements.read_bytes()).hexdigest()[:12]
    programs = environment / ("Scripts" if WINDOWS else "bin")
    if not (environment / "installed").exists():
        print("Installing the app.", flush=True)
        venv.create(environment, clear=True, with_pip=True, symlinks=not WINDOWS)
        offline = ["--no-index", "--no-deps", "--require-hashes", "--disable-pip-version-check", "--quiet"]
        pip = (programs / "python", "-I", "-m", "pip", "--isolated")
        run(*pip, "install", *offline, "--find-links", (bundle / "wheels").as_uri(), "-r", requirements)
    (environment / "installed").touch()
    return programs


def write_launcher(programs: Path) -> Path:
    if WINDOWS:
        # This folder is on every user's PATH. The variable keeps a name such as José out of the file.
        local = Path(os.environ["LOCALAPPDATA"])
        launcher = local / "Microsoft" / "WindowsApps" / "fieldassist.cmd"
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.write_text(f'@"%LOCALAPPDATA%\\{programs.relative_to(local)}\\fieldassist.exe" %*\n', "ascii")
    else:
        launcher = Path.home() / ".local" / "bin" / "fieldassist"
        launcher.parent.mkdir(parents=True, exist_ok=True)
        launcher.unlink(missing_ok=True)
        launcher.symlink_to(programs / "fieldassist")
    return launcher


def remove_old(versions: Path, current: Path) -> None:
    """The version before stays, since it may be running."""
    others = [marker for marker in versions.glob("*/installed") if marker.parent != current]
    for marker in sorted(others, key=lambda marker: marker.stat().st_mtime)[:-1]:
        marker.unlink()
        shutil.rmtree(marker.parent, ignore_errors=True)


def main() -> None:
    bundle = Path(__file__).resolve().parent
    check_python(bundle)
    base = Path(os.environ["LOCALAPPDATA"], "Programs") if WINDOWS else Path.home() / ".local" / "lib"
    programs = install_app(bundle, base / "fieldassist")
    run(programs / "python", "-I", "-X", "utf8", "-m", "kg_snapshot.publishing.enrol", bundle)
    launcher = write_launcher(programs)
    remove_old(base / "fieldassist", programs.parent)
    print(f"Ready. Start it with: {'fieldassist' if shutil.which('fieldassist') else launcher}")


if __name__ == "__main__":
    main()
