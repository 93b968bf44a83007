"""KG-weighted greedy decoding (Jiang, Yan and Liu 2025), with tokens drafted from the evidence."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.models.decoder import Context, Emphasis

LAMBDA = 0.1
LONG_DRAFT, SHORT_DRAFT = 63, 15  # with the token before it, each is a length that a GPU replays unpadded
DRAFT_MATCH = 6


class Weighting(NamedTuple):
    """Applied inside the decoder's graph."""

    weights: Floats | None


# A function is for experiments: from a step's logits and its place t/T in the answer, to scores whose largest wins.
Scorer = Weighting | Callable[[Floats, float], Floats]
unweighted = Weighting(None)


class Step(NamedTuple):
    token: int
    logits: Floats  # empty unless the context or the scorer asks for them
    drafted: bool = False


def token_weights(similarity: Floats) -> Floats:
    """W(v) = 1 - ln(1 - sim(v, K) + λ)."""
    return np.asarray(1 - np.log(1 - similarity + LAMBDA), np.float32)


def alpha(progress: float) -> float:
    return 0.1 + 0.5 * progress


def kg_weighted(weights: Floats) -> Weighting:
    """h + α·W·h, with h the logits less their mean, since their offset is arbitrary (docs/method.md)."""
    return Weighting(weights)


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
) -> Generator[Step]:
    """The same tokens as decoding one by one: a drafted token stands only if the scorer would choose it."""
    stop = context.decoder.chat.template.stop
    unread, length = context.reuse(prompt), LONG_DRAFT
    written: list[int] = []
    while len(written) < limit:
        guess = draft(evidence, written, min(length, limit - len(written) - 1))
        goal = len(written) + length
        progress = [(len(written) + ahead) / limit for ahead in range(len(guess) + 1)]
        tokens, logits = _choose(context, unread + guess, progress, score)
        for token, row, guessed in zip(tokens, logits, [*guess, None], strict=True):
            yield Step(token, row, token == guessed)
            if token in stop:
                return
            written.append(token)
            if token != guessed:
                break
        context.rewind(len(prompt) + len(written) - 1)
        unread, length = written[-1:], LONG_DRAFT if len(written) > goal else SHORT_DRAFT


def _choose(context: Context, tokens: list[int], progress: list[float], score: Scorer) -> tuple[Iterable[int], Floats]:
    """What follows each of the last `len(progress)` tokens. A function sees no row past a refused draft."""
    rows = range(len(tokens) - len(progress), len(tokens))
    if isinstance(score, Weighting):
        emphasis = None if score.weights is None else Emphasis(score.weights, list(map(alpha, progress)))
        prediction = context.extend(tokens, rows, emphasis=emphasis)
        return prediction.tokens, prediction.logits
    logits = context.extend(tokens, rows, with_logits=True).logits
    return (int(score(row, place).argmax()) for row, place in zip(logits, progress, strict=True)), logits
