"""The one place that opens ONNX Runtime sessions."""

import contextlib
import enum
import functools
import importlib.metadata
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from fieldassist.errors import InstallError

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
CPU_RUNTIME = "onnxruntime==1.32.*"
GPU_RUNTIME = "onnxruntime-gpu[cuda,cudnn]==1.32.*"
_DISTRIBUTIONS = ("onnxruntime", "onnxruntime-gpu", "onnxruntime-directml", "onnxruntime-openvino")

Inputs = Mapping[str, NDArray[Any]]


def installed_runtimes() -> list[str]:
    return [name for name in _DISTRIBUTIONS if any(importlib.metadata.distributions(name=name))]


def reinstall_command(installed: Sequence[str], wanted: str) -> str:
    pip = f'"{sys.executable}" -m pip'
    removal = f"  {pip} uninstall -y {' '.join(installed)}\n" if installed else ""
    return f'{removal}  {pip} install "{wanted}"'


@functools.cache
def runtime() -> Any:
    """Import ONNX Runtime with its telemetry off, or say how to mend the install."""
    installed = installed_runtimes()
    mend = reinstall_command(installed, GPU_RUNTIME if "onnxruntime-gpu" in installed else CPU_RUNTIME)
    if not installed:
        raise InstallError(f'ONNX Runtime is not installed. Run (with "{GPU_RUNTIME}" for a GPU):\n{mend}')
    if len(installed) > 1:
        raise InstallError(f"{' and '.join(installed)} are both installed and overwrite each other. Run:\n{mend}")
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
    except (ImportError, AttributeError) as error:
        windows = " On Windows it needs the Visual C++ runtime." if os.name == "nt" else ""
        raise InstallError(f"ONNX Runtime does not load ({error}).{windows} Run:\n{mend}") from error
    onnxruntime.set_default_logger_severity(4)
    if CUDA in onnxruntime.get_available_providers():
        with contextlib.redirect_stdout(sys.stderr):  # it prints its complaints, and stdout is for data
            onnxruntime.preload_dlls()
    return onnxruntime


@functools.cache
def _int8_saturates() -> bool:
    """x86 processors that lack VNNI add pairs of products in 16 bits."""
    session = runtime().InferenceSession(Path(__file__).with_name("integer_product.onnx").read_bytes(), providers=[CPU])
    (product,) = session.run(None, {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)})
    return bool((product != 64 * 255 * 127).any())


def _open(path: Path, providers: list[Any]) -> Any:
    options = runtime().SessionOptions()
    # Sessions take turns on the same cores, so none may spin once its run is over.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if _int8_saturates():  # the cure makes products up to three times slower, so only where it is needed
        options.add_session_config_entry("session.x64quantprecision", "1")
    options.enable_mem_pattern = False  # shapes change with every run
    return runtime().InferenceSession(str(path), options, providers, enable_fallback=False)


class Device(enum.Enum):
    CPU = enum.auto()
    GPU = enum.auto()
    BEST = enum.auto()  # CUDA where it works, else the CPU


class Session:
    def __init__(self, path: Path, device: Device = Device.BEST) -> None:
        self._session: Any = None
        if CUDA in runtime().get_available_providers() and device != Device.CPU:
            with contextlib.suppress(Exception):  # ONNX Runtime's errors share no narrower base
                self._session = _open(path, [(CUDA, {"use_tf32": 0}), CPU])
        if device == Device.GPU and not (self._session and CUDA in self._session.get_providers()):
            raise InstallError(f"{path} does not load on CUDA. Run `fieldassist doctor`.")
        try:
            self._session = self._session or _open(path, [CPU])
        except Exception as error:
            raise InstallError(f"{path} does not load ({error}). Run `fieldassist doctor`.") from error
        # CUDA is listed even with no GPU: only the session knows what it got.
        self.provider: str = self._session.get_providers()[0]
        self.input_names = {entry.name for entry in self._session.get_inputs()}

    def run(self, inputs: Inputs) -> list[NDArray[Any]]:
        return list(self._session.run(None, inputs))


class StatefulRun:
    """Runs a session whose state tensors stay on its device and are updated in place."""

    def __init__(self, session: Session, state: Mapping[str, str], shape: Sequence[int], dtype: DTypeLike) -> None:
        """`state` maps each state input to the output that overwrites it."""
        self._session = session._session
        self._binding = self._session.io_binding()
        device = "cuda" if session.provider == CUDA else "cpu"
        self._state = {}
        for input_name, output_name in state.items():
            tensor = runtime().OrtValue.ortvalue_from_numpy(np.zeros(shape, dtype), device)
            self._binding.bind_ortvalue_input(input_name, tensor)
            self._state[output_name] = tensor

    def run(self, inputs: Inputs, outputs: Sequence[str], replay: bool = False) -> list[NDArray[Any]]:
        for name, array in inputs.items():
            self._binding.bind_cpu_input(name, array)
        self._binding.clear_binding_outputs()  # the last run's have another shape
        for name in outputs:
            self._binding.bind_output(name)
        for name, tensor in self._state.items():
            self._binding.bind_ortvalue_output(name, tensor)
        self._session.run_with_iobinding(self._binding)
        results = self._binding.get_outputs()
        return [results[index].numpy() for index in range(len(outputs))]
