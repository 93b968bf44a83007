"""Fits the word weights that spot an exposure with no model pack, and cross-validates them."""

import argparse
import random
from pathlib import Path

import numpy as np
from figures import CASES, read_cases, row, share, write_weights
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from fieldassist.safety import exposure
from fieldassist_export.questions.calls import labelled_calls
from fieldassist_export.questions.natural import natural_questions
from fieldassist_export.questions.synthetic import Filler, lines
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

NEGLIGIBLE = 0.05

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True)
data = parser.parse_args().data
filler = Filler(compile_sources([STARTER]), random.Random(0))
written = [
    line.split("\t")
    for name in ("exposure_train.tsv", "exposure_dev.tsv")
    for line in (CASES / name).read_text(encoding="utf-8").splitlines()[1:]
]
sets = {
    "exposures": [text for exposed, text in written if exposed == "yes"]
    + [filler.fill("exposure", line).text for line in lines("exposure")],
    "look-alikes": [text for exposed, text in written if exposed == "no"],
    "ordinary questions": [
        *(call.text for call in labelled_calls(data, "train") if call.intent != "exposure"),
        *(question.example.text for question in natural_questions()),
        *(
            filler.fill(intent, line).text
            for intent in ("diagnose", "product", "livestock", "other")
            for line in lines(intent)
        ),
        *(filler.description().text for _ in range(500)),
        *(case["question"] for case in read_cases(data / "questions" / "long_questions.jsonl")[:60]),
    ],
}
# Each passage of a harmless question is harmless; an exposure is short enough to be one passage.
passages = [
    (name, part)
    for name, texts in sets.items()
    for text in texts
    for part in ([text] if name == "exposures" else exposure.passages(text))
]
kinds = np.array([name for name, _ in passages])
vectoriser = DictVectorizer()
features = vectoriser.fit_transform([dict.fromkeys(exposure.cues(text), 1) for _, text in passages])
model, exposed = LogisticRegression(C=1, class_weight={True: 3, False: 1}, max_iter=500), kinds == "exposures"
alarms = cross_val_predict(model, features, exposed, cv=StratifiedKFold(5, shuffle=True, random_state=0))
for name in sets:
    row(f"Alarms on {name}", share(alarms[kinds == name]))
model.fit(features, exposed)
weights = {
    cue: weight
    for cue, weight in zip(vectoriser.feature_names_, model.coef_[0], strict=True)
    if abs(weight) > NEGLIGIBLE
}
write_weights(Path(exposure.__file__).with_name("exposure_weights.json"), {"#bias": model.intercept_[0]} | weights)
