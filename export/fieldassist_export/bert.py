"""Exports the BERT-family models, the sentence encoder and the question classifier, with optimum."""

import itertools
import json
import tempfile
from pathlib import Path
from typing import Any

import onnx
import torch
from optimum.exporters.onnx import onnx_export_from_model
from transformers import AutoModel, AutoTokenizer

from fieldassist.files import write_document
from fieldassist.models.encoder import BATCH_TEXTS, EncoderConfig
from fieldassist.models.references import Inputs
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
        # Weights in a side file are mapped at each start, not parsed and copied.
        graph = onnx.load(Path(scratch, "model.onnx"))
        onnx.save(graph, folder / "model.onnx", save_as_external_data=True, location="model.data")
        (folder / "model.data").chmod((folder / "model.onnx").stat().st_mode)  # onnx makes it private
    AutoTokenizer.from_pretrained(checkpoint.folder).backend_tokenizer.save(str(folder / "tokenizer.json"))
    store_reference(
        folder / "model.onnx",
        reference_cases(folder),
        lambda inputs: [model(**{name: torch.from_numpy(array) for name, array in inputs.items()})[0]],
    )


def reference_cases(folder: Path) -> list[Inputs]:
    """Single questions, and then the extremes: the shortest text, the longest, and the largest batch."""
    many = list(itertools.islice(itertools.cycle(REFERENCE_QUESTIONS), BATCH_TEXTS))
    batches = [*([text] for text in REFERENCE_QUESTIONS), [""], [" ".join(many * 2)], many]
    return list(map(padded, map(WordPieces(folder).encode, batches)))
