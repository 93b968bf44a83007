"""Calibrates the diagnosis on descriptions that the encoder was not tuned on.

Each is also ranked with its true problem taken out, which teaches "none of these".
"""

import argparse
import random
from pathlib import Path
from typing import NamedTuple

import numpy as np
from figures import row, share, write_weights
from scipy.optimize import minimize
from scipy.special import log_softmax

from fieldassist import Assistant
from fieldassist.arrays import Floats
from fieldassist.understanding import diagnosis
from fieldassist_export.symptoms.descriptions import read_descriptions
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

UNRECORDED_SHARE = 0.2  # how often we suppose that the true problem is not in the graph
MODEL_WRITTEN_WEIGHT = 0.2  # they are easier than what people write
ABSENT_WEIGHT = -14.0
NAMES = (*diagnosis.FEATURES, "none", "none_per_mean", "half_detail")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True)
held_out = [one for one in read_descriptions(parser.parse_args().data, compile_sources([STARTER])) if one.held_out]
assistant = Assistant()
knowledge = assistant.parts.knowledge
diagnosers = {crop: diagnosis.Diagnoser(knowledge, crop) for crop in {one.crop for one in held_out}}


class Case(NamedTuple):
    features: Floats
    detail: int
    true: int
    weight: float

    def log_beliefs(self, values: Floats, *, recorded: bool = True) -> Floats:
        features = self.features if recorded else np.delete(self.features, self.true, axis=0)
        return np.asarray(log_softmax(diagnosis.logits_of(features, self.detail, weights_from(values))))

    def loss(self, values: Floats) -> float:
        found, missed = self.log_beliefs(values)[self.true], self.log_beliefs(values, recorded=False)[-1]
        return -self.weight * float((1 - UNRECORDED_SHARE) * found + UNRECORDED_SHARE * missed)


def weights_from(values: Floats) -> dict[str, float]:
    """Too few descriptions deny a sign for that weight to be fitted."""
    return dict(zip(NAMES, values.tolist(), strict=True)) | {"absent": ABSENT_WEIGHT}


cases, rng = [], random.Random(0)
for one in held_out:
    signs, absent = diagnosis.described(assistant.parts.interpreter.read(one.text))
    signs, diagnoser = signs or (one.text,), diagnosers[one.crop]
    true, weight = diagnoser.problems.index(one.problem), MODEL_WRITTEN_WEIGHT if one.origin == "model-written" else 1
    cases.append(Case(diagnoser.features(signs, absent)[0], diagnosis.detail_of(signs), true, weight))
    brief = [" ".join(signs[0].split()[: rng.randint(3, 8)])]  # as a hurried user would leave it
    cases.append(Case(diagnoser.features(brief)[0], max(1, diagnosis.detail_of(brief)), true, weight / 2))

fitted = minimize(
    lambda values: np.mean([case.loss(values) for case in cases]),
    np.ones(len(NAMES)),
    method="L-BFGS-B",
    options={"eps": 1e-3},
).x
real = [case for case in cases if case.weight == 1]
beliefs = [np.exp(case.log_beliefs(fitted))[:-1] for case in real]
row(
    "top-1 on the references' descriptions",
    share(belief.argmax() == case.true for belief, case in zip(beliefs, real, strict=True)),
)
for bar in (0.8, diagnosis.SURE, 0.95):
    wrong = share(
        belief.argmax() != case.true for belief, case in zip(beliefs, real, strict=True) if belief.max() >= bar
    )
    misled = share(np.exp(case.log_beliefs(fitted, recorded=False))[:-1].max() >= bar for case in real)
    row(f"sure from {bar}", f"wrong {wrong}", f"sure with the true problem out {misled}")
write_weights(Path(diagnosis.__file__).with_name("diagnosis_weights.json"), weights_from(fitted))
