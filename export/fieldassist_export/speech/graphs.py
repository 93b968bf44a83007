"""Whisper as two graphs with fused attention and eight-bit linear layers. States are [tokens, width]."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.voice.whisper import HOP, WINDOW, tensor_names
from fieldassist_export import int8
from fieldassist_export.graph_writer import CONTRIB, GraphWriter, ints
from fieldassist_export.typical import Typical


def _array(parameter: Any) -> Floats:
    return np.asarray(parameter.detach().numpy(), np.float32)


class _Layers:
    def __init__(self, path: Path, model: Any, typical: Typical) -> None:
        self.graph = GraphWriter(path)
        self.width: int = model.config.d_model
        self.heads: int = model.config.decoder_attention_heads
        self._typical = typical

    def linear(self, x: str, layer: Any) -> str:
        y = int8.linear(self.graph, x, _array(layer.weight), self._typical[layer])
        return y if layer.bias is None else self.graph.op("Add", y, _array(layer.bias))

    def norm(self, x: str, layer: Any) -> str:
        return self.graph.op("LayerNormalization", x, _array(layer.weight), _array(layer.bias), epsilon=layer.eps)

    def batched(self, x: str, layer: Any) -> str:
        return self.graph.op("Unsqueeze", self.linear(x, layer), ints(0))

    def attend(self, x: str, attention: Any, operands: Sequence[str], **attributes: Any) -> str:
        mixed = self.graph.op("MultiHeadAttention", *operands, domain=CONTRIB, num_heads=self.heads, **attributes)
        return self.graph.op("Add", x, self.linear(self.graph.op("Squeeze", mixed, ints(0)), attention.out_proj))

    def self_attention(self, x: str, layer: Any, cached: Sequence[str] = (), **attributes: Any) -> str:
        normed, attention = self.norm(x, layer.self_attn_layer_norm), layer.self_attn
        projected = [self.batched(normed, part) for part in (attention.q_proj, attention.k_proj, attention.v_proj)]
        return self.attend(x, attention, [*projected, "", "", *cached] if cached else projected, **attributes)

    def feed_forward(self, x: str, layer: Any) -> str:
        hidden = self.graph.op("Gelu", self.linear(self.norm(x, layer.final_layer_norm), layer.fc1))
        return self.graph.op("Add", x, self.linear(hidden, layer.fc2))

    def by_head(self, length: str) -> list[int | str]:
        return [1, self.heads, length, self.width // self.heads]


def write_encoder(model: Any, typical: Typical, path: Path) -> None:
    """It ends in each decoder layer's keys and values, so that a second reading need not project them again."""
    layers, encoder = _Layers(path, model, typical), model.model.encoder
    graph = layers.graph
    x = graph.input("features", np.float32, [1, model.config.num_mel_bins, WINDOW // HOP])
    for conv in (encoder.conv1, encoder.conv2):
        x = graph.op("Conv", x, _array(conv.weight), _array(conv.bias), pads=[1, 1], strides=list(conv.stride))
        x = graph.op("Gelu", x)
    x = graph.op("Transpose", graph.op("Squeeze", x, ints(0)))
    x = graph.op("Add", x, _array(encoder.embed_positions.weight))
    for layer in encoder.layers:
        x = layers.feed_forward(layers.self_attention(x, layer), layer)
    x = layers.norm(x, encoder.layer_norm)
    attentions = [layer.encoder_attn for layer in model.model.decoder.layers]
    projections = [part for attention in attentions for part in (attention.k_proj, attention.v_proj)]
    for name, projection in zip(tensor_names("heard", len(attentions)), projections, strict=True):
        split = graph.op(
            "Reshape", layers.linear(x, projection), ints(1, -1, layers.heads, layers.width // layers.heads)
        )
        graph.op(
            "Transpose", split, perm=[0, 2, 1, 3], outputs=[graph.output(name, np.float32, layers.by_head("frames"))]
        )
    graph.save()


def write_decoder(model: Any, typical: Typical, path: Path) -> None:
    """The caller's mask and positions let it read several beams in one sequence."""
    layers, decoder = _Layers(path, model, typical), model.model.decoder
    graph, count = layers.graph, len(decoder.layers)
    logits = graph.output("logits", np.float32, ["rows", model.config.vocab_size])
    mask = graph.input("mask", np.float32, [1, 1, "new", "total"])
    heard = [graph.input(name, np.float32, layers.by_head("frames")) for name in tensor_names("heard", count)]
    past = [graph.input(name, np.float32, layers.by_head("past")) for name in tensor_names("past", count)]
    present = [graph.output(name, np.float32, layers.by_head("total")) for name in tensor_names("present", count)]
    table = _array(decoder.embed_tokens.weight).astype(np.float16)
    x = graph.op("Gather", table, graph.input("tokens", np.int64, ["new"]))
    places = graph.op("Gather", _array(decoder.embed_positions.weight), graph.input("positions", np.int64, ["new"]))
    x = graph.op("Add", graph.op("CastLike", x, places), places)
    for index, layer in enumerate(decoder.layers):
        own = slice(2 * index, 2 * index + 2)
        x = layers.self_attention(x, layer, [mask, *past[own]], outputs=[f"mixed_{index}", *present[own]])
        query = layers.batched(layers.norm(x, layer.encoder_attn_layer_norm), layer.encoder_attn.q_proj)
        x = layers.feed_forward(layers.attend(x, layer.encoder_attn, [query, *heard[own]]), layer)
    last = layers.norm(graph.op("Gather", x, graph.input("rows", np.int64, ["rows"])), decoder.layer_norm)
    graph.op("Identity", layers.linear(last, model.proj_out), outputs=[logits])
    graph.save()
