"""The graphics card: whether it can be used, the one thread that uses it, and what went wrong with it."""

import contextlib
import functools
import io
import os
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from fieldassist.errors import InstallError
from fieldassist.models.gate import ParityError
from fieldassist.models.sessions.library import CUDA, TINY_GRAPH, open_graph, runtime

OLDEST_DRIVER = 580  # for CUDA 13
OLDEST_CARD = (7, 5)  # compute capability: the GTX 16 and RTX 20 series
CPU_INSTEAD = "the CPU is used"
NO_GRAPHS = "the GPU works without CUDA graphs"
_OUT_OF_MEMORY = re.compile("out of memory|failed to allocate memory|ALLOC_FAILED|available memory of", re.IGNORECASE)


class Card(NamedTuple):
    name: str
    driver: str
    capability: tuple[int, int]
    memory: int  # bytes


class GpuFailure(InstallError):
    """`reason` is for the technician, and `detail` for whoever mends the laptop."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(f"{reason} ({detail})" if detail else reason)
        self.reason, self.detail = reason, detail


@dataclass
class Setback:
    notice: str
    detail: str
    told: bool = False


setbacks: dict[str, Setback] = {}  # of this process, by notice


def step_down(failure: GpuFailure, instead: str = CPU_INSTEAD) -> None:
    notice = f"{failure.reason}, so {instead}."
    setbacks.setdefault(notice, Setback(notice, failure.detail))


def leave_untold(instead: str) -> None:
    """For a step that a later one has overtaken."""
    for setback in setbacks.values():
        setback.told |= instead in setback.notice


def new_notices() -> list[str]:
    """Each is given once, with the first answer that it bears on."""
    untold = [setback for setback in list(setbacks.values()) if not setback.told]
    for setback in untold:
        setback.told = True
    return [setback.notice for setback in untold]


@functools.cache
def card() -> Card | None:
    import pynvml

    try:
        pynvml.nvmlInit()
        try:
            device = pynvml.nvmlDeviceGetHandleByIndex(0)
            return Card(
                pynvml.nvmlDeviceGetName(device),
                pynvml.nvmlSystemGetDriverVersion(),
                pynvml.nvmlDeviceGetCudaComputeCapability(device),
                pynvml.nvmlDeviceGetMemoryInfo(device).total,
            )
        finally:
            pynvml.nvmlShutdown()
    except pynvml.NVMLError:
        return None


def is_wanted() -> bool:
    return os.environ.get("FIELDASSIST_DEVICE", "").lower() != "cpu" and CUDA in runtime().get_available_providers()


@functools.cache
def has_gpu() -> bool:
    """With the GPU's runtime installed, a no leaves a notice."""
    if not is_wanted():
        return False
    try:
        _start()
    except GpuFailure as failure:
        step_down(failure)
        return False
    return True


def _start() -> None:
    if not (found := card()):
        raise GpuFailure("No NVIDIA driver was found")
    if found.capability < OLDEST_CARD:  # before the driver, since a newer one would not help
        raise GpuFailure(f"The {found.name} is too old for CUDA 13", "It needs a GTX 16 or RTX card")
    if int(found.driver.partition(".")[0]) < OLDEST_DRIVER:
        raise GpuFailure(f"NVIDIA driver {found.driver} is too old", f"Install driver {OLDEST_DRIVER} or newer")
    with contextlib.redirect_stdout(io.StringIO()) as complaints:
        runtime().preload_dlls()
    # The KV cache lies in an arena that no session's options reach, and that would double as it grows.
    native = runtime().capi._pybind_state
    native.set_arena_extend_strategy(native.ArenaExtendStrategy.kSameAsRequested)
    try:  # on a tiny graph, since a large one would be loaded whole for the CPU before the fault showed
        on_gpu(lambda: open_graph(TINY_GRAPH, CUDA))
    except GpuFailure as failure:
        raise GpuFailure("CUDA does not start", complaints.getvalue().partition("\n")[0] or failure.detail) from failure


# CUDA graphs belong to the thread that captured them, and a capture fails if another thread calls CUDA meanwhile.
_thread = ThreadPoolExecutor(1, "gpu")


def on_gpu[Result](work: Callable[[], Result]) -> Result:
    """`work` must not call this again."""
    try:
        return _thread.submit(work).result()
    except GpuFailure:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise as_failure(error) from error


def as_failure(error: Exception) -> GpuFailure:
    if isinstance(error, GpuFailure):
        return error
    if isinstance(error, ParityError):
        return GpuFailure("The GPU does not reproduce a model's reference outputs", str(error))
    return GpuFailure(
        "The GPU ran out of memory" if _OUT_OF_MEMORY.search(str(error)) else "The GPU failed", str(error)
    )


def unchecked() -> GpuFailure:
    return GpuFailure("The model pack has no reference outputs to check the GPU with", "Export a new pack")
