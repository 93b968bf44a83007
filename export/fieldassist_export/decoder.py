"""Exports the decoder with its chat template, input embeddings and token vectors."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from fieldassist.arrays import Floats
from fieldassist.errors import FieldassistError
from fieldassist.files import write_document
from fieldassist.method import prompts
from fieldassist.models.chat import Chat, ChatTemplate
from fieldassist.models.encoder import Encoder
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.decoder_gpu_graph import GpuDecoderGraph
from fieldassist_export.decoder_graph import DecoderGraph, Precision, check_supported
from fieldassist_export.graph_writer import GraphWriter, ints
from fieldassist_export.references import store_reference
from fieldassist_export.samples import Sample
from fieldassist_export.typical import typical_inputs

SINKS = 24  # the first tokens draw attention, and their activations are unlike any later token's


def load(checkpoint: Checkpoint) -> Any:
    check_supported(AutoConfig.from_pretrained(checkpoint.folder))
    return AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=torch.float32).eval()


@torch.no_grad()
def export(
    model: Any,
    checkpoint: Checkpoint,
    precision: Precision,
    encoder: Encoder,
    calibration: Sequence[Sample],
    folder: Path,
) -> None:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    chat = write_chat(tokenizer, chat_template(tokenizer, model), folder)

    def calibrate() -> None:
        for sample in calibration:
            prompt = prompts.writer_prompt(chat, sample.question, sample.facts)
            model(torch.tensor([prompt + prompts.evidence_tokens(chat, sample.facts)]))

    write_model(model, precision, typical_inputs(model, calibrate, SINKS) if precision == "int8" else {}, folder)
    _write_token_vectors(chat, model.get_input_embeddings().num_embeddings, encoder, folder / "token_vectors.onnx")


def write_chat(tokenizer: Any, template: ChatTemplate, folder: Path) -> Chat:
    write_document(folder / "chat.json", template)
    plain = json.loads(tokenizer.backend_tokenizer.to_str()) | {"added_tokens": [], "truncation": None}
    (folder / "tokenizer.json").write_text(json.dumps(plain), encoding="utf-8")
    return Chat(folder)


def write_model(model: Any, precision: Precision, typical: Mapping[torch.nn.Module, Floats], folder: Path) -> None:
    graph = (GpuDecoderGraph if precision == "fp16" else DecoderGraph)(model, precision, typical)
    graph.write(folder / "model.onnx")
    write_document(folder / "config.json", graph.config)
    embeddings = model.get_input_embeddings().weight.detach().numpy()
    np.save(folder / "embeddings.npy", embeddings.astype(np.float32 if precision == "fp32" else np.float16))


def chat_template(tokenizer: Any, model: Any) -> ChatTemplate:
    if not tokenizer.chat_template:
        raise FieldassistError("The decoder has no chat template. Choose an instruction-tuned checkpoint.")
    mark = "\N{REFERENCE MARK}"
    turns = [{"role": role, "content": mark} for role in ("system", "user", "assistant", "user")]
    text = tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True, enable_thinking=False)
    pieces = [tokenizer.encode(piece, add_special_tokens=False) for piece in text.split(mark)]
    if len(pieces) != len(turns) + 1:
        raise FieldassistError("The decoder's chat template drops or repeats turns.")
    ends = np.ravel(model.generation_config.eos_token_id or []).tolist()
    stop = sorted({tokenizer.eos_token_id, *ends} - {None})
    return ChatTemplate(**dict(zip(ChatTemplate.model_fields, [*pieces, stop], strict=True)))


def _write_token_vectors(chat: Chat, vocabulary: int, encoder: Encoder, path: Path) -> None:
    words, rows = np.unique([chat.decode([token]).strip() for token in range(vocabulary)], return_inverse=True)
    vectors = encoder.embed(words.tolist())[rows]
    graph = GraphWriter(path)
    paths = graph.op("Transpose", graph.input("paths", np.float32, ["paths", vectors.shape[1]]))
    cosines = graph.op("MatMul", vectors, paths)  # as the left operand, the table is mapped, not repacked at each start
    nearest = graph.output("similarity", np.float32, [vocabulary])
    graph.op("ReduceMax", cosines, ints(1), outputs=[nearest], keepdims=0)
    graph.save()
    store_reference(path, [{"paths": vectors[-count:]} for count in (6, 1, 64)])
