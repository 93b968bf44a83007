"""Fits the weights that say whether a photo's crop and problem are taught ones, on the installed starter's examples.

python scripts/fit_photos.py
"""

import json
from collections import defaultdict
from importlib.resources import files
from pathlib import Path

import numpy as np
from photo_folds import NEAR_COPY, with_classes_left_out
from sklearn.linear_model import LogisticRegression

from fieldassist import Assistant
from fieldassist.photos.examples import examples_in
from fieldassist.photos.index import Index
from fieldassist.photos.recogniser import CLUES
from kg_snapshot.photos.fitting import duplicate_groups, folds_of

# How often a photo is taken to be of an untaught crop; and, on a taught crop, of an untaught problem.
UNTAUGHT = {"crop": 0.1, "problem": 0.15}
SEEDS = (101, 102, 103)


def main() -> None:
    snapshot = Assistant().parts.snapshot
    taught, index = examples_in(snapshot), Index.of(snapshot)
    subjects, summaries = taught.subjects, taught.summaries
    groups, cases = duplicate_groups(summaries, NEAR_COPY), defaultdict(list)
    for seed in SEEDS:
        for recogniser, rows in with_classes_left_out(taught, index, folds_of(groups, seed), seed):
            for row, clues in zip(rows, recogniser.read(summaries[rows]).clues, strict=True):
                crop_is_taught = bool(recogniser.taught_as(subjects[row].crop))
                cases["crop"].append((clues, crop_is_taught))
                cases["problem"] += [(clues, subjects[row] in recogniser.classes)] * crop_is_taught
    weights = {}
    for model, untaught in UNTAUGHT.items():
        features, known = map(np.array, zip(*cases[model], strict=True))
        balance = {True: (1 - untaught) / known.mean(), False: untaught / (1 - known.mean())}
        fitted = LogisticRegression(C=100, fit_intercept=False, class_weight=balance, max_iter=1000).fit(
            features, known
        )
        weights[model] = {clue: round(float(weight), 3) for clue, weight in zip(CLUES, fitted.coef_[0], strict=True)}
    print(text := json.dumps(weights, indent=1))
    Path(str(files("fieldassist.photos") / "novelty_weights.json")).write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
