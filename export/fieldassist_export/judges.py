"""Scores of `fieldassist eval` that need torch: JSON pairs of text and reference in, a JSON list of scores out."""

import json
import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import torch
from tqdm import tqdm
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from fieldassist.errors import FieldassistError
from fieldassist_export.tuning.loop import hardware

BATCH = 16


def bertscore(model: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """F1, with no idf and no rescaling, from the layer that the library chooses; from the last where it has none."""
    from bert_score import BERTScorer
    from bert_score.utils import model2layers

    layer = model2layers.get(model) or model2layers.get(Path(model).name)
    scorer = BERTScorer(model, layer or AutoConfig.from_pretrained(model).num_hidden_layers, batch_size=BATCH)
    said = [pair for pair in pairs if pair[0]]
    scores = dict(zip(said, scorer.score(*map(list, zip(*said, strict=True)))[2].tolist(), strict=True)) if said else {}
    return [scores.get(pair, 0) for pair in pairs]


@torch.no_grad()
def entailment(model: str, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """1 where a model trained on natural language inference finds that the premise entails the sentence, else 0."""
    labels = {label.lower(): index for label, index in AutoConfig.from_pretrained(model).label2id.items()}
    if "entailment" not in labels:
        raise FieldassistError(f"{model} has no label for entailment. Choose a model such as facebook/bart-large-mnli.")
    device, precision = hardware()
    tokenizer = AutoTokenizer.from_pretrained(model)
    judge = AutoModelForSequenceClassification.from_pretrained(model, dtype=precision).to(device).eval()
    ordered = sorted(set(pairs), key=lambda pair: (len("".join(pair)), pair))
    verdicts: dict[tuple[str, str], int] = {}
    for start in tqdm(range(0, len(ordered), BATCH), desc="Judging", mininterval=10, disable=not ordered):
        batch = ordered[start : start + BATCH]
        sentences, premises = map(list, zip(*batch, strict=True))
        inputs = tokenizer(premises, sentences, padding=True, truncation=True, return_tensors="pt").to(device)
        verdicts |= dict(zip(batch, judge(**inputs).logits.argmax(dim=-1).tolist(), strict=True))
    return [float(verdicts[pair] == labels["entailment"]) for pair in pairs]


def main() -> None:
    logging.disable(logging.WARNING)  # of a pooling layer that no score uses
    judge, model = sys.argv[1:]
    pairs = [(text, reference) for text, reference in json.load(sys.stdin)]
    try:
        with redirect_stdout(sys.stderr):
            scores = {"bertscore": bertscore, "entailment": entailment}[judge](model, pairs)
    except FieldassistError as error:
        sys.exit(str(error))
    except (OSError, ValueError):
        sys.exit(f"{model} is no model's folder, and is not downloaded. Fetch it with `hf download {model}`.")
    print(json.dumps(scores))


if __name__ == "__main__":
    main()
