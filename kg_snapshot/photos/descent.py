"""Trains one counting head: AdamW on a Poisson loss for the density, and a squared one for the log of the width."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats
from fieldassist.photos.density import Weights, forward, neighbours

OWN, MIXED = 32, 24  # the hidden layers' widths
STEPS, FEWEST_EPOCHS, MOST_EPOCHS = 6500, 5, 30
RATE, WARM_UP, DECAY, DROPOUT = 3e-3, 50, 0.03, 0.1
SPREAD = 1 / 3  # of a box's side: how far its one unit of mass is smeared


class Lesson(NamedTuple):
    patches: NDArray[np.float16]  # [rows, columns, features]
    mass: Floats  # [rows * columns, labels]
    log_widths: Floats  # [rows * columns], each weighted by its box's mass there

    @classmethod
    def of(cls, patches: Floats, boxes: Floats, labels: int) -> "Lesson":
        rows, columns, _ = patches.shape
        down, along = _bells(boxes[:, 1], boxes[:, 3], rows), _bells(boxes[:, 0], boxes[:, 2], columns)
        areas = (boxes[:, 2:4] - boxes[:, :2]).prod(axis=1) * rows * columns
        values = np.column_stack([boxes[:, 4:] == np.arange(labels), np.log(areas) / 2])
        maps = np.einsum("by,bx,bv->yxv", down, along, values, optimize=True).reshape(rows * columns, -1)
        maps = np.where(np.abs(maps) < 1e-6, 0, maps).astype(np.float32)  # subnormal numbers are slow
        return cls(patches.astype(np.float16), maps[:, :-1], maps[:, -1])


def _bells(starts: Floats, stops: Floats, cells: int) -> NDArray[np.float64]:
    offsets = np.arange(cells) + 0.5 - (starts + stops)[:, None] * cells / 2
    bells = np.exp(-((offsets / np.maximum(0.4, (stops - starts) * cells * SPREAD)[:, None]) ** 2) / 2)
    return np.asarray(bells / bells.sum(axis=1, keepdims=True))


def untrained(features: int, labels: int, rng: np.random.Generator) -> dict[str, Floats]:
    head = {
        "own": rng.normal(0, 0.3 / features**0.5, (features, OWN)),
        "own_bias": np.zeros(OWN),
        "mix": rng.normal(0, (2 / 9 / OWN) ** 0.5, (9 * OWN, MIXED)),
        "mix_bias": np.zeros(MIXED),
        "out": rng.normal(0, 0.1, (MIXED, labels + 1)),
        "out_bias": np.array([-5] * labels + [1]),
    }
    return {layer: weights.astype(np.float32) for layer, weights in head.items()}


def gradients(head: Weights, lesson: Lesson) -> dict[str, Floats]:
    patches = lesson.patches.astype(np.float32)
    own, around, mixed, logs = forward(head, patches)
    of_logs = np.column_stack(
        [np.exp(logs[:, :-1].clip(max=2)) - lesson.mass, logs[:, -1] * lesson.mass.sum(axis=1) - lesson.log_widths]
    )
    of_logs /= np.sqrt(lesson.mass.sum() + 4)  # so that crowded photos do not drown the others
    of_mixed = (of_logs @ head["out"].T) * (mixed > 0)
    mirrored = head["mix"].reshape(9, OWN, MIXED)[::-1].swapaxes(1, 2).reshape(-1, OWN)
    of_own = neighbours(of_mixed.reshape(*patches.shape[:2], -1)).reshape(len(own), -1) @ mirrored * (own > 0)
    layers = {"own": (patches.reshape(len(own), -1), of_own), "mix": (around, of_mixed), "out": (mixed, of_logs)}
    found = {layer: inputs.T @ slopes for layer, (inputs, slopes) in layers.items()}
    return found | {f"{layer}_bias": slopes.sum(axis=0) for layer, (_, slopes) in layers.items()}


def trained(lessons: Sequence[Lesson], seed: int) -> Weights:
    rng, features = np.random.default_rng(seed), lessons[0].patches.shape[-1]
    head = untrained(features, lessons[0].mass.shape[1], rng)
    means, squares = ({layer: np.zeros_like(weights) for layer, weights in head.items()} for _ in range(2))
    epochs = min(max(round(STEPS / len(lessons)), FEWEST_EPOCHS), MOST_EPOCHS)
    order = np.concatenate([rng.permutation(len(lessons)) for _ in range(epochs)])
    for step, at in enumerate(order, start=1):
        kept = np.asarray((rng.random((features, 1)) > DROPOUT) / np.float32(1 - DROPOUT), np.float32)
        slopes = gradients(head | {"own": head["own"] * kept}, lessons[int(at)])
        slopes["own"] *= kept
        rate = RATE * min(step / WARM_UP, 1 - step / len(order))
        for layer, slope in slopes.items():
            means[layer] += 0.1 * (slope - means[layer])
            squares[layer] += max(0.01, 1 / step) * (slope**2 - squares[layer])
            head[layer] *= 1 - rate * DECAY * (layer in ("own", "mix"))
            head[layer] -= rate * means[layer] / (np.sqrt(squares[layer]) + 1e-8)
    return head
