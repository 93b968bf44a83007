"""Checks and times the whole GPU path against its targets. docs/gpu.md says how to prepare the machine.

With `--device cpu` the same steps run on the CPU's decoder. That tries this script, and says nothing about a GPU.
"""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unittest.mock import patch

import pynvml
from figures import row
from gpu_task import ANSWER_TOKENS, PATHS, Task, our_answer, tasks
from timing import spread

from fieldassist import Assistant
from fieldassist.install.doctor import examine
from fieldassist.models.engine_building import start_building
from fieldassist.models.pack import Pack, Provider
from fieldassist.models.references import referenced_graphs
from fieldassist.models.sessions import CPU, CUDA, Session, StatefulRun, gpu

MOST_MILLISECONDS = 150
LEAST_RATIO = 3
MOST_MEMORY = 5 * 2**30  # as cards count: one of 6 GB has 6 * 2**30 bytes


class Timed(NamedTuple):
    task: Task
    retrieval: float  # seconds
    seconds: float
    passes: int


def timed_answers(assistant: Assistant, count: int) -> list[Timed]:
    """Answers that end before their last token do not count."""

    def timed(task: Task) -> Iterator[Timed]:
        with patch.object(StatefulRun, "run", autospec=True, side_effect=StatefulRun.run) as passes:
            start = time.perf_counter()
            assistant.ask(task.question, facts_only=True)
            retrieved = time.perf_counter()
            if our_answer(assistant, task) == ANSWER_TOKENS:
                yield Timed(task, retrieved - start, time.perf_counter() - start, passes.call_count)

    every = (result for task in tasks(assistant.contexts.writer.decoder.chat) for result in timed(task))
    warm_up = max(1, count // 4)  # CUDA graphs are captured meanwhile
    return list(itertools.islice(every, warm_up, warm_up + count))


def used_memory() -> int:
    """Of the whole card, since Windows does not tell it by process."""
    return int(pynvml.nvmlDeviceGetMemoryInfo(pynvml.nvmlDeviceGetHandleByIndex(0)).used)


def rated_bandwidth() -> float:
    """Bytes a second: two transfers a cycle."""
    device = pynvml.nvmlDeviceGetHandleByIndex(0)
    megahertz = pynvml.nvmlDeviceGetMaxClockInfo(device, pynvml.NVML_CLOCK_MEM)
    return float(2e6 * megahertz * pynvml.nvmlDeviceGetMemoryBusWidth(device) / 8)


def other_sessions(pack: Pack) -> list[Session]:
    """The models of a GPU that a typed question leaves unloaded."""
    parts = (part for part in pack.manifest.parts if part != "decoder" and pack.has(part, "cuda"))
    return [Session(graph) for part in parts for graph in referenced_graphs(pack.verified(part, "cuda"))]


def run(assistant: Assistant, device: Provider, count: int, bandwidth: float | None) -> bool:
    verdicts = []

    def judge(name: str, measured: str, target: str, met: bool) -> None:
        verdicts.append(met)
        row(name, measured, target, "met" if met else "MISSED")

    on_gpu = device == "cuda"
    if on_gpu:
        pynvml.nvmlInit()
        bandwidth, idle = bandwidth or rated_bandwidth(), used_memory()
    pack, wanted = assistant.parts.pack, CUDA if on_gpu else CPU
    held, ours = other_sessions(pack), timed_answers(assistant, count)
    if not ours:
        raise SystemExit(f"The decoder wrote no answer of {ANSWER_TOKENS} tokens.")
    seconds, session = [each.seconds for each in ours], assistant.contexts.writer.decoder.session
    median = statistics.median(seconds)

    print(f"{gpu.card() if on_gpu else 'CPU'}, {pack.variant('decoder', device).source}, {len(ours)} answers")
    row("Check", "Measured", "Target", "Verdict")
    judge("The decoder's provider", session.provider, wanted, session.provider == wanted)
    if on_gpu:
        judge("CUDA graphs", "on" if session.captures else "off", "on", session.captures)
        memory = used_memory() - idle
        judge(f"GPU memory, with {len(held)} photo graphs", f"{memory / 2**30:.2f} GB", "5 GB", memory <= MOST_MEMORY)
    name = f"{ANSWER_TOKENS} tokens from {PATHS} paths: median; 95th percentile"
    judge(name, "; ".join(spread(seconds)), f"{MOST_MILLISECONDS} ms", 1000 * median <= MOST_MILLISECONDS)
    if bandwidth:
        passes = statistics.median(each.passes for each in ours)
        floor = passes * pack.variant("decoder", device).files["model.data"].size / bandwidth
        row(
            f"Floor of {passes:.0f} passes at {bandwidth / 1e9:.0f} GB/s",
            f"{1000 * floor:.1f} ms",
            "",
            f"{median / floor:.1f}× over it",
        )
    row("Ordinary answers to the same questions", "; ".join(spread(ordinary_answers(assistant, ours))), "", "")

    findings = [finding for finding in examine(assistant, parity=True) if finding.check in ("parity", "tensorrt")]
    for finding in findings:
        judge(finding.check, finding.message, "", finding.state == "ok")
    judge("Parity checks that ran", str(len(findings)), "", bool(findings))
    judge("Steps down", " ".join(gpu.setbacks) or "none", "none", not gpu.setbacks)

    theirs, ways = transformers_answers(assistant, device, ours)
    ratio = statistics.median(theirs) / median
    row(f"transformers at its best ({ways})", "; ".join(spread(theirs)), "", "")
    judge("Ratio of the medians", f"{ratio:.1f}×", f"{LEAST_RATIO}×", ratio >= LEAST_RATIO)
    return all(verdicts)


def ordinary_answers(assistant: Assistant, ours: Sequence[Timed]) -> list[float]:
    return [assistant.ask(each.task.question).timings_ms["total"] / 1000 for each in ours]


def transformers_answers(assistant: Assistant, device: Provider, ours: Sequence[Timed]) -> tuple[list[float], str]:
    """Last, since torch takes GPU memory of its own. It is lent our understanding and retrieval."""
    from gpu_peer import Peer

    seconds, ways = Peer(assistant, device).best_times([each.task for each in ours])
    return [own + each.retrieval for own, each in zip(seconds, ours, strict=True)], ways


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--bandwidth", type=float, help="of the memory, in GB/s; by default the card's rating")
    options = parser.parse_args()
    if options.questions < 1:
        parser.error("--questions must be at least 1")
    os.environ["FIELDASSIST_DEVICE"] = options.device
    assistant = Assistant()
    if options.device == "cuda":
        # Not by this process: memory that a build leaves behind would count as the models'.
        pack = Pack.installed(assistant.home)
        if not (gpu.card() and gpu.is_wanted() and pack.has("decoder", "cuda")):
            raise SystemExit("This needs an NVIDIA driver, the gpu extra and `fieldassist setup --profile gpu`.")
        start_building(assistant.home, pack.folder).wait()
    met = run(assistant, options.device, options.questions, options.bandwidth and 1e9 * options.bandwidth)
    raise SystemExit(0 if met else 1)


if __name__ == "__main__":
    main()
