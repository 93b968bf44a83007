"""Scores that need torch. They run in a process of the export package's, which may not use the network."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Literal

from fieldassist.errors import InstallError

Judge = Literal["bertscore", "entailment"]
_NEEDS: dict[Judge, tuple[str, str]] = {"bertscore": ("bert_score", "bert-score"), "entailment": ("transformers",) * 2}


def judged(judge: Judge, model: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """For each text and its reference or premise, a score up to 1."""
    module, package = _NEEDS[judge]
    if not (find_spec("torch") and find_spec(module)):
        raise InstallError(
            f"This score needs torch and {package}, which a laptop does not have. "
            "Run `fieldassist eval` in the workstation's environment (docs/evaluation.md)."
        )
    done = subprocess.run(
        [sys.executable, "-P", "-m", "fieldassist_export.judges", judge, model],
        input=json.dumps(pairs).encode(),
        stdout=subprocess.PIPE,
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        check=False,
    )
    if done.returncode:
        raise InstallError(f"Scoring with {model} failed; the lines above say why.")
    return list(json.loads(done.stdout))
