"""A Llama or Qwen2/3 checkpoint as a graph of ONNX Runtime's fused operators.

The stock exporters offer no packed sequences, no choice of the rows that get logits, and no integer GEMM.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from onnx import TensorProto

from fieldassist.arrays import Floats
from fieldassist.errors import FieldassistError
from fieldassist.models.decoder import DecoderConfig
from fieldassist_export import int8
from fieldassist_export.graph_writer import CONTRIB, OPSET, GraphWriter, ints

Precision = Literal["fp32", "fp16", "int8"]
CAPACITY = 1024
GPU_CAPACITY = 1280  # so that 32 paths are mostly probed together


def check_supported(config: Any) -> None:
    if config.model_type not in ("llama", "qwen2", "qwen3"):
        raise FieldassistError(f"The decoder must be a Llama, Qwen2 or Qwen3 model, not {config.model_type}.")
    if config.hidden_act != "silu":
        raise FieldassistError(f"The decoder's activation must be silu, not {config.hidden_act}.")
    if (getattr(config, "sliding_window", None) or GPU_CAPACITY) < GPU_CAPACITY:
        raise FieldassistError(f"The decoder's attention window must be at least {GPU_CAPACITY} tokens.")


class DecoderGraph:
    capacity = CAPACITY
    whole_cache = False
    opset = OPSET

    def __init__(self, model: Any, precision: Precision, typical: Mapping[torch.nn.Module, Floats]) -> None:
        """`typical` holds the RMS of each linear layer's inputs, which only int8 needs."""
        self._model = model
        self._precision = precision
        self._typical = typical
        self.config = DecoderConfig(
            layers=model.config.num_hidden_layers,
            kv_heads=model.config.num_attention_heads if self.whole_cache else model.config.num_key_value_heads,
            head_size=model.model.layers[0].self_attn.head_dim,
            capacity=self.capacity,
            whole_cache=self.whole_cache,
            vocabulary=model.config.vocab_size,
            dtype="float16" if precision == "fp16" else "float32",
        )

    def write(self, path: Path) -> None:
        graph = self._graph = GraphWriter(path)
        body, dtype = self._model.model, self.config.dtype
        hidden = graph.input("inputs_embeds", dtype, ["tokens", self._model.config.hidden_size])
        graph.input("position_ids", np.int64, [1, "tokens"])
        self._cache_inputs()
        rows = graph.input("logit_rows", np.int64, ["rows"])
        # The checkpoint's own module gives the angles, whatever RoPE scaling it uses.
        angles = body.rotary_emb(torch.zeros(1), torch.arange(self.config.slots)[None])
        rotary = [graph.constant(self._array(table[0, :, : self.config.head_size // 2])) for table in angles]

        for index, layer in enumerate(body.layers):
            mixed = self._attention(index, layer.self_attn, self._norm(hidden, layer.input_layernorm), rotary)
            if layer is body.layers[-1]:  # the cache is complete, so other rows can stop here
                hidden, mixed = graph.op("Gather", hidden, rows), graph.op("Gather", mixed, rows)
            hidden = graph.op("Add", hidden, self._linear(mixed, layer.self_attn.o_proj))
            fed = self._feed_forward(self._norm(hidden, layer.post_attention_layernorm), layer.mlp)
            hidden = graph.op("Add", hidden, fed)
        self._outputs(self._linear(self._norm(hidden, body.norm), self._model.lm_head))
        graph.save(self.opset)

    def _outputs(self, scores: str) -> None:
        """Entropy and the weighted choice of each row's token, so that logits can stay on the device."""
        graph = self._graph
        logits = graph.output("logits", np.float32, ["rows", self.config.vocabulary])
        graph.op("Cast", scores, outputs=[logits], to=TensorProto.FLOAT)
        surprise = graph.op("Mul", graph.op("Softmax", logits), graph.op("LogSoftmax", logits))
        total = graph.op("ReduceSum", surprise, ints(1), keepdims=0)
        graph.op("Neg", total, outputs=[graph.output("entropy", np.float32, ["rows"])])

        weights = graph.input("token_weights", np.float32, [self.config.vocabulary])
        strength = graph.op("Mul", graph.input("alphas", np.float32, ["rows", 1]), weights)
        centred = graph.op("Sub", logits, graph.op("ReduceMean", logits, ints(1)))
        weighted = graph.op("Add", logits, graph.op("Mul", strength, centred))
        graph.op("ArgMax", weighted, outputs=[graph.output("tokens", np.int64, ["rows"])], axis=1, keepdims=0)

    def _cache_inputs(self) -> None:
        self._graph.input("attention_bias", self.config.dtype, [1, 1, "tokens", "total"])
        self._graph.input("last_slot", np.int32, [1])
        self._graph.input("total_length", np.int32, [])

    def _cache(self, index: int) -> list[tuple[str, str]]:
        """Declares a layer's keys and values, each as an input and the output that overwrites it."""
        graph, dtype, shape = self._graph, self.config.dtype, self.config.cache_shape
        names = list(self.config.cache_names().items())[2 * index : 2 * index + 2]
        return [(graph.input(past, dtype, shape), graph.output(present, dtype, shape)) for past, present in names]

    def _attention(self, index: int, attention: Any, normed: str, rotary: list[str]) -> str:
        packed = self._linear(normed, attention.q_proj, attention.k_proj, attention.v_proj)
        if hasattr(attention, "q_norm"):
            packed = self._norm_heads(packed, attention, self._model.config.num_attention_heads, index)
        mixed = self._attend(index, self._graph.op("Unsqueeze", packed, ints(0)), attention, rotary)
        return self._graph.op("Squeeze", mixed, ints(0))

    def _attend(self, index: int, packed: str, attention: Any, rotary: list[str]) -> str:
        past, present = zip(*self._cache(index), strict=True)
        return self._graph.op(
            "GroupQueryAttention",
            *(packed, "", "", *past, "last_slot", "total_length", *rotary, "position_ids", "attention_bias"),
            outputs=[f"attention_{index}", *present],
            domain=CONTRIB,
            num_heads=self._model.config.num_attention_heads,
            kv_num_heads=self.config.kv_heads,
            do_rotary=1,
            scale=float(attention.scaling),
        )

    def _norm_heads(self, packed: str, attention: Any, heads: int, index: int) -> str:
        """Qwen3 normalises each query and key head."""
        graph, kv_heads = self._graph, self._model.config.num_key_value_heads
        query, key, value = (f"{name}_{index}" for name in ("query", "key", "value"))
        by_head = graph.op("Reshape", packed, ints(0, -1, self.config.head_size))
        graph.op("Split", by_head, ints(heads, kv_heads, kv_heads), outputs=[query, key, value], axis=1)
        normed = self._norm(query, attention.q_norm), self._norm(key, attention.k_norm)
        return graph.op("Reshape", graph.op("Concat", *normed, value, axis=1), ints(0, -1))

    def _feed_forward(self, normed: str, mlp: Any) -> str:
        graph = self._graph
        both = self._linear(normed, mlp.gate_proj, mlp.up_proj)
        gate, up = f"{both}_gate", f"{both}_up"
        graph.op("Split", both, outputs=[gate, up], axis=1, num_outputs=2)
        silu = graph.op("QuickGelu", gate, domain=CONTRIB, alpha=1.0)
        return self._linear(graph.op("Mul", silu, up), mlp.down_proj)

    def _norm(self, hidden: str, norm: Any) -> str:
        weight, epsilon = self._array(norm.weight), float(norm.variance_epsilon)
        return self._graph.op("SimplifiedLayerNormalization", hidden, weight, axis=-1, epsilon=epsilon, stash_type=1)

    def _linear(self, activations: str, *layers: Any) -> str:
        """Layers that share an input run as one product, their outputs side by side."""
        weight = self._array(torch.cat([layer.weight for layer in layers]))
        if self._precision == "int8":
            result = int8.linear(self._graph, activations, weight, self._typical[layers[0]])
        else:
            result = self._graph.op("MatMul", activations, weight.T)
        if layers[0].bias is None:
            return result
        return self._graph.op("Add", result, self._array(torch.cat([layer.bias for layer in layers])))

    def _array(self, tensor: torch.Tensor) -> Floats:
        return tensor.detach().numpy().astype(self.config.dtype)
