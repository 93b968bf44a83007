"""Exports the BERT-family models, the sentence encoder and the question classifier."""

import itertools
import json
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx_ir.passes.common import ClearMetadataAndDocStringPass
from transformers import AutoModel, AutoTokenizer

from fieldassist.files import write_document
from fieldassist.models.encoder import BATCH_TEXTS, EncoderConfig
from fieldassist.models.references import Inputs
from fieldassist.models.wordpieces import WordPieces, padded
from fieldassist_export.adapters import tensors
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.graph_writer import OPSET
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
    export_graph(model, checkpoint, folder)
    pooling = checkpoint.folder / "1_Pooling" / "config.json"
    by_first_token = pooling.is_file() and json.loads(pooling.read_bytes())["pooling_mode_cls_token"]
    config = EncoderConfig(
        width=model.config.hidden_size,
        pooling="cls" if by_first_token else "mean",
        multilingual=model.config.vocab_size > MULTILINGUAL_VOCABULARY,
        tuned=tuned,
    )
    write_document(folder / "config.json", config)


class _FirstOutput(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        return self.model(input_ids=input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids)[0]


def export_graph(model: Any, checkpoint: Checkpoint, folder: Path) -> None:
    AutoTokenizer.from_pretrained(checkpoint.folder).backend_tokenizer.save(str(folder / "tokenizer.json"))
    example = tensors(WordPieces(folder).encode(REFERENCE_QUESTIONS))
    program = torch.onnx.export(
        _FirstOutput(model).eval(),
        kwargs=example,
        dynamic_shapes={name: {0: "texts", 1: "tokens"} for name in example},
        opset_version=OPSET,
        verbose=False,
    )
    assert program
    ClearMetadataAndDocStringPass()(program.model)  # it holds stack traces, with this machine's paths
    # Weights in a side file are mapped at each start, not parsed and copied.
    onnx.save(program.model_proto, folder / "model.onnx", save_as_external_data=True, location="model.data")
    (folder / "model.data").chmod((folder / "model.onnx").stat().st_mode)  # onnx makes it private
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
