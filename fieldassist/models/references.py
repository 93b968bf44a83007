"""A graph's reference outputs, stored beside it at export, which every provider must reproduce on the laptop."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fieldassist.arrays import Floats
from fieldassist.files import Sha256, Versioned, parse_versioned, replacing
from fieldassist.models.gate import Report, require
from fieldassist.models.pack import MEND

SUFFIX = ".reference.npz"
STORED_VALUES = 2**15  # of each output; its rows are thinned to about this many values
# An error's length over the expected one's.
TOLERANCE = 0.02  # room for TensorRT's half precision, and a cosine of at least 0.9997
REDUCED_TOLERANCE = 0.14  # for a graph in FP16 or int8: the export's cosine of 0.99

Inputs = Mapping[str, NDArray[Any]]
Outputs = Sequence[NDArray[Any]]
Shape = tuple[int, ...]


class Header(Versioned):
    graph: Sha256  # of the graph and its weights
    inputs: list[str]
    outputs: list[str]
    cases: int
    quantised: bool = False  # CUDA has no kernel for its integer products
    half: bool = False
    engine: bool  # whether TensorRT knows all its operators


def _rows(output: NDArray[Any]) -> Floats:
    rows = np.atleast_2d(output).reshape(-1, np.atleast_1d(output).shape[-1])
    return np.asarray(rows[:: math.ceil(rows.size / STORED_VALUES)], np.float32)


def write_reference(graph: Path, header: Header, cases: Sequence[Inputs], outputs: Sequence[Outputs]) -> None:
    arrays: dict[str, Any] = {"header": np.frombuffer(header.model_dump_json().encode(), np.uint8)}
    for case, (given, expected) in enumerate(zip(cases, outputs, strict=True)):
        arrays |= {f"{case}.in.{name}": given[name] for name in header.inputs}
        arrays |= {f"{case}.out.{name}": _rows(array) for name, array in zip(header.outputs, expected, strict=True)}
    with replacing(graph.with_suffix(SUFFIX)) as file:
        np.savez_compressed(file, **arrays)


def referenced_graphs(folder: Path) -> list[Path]:
    return [graph for graph in sorted(folder.rglob("*.onnx")) if graph.with_suffix(SUFFIX).is_file()]


class Reference:
    """The pack has checked the file's hash."""

    def __init__(self, graph: Path) -> None:
        path = graph.with_suffix(SUFFIX)
        with np.load(path, allow_pickle=False) as stored:
            header = self.header = parse_versioned(Header, stored["header"].tobytes(), str(path), MEND)
            numbers = range(header.cases)
            self.cases = [{name: stored[f"{case}.in.{name}"] for name in header.inputs} for case in numbers]
            self._expected = [[stored[f"{case}.out.{name}"] for name in header.outputs] for case in numbers]

    def check(self, run: Callable[[Inputs], Outputs]) -> Report:
        """Raises ParityError unless `run` gives the stored outputs."""
        by_row = not self.header.quantised  # in eight bits, the least change throws single rows far
        errors = [
            _worst_error(expected, _rows(output), by_row)
            for case, outputs in zip(self.cases, self._expected, strict=True)
            for expected, output in zip(outputs, run(case), strict=True)
        ]
        tolerance = REDUCED_TOLERANCE if self.header.quantised or self.header.half else TOLERANCE
        return require({"max_relative_error": float(np.max(errors))}, {"max_relative_error": (0, tolerance)})

    @functools.cached_property
    def ranges(self) -> dict[str, tuple[Shape, Shape]]:
        """Each input's least and greatest size along every axis."""
        shapes = {name: np.array([case[name].shape for case in self.cases]) for name in self.header.inputs}
        return {name: (tuple(each.min(0).tolist()), tuple(each.max(0).tolist())) for name, each in shapes.items()}

    def spans(self, inputs: Inputs) -> bool:
        return all(
            low <= size <= high
            for name, bounds in self.ranges.items()
            for size, low, high in zip(inputs[name].shape, *bounds, strict=True)
        )


def _worst_error(expected: Floats, rows: Floats, by_row: bool) -> float:
    if rows.shape != expected.shape:
        return math.inf
    if not by_row:
        expected, rows = expected.reshape(1, -1), rows.reshape(1, -1)
    lengths = np.linalg.norm(expected, axis=1)
    floor = max(0.1 * float(lengths.mean()), 1e-6)  # beside the others, a row of nearly nothing is only noise
    return float((np.linalg.norm(rows - expected, axis=1) / np.maximum(lengths, floor)).max())
