"""Writes an ONNX graph node by node, streaming large weights to a side file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import DTypeLike, NDArray
from onnx import external_data_helper, helper, numpy_helper

CONTRIB = "com.microsoft"
OPSET = 21
ALIGNMENT = 65536  # lets Windows, too, map the weights instead of copying them
Operand = str | NDArray[Any]


class GraphWriter:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._weights = path.with_suffix(".data")
        self._weights.write_bytes(b"")
        self._graph = helper.make_graph([], path.stem, [], [])

    def input(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> str:
        self._graph.input.append(_value_info(name, dtype, shape))
        return name

    def output(self, name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> str:
        self._graph.output.append(_value_info(name, dtype, shape))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        tensor = numpy_helper.from_array(array, f"c{len(self._graph.initializer)}")
        if array.nbytes >= ALIGNMENT:
            with self._weights.open("ab") as file:
                file.write(bytes(-file.tell() % ALIGNMENT))
                external_data_helper.set_external_data(tensor, self._weights.name, file.tell(), array.nbytes)
                file.write(tensor.raw_data)
            tensor.ClearField("raw_data")
        self._graph.initializer.append(tensor)
        return str(tensor.name)

    def op(self, kind: str, *operands: Operand, outputs: Sequence[str] = (), **attributes: Any) -> str:
        """Add a node, with arrays as constants, and return its first output."""
        inputs = [item if isinstance(item, str) else self.constant(item) for item in operands]
        outputs = outputs or [f"t{len(self._graph.node)}"]
        self._graph.node.append(helper.make_node(kind, inputs, outputs, **attributes))
        return outputs[0]

    def save(self, opset: int = OPSET) -> None:
        opsets = [helper.make_opsetid("", opset), helper.make_opsetid(CONTRIB, 1)]
        onnx.save(helper.make_model(self._graph, opset_imports=opsets, ir_version=10), self._path)


def ints(*values: int) -> NDArray[np.int64]:
    return np.array(values, np.int64)


def _value_info(name: str, dtype: DTypeLike, shape: Sequence[int | str]) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
