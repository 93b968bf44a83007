"""How the benchmark sums times up."""

from collections.abc import Sequence

import numpy as np


def spread(seconds: Sequence[float]) -> tuple[str, str]:
    """The median and the 95th percentile."""
    median, slow = 1000 * np.percentile(seconds, [50, 95])
    return f"{median:,.0f} ms", f"{slow:,.0f} ms"


def ratios(theirs: Sequence[float], ours: Sequence[float]) -> tuple[str, str]:
    """Of the medians, and of the 95th percentiles."""
    median, slow = np.percentile(theirs, [50, 95]) / np.percentile(ours, [50, 95])
    return f"{median:.1f}×", f"{slow:.1f}×"
