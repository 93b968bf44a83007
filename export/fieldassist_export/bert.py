"""Exports the BERT-family models, the sentence encoder and the question classifier, with optimum."""

import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import torch
from optimum.exporters.onnx import onnx_export_from_model
from transformers import AutoModel, AutoTokenizer

from fieldassist.files import write_document
from fieldassist.models.encoder import BATCH_TEXTS, EncoderConfig
from fieldassist.models.wordpieces import WordPieces, padded
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.references import store_reference

SYMPTOM_ADAPTER = Path(__file__).parent / "symptoms" / "adapter.safetensors"
SYMPTOM_RANK = 16
MULTILINGUAL_VOCABULARY = 100_000  # English encoders have 30 to 50 thousand tokens
REFERENCE_QUESTIONS = [
    "How do I control late blight in potato?",
    "my tomato leaves have brown rings and a yellow edge",
    "Which rice varieties resist blast and mature in under 120 days?",
    "水稻稻瘟病怎么防治",
]


def load_encoder(checkpoint: Checkpoint) -> Any:
    # Eager attention traces to the pattern that ONNX Runtime fuses.
    return AutoModel.from_pretrained(checkpoint.folder, attn_implementation="eager").float().eval()


def export_encoder(model: Any, checkpoint: Checkpoint, folder: Path, *, tuned: bool) -> None:
    export_graph(model, checkpoint, "feature-extraction", folder)
    pooling = checkpoint.folder / "1_Pooling" / "config.json"
    by_first_token = pooling.is_file() and json.loads(pooling.read_bytes())["pooling_mode_cls_token"]
    config = EncoderConfig(
        width=model.config.hidden_size,
        pooling="cls" if by_first_token else "mean",
        multilingual=model.config.vocab_size > MULTILINGUAL_VOCABULARY,
        tuned=tuned,
    )
    write_document(folder / "config.json", config)


def export_graph(model: Any, checkpoint: Checkpoint, task: str, folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        # The parity gate validates, through the code that the laptop runs.
        onnx_export_from_model(model, scratch, task=task, do_validation=False)
        for file in Path(scratch).glob("model.onnx*"):
            shutil.move(file, folder)
    AutoTokenizer.from_pretrained(checkpoint.folder).backend_tokenizer.save(str(folder / "tokenizer.json"))
    store_bert_reference(model, folder)


def store_bert_reference(model: Any, folder: Path) -> None:
    questions = REFERENCE_QUESTIONS * (BATCH_TEXTS // len(REFERENCE_QUESTIONS) + 1)
    batches = [*([text] for text in REFERENCE_QUESTIONS), [""], [" ".join(questions * 2)], questions[:BATCH_TEXTS]]
    pieces = WordPieces(folder)
    store_reference(
        folder / "model.onnx",
        [padded(pieces.encode(texts)) for texts in batches],
        lambda inputs: [model(**{name: torch.from_numpy(array) for name, array in inputs.items()})[0]],
    )
