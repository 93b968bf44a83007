"""What the evaluations share: their cases, and how figures are printed."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import binomtest

CASES = Path(__file__).with_name("cases")


def read_cases(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def share(outcomes: Iterable[object]) -> str:
    """With its Wilson 95% interval."""
    flags = list(map(bool, outcomes))
    if not flags:
        return "0/0"
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{sum(flags)}/{len(flags)} = {np.mean(flags):.1%} ({low:.1%}–{high:.1%})"


def mean_with_interval(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values) / np.sqrt(len(values)):.3f}"


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def recall_precision_f1(found: set[str], right: set[str]) -> tuple[float, float, float]:
    hits = len(found & right)
    return hits / len(right), hits / max(1, len(found)), 2 * hits / (len(found) + len(right))


def write_weights(path: Path, weights: dict[str, float]) -> None:
    path.write_text(
        json.dumps({name: round(float(value), 3) for name, value in weights.items()}, indent=1) + "\n", encoding="utf-8"
    )
