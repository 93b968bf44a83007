"""Times warm answers beside the same method written plainly on transformers, in turn, and measures memory."""

import argparse
import json
import subprocess
import sys
import time
from contextlib import suppress
from typing import Any

import numpy as np
import psutil
import torch
from evaluate_method import enquiries
from figures import CASES, read_cases, row
from transformers import AutoModelForCausalLM, LogitsProcessorList

from fieldassist import Assistant
from fieldassist.answering.writer import select, wordable
from fieldassist.method import decoding, filtering, prompts


class PlainMethod:
    """Our prompts, shortlist and token limit, with one `generate` a path, in full precision.

    It is lent our understanding, retrieval and token vectors, so only the decoder's work differs.
    """

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._decoder = assistant.contexts.writer.decoder
        source = assistant.parts.pack.variant("decoder").source
        self._model: Any = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32).eval()

    def answer(self, question: str) -> None:
        chat = self._decoder.chat
        for enquiry in enquiries(self._assistant, question):
            weighing = enquiry.weighing
            shortlist = weighing.best(filtering.PROBE_BAR, filtering.MOST_PROBED)
            prefix = prompts.probe_prefix(chat, question)
            texts = [None, *(weighing.paths[index].text for index in shortlist)]
            entropy = np.array([self._entropy(prefix + prompts.probe_branch(chat, text)) for text in texts])
            weighing.gain[shortlist] = entropy[0] - entropy[1:]
            vars(weighing).pop("scores")
            selection = select(enquiry)
            if facts := [fact.text for fact in wordable(chat, selection.own)]:
                weights = decoding.token_weights(self._decoder.token_similarity(selection.vectors))
                limit = prompts.token_limit(prompts.evidence_tokens(chat, facts))
                self._write(prompts.writer_prompt(chat, question, facts), limit, decoding.kg_weighted(weights))

    def _entropy(self, prompt: list[int]) -> float:
        steps = self._generate(prompt, filtering.PROBE_TOKENS, output_logits=True, return_dict_in_generate=True).logits
        return float(torch.distributions.Categorical(logits=torch.cat(steps)).entropy().mean())

    def _write(self, prompt: list[int], limit: int, scorer: decoding.Scorer) -> None:
        def weigh(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            return torch.from_numpy(scorer(logits[0].numpy(), (tokens.shape[1] - len(prompt)) / limit))[None]

        self._generate(prompt, limit, logits_processor=LogitsProcessorList([weigh]))

    def _generate(self, prompt: list[int], limit: int, **options: Any) -> Any:
        tokens = torch.tensor([prompt])
        return self._model.generate(
            tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=limit, do_sample=False, **options
        )


def run_command(*arguments: str, stdin: str = "") -> tuple[float, float]:
    """Seconds, and peak resident megabytes, of a `fieldassist` process."""
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "fieldassist", *arguments]
    process = psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    process.stdin.write(stdin.encode())
    process.stdin.close()
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=24)
    first, *questions = [case["question"] for case in read_cases(CASES / "facts_test.jsonl")]
    questions = questions[: parser.parse_args().questions]
    _, peak = run_command(
        "ask", "--batch", "-", stdin="".join(f"{json.dumps({'question': text})}\n" for text in questions)
    )
    row("Peak memory over the questions", f"{peak:.0f} MB")
    for options in ([], ["--facts-only"]):
        row(
            f"Cold `{' '.join(['ask', *options])}`",
            f"{np.median([run_command('ask', *options, text)[0] for text in questions[:5]]):.2f} s",
        )

    assistant = Assistant()
    plain = PlainMethod(assistant)
    ways: dict[str, Any] = {
        "Warm answer": assistant.ask,
        "Warm answer, facts only": lambda question: assistant.ask(question, facts_only=True),
        "The same method, plainly on transformers": plain.answer,
    }
    seconds = np.empty((len(questions) + 1, len(ways)))
    for index, question in enumerate([first, *questions]):
        for column, answer in enumerate(ways.values()):
            start = time.perf_counter()
            answer(question)
            seconds[index, column] = time.perf_counter() - start
    warm = seconds[1:]
    for name, own in zip(ways, warm.T, strict=True):
        row(name, f"median {1000 * np.median(own):.0f} ms", f"95th percentile {1000 * np.percentile(own, 95):.0f} ms")
    ratios = warm[:, -1] / warm[:, 0]
    row("Speed-up, question by question", f"median {np.median(ratios):.1f}×", f"least {ratios.min():.1f}×")


if __name__ == "__main__":
    main()
