"""The parts of a SigLIP tower as ONNX Runtime's fused operators. SmolVLM's vision model is one too."""

from typing import Any, Literal

import numpy as np
import torch
from onnx import TensorProto

from fieldassist.arrays import Floats
from fieldassist.errors import FieldassistError
from fieldassist_export import int8
from fieldassist_export.graph_writer import CONTRIB, GraphWriter, ints
from fieldassist_export.typical import Typical

TowerPrecision = Literal["fp32", "fp16", "int8"]


class Tower:
    """Hidden states are flat, [images * tokens, width], as the integer GEMM wants them."""

    def __init__(self, graph: GraphWriter, config: Any, precision: TowerPrecision, typical: Typical) -> None:
        """In int8, a linear layer that `typical` lacks stays in FP32."""
        if config.hidden_act != "gelu_pytorch_tanh":
            raise FieldassistError(f"The tower's activation must be gelu_pytorch_tanh, not {config.hidden_act}.")
        self._graph = graph
        self._config = config
        self._typical = typical if precision == "int8" else {}
        self._half = precision == "fp16"

    def patches(self, pixels: str, embeddings: Any) -> str:
        """From uint8 pixels, [images, side, side, 3], which SigLIP scales to run from -1 to 1."""
        graph, patch, width = self._graph, self._config.patch_size, self._config.hidden_size
        across = self._config.image_size // patch
        if self._half:  # TensorRT moves no bytes about before they are cast
            pixels = graph.op("Cast", pixels, to=TensorProto.FLOAT16)
        cells = graph.op(
            "Transpose", graph.op("Reshape", pixels, ints(-1, patch, across, patch * 3)), perm=[0, 2, 1, 3]
        )
        cells = graph.op("Reshape", cells, ints(-1, across**2, patch * patch * 3))
        if not self._half:
            cells = graph.op("Cast", cells, to=TensorProto.FLOAT)
        cells = graph.op("Sub", graph.op("Div", cells, self.array(torch.tensor(127.5))), self.array(torch.tensor(1.0)))
        kernel = embeddings.patch_embedding.weight.permute(2, 3, 1, 0).flatten(0, 2)
        offsets = embeddings.position_embedding.weight + embeddings.patch_embedding.bias
        hidden = graph.op("Add", graph.op("MatMul", cells, self.array(kernel)), self.array(offsets))
        return graph.op("Reshape", hidden, ints(-1, width))

    def block(self, hidden: str, layer: Any, tokens: int) -> str:
        graph, attention, width = self._graph, layer.self_attn, self._config.hidden_size
        packed = self.linear(self.norm(hidden, layer.layer_norm1), attention.q_proj, attention.k_proj, attention.v_proj)
        parts = [f"{packed}_{name}" for name in ("query", "key", "value")]
        graph.op(
            "Split", graph.op("Reshape", packed, ints(-1, tokens, 3 * width)), outputs=parts, axis=2, num_outputs=3
        )
        mixed = self._attend(*parts, tokens=tokens)
        hidden = graph.op("Add", hidden, self.linear(graph.op("Reshape", mixed, ints(-1, width)), attention.out_proj))
        return graph.op("Add", hidden, self.feed_forward(self.norm(hidden, layer.layer_norm2), layer.mlp))

    def _attend(self, *parts: str, tokens: int) -> str:
        """In half precision, which is for a GPU, only with the standard operators that TensorRT knows."""
        graph, heads = self._graph, self._config.num_attention_heads
        if not self._half:
            return graph.op("MultiHeadAttention", *parts, domain=CONTRIB, num_heads=heads)
        size = self._config.hidden_size // heads
        query, key, value = (
            graph.op("Transpose", graph.op("Reshape", part, ints(-1, tokens, heads, size)), perm=order)
            for part, order in zip(parts, ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True)
        )
        scores = graph.op("MatMul", graph.op("Mul", query, self.array(torch.tensor(size**-0.5))), key)
        return graph.op("Transpose", graph.op("MatMul", graph.op("Softmax", scores), value), perm=[0, 2, 1, 3])

    def feed_forward(self, normed: str, mlp: Any) -> str:
        if self._half:
            return self.linear(self._graph.op("Gelu", self.linear(normed, mlp.fc1), approximate="tanh"), mlp.fc2)
        inner = self._product(normed, mlp.fc1)
        return self.linear(self._graph.op("FastGelu", inner, self.array(mlp.fc1.bias), domain=CONTRIB), mlp.fc2)

    def norm(self, hidden: str, norm: Any) -> str:
        weights = self.array(norm.weight), self.array(norm.bias)
        return self._graph.op("LayerNormalization", hidden, *weights, axis=-1, epsilon=float(norm.eps))

    def linear(self, activations: str, *layers: Any) -> str:
        """Layers that share an input run as one product, their outputs side by side."""
        product = self._product(activations, *layers)
        if layers[0].bias is None:
            return product
        return self._graph.op("Add", product, self.array(torch.cat([layer.bias for layer in layers])))

    def array(self, tensor: torch.Tensor) -> Floats:
        array: Any = tensor.detach().numpy().astype(np.float16 if self._half else np.float32)
        return array  # type: ignore[no-any-return]

    def _product(self, activations: str, *layers: Any) -> str:
        weight = self.array(torch.cat([layer.weight for layer in layers]))
        if layers[0] in self._typical:
            return int8.linear(self._graph, activations, weight, self._typical[layers[0]])
        return self._graph.op("MatMul", activations, weight.T)
