"""The engines that the benchmark compares: tokens in, greedy tokens out, each with its prompt cache on."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import psutil

THREADS = str(psutil.cpu_count(logical=False))
# The peers' settings were the fastest of those tried on the development questions (docs/speed.md).
LLAMA = ("--threads", THREADS, "--ctx-size", "2048", "--flash-attn", "on", "--fit", "off", "--no-warmup", "--offline")
LLAMA_LOOKUP = "--spec-type ngram-simple --spec-ngram-simple-size-n 1 --spec-ngram-simple-size-m 15".split()
LLAMA_LOOKUP += ["--spec-draft-n-max", "15"]
GENAI_LOOKUP = {"ngram_size": 2, "max_draft_tokens": 15}


class Run(NamedTuple):
    tokens: list[int]
    first: float  # seconds to the first token
    seconds: float


class LlamaServer:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def __call__(self, prompt: Sequence[int], limit: int, *, exactly: bool = True) -> Run:
        greedy = {"temperature": 0, "top_k": 1, "samplers": ["top_k"]}
        start = time.perf_counter()
        reply = self._post(
            "completion", prompt=prompt, n_predict=limit, ignore_eos=exactly, return_tokens=True, **greedy
        )
        return Run(reply["tokens"], reply["timings"]["prompt_ms"] / 1000, time.perf_counter() - start)

    def text(self, tokens: Sequence[int]) -> str:
        """With the chat template's control tokens, which our own tokenizer does not know."""
        return str(self._post("detokenize", tokens=tokens)["content"])

    def _post(self, route: str, **body: object) -> Any:
        return self._client.post(route, json=body).raise_for_status().json()


class LlamaCpp(NamedTuple):
    programs: Path
    model: Path

    def command(self, program: str, *options: str) -> list[str]:
        return [str(self.programs / program), "--model", str(self.model), *LLAMA, *options]

    @contextmanager
    def server(self, *options: str) -> Iterator[LlamaServer]:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = self.command("llama-server", "--port", str(port), "--parallel", "1", "--cache-ram", "0", *options)
        with (
            _running(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process,
            httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client,
        ):
            while not _healthy(client):
                if process.poll() is not None:
                    raise SystemExit(f"This stopped with status {process.returncode}: {' '.join(command)}")
                time.sleep(0.05)
            yield LlamaServer(client)


class Genai:
    def __init__(self, worker: "subprocess.Popen[str]") -> None:
        assert worker.stdin
        assert worker.stdout
        self._requests, self._replies = worker.stdin, worker.stdout

    def __call__(self, prompt: Sequence[int], limit: int) -> Run:
        print(json.dumps([prompt, limit]), file=self._requests, flush=True)
        return Run(*json.loads(self._replies.readline()))


@contextmanager
def genai(python: Path, model: Path, lookup: dict[str, int]) -> Iterator[Genai]:
    command = [str(python), str(Path(__file__).with_name("genai_worker.py")), str(model), json.dumps(lookup)]
    with _running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as worker:
        yield Genai(worker)


@contextmanager
def _running(command: list[str], **streams: Any) -> Iterator["subprocess.Popen[str]"]:
    with subprocess.Popen(command, text=True, **streams) as process:
        try:
            yield process
        finally:
            process.terminate()


def _healthy(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("health").is_success
    return False
