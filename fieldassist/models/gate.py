"""The parity gate's figures and limits, which the export and the laptop share."""

from collections.abc import Mapping, Sequence

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.errors import FieldassistError

ANSWER_TOKENS = 2000
Report = dict[str, float]
Limits = dict[str, tuple[float, float]]

FULL_PRECISION: Limits = {
    "drafted_top1": (1, 1),
    "packed_top1": (1, 1),
    "drafted_max_logit_error": (0, 1e-3),
    "packed_max_logit_error": (0, 1e-3),
}
REDUCED_PRECISION: Limits = {
    "drafted_tokens": (ANSWER_TOKENS, np.inf),
    "drafted_top1": (0.97, 1),
    "packed_top1": (0.97, 1),
    "drafted_kl": (-np.inf, 0.02),
    "packed_kl": (-np.inf, 0.02),
    "entropy_rank_correlation": (0.95, np.inf),
}


class ParityError(FieldassistError):
    pass


def failures(report: Mapping[str, float], limits: Limits) -> str:
    """Empty if every figure is within its limits."""
    return "; ".join(
        f"{figure} is {report[figure]:.4g}, " + (f"above {high:g}" if report[figure] > high else f"below {low:g}")
        for figure, (low, high) in limits.items()
        if not low <= report[figure] <= high  # NaN fails too
    )


def require(report: Report, limits: Limits) -> Report:
    if failed := failures(report, limits):
        raise ParityError(failed)
    return report


def log_sum_exp(logits: Floats) -> Floats:
    """[rows, 1]."""
    peak = logits.max(axis=-1, keepdims=True)
    return np.asarray(peak + np.log(np.exp(logits - peak).sum(axis=-1, keepdims=True)))


def rank_correlation(first: Sequence[float], second: Sequence[float]) -> float:
    return float(np.corrcoef(np.argsort(first).argsort(), np.argsort(second).argsort())[0, 1])


class Tally:
    """How far a decoder's logits lie from PyTorch's, over many steps."""

    def __init__(self) -> None:
        self.tokens = 0
        self._agreed = 0
        self._divergence = 0.0
        self._errors: list[float] = []

    def add(self, reference: Floats, logits: Floats, agreed: int) -> None:
        """Both are [steps, choices]. At `agreed` steps, both would write the same token."""
        log_p, log_q = (scores - log_sum_exp(scores) for scores in (reference, logits))
        self.tokens += len(logits)
        self._agreed += agreed
        self._divergence += float((np.exp(log_p) * (log_p - log_q)).sum(dtype=np.float64))
        self._errors.append(float(np.abs(reference - logits).max()))

    def report(self, path: str) -> Report:
        return {
            f"{path}_tokens": self.tokens,
            f"{path}_top1": self._agreed / self.tokens,
            f"{path}_kl": self._divergence / self.tokens,
            f"{path}_max_logit_error": float(np.max(self._errors)),
        }


def decoder_report(drafted: Tally, packed: Tally, correlations: Sequence[float]) -> Report:
    ranks = {"entropy_rank_correlation": float(np.mean(correlations))}
    return drafted.report("drafted") | packed.report("packed") | ranks
