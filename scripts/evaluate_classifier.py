"""The classifier's intents on held-out helpline calls, beside two baselines trained on the same examples."""

import argparse
import random
from pathlib import Path

import numpy as np
from figures import row, share
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_union
from sklearn.preprocessing import StandardScaler

from fieldassist import Assistant
from fieldassist.models.wordpieces import WordPieces
from fieldassist_export import adapters, bert
from fieldassist_export.checkpoints import fetch
from fieldassist_export.questions.calls import labelled_calls
from fieldassist_export.questions.train import training_examples
from fieldassist_export.symptoms.train import embed

BASELINE_EXAMPLES = 15_000  # drawn from the synthetic ones; the real calls are all kept

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, required=True)
data, rng = parser.parse_args().data, random.Random(0)
assistant = Assistant()
train = rng.sample(training_examples(data, assistant.parts.pack, [], rng), BASELINE_EXAMPLES)
train = sorted(train + list(labelled_calls(data, "train")), key=lambda example: len(example.text))
test = list(labelled_calls(data, "test"))
texts, intents, truth = [one.text for one in train + test], [one.intent for one in train], [one.intent for one in test]

base = fetch(adapters.BASE)
model, pieces = bert.load_encoder(base).requires_grad_(False), WordPieces(base.folder)
vectors = np.concatenate([embed(model, pieces, texts[at : at + 64]).numpy() for at in range(0, len(texts), 64)])
words, letters = (
    TfidfVectorizer(ngram_range=(1, 2), min_df=2),
    TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=5),
)
counts = make_union(words, letters).fit(texts[: len(train)]).transform(texts)
predicted = {
    name: LogisticRegression(C=strength, max_iter=200)
    .fit(features[: len(train)], intents)
    .predict(features[len(train) :])
    for name, features, strength in (
        ("TF-IDF with logistic regression", counts, 10),
        ("The untuned encoder with logistic regression", StandardScaler().fit_transform(vectors), 0.1),
    )
}
predicted["Our classifier"] = [assistant.parts.interpreter.read(one.text).intent for one in test]
common = [intent for intent in set(truth) if truth.count(intent) >= 5]
row("Model", "Accuracy", "Weighted F1", f"Macro F1, {len(common)} intents with 5 or more calls")
for name, labels in predicted.items():
    scores = f1_score(truth, labels, average="weighted"), f1_score(truth, labels, average="macro", labels=common)
    row(name, share(np.array(labels) == truth), *(f"{score:.3f}" for score in scores))
