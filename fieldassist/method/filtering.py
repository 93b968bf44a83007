"""Chooses the paths that answer a question, by similarity and entropy gain together.

The paper's filter has one threshold for every question. Here the bar is set by the question's best path, so a
broad question keeps many and a narrow one few. The weights come from `scripts/fit_filter.py`.
"""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.method import prompts
from fieldassist.method.entropy import answer_entropy
from fieldassist.models.decoder import Context
from fieldassist.text import content_stems

PROBE_TOKENS = 8
MOST_PROBED = 12
MOST_KEPT = 14
PROBE_BAR = 0.15  # as shares of the best path's score
KEEP_BAR = 0.45
FEATURES = (
    "bias",
    "fits_intent",
    "log_belief",
    "fits_broad_question",
    "second_hop",
    "lift",
    "lift_gap",
    "lift_gap_x_best_lift",
    "nearness_gap",
    "nearness_gap_x_best_nearness",
    "overlap",
    "overlap_gap",
    "other_part",
    "fits_intent_x_best_nearness",
    "fits_intent_x_best_overlap",
)


@dataclass(frozen=True)
class Path:
    facts: tuple[Fact, ...]
    fits_intent: bool

    @property
    def end(self) -> Fact:
        return self.facts[-1]

    @property
    def text(self) -> str:
        return " ".join(fact.full_text for fact in self.facts)


@dataclass(frozen=True)
class Weighing:
    """Each array has a row for each path."""

    paths: Sequence[Path]
    vectors: Floats
    similarity: Floats
    features: Floats
    gain: Floats  # NaN where not probed

    @property
    def relative_gain(self) -> Floats:
        """Against the mean of the probed paths, since the gains' level differs from question to question."""
        probed = ~np.isnan(self.gain)
        return np.where(probed, self.gain - self.gain[probed].sum() / max(1, int(probed.sum())), 0).astype(np.float32)

    @functools.cached_property
    def scores(self) -> Floats:
        fitted = weights()
        logits = self.features @ np.array([fitted[name] for name in FEATURES], np.float32)
        return np.asarray(1 / (1 + np.exp(-logits - fitted["entropy_gain"] * self.relative_gain)), np.float32)

    def best(self, bar: float = KEEP_BAR, most: int = MOST_KEPT) -> list[int]:
        leaders = np.argsort(-self.scores, kind="stable")[:most]
        return sorted(leaders[self.scores[leaders] >= bar * self.scores.max()].tolist())

    @property
    def crowded_out(self) -> int:
        return len(self.best(most=len(self.paths))) - len(self.best())


@functools.cache
def weights() -> dict[str, float]:
    return dict(json.loads(files("fieldassist.method").joinpath("filter_weights.json").read_bytes()))


def weigh(
    knowledge: Knowledge,
    paths: Sequence[Path],
    question: str,
    plain_question: str,
    detail: str,
    belief: Sequence[float],
) -> Weighing:
    """`plain_question` asks the same with no detail, and `detail` is what the question adds to it.

    `belief` is how likely each path's relation is the one asked for. Names are in neither signal: they make every
    path that repeats them look near, asked about or not.
    """
    vectors = knowledge.vectors([path.end.full_text for path in paths])
    similarity, plain, nearness = knowledge.encoder.embed([question, plain_question, detail]) @ vectors.T
    lift = (similarity - plain - np.median(similarity - plain)) * bool(detail)
    nearness = (nearness - np.median(nearness)) * bool(detail)
    asked = set(content_stems(detail))
    shared = [asked.intersection(content_stems(f"{path.end.full_text} {path.end.part}")) for path in paths]
    parts = {path.end.part for path in paths if asked.intersection(content_stems(path.end.part))}
    spread = Counter(stem for stems in shared for stem in stems)
    overlap = np.sqrt([sum(1 / spread[stem] for stem in stems) for stems in shared])
    fits = np.array([path.fits_intent for path in paths])
    lift_gap, nearness_gap, overlap_gap = (np.minimum(row - row[fits].max(), 0) for row in (lift, nearness, overlap))
    columns = (
        np.ones(len(paths)),
        fits,
        np.log(np.add(belief, 0.005)),
        fits * (not detail),
        [len(path.facts) > 1 for path in paths],
        lift,
        lift_gap,
        lift_gap * lift.max(),
        nearness_gap,
        nearness_gap * nearness.max(),
        overlap,
        overlap_gap,
        [bool(parts and path.end.part) and path.end.part not in parts for path in paths],
        fits * nearness.max(),
        fits * overlap.max(),
    )
    unprobed = np.full(len(paths), np.nan, np.float32)
    return Weighing(paths, vectors, similarity, np.column_stack(columns).astype(np.float32), unprobed)


def with_entropy(weighing: Weighing, context: Context, question: str) -> Weighing:
    """Adds I = H(Y|Q) - H(Y|Q,K) for the paths that still have a chance."""
    chat, shortlist = context.decoder.chat, weighing.best(PROBE_BAR, MOST_PROBED)
    texts = [None, *(weighing.paths[index].text for index in shortlist)]
    branches = [prompts.probe_branch(chat, text) for text in texts]
    entropy = answer_entropy(context, prompts.probe_prefix(chat, question), branches, PROBE_TOKENS)
    gain = weighing.gain.copy()
    gain[shortlist] = entropy[0] - entropy[1:]
    return Weighing(weighing.paths, weighing.vectors, weighing.similarity, weighing.features, gain)
