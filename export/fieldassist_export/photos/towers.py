"""Writes the graphs of the vision and text towers."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto
from tokenizers import Tokenizer

from fieldassist.models.vision import LAYERS, SIDE, TEXT_TOKENS
from fieldassist_export.graph_writer import GraphWriter, ints
from fieldassist_export.siglip_graph import Tower, TowerPrecision
from fieldassist_export.typical import Typical


@torch.no_grad()
def write_vision(model: Any, precision: TowerPrecision, typical: Typical, folder: Path) -> None:
    graph = GraphWriter(folder / "model.onnx")
    tower, width = Tower(graph, model.config, precision, typical), model.config.hidden_size
    patches = model.embeddings.num_patches
    hidden = tower.patches(graph.input("pixels", np.uint8, ["views", SIDE, SIDE, 3]), model.embeddings)
    kept = []
    for number, layer in enumerate(model.encoder.layers, start=1):
        hidden = tower.block(hidden, layer, patches)
        if number in LAYERS:
            kept.append(graph.op("LayerNormalization", hidden, tower.array(torch.ones(width)), axis=-1))
    states = graph.op("Reshape", tower.norm(hidden, model.post_layernorm), ints(-1, patches, width))
    pooled = _attention_pool(graph, tower, states, model.head)
    graph.op("Cast", pooled, outputs=[graph.output("pooled", np.float32, ["views", width])], to=TensorProto.FLOAT)
    layers = graph.op("Reshape", graph.op("Concat", *kept, axis=1), ints(-1, patches, len(kept), width))
    output = graph.output("patches", np.float32, ["views", patches, len(kept), width])
    graph.op("Cast", layers, outputs=[output], to=TensorProto.FLOAT)
    graph.save()


def _attention_pool(graph: GraphWriter, tower: Tower, states: str, head: Any) -> str:
    """The query is a constant, so it folds into the keys' weights, and values are projected after they are mixed."""
    attention = head.attention
    heads, size, width = attention.num_heads, attention.head_dim, attention.embed_dim
    to_query, to_key, to_value = attention.in_proj_weight.chunk(3)
    query_bias, _, value_bias = attention.in_proj_bias.chunk(3)  # the keys' bias shifts all scores alike
    query = (to_query @ head.probe.flatten() + query_bias).view(heads, size) / size**0.5
    scoring = torch.einsum("hs,hsw->wh", query, to_key.view(heads, size, width))
    weights = graph.op("Softmax", graph.op("MatMul", states, tower.array(scoring)), axis=1)  # [views, patches, heads]
    mixed = graph.op("MatMul", graph.op("Transpose", weights, perm=[0, 2, 1]), states)  # [views, heads, width]
    values = graph.op(
        "MatMul", graph.op("Unsqueeze", mixed, ints(2)), tower.array(to_value.view(heads, size, width).mT)
    )
    values = graph.op("Add", graph.op("Reshape", values, ints(-1, width)), tower.array(value_bias))
    pooled = tower.linear(values, attention.out_proj)
    return graph.op("Add", pooled, tower.feed_forward(tower.norm(pooled, head.layernorm), head.mlp))


@torch.no_grad()
def write_text(model: Any, loaded: Any, typical: Typical, folder: Path) -> None:
    graph = GraphWriter(folder / "model.onnx")
    tower, width = Tower(graph, model.config, "int8", typical), model.config.hidden_size
    tokens = graph.input("tokens", np.int64, ["texts", TEXT_TOKENS])
    table = model.embeddings.token_embedding.weight.detach().numpy()
    scales = np.abs(table).max(axis=1, keepdims=True) / 127
    rows = graph.op("Cast", graph.op("Gather", np.round(table / scales).astype(np.int8), tokens), to=TensorProto.FLOAT)
    hidden = graph.op("Mul", rows, graph.op("Gather", scales, tokens))
    hidden = graph.op("Add", hidden, tower.array(model.embeddings.position_embedding.weight))
    hidden = graph.op("Reshape", hidden, ints(-1, width))
    for layer in model.encoder.layers:
        hidden = tower.block(hidden, layer, TEXT_TOKENS)
    last = graph.op("Gather", graph.op("Reshape", hidden, ints(-1, TEXT_TOKENS, width)), np.array(-1), axis=1)
    vectors = tower.linear(tower.norm(last, model.final_layer_norm), model.head)
    graph.op("Identity", vectors, outputs=[graph.output("vectors", np.float32, ["texts", width])])
    graph.save()

    tokenizer = Tokenizer.from_str(loaded.backend_tokenizer.to_str())
    tokenizer.enable_truncation(TEXT_TOKENS)
    tokenizer.enable_padding(pad_id=loaded.pad_token_id, pad_token=loaded.pad_token, length=TEXT_TOKENS)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
