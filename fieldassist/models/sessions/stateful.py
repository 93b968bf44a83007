"""Runs a graph whose state stays on its device, and on a GPU replays its short passes as CUDA graphs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fieldassist.models.references import Inputs
from fieldassist.models.sessions import gpu
from fieldassist.models.sessions.gpu import GpuFailure
from fieldassist.models.sessions.library import CPU, runtime
from fieldassist.models.sessions.session import UNCAPTURED, Session, run_options

# The second pass of a shape is the first with other values than were captured, so it shows any that got baked in.
CHECKED_REPLAYS = 2

Results = list[NDArray[Any]]


class ReplayFailure(GpuFailure):
    """The state may be spoilt, but the session is sound, and captures nothing more."""


class StatefulRun:
    def __init__(self, session: Session, state: Mapping[str, str], shape: Sequence[int], dtype: DTypeLike) -> None:
        """`state` maps each state input to the output that overwrites it."""
        self._session = session
        self._graphs: dict[tuple[Any, ...], _CudaGraph] = {}

        def allocate(device: str) -> dict[tuple[str, str], Any]:
            return {
                names: runtime().OrtValue.ortvalue_from_numpy(np.zeros(shape, dtype), device) for names in state.items()
            }

        self._state = allocate("cpu") if session.provider == CPU else gpu.on_gpu(lambda: allocate("cuda"))
        self._binding = self._new_binding()

    def run(self, inputs: Inputs, outputs: Sequence[str], replay: bool = False) -> Results:
        """`replay` promises that these shapes recur, with the same scalars, and that no input is changed in place.

        Running a pass twice must leave the same state as running it once.
        """
        if self._session.provider == CPU:
            return self._plain(inputs, outputs)
        way = self._replayed if replay and self._session.captures else self._plain
        results = gpu.on_gpu(lambda: way(inputs, outputs))
        if not all(np.isfinite(result).all() for result in results if result.ndim == 1):
            raise GpuFailure("The GPU gave invalid numbers")
        return results

    def _new_binding(self) -> Any:
        binding = self._session.native.io_binding()
        for (name, _), tensor in self._state.items():
            binding.bind_ortvalue_input(name, tensor)
        return binding

    def _bind_state_outputs(self, binding: Any) -> None:
        for (_, name), tensor in self._state.items():
            binding.bind_ortvalue_output(name, tensor)

    def _plain(self, inputs: Inputs, outputs: Sequence[str]) -> Results:
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.clear_binding_outputs()  # the last run's have another shape
        for name in outputs:
            self._binding.bind_output(name)
        self._bind_state_outputs(self._binding)
        self._session.native.run_with_iobinding(self._binding, run_options(UNCAPTURED))
        results = self._binding.get_outputs()
        return [results[index].numpy() for index in range(len(outputs))]

    def _replayed(self, inputs: Inputs, outputs: Sequence[str]) -> Results:
        key = (*outputs, *((name, array.shape or array.item()) for name, array in inputs.items()))
        if key not in self._graphs:
            binding, examples = self._new_binding(), dict(zip(outputs, self._plain(inputs, outputs), strict=True))
            self._bind_state_outputs(binding)
            self._graphs[key] = _CudaGraph(self._session, binding, inputs, examples)
        graph = self._graphs[key]
        try:
            results = graph.replay(inputs)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise self._give_up(str(error)) from error
        if graph.replays <= CHECKED_REPLAYS:
            for name, replayed, plain in zip(outputs, results, self._plain(inputs, outputs), strict=True):
                if not np.allclose(replayed, plain, rtol=0, atol=0.05):
                    raise self._give_up(f"its {name} differ from those of a plain run")
        return results

    def _give_up(self, detail: str) -> ReplayFailure:
        self._session.captures = False
        return ReplayFailure("A CUDA graph failed", detail)


class _CudaGraph:
    """A capture records addresses, so inputs and outputs keep theirs, outside the session's arena."""

    def __init__(self, session: Session, binding: Any, inputs: Inputs, outputs: Inputs) -> None:
        self.replays = 0
        self._session, self._binding = session, binding
        self._options = run_options(next(session.graph_ids))
        self._held = dict(inputs)
        on_device = runtime().OrtValue.ortvalue_from_numpy
        self._inputs = {name: on_device(array, "cuda") for name, array in inputs.items() if array.ndim}
        self._outputs = {name: on_device(array, "cuda") for name, array in outputs.items()}
        for name, array in inputs.items():
            if array.ndim:
                binding.bind_ortvalue_input(name, self._inputs[name])
            else:  # the kernels read scalars on the host
                binding.bind_cpu_input(name, array)
        for name, tensor in self._outputs.items():
            binding.bind_ortvalue_output(name, tensor)

    def replay(self, inputs: Inputs) -> Results:
        """ONNX Runtime captures within the first call."""
        for name, tensor in self._inputs.items():
            if inputs[name] is not self._held[name]:  # the token weights stay for a whole answer
                tensor.update_inplace(inputs[name])
                self._held[name] = inputs[name]
        self._session.native.run_with_iobinding(self._binding, self._options)
        self.replays += 1
        return [tensor.numpy() for tensor in self._outputs.values()]
