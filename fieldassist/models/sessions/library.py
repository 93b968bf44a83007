"""ONNX Runtime itself: its import, and the options that every session has."""

import functools
import importlib.metadata
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fieldassist.errors import InstallError

CPU = "CPUExecutionProvider"
CUDA = "CUDAExecutionProvider"
TENSORRT = "TensorrtExecutionProvider"
CPU_RUNTIME = "onnxruntime==1.32.*"
GPU_RUNTIME = "onnxruntime-gpu[cuda,cudnn]==1.32.*"
TINY_GRAPH = Path(__file__).parents[1] / "integer_product.onnx"
_DISTRIBUTIONS = ("onnxruntime", "onnxruntime-gpu", "onnxruntime-directml", "onnxruntime-openvino")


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
    return onnxruntime


@functools.cache
def _int8_saturates() -> bool:
    """x86 processors that lack VNNI add pairs of products in 16 bits."""
    session = runtime().InferenceSession(TINY_GRAPH.read_bytes(), providers=[CPU])
    (product,) = session.run(None, {"a": np.full((4, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)})
    return bool((product != 64 * 255 * 127).any())


def open_graph(path: Path, provider: str = CPU, settings: Mapping[str, str] | None = None) -> Any:
    options = runtime().SessionOptions()
    # Sessions take turns on the same cores, so none may spin once its run is over.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if _int8_saturates():  # the cure makes products up to three times slower, so only where it is needed
        options.add_session_config_entry("session.x64quantprecision", "1")
    if provider != CPU:  # in the arena, weights would be rounded up to a power of two
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    options.enable_mem_pattern = False  # shapes change with every run
    session = runtime().InferenceSession(str(path), options, [(provider, dict(settings or {}))], enable_fallback=False)
    # A provider that does not start is left out without an error.
    if session.get_providers()[0] != provider:
        raise InstallError(f"{provider} did not start")
    return session
