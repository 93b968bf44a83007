"""The classifier in PyTorch: a pretrained encoder, a LoRA adapter and one head for intents and roles."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForTokenClassification

from fieldassist.files import write_document
from fieldassist.models.classifier import Classifier, interpret
from fieldassist_export.adapters import tensors, with_adapter
from fieldassist_export.bert import export_graph
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.questions.examples import LABELS

ADAPTER = Path(__file__).with_name("adapter.safetensors")


def load(base: Checkpoint, weights: Path | None = ADAPTER) -> Any:
    if weights:  # the random head that these replace is hashed too, and a resumed export must get the same hash
        torch.manual_seed(0)
    model = AutoModelForTokenClassification.from_pretrained(
        base.folder, num_labels=LABELS.width, attn_implementation="eager"
    )
    return with_adapter(model, 48, "TOKEN_CLS", weights)


def export(base: Checkpoint, folder: Path) -> None:
    export_graph(load(base).merge_and_unload(), base, folder)
    write_document(folder / "config.json", LABELS)


@torch.no_grad()
def measure_parity(trained: Any, folder: Path, questions: Sequence[str]) -> dict[str, float]:
    """Against the model as it was trained, with its adapter not merged."""
    classifier = Classifier(folder)
    same = []
    for question, encoding in zip(questions, classifier.pieces.encode(questions), strict=True):
        logits = trained(**tensors([encoding])).logits
        readings = classifier.read(question), interpret(LABELS, question, encoding.offsets, logits[0].numpy())
        exported, reference = ([(span.role, span.words) for span in reading.spans] for reading in readings)
        same.append((readings[0].intent == readings[1].intent, exported == reference))
    intents, tags = np.mean(same, axis=0).tolist()
    return {"questions": len(questions), "same_intent": intents, "same_tags": tags}
