"""Builds TensorRT engines in a process of its own, and approves those that are right and faster than CUDA."""

import functools
import os
import shutil
import statistics
import subprocess
import sys
import threading
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from fieldassist.errors import InstallError
from fieldassist.files import native_path, write_document
from fieldassist.home import Home
from fieldassist.models.gate import ParityError
from fieldassist.models.pack import Pack
from fieldassist.models.references import Reference, referenced_graphs
from fieldassist.models.sessions import CUDA, engines, gpu
from fieldassist.models.sessions.engines import Engine, Verdict
from fieldassist.models.sessions.library import open_graph
from fieldassist.models.sessions.session import CUDA_SETTINGS

MOST_ATTEMPTS = 3  # at a build that crashes or fails; a new driver starts the count again
WORTH_IT = 0.9  # of CUDA's time
ROOMY = 10 * 2**30  # bytes of GPU memory that hold a build beside the models in use
WORKSPACE = 2**29
TIMED_RUNS = 30


class Candidate(NamedTuple):
    graph: Path
    reference: Reference
    engine: Engine

    @property
    def name(self) -> str:
        return f"{self.graph.parent.name}/{self.graph.name}"

    @property
    def pending(self) -> bool:
        verdict = self.engine.verdict()
        return not verdict or not (verdict.final or verdict.attempts >= MOST_ATTEMPTS)


def _folder(home: Home) -> Path:
    return home.cache / "engines"


def candidates(home: Home, pack: Pack) -> list[Candidate]:
    """None without TensorRT and a GPU. The CPU's decoder never runs there."""
    if not (engines.tensorrt_version() and gpu.has_gpu()):
        return []
    found = []
    for part in pack.manifest.parts:
        if part != "decoder" or pack.has(part, "cuda"):
            with suppress(InstallError):  # a damaged part is reported by whoever needs it
                graphs = referenced_graphs(pack.verified(part, "cuda" if pack.has(part, "cuda") else "cpu"))
                found += [(graph, Reference(graph)) for graph in graphs]
    return [Candidate(graph, stored, Engine(_folder(home), stored)) for graph, stored in found if stored.header.engine]


def use_engines(home: Home, pack: Pack) -> None:
    """Sessions opened from now on take the approved engines. The missing ones are built for a later start."""
    engines.cache = _folder(home)
    if any(candidate.pending for candidate in candidates(home, pack)):
        with suppress(OSError):
            start_building(home, pack.folder)


@functools.cache
def start_building(home: Home, pack_folder: Path) -> subprocess.Popen[bytes]:
    """It outlives a single `ask`, which is over long before a build."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.IDLE_PRIORITY_CLASS
    return subprocess.Popen(
        [sys.executable, "-m", __name__, home.root, pack_folder],
        cwd=Path(__file__).parents[2],  # `-m` imports from the working folder first
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )


def build_pending(home: Home, pack: Pack) -> None:
    """Only one process builds at a time: a second leaves the work to it."""
    _folder(home).mkdir(parents=True, exist_ok=True)
    with suppress(Timeout), FileLock(home.cache / "engines.lock", timeout=0), _giving_way(home) as begun:
        found = candidates(home, pack)
        wanted = {candidate.engine.folder for candidate in found}
        for stale in set(_folder(home).iterdir()) - wanted if found else ():
            shutil.rmtree(stale, ignore_errors=True)
        for candidate in found:
            if candidate.pending:
                begun.append(candidate.engine)
                _attempt(candidate)
                begun.clear()


@contextmanager
def _giving_way(home: Home) -> Iterator[list[Engine]]:
    """A small card's memory belongs to the answers. Even starting CUDA takes some, and a build cannot be paused."""
    begun: list[Engine] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            if home.leased():
                for engine in begun:
                    engine.verdict_file.unlink(missing_ok=True)  # it was no fair attempt
                os._exit(0)

    if (card := gpu.card()) and card.memory < ROOMY:
        while home.leased():
            time.sleep(10)
        threading.Thread(target=watch, daemon=True).start()
    try:
        yield begun
    finally:
        done.set()


def _attempt(candidate: Candidate) -> None:
    engine = candidate.engine
    attempts = earlier.attempts + 1 if (earlier := engine.verdict()) else 1
    write_document(engine.verdict_file, Verdict(reason="its build has not finished", attempts=attempts))
    try:
        used, reason = _build(candidate)
        verdict = Verdict(used=used, reason=reason, attempts=attempts, final=True)
    except ParityError as error:
        verdict = Verdict(reason=f"it fails parity: {error}", attempts=attempts, final=True)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        verdict = Verdict(reason=f"its build failed: {error}", attempts=attempts)
    if not verdict.used:
        engine.file.unlink(missing_ok=True)
    write_document(engine.verdict_file, verdict)


def _build(candidate: Candidate) -> tuple[bool, str]:
    graph, reference, engine = candidate
    engines.open_tensorrt(graph, _settings(reference, engine))
    built = engines.open_tensorrt(engine.file)  # what is checked is the very file that will be used
    reference.check(lambda inputs: built.run(reference.header.outputs, inputs))
    ours, plain = (_milliseconds(session, reference) for session in (built, open_graph(graph, CUDA, CUDA_SETTINGS)))
    return ours < WORTH_IT * plain, f"{ours:.2f} ms against {plain:.2f} ms on CUDA"


def _settings(reference: Reference, engine: Engine) -> dict[str, str]:
    def shapes(pick: Callable[[str], tuple[int, ...]]) -> str:
        return ",".join(f"{name}:{'x'.join(map(str, pick(name)))}" for name in reference.ranges)

    return {
        "trt_fp16_enable": "True",
        "trt_layer_norm_fp32_fallback": "True",
        "trt_max_workspace_size": str(WORKSPACE),
        "trt_profile_min_shapes": shapes(lambda name: reference.ranges[name][0]),
        "trt_profile_opt_shapes": shapes(lambda name: reference.cases[0][name].shape),
        "trt_profile_max_shapes": shapes(lambda name: reference.ranges[name][1]),
        "trt_dump_ep_context_model": "True",
        "trt_ep_context_embed_mode": "1",
        "trt_ep_context_file_path": str(native_path(engine.file)),
    }


def _milliseconds(session: Any, reference: Reference) -> float:
    times = timeit.repeat(lambda: session.run(None, reference.cases[0]), number=1, repeat=TIMED_RUNS)
    return 1000 * statistics.median(times)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)
    own_home = Home.locate(sys.argv[1])
    build_pending(own_home, Pack(Path(sys.argv[2]), own_home.stamps))
