"""The decoder's graph for a GPU, whose attention always reads the whole cache.

Given a mask, GroupQueryAttention leaves its fused CUDA kernels and writes out every score. MultiHeadAttention does not.
"""

from typing import Any

import numpy as np

from fieldassist_export.decoder_graph import GPU_CAPACITY, DecoderGraph
from fieldassist_export.graph_writer import CONTRIB, ints


class GpuDecoderGraph(DecoderGraph):
    capacity = GPU_CAPACITY
    whole_cache = True
    opset = 24

    def _cache_inputs(self) -> None:
        self._graph.input("attention_bias", self.config.dtype, [1, 1, "tokens", self.config.slots])
        self._graph.input("first_slot", np.int64, [1])

    def _attend(self, index: int, packed: str, attention: Any, rotary: list[str]) -> str:
        graph, size, heads = self._graph, self.config.head_size, self.config.kv_heads
        own = self._model.config.num_key_value_heads
        query, key, value = (f"{name}_{index}_packed" for name in ("query", "key", "value"))
        graph.op("Split", packed, ints(heads, own, own) * size, outputs=[query, key, value], axis=2)
        if own < heads:  # this kernel shares no heads
            columns = np.arange(own * size).reshape(own, size).repeat(heads // own, axis=0).ravel()
            key, value = (graph.op("Gather", part, columns, axis=2) for part in (key, value))
        shape: dict[str, Any] = {"num_heads": heads, "rotary_embedding_dim": size}
        query, key = (
            graph.op("RotaryEmbedding", part, "position_ids", *rotary, domain=CONTRIB, **shape) for part in (query, key)
        )
        cached = [
            graph.op("TensorScatter", past, new, "first_slot", outputs=[present], axis=1)
            for (past, present), new in zip(self._cache(index), (key, value), strict=True)
        ]
        scale = float(attention.scaling)
        return graph.op(
            "MultiHeadAttention", query, *cached, "", "", "attention_bias", domain=CONTRIB, num_heads=heads, scale=scale
        )
