"""Short runs of the proofs in scripts/stress_sync.py, which stop at any answer that is not wholly old or new."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "stress_sync.py"
pytestmark = pytest.mark.skipif(os.name == "nt", reason="the proofs fork")


def prove(proof, rounds, within=()):
    command = [*within, sys.executable, SCRIPT, proof, f"--rounds={rounds}"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_kills(home):
    assert sum(map(int, re.findall(r"(\d+) killed", prove("kills", 3)))) == 3


def test_two_syncs_at_once(home):
    assert "1 both succeeded" in prove("twice", 1)


def test_a_full_disk(home):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], check=False).returncode:
        pytest.skip("no mount namespace can be made here")
    assert "disk is full: old" in prove("full-disk", 4, ["unshare", "-rm"])
