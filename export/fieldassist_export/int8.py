"""Eight-bit linear layers on ONNX Runtime's integer GEMM, its fastest CPU kernel for many tokens.

That kernel has one scale per token and one per output channel, too coarse for the few huge channels in a
decoder's activations. So each channel is first balanced against its weights (SmoothQuant), then blocks of
channels are mixed by a Hadamard rotation. Both are undone in the weights. No scale is shared between tokens,
so what else is packed into a pass does not change a token's result.
"""

import math

import numpy as np
from scipy.linalg import hadamard

from fieldassist.arrays import Floats
from fieldassist_export.graph_writer import CONTRIB, GraphWriter, ints

ROTATED_BLOCK = 64


def linear(graph: GraphWriter, activations: str, weight: Floats, typical: Floats) -> str:
    """activations [tokens, inputs] times weight [outputs, inputs]; `typical` is each input's RMS."""
    outputs, inputs = weight.shape
    block = math.gcd(inputs, ROTATED_BLOCK)
    rotation = (hadamard(block) / math.sqrt(block)).astype(np.float32)
    balance = np.sqrt(np.maximum(typical, 1e-4) / np.maximum(np.sqrt((weight**2).mean(axis=0)), 1e-6))
    rotated = ((weight * balance).reshape(-1, block) @ rotation).reshape(outputs, inputs)
    channel_scale = np.maximum(np.abs(rotated).max(axis=1), 1e-12) / np.float32(127)
    quantised = np.round(rotated / channel_scale[:, None]).astype(np.int8)

    x = graph.op("Mul", activations, 1 / balance)
    x = graph.op("MatMul", graph.op("Reshape", x, ints(-1, block)), rotation)
    x = graph.op("Reshape", x, ints(-1, inputs))
    peak = graph.op("ReduceMax", graph.op("Abs", x), ints(1))  # [tokens, 1]
    step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
    x = graph.op("QuantizeLinear", graph.op("Div", x, peak), step, zero)
    operands = (x, quantised.T, step, channel_scale, zero, np.array(0, np.int8))
    return graph.op("Mul", graph.op("MatMulIntegerToFloat", *operands, domain=CONTRIB), peak)
