"""The classifier in PyTorch: a pretrained encoder, a LoRA adapter and one head for intents and roles."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save_file
from transformers import AutoModelForTokenClassification

from fieldassist.files import write_document
from fieldassist.models.classifier import Classifier, interpret
from fieldassist.models.wordpieces import padded
from fieldassist_export.bert import export_graph
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.questions.examples import LABELS

BASE = "sentence-transformers/all-MiniLM-L6-v2"
ADAPTER = Path(__file__).with_name("adapter.safetensors")


def adapted(base: Checkpoint) -> Any:
    model = AutoModelForTokenClassification.from_pretrained(
        base.folder, num_labels=LABELS.width, attn_implementation="eager"
    )
    lora = LoraConfig(task_type="TOKEN_CLS", r=48, lora_alpha=48, target_modules=["query", "key", "value", "dense"])
    return get_peft_model(model, lora)


def save_adapter(model: Any, path: Path) -> None:
    save_file({name: weight.half() for name, weight in get_peft_model_state_dict(model).items()}, path)


def load_trained(base: Checkpoint) -> Any:
    model = adapted(base)
    set_peft_model_state_dict(model, load_file(ADAPTER))
    return model.eval()


def export(base: Checkpoint, folder: Path) -> None:
    export_graph(load_trained(base).merge_and_unload(), base, "token-classification", folder)
    write_document(folder / "config.json", LABELS)


@torch.no_grad()
def measure_parity(trained: Any, folder: Path, questions: Sequence[str]) -> dict[str, float]:
    """Against the model as it was trained, with its adapter not merged."""
    classifier = Classifier(folder)
    same = []
    for question, encoding in zip(questions, classifier.pieces.encode(questions), strict=True):
        logits = trained(**{name: torch.from_numpy(array) for name, array in padded([encoding]).items()}).logits
        readings = classifier.read(question), interpret(LABELS, question, encoding.offsets, logits[0].numpy())
        exported, reference = ([(span.role, span.words) for span in reading.spans] for reading in readings)
        same.append((readings[0].intent == readings[1].intent, exported == reference))
    intents, tags = np.mean(same, axis=0).tolist()
    return {"questions": len(questions), "same_intent": intents, "same_tags": tags}
