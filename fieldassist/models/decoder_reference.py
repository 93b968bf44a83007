"""The answers of the export's parity gate with PyTorch's logits, so that a laptop can repeat that gate."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from fieldassist.arrays import Floats
from fieldassist.files import Versioned, read_versioned
from fieldassist.models import gate
from fieldassist.models.decoder import Context, Prediction
from fieldassist.models.pack import MEND

FILE = "answers.reference.json"
CHOICES = 16  # tokens whose logits are stored at each step; the others count as one
PASS_LENGTHS = (1, 6, 13, 1, 32, 8)  # as drafts of every size would come
QUICK_ANSWERS = 4


class Continuation(BaseModel):
    prompt: list[int]
    written: list[int]
    choices: list[list[int]]  # [steps, CHOICES], PyTorch's best first
    logits: list[list[float]]  # [steps, CHOICES + 1]
    entropy: float  # the mean of the steps

    @classmethod
    def of(cls, prompt: list[int], written: list[int], logits: Floats) -> "Continuation":
        likeliest = np.argpartition(-logits, CHOICES)[:, :CHOICES]
        choices = np.take_along_axis(likeliest, np.take_along_axis(-logits, likeliest, 1).argsort(), 1).tolist()
        log_p = logits - gate.log_sum_exp(logits)
        return cls(
            prompt=prompt,
            written=written,
            choices=choices,
            logits=_pooled(logits, choices).astype(float).round(5).tolist(),
            entropy=float(-(np.exp(log_p) * log_p).sum(axis=1).mean()),
        )


class DecoderReference(Versioned):
    drafted: list[Continuation]
    packed: list[list[Continuation]]  # each question's paths


def check_decoder(context: Context, folder: Path, precision: str, *, quick: bool = False) -> gate.Report:
    """Raises ParityError. `quick` takes a few answers, which is enough to show a provider that is broken."""
    reference = read_versioned(DecoderReference, folder / FILE, MEND)
    drafted, packed = gate.Tally(), gate.Tally()
    context.rewind(0)
    for answer in reference.drafted[: QUICK_ANSWERS if quick else None]:
        _count(drafted, answer, _drafted(context, answer))
    correlations = []
    for paths in reference.packed[: 1 if quick else None]:
        entropies = [_count(packed, *pair) for pair in zip(paths, _packed(context, paths), strict=True)]
        correlations.append(gate.rank_correlation([path.entropy for path in paths], entropies))
    report = gate.decoder_report(drafted, packed, correlations)
    limits = gate.FULL_PRECISION if precision == "fp32" else gate.REDUCED_PRECISION
    need_many = ("drafted_tokens", "entropy_rank_correlation") if quick else ()
    return gate.require(report, {figure: bounds for figure, bounds in limits.items() if figure not in need_many})


def _pooled(logits: Floats, choices: list[list[int]]) -> Floats:
    columns, others = np.array(choices), logits.copy()
    np.put_along_axis(others, columns, -np.inf, 1)
    return np.hstack([np.take_along_axis(logits, columns, 1), gate.log_sum_exp(others)])


def _count(tally: gate.Tally, stored: Continuation, got: Prediction) -> float:
    agreed = sum(token == choices[0] for token, choices in zip(got.tokens, stored.choices, strict=True))
    tally.add(np.array(stored.logits, np.float32), _pooled(got.logits, stored.choices), agreed)
    return float(got.entropy.mean())


def _drafted(context: Context, answer: Continuation) -> Prediction:
    unread = context.reuse(answer.prompt)
    passes, rest = [context.extend(unread, [len(unread) - 1], with_logits=True)], answer.written[:-1]
    for length in itertools.cycle(PASS_LENGTHS):
        draft, rest = rest[:length], rest[length:]
        if not draft:
            break
        passes.append(context.extend(draft, range(len(draft)), with_logits=True))
    tokens, entropy, logits = map(np.concatenate, zip(*passes, strict=True))
    return Prediction(tokens.tolist(), entropy, logits)


def _packed(context: Context, paths: Sequence[Continuation]) -> Iterator[Prediction]:
    """As many paths in one pass as fit behind their shared start, each hidden from the others."""
    columns = zip(*(path.prompt[:-1] for path in paths), strict=False)
    shared = len(list(itertools.takewhile(lambda column: len(set(column)) == 1, columns)))
    context.extend(context.reuse(paths[0].prompt[:shared]), [0])
    waiting = [(path.prompt[shared:] + path.written[:-1], len(path.written)) for path in paths]
    while waiting:
        ends = np.cumsum([len(tokens) for tokens, _ in waiting])
        fitting = max(1, int((shared + ends <= context.decoder.config.capacity).sum()))
        group, waiting = waiting[:fitting], waiting[fitting:]
        owners = np.repeat(range(fitting), [len(tokens) for tokens, _ in group])
        got = context.extend(
            [token for tokens, _ in group for token in tokens],
            [row for end, (_, steps) in zip(ends, group, strict=False) for row in range(end - steps, end)],
            [shared + place for tokens, _ in group for place in range(len(tokens))],
            np.hstack([np.ones((len(owners), shared), bool), owners == owners[:, None]]),
            with_logits=True,
        )
        context.rewind(shared)
        for start, stop in itertools.pairwise([0, *itertools.accumulate(steps for _, steps in group)]):
            yield Prediction(got.tokens[start:stop], got.entropy[start:stop], got.logits[start:stop])
