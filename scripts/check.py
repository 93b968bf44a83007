"""Installs the developer's tools into .venv-dev and runs the tests. Arguments go to pytest."""

import sys

from environment import ROOT, install, run

programs = install(ROOT / ".venv-dev", "--quiet", "--no-compile", "-r", "scripts/requirements.txt", "--editable", ".")
run(programs / "python", "-m", "pytest", *sys.argv[1:])
