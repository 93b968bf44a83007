"""A graph on the best provider that reproduces its reference outputs: TensorRT, else CUDA, else the CPU."""

import enum
import itertools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fieldassist.errors import InstallError
from fieldassist.models.references import SUFFIX, Inputs, Reference
from fieldassist.models.sessions import engines, gpu
from fieldassist.models.sessions.gpu import GpuFailure
from fieldassist.models.sessions.library import CPU, CUDA, TENSORRT, open_graph, runtime

CUDA_SETTINGS = {"use_tf32": "0", "cudnn_conv_algo_search": "HEURISTIC", "cudnn_conv_use_max_workspace": "0"}
UNCAPTURED = -1  # the id of a run that is no CUDA graph


class Device(enum.Enum):
    CPU = enum.auto()
    GPU = enum.auto()  # CUDA, or a GpuFailure: for a graph with state, which its owner must check and replace
    BEST = enum.auto()  # steps down by itself, even within a run


def run_options(graph_id: int) -> Any:
    options = runtime().RunOptions()
    options.add_run_config_entry("gpu_graph_id", str(graph_id))
    return options


class Session:
    native: Any  # ONNX Runtime's own

    def __init__(self, path: Path, device: Device = Device.BEST) -> None:
        self._path, self._device = path, device
        self._reference: Reference | None = None
        self.provider = CPU
        self.captures = False  # whether CUDA graphs may be used
        self.graph_ids = itertools.count(1)
        if device == Device.GPU:
            self._open_for_capture()
        elif device == Device.BEST and gpu.has_gpu():
            self._open_best()
        else:
            self._open_on_cpu()
        self.input_names = {entry.name for entry in self.native.get_inputs()}

    def run(self, inputs: Inputs) -> list[NDArray[Any]]:
        if self.provider == TENSORRT and self._reference and not self._reference.spans(inputs):
            self._open_below(TENSORRT)  # the engine was not built for this shape
        while self.provider != CPU:
            try:
                return gpu.on_gpu(lambda: self._run(inputs))
            except GpuFailure as failure:
                if self._device == Device.GPU:
                    raise
                self._step_down(failure)
        return list(self.native.run(None, inputs))

    def _run(self, inputs: Inputs) -> list[NDArray[Any]]:
        names = self._reference and self._reference.header.outputs  # an engine may order them otherwise
        return list(self.native.run(names, inputs, run_options(UNCAPTURED)))

    def _open_best(self) -> None:
        if not self._path.with_suffix(SUFFIX).is_file():
            gpu.step_down(gpu.unchecked())
            self._open_on_cpu()
            return
        self._reference = Reference(self._path)
        if self._reference.header.quantised:
            self._open_on_cpu()
        elif engine := engines.approved(self._reference):
            self._try(TENSORRT, lambda: engines.open_tensorrt(engine.file))
        else:
            self._open_below(TENSORRT)

    def _open_below(self, provider: str) -> None:
        self.native = None  # its memory is needed
        if provider == TENSORRT:
            self._try(CUDA, lambda: open_graph(self._path, CUDA, CUDA_SETTINGS))
        else:
            self._open_on_cpu()

    def _try(self, provider: str, opening: Callable[[], Any]) -> None:
        reference = self._reference
        assert reference
        self.provider = provider
        try:
            self.native = gpu.on_gpu(opening)
            gpu.on_gpu(lambda: reference.check(self._run))
        except GpuFailure as failure:
            self._step_down(failure)

    def _step_down(self, failure: GpuFailure) -> None:
        if self.provider == TENSORRT:
            gpu.step_down(GpuFailure("A TensorRT engine failed", str(failure)), "plain CUDA is used")
            if self._reference and (engine := engines.approved(self._reference)):
                with suppress(OSError):
                    engine.file.unlink()  # so that it is built again
        else:
            gpu.step_down(failure)
        self._open_below(self.provider)

    def _open_for_capture(self) -> None:
        if not gpu.has_gpu():
            raise GpuFailure("There is no GPU to use")
        # Beside the decoder's weights there is no room for an arena that doubles.
        settings = CUDA_SETTINGS | {"arena_extend_strategy": "kSameAsRequested"}
        try:
            self.native = gpu.on_gpu(lambda: open_graph(self._path, CUDA, settings | {"enable_cuda_graph": "1"}))
            self.captures = True
        except GpuFailure as failure:
            if "graph capture" not in failure.detail:
                raise
            self.native = gpu.on_gpu(lambda: open_graph(self._path, CUDA, settings))
            gpu.step_down(GpuFailure("A model cannot be captured", failure.detail), gpu.NO_GRAPHS)
        self.provider = CUDA

    def _open_on_cpu(self) -> None:
        runtime()  # its own message says how to mend it
        try:
            self.native, self.provider = open_graph(self._path), CPU
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InstallError(f"{self._path} does not load ({error}). Run `fieldassist doctor`.") from error
