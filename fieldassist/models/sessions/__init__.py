"""The one place that opens ONNX Runtime sessions."""

from fieldassist.models.references import Inputs
from fieldassist.models.sessions.gpu import GpuFailure, has_gpu, new_notices
from fieldassist.models.sessions.library import (
    CPU,
    CUDA,
    GPU_RUNTIME,
    TENSORRT,
    installed_runtimes,
    reinstall_command,
    runtime,
)
from fieldassist.models.sessions.session import Device, Session
from fieldassist.models.sessions.stateful import ReplayFailure, StatefulRun

__all__ = [
    "CPU",
    "CUDA",
    "GPU_RUNTIME",
    "TENSORRT",
    "Device",
    "GpuFailure",
    "Inputs",
    "ReplayFailure",
    "Session",
    "StatefulRun",
    "has_gpu",
    "installed_runtimes",
    "new_notices",
    "reinstall_command",
    "runtime",
]
