"""Where the scripts find their cases, and how they print what `kg_snapshot.evaluation` measures."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from kg_snapshot.evaluation.intervals import wilson

CASES = Path(__file__).with_name("cases")


def read_cases(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def share(outcomes: Iterable[object]) -> str:
    """With its Wilson 95% interval."""
    flags = list(map(bool, outcomes))
    if not flags:
        return "0/0"
    found = wilson(sum(flags), len(flags))
    return f"{sum(flags)}/{len(flags)} = {found.value:.1%} ({found.low:.1%}–{found.high:.1%})"


def mean_with_interval(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values) / np.sqrt(len(values)):.3f}"


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def write_weights(path: Path, weights: dict[str, float]) -> None:
    path.write_text(
        json.dumps({name: round(float(value), 3) for name, value in weights.items()}, indent=1) + "\n", encoding="utf-8"
    )
