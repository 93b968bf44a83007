"""95% intervals and paired differences. What is resampled is the question, since its sentences are not independent."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
_Z = 1.959964
Tally = Sequence[float]  # what one question adds to a figure; for a ratio, to its numerator and its denominator
Statistic = Callable[[NDArray[np.float64]], float]  # of the tallies' sum


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Difference(Estimate):
    p: float  # of one as large, were the two alike


def ratio(total: NDArray[np.float64]) -> float:
    return float(total[0] / total[1]) if total[1] else math.nan


def wilson(hits: float, count: int) -> Estimate:
    centre = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4) / (count + _Z**2)
    return Estimate(hits / count, max(0, centre - half), min(1, centre + half))


def estimate(tallies: Sequence[Tally], statistic: Statistic = ratio) -> Estimate | None:
    """By the bootstrap; by Wilson's formula for yes or no, and where every resample agrees, which proves little."""
    rows, rng = np.array(tallies, np.float64), np.random.default_rng(0)
    if math.isnan(value := statistic(rows.sum(axis=0))):
        return None
    if not np.isin(rows, (0, 1)).all():
        low, high = _middle([statistic(_drawn(rng, len(rows)) @ rows) for _ in range(RESAMPLES)])
        if high - low > 1e-6:
            return Estimate(value, low, high)
    count = max(1, int(np.count_nonzero(rows[:, 1])))
    return replace(wilson(min(max(value, 0), 1) * count, count), value=value)


def difference(first: Sequence[Tally], second: Sequence[Tally], statistic: Statistic = ratio) -> Difference | None:
    """First less second, on the same questions: a paired bootstrap, and a permutation test that swaps answers."""
    ours, theirs, rng = np.array(first, np.float64), np.array(second, np.float64), np.random.default_rng(0)
    value = statistic(ours.sum(axis=0)) - statistic(theirs.sum(axis=0))
    if math.isnan(value):
        return None
    resampled, as_large = [], 0
    for _ in range(RESAMPLES):
        weights, kept = _drawn(rng, len(ours)), rng.integers(0, 2, len(ours))
        resampled.append(statistic(weights @ ours) - statistic(weights @ theirs))
        swapped = statistic(kept @ ours + (1 - kept) @ theirs) - statistic(kept @ theirs + (1 - kept) @ ours)
        as_large += not abs(swapped) < abs(value) - 1e-12
    return Difference(value, *_middle(resampled), (as_large + 1) / (RESAMPLES + 1))


def _drawn(rng: np.random.Generator, count: int) -> NDArray[np.intp]:
    """How often each question is in one resample."""
    return np.bincount(rng.integers(0, count, count), minlength=count)


def _middle(values: Sequence[float]) -> tuple[float, float]:
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return float(low), float(high)
