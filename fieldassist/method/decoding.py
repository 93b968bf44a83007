"""KG-weighted greedy decoding (Jiang, Yan and Liu 2025), with tokens drafted from the evidence."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.models.decoder import Context

LAMBDA = 0.1
DRAFT_TOKENS = 32
DRAFT_MATCH = 6

# From one step's logits and its place t/T in the answer, to the scores whose largest wins.
Scorer = Callable[[Floats, float], Floats]


class Step(NamedTuple):
    token: int
    logits: Floats


def token_weights(similarity: Floats) -> Floats:
    """W(v) = 1 - ln(1 - sim(v, K) + λ)."""
    return np.asarray(1 - np.log(1 - similarity + LAMBDA), np.float32)


def alpha(progress: float) -> float:
    return 0.1 + 0.5 * progress


def unweighted(logits: Floats, progress: float) -> Floats:
    return logits


def kg_weighted(weights: Floats) -> Scorer:
    """h + α·W·h, with h the logits less their mean, since their offset is arbitrary (docs/method.md)."""

    def score(logits: Floats, progress: float) -> Floats:
        return np.asarray((logits - logits.mean()) * (1 + alpha(progress) * weights), np.float32)

    return score


def draft(evidence: Sequence[int], written: Sequence[int], limit: int) -> list[int]:
    """What follows in the evidence after the longest match of the answer's last tokens."""
    if not written:
        return list(evidence[:limit])
    for size in range(min(DRAFT_MATCH, len(written)), 0, -1):
        tail = written[-size:]
        for end in range(size, len(evidence)):
            if evidence[end - size : end] == tail:
                return list(evidence[end : end + limit])
    return []


def decode(
    context: Context, prompt: Sequence[int], limit: int, score: Scorer, evidence: Sequence[int] = ()
) -> Generator[Step, None, None]:
    """The same tokens as decoding one by one: a drafted token stands only if the scorer would choose it."""
    stop = context.decoder.chat.template.stop
    unread = context.reuse(prompt)
    written: list[int] = []
    while len(written) < limit:
        guess = draft(evidence, written, min(DRAFT_TOKENS, limit - len(written) - 1))
        rows = range(len(unread) - 1, len(unread) + len(guess))
        prediction = context.extend(unread + guess, rows)
        for logits, guessed in zip(prediction.logits, [*guess, None], strict=True):
            token = int(score(logits, len(written) / limit).argmax())
            yield Step(token, logits)
            if token in stop:
                return
            written.append(token)
            if token != guessed:
                break
        context.rewind(len(prompt) + len(written) - 1)
        unread = written[-1:]
