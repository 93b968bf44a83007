"""The same answer on transformers at its best: all paths in one batch, and the fastest of its ways for each stage."""

import statistics
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from gpu_task import ANSWER_TOKENS, Task
from transformers import AutoModelForCausalLM, LogitsProcessorList

from fieldassist import Assistant
from fieldassist.method import decoding, prompts
from fieldassist.method.filtering import PROBE_TOKENS
from fieldassist.models.pack import Provider

Options = dict[str, Any]
# On CUDA a static cache makes `generate` compile its step, and replay it as a CUDA graph.
PROBING: dict[str, Options] = {"eager": {}, "compiled": {"cache_implementation": "static"}}
WRITING = PROBING | {f"lookup of {tokens}": {"prompt_lookup_num_tokens": tokens} for tokens in (10, 31, 59)}
TRIED_ON = 5  # tasks that choose the way


class Peer:
    def __init__(self, assistant: Assistant, device: Provider) -> None:
        self._assistant, self._device = assistant, device
        self._chat = assistant.contexts.writer.decoder.chat
        source = assistant.parts.pack.variant("decoder", device).source
        model: Any = AutoModelForCausalLM.from_pretrained(source, dtype=torch.half if device == "cuda" else torch.float)
        self._model = model.to(device).eval()

    def best_times(self, tasks: Sequence[Task]) -> tuple[list[float], str]:
        """Each task's seconds, and the ways that won."""
        probing, probed = self._fastest(self._probe, PROBING, tasks)
        writing, written = self._fastest(self._write, WRITING, tasks)
        return [first + second for first, second in zip(probed, written, strict=True)], f"{probing}, then {writing}"

    def _fastest(
        self, stage: Callable[[Task, Options], object], ways: dict[str, Options], tasks: Sequence[Task]
    ) -> tuple[str, list[float]]:
        def seconds(task: Task, options: Options) -> float:
            start = time.perf_counter()
            stage(task, options)  # it ends by reading its result, and so waits for the GPU
            return time.perf_counter() - start

        times = {}
        for name, options in ways.items():
            try:
                for _ in range(2):  # the first round compiles
                    times[name] = statistics.median(seconds(task, options) for task in tasks[:TRIED_ON])
            except RuntimeError as error:
                if not options:
                    raise
                print(f"transformers cannot run as {name} here: {error}", file=sys.stderr)
        best = min(times, key=times.__getitem__)
        for task in tasks:  # and this one for every further shape
            stage(task, ways[best])
        return best, [seconds(task, ways[best]) for task in tasks]

    def _probe(self, task: Task, options: Options) -> object:
        prefix, branches = task.probes(self._chat)
        batch = [prefix + branch for branch in branches]
        steps = self._generate(batch, PROBE_TOKENS, output_logits=True, return_dict_in_generate=True, **options).logits
        return (
            torch.distributions.Categorical(logits=torch.stack(steps), validate_args=False).entropy().mean(0).tolist()
        )

    def _write(self, task: Task, options: Options) -> object:
        prompt = prompts.writer_prompt(self._chat, task.question, task.facts)
        weights = torch.from_numpy(task.token_weights(self._assistant)).to(self._device)

        def weigh(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            alpha = decoding.alpha((tokens.shape[1] - len(prompt)) / ANSWER_TOKENS)
            return (logits - logits.mean()) * (1 + alpha * weights)

        return self._generate(
            [prompt], ANSWER_TOKENS, logits_processor=LogitsProcessorList([weigh]), **options
        ).tolist()

    def _generate(self, batch: list[list[int]], limit: int, **options: Any) -> Any:
        width, stop = max(map(len, batch)), self._chat.template.stop[0]
        tokens = torch.tensor([[stop] * (width - len(row)) + row for row in batch], device=self._device)
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in batch], device=self._device)
        return self._model.generate(
            tokens, attention_mask=mask, max_new_tokens=limit, do_sample=False, pad_token_id=stop, **options
        )
