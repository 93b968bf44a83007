"""How unsure the decoder is of its answer under each path (Jiang, Yan and Liu 2025), all paths at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.models.decoder import Context, Prediction

PREFIX = -1  # the owner of the cache slots that every branch sees


class ProbeStep(NamedTuple):
    branches: range
    prediction: Prediction


def probe(
    context: Context, prefix: Sequence[int], branches: Sequence[Sequence[int]], steps: int
) -> Iterator[ProbeStep]:
    """Greedily continue every branch for `steps` tokens, packed into one sequence behind one prefix."""
    room = context.decoder.config.capacity - len(prefix)
    start = 0
    while start < len(branches):
        sizes = np.cumsum([len(branch) + steps for branch in branches[start:]])
        group = range(start, start + max(1, int((sizes <= room).sum())))
        for prediction in _probe_group(context, prefix, branches[group.start : group.stop], steps):
            yield ProbeStep(group, prediction)
        start = group.stop


def _probe_group(
    context: Context, prefix: Sequence[int], branches: Sequence[Sequence[int]], steps: int
) -> Iterator[Prediction]:
    tokens = context.reuse(prefix)
    if not context.tokens:  # on an empty cache, the attention kernel ignores the positions that it is given
        context.extend([tokens.pop(0)], [0])
    positions = list(range(len(context.tokens), len(prefix)))
    owners = [PREFIX] * len(prefix)  # of each cache slot
    rows = []
    for index, branch in enumerate(branches):
        tokens += branch
        positions += range(len(prefix), len(prefix) + len(branch))
        owners += [index] * len(branch)
        rows.append(len(tokens) - 1)
    try:
        for step in range(steps):
            slots = np.array(owners)
            visible = (slots == PREFIX) | (slots == slots[-len(tokens) :, None])  # [tokens, slots]
            prediction = context.extend(tokens, rows, positions, visible)
            yield prediction
            tokens = list(prediction.tokens)
            positions = [len(prefix) + len(branch) + step for branch in branches]
            rows = list(range(len(branches)))
            owners += rows
    finally:
        context.rewind(len(prefix))  # packed slots are no prompt to reuse


def answer_entropy(context: Context, prefix: Sequence[int], branches: Sequence[Sequence[int]], steps: int) -> Floats:
    """Mean entropy per token of each branch's greedy answer, up to its stop token: [branches]."""
    total = np.zeros(len(branches), np.float32)
    length = np.zeros(len(branches), np.float32)
    writing = np.ones(len(branches), bool)
    for group, prediction in probe(context, prefix, branches, steps):
        total[group] += prediction.entropy * writing[group]
        length[group] += writing[group]
        writing[group] &= ~np.isin(prediction.tokens, context.decoder.chat.template.stop)
    return total / length
