"""Stores a graph's reference outputs beside it, so that a laptop can check each provider without PyTorch."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch

from fieldassist.files import sha256_of
from fieldassist.models.gate import ParityError
from fieldassist.models.references import Header, Inputs, Reference, write_reference
from fieldassist.models.sessions import Device, Session


@torch.no_grad()
def store_reference(
    graph: Path,
    cases: Sequence[Inputs],
    original: Callable[[Inputs], Sequence[Any]] | None = None,
    *,
    quantised: bool = False,
) -> None:
    """The first case is the typical one, and all together span the shapes that TensorRT must take.

    `original` gives PyTorch's outputs. Without it the export's own are stored, and its gate vouches for them.
    """
    session = Session(graph, Device.CPU)
    files = sorted({graph, *graph.parent.glob(f"{graph.stem}.*data")})
    written = onnx.load(graph, load_external_data=False).graph
    header = Header(
        graph=hashlib.sha256("".join(map(sha256_of, files)).encode()).hexdigest(),
        inputs=sorted(session.input_names),
        outputs=[entry.name for entry in session.native.get_outputs()],
        cases=len(cases),
        quantised=quantised,
        half=any(tensor.data_type == onnx.TensorProto.FLOAT16 for tensor in written.initializer),
        engine=not quantised and not any(node.domain for node in written.node),
    )
    cases = [{name: case[name] for name in header.inputs} for case in cases]
    outputs = [[np.asarray(output) for output in (original or session.run)(case)] for case in cases]
    write_reference(graph, header, cases, outputs)
    try:
        Reference(graph).check(session.run)
    except ParityError as error:
        raise ParityError(f"{graph.name} fails parity with PyTorch and was not packed: {error}.") from None
