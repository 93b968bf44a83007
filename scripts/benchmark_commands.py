"""Whole processes: cold starts, memory, idling, and the other commands."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path
from shutil import copytree, ignore_patterns
from tempfile import TemporaryDirectory
from typing import Any

import psutil
from figures import row
from nearest_facts import tasks
from peers import LlamaCpp
from timing import ratios, spread

from fieldassist import Assistant
from fieldassist.home import Home
from fieldassist.text import words
from fieldassist.understanding.reading import LONGEST_QUESTION
from fieldassist_export.samples import decoder_samples, sample_questions
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

FIELDASSIST = (sys.executable, "-m", "fieldassist")
IDLE_SECONDS = 10
# An installed package has its bytecode.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
_SIGNS = "My tomato leaves have brown rings and a yellow edge. "
KINDS = {
    "Advice": "How do I control late blight in potato?",
    "Symptoms in a sentence": _SIGNS,
    "Symptoms, the longest allowed": _SIGNS * (LONGEST_QUESTION // len(_SIGNS)),
    "A count over the graph": "How many diseases attack both tomato and potato?",
    "A tank mix": "How much do I put in a 15 L knapsack at 2 ml per litre?",
    "An exposure": "My son drank some weedkiller.",
}


def timed(*command: object, **variables: str) -> float:
    start, environment = time.perf_counter(), ENVIRONMENT | variables
    done = subprocess.run(list(map(str, command)), input=b"", capture_output=True, env=environment, check=False)
    assert done.returncode == 0, (command, done.stdout.decode(), done.stderr.decode())
    return time.perf_counter() - start


def cold(assistant: Assistant, llama: LlamaCpp, cases: list[dict[str, Any]]) -> None:
    """From a process's start to its exit, with the files in the system's cache: the first turn puts them there."""
    made = tasks(assistant, cases)
    with llama.server() as server:
        texts = [server.text(task.prompt) for task in made]
    greedy = ("--temp", "0", "--samplers", "top_k", "--top-k", "1", "--no-conversation", "--no-escape")
    turns = [
        (
            timed(*FIELDASSIST, "ask", task.question),
            timed(*llama.command("llama-completion", *greedy, "--predict", str(task.limit), "--prompt", text)),
            timed(*FIELDASSIST, "ask", "--facts-only", task.question),
        )
        for task, text in [(made[0], texts[0]), *zip(made, texts, strict=True)]
    ]
    ours, theirs, quoting = zip(*turns[1:], strict=True)
    row(f"{len(made)} questions", "Median", "95th percentile")
    row("`fieldassist ask`", *spread(ours))
    row("`llama-completion`", *spread(theirs))
    row("Ratio", *ratios(theirs, ours))
    row("`fieldassist ask --facts-only`", *spread(quoting))


class Batch:
    """`fieldassist ask --batch`, fed a line at a time."""

    def __init__(self) -> None:
        command = [*FIELDASSIST, "ask", "--batch", "-"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = psutil.Popen(command, **pipes, encoding="utf-8", env=ENVIRONMENT)
        self.peak = self.worded = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def ask(self, **line: object) -> float:
        start = time.perf_counter()
        print(json.dumps(line), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        assert answer["status"] != "error", answer["answer"]
        self.worded += "filter" in answer["timings_ms"]
        return time.perf_counter() - start

    @property
    def memory(self) -> str:
        """Resident, and on Linux how much of that is not mapped from files."""
        info = self.process.memory_info()
        own = f" ({(info.rss - info.shared) / 1e6:,.0f})" if hasattr(info, "shared") else ""
        return f"{info.rss / 1e6:,.0f} MB{own}"

    def close(self) -> None:
        self.process.communicate()

    def _watch(self) -> None:
        with suppress(psutil.NoSuchProcess):
            while True:
                self.peak = max(self.peak, self.process.memory_info().rss)
                time.sleep(0.02)


def resources(count: int, photo: Path | None, audio: Path | None) -> None:
    """No question comes twice, so caches must fill."""
    starter = compile_sources([STARTER])
    questions = list(dict.fromkeys(filter(words, sample_questions(starter, 2 * count))))[:count]
    for place, sample in zip(range(0, len(questions), 4), decoder_samples(starter), strict=False):
        questions[place] = sample.question  # few of the others need the decoder
    with closing(Batch()) as batch:
        for number, question in enumerate(questions, start=1):
            batch.ask(question=question)
            if number == 1 or number % max(1, count // 5) == 0:
                row(f"After question {number:,}", batch.memory, f"{batch.worded} used the decoder")
        if photo:
            batch.ask(photos=[str(photo)], crop="tomato")
            row("And a photo", batch.memory)
        if audio:
            batch.ask(audio=str(audio))
            row("And a spoken question", batch.memory)
        row("Peak", f"{batch.peak / 1e6:,.0f} MB")
        before = sum(batch.process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        row(
            f"CPU time in {IDLE_SECONDS} idle seconds", f"{1000 * (sum(batch.process.cpu_times()[:2]) - before):.0f} ms"
        )


def others(home: Home, photo: Path | None, audio: Path | None) -> None:
    """Each kind of question cold and warm, then other commands, in a copy of the home."""
    asked: dict[str, dict[str, Any]] = {name: {"question": question} for name, question in KINDS.items()}
    if photo:
        asked["A photo"] = {"photos": [str(photo)], "crop": "tomato"}
    if audio:
        asked["A spoken question"] = {"audio": str(audio)}
    row("Question", "From the process's start", "Asked again")
    for name, line in asked.items():
        with closing(Batch()) as batch:
            row(name, *(spread([batch.ask(**line)])[0] for _ in range(2)))
    with TemporaryDirectory() as scratch:
        copy = copytree(home.root, Path(scratch, "home"), ignore=ignore_patterns("models", "journal*"))
        moved = {"FIELDASSIST_HOME": str(copy), "FIELDASSIST_MODELS": str(home.models)}
        snapshot = home.snapshot_file(home.current().snapshot)
        commands: dict[str, list[object]] = {
            "--help": [],
            "doctor": [],
            "snapshot check ONE_CROP": [STARTER / "crops" / "lentil.tsv"],
            "snapshot diff STARTER STARTER": [snapshot, snapshot],
            "journal observe FIELD": ["North", "--crop", "potato", "Brown lesions."],
            "journal search": [],
            "journal backup FOLDER": [scratch],
        }
        for name, arguments in commands.items():
            verbs = [word for word in name.split() if not word.isupper()]
            row(f"`{name}`", spread([timed(*FIELDASSIST, *verbs, *arguments, **moved)])[0])
