"""Calibrates the diagnosis on descriptions that the encoder was not tuned on.

Each is also ranked with its true problem taken out, which teaches "none of these".
"""

import argparse
from pathlib import Path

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

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True)
held_out = [one for one in read_descriptions(parser.parse_args().data, compile_sources([STARTER])) if one.held_out]
assistant = Assistant()
knowledge = assistant.parts.knowledge
diagnosers = {crop: diagnosis.Diagnoser(knowledge, crop) for crop in {one.crop for one in held_out}}
cases = []
for one in held_out:
    reading = assistant.parts.interpreter.read(one.text)
    signs, absent = diagnosis.described(reading)
    features = diagnosers[one.crop].features(signs or [one.text], absent)[0]
    true = diagnosers[one.crop].problems.index(one.problem)
    weight = MODEL_WRITTEN_WEIGHT if one.origin == "model-written" else 1
    cases.append((features, np.delete(features, true, axis=0), true, weight))
names = (*diagnosis.FEATURES, "none", "none_per_mean")
fixed = {"absent": diagnosis.weights()["absent"]}  # too few descriptions deny a sign to fit this


def log_beliefs(features: Floats, values: Floats) -> Floats:
    return np.asarray(log_softmax(diagnosis.logits_of(features, dict(zip(names, values, strict=True)) | fixed)))


def loss(values: Floats) -> float:
    return -sum(
        weight
        * ((1 - UNRECORDED_SHARE) * log_beliefs(whole, values)[true] + UNRECORDED_SHARE * log_beliefs(rest, values)[-1])
        for whole, rest, true, weight in cases
    ) / len(cases)


fitted = minimize(loss, np.ones(len(names)), method="L-BFGS-B", options={"eps": 1e-3}).x
real = [
    (np.exp(log_beliefs(whole, fitted))[:-1], np.exp(log_beliefs(rest, fitted))[:-1], true)
    for whole, rest, true, weight in cases
    if weight == 1
]
row("top-1 on the references' descriptions", share(belief.argmax() == true for belief, _, true in real))
for bar in (0.7, 0.8, 0.85, 0.9, 0.95):
    wrong = share(belief.argmax() != true for belief, _, true in real if belief.max() >= bar)
    row(
        f"sure from {bar}",
        f"wrong {wrong}",
        f"sure with the true one out {share(rest.max() >= bar for _, rest, _ in real)}",
    )
write_weights(
    Path(diagnosis.__file__).with_name("diagnosis_weights.json"), dict(zip(names, fitted, strict=True)) | fixed
)
