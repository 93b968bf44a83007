"""Fits the path filter's weights on the development questions, and shows what each signal is worth."""

from pathlib import Path

import numpy as np
from figures import CASES, read_cases, row, write_weights
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from fieldassist import Assistant, Conversation
from fieldassist.answering.outline import Enquiry
from fieldassist.method import filtering
from kg_snapshot.evaluation.facts import recall_precision_f1

assistant = Assistant()
weighings, rights = [], []
for case in read_cases(CASES / "facts_dev.jsonl"):
    request = assistant.parts.interpreter.interpret(case["question"], "", Conversation())
    for block in assistant.parts.router.outline(request).blocks:
        if isinstance(block, Enquiry) and any(path.end.id in case["facts"] for path in block.weighing.paths):
            weighings.append(filtering.with_entropy(block.weighing, assistant.contexts.probe, block.question))
            rights.append(set(case["facts"]))

features = np.concatenate([np.column_stack([one.features, one.relative_gain]) for one in weighings])
labels = np.array([path.end.id in right for one, right in zip(weighings, rights, strict=True) for path in one.paths])
questions = np.repeat(np.arange(len(weighings)), [len(one.paths) for one in weighings])
model = LogisticRegression(C=30, fit_intercept=False, max_iter=2000)

probed = ~np.isnan(np.concatenate([one.gain for one in weighings]))
row("AUC of entropy gain among the probed paths", f"{roc_auc_score(labels[probed], features[probed, -1]):.3f}")
for name, columns in (("with entropy", features), ("without", features[:, :-1])):
    scores = cross_val_predict(model, columns, labels, groups=questions, cv=GroupKFold(5), method="predict_proba")[:, 1]
    for bar in (0.3, 0.45, 0.6, 0.75):
        results = []
        for index, (one, right) in enumerate(zip(weighings, rights, strict=True)):
            own = scores[questions == index]
            kept = {path.end.id for path, score in zip(one.paths, own, strict=True) if score >= bar * own.max()}
            results.append(recall_precision_f1(kept, right))
        row(name, f"bar {bar}", "recall, precision, F1", np.mean(results, axis=0).round(3))

fitted = model.fit(features, labels).coef_[0]
weights = dict(zip((*filtering.FEATURES, "entropy_gain"), fitted, strict=True))
write_weights(Path(filtering.__file__).with_name("filter_weights.json"), weights)
