"""The engines alone: our writer's prompts, greedy and unweighted, with the same number of tokens from each."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from figures import row
from nearest_facts import worded_facts
from peers import GENAI_LOOKUP, LLAMA_LOOKUP, LlamaCpp, Run, genai
from timing import ratios, spread

from fieldassist import Assistant
from fieldassist.method import decoding, prompts
from fieldassist.models.decoder import Context

Engine = Callable[[Sequence[int], int], Run]


def our_run(context: Context, prompt: Sequence[int], limit: int, evidence: Sequence[int] = ()) -> Run:
    start = time.perf_counter()
    steps = decoding.decode(context, prompt, limit, decoding.unweighted, evidence)
    tokens, times = zip(*((step.token, time.perf_counter() - start) for step in steps), strict=True)
    stop = context.decoder.chat.template.stop
    return Run([token for token in tokens if token not in stop], times[0], times[-1])


def compare(
    assistant: Assistant, llama: LlamaCpp, python: Path | None, model: Path, warm_up: str, questions: list[str]
) -> None:
    decoder = assistant.contexts.writer.decoder
    drafting, undrafted = Context(decoder), Context(decoder)
    with ExitStack() as running:
        others: dict[str, Engine] = {
            "llama.cpp, lookup decoding": running.enter_context(llama.server(*LLAMA_LOOKUP)),
            "fieldassist, no drafts": lambda prompt, limit: our_run(undrafted, prompt, limit),
            "llama.cpp, no lookup": running.enter_context(llama.server()),
        }
        if python:
            others["onnxruntime-genai, n-gram decoding"] = running.enter_context(genai(python, model, GENAI_LOOKUP))
            others["onnxruntime-genai, no n-grams"] = running.enter_context(genai(python, model, {}))
        turns = []
        for question in (warm_up, *questions):
            for facts in worded_facts(assistant, question)[:1]:
                prompt = prompts.writer_prompt(decoder.chat, question, facts)
                evidence = prompts.evidence_tokens(decoder.chat, facts)
                ours = our_run(drafting, prompt, prompts.token_limit(evidence), evidence)
                turns.append([ours, *(engine(prompt, len(ours.tokens)) for engine in others.values())])

    sides: list[tuple[Run, ...]] = list(zip(*turns[1:], strict=True))
    columns = ("Median", "95th percentile", "Ratio of medians", "of 95th", "First token", "Each later token")
    row(f"{len(turns) - 1} prompts", *columns, "Tokens, mean", "Same text as ours")
    for name, runs in zip(("fieldassist", *others), sides, strict=True):
        seconds = [run.seconds for run in runs]
        later = sum(run.seconds - run.first for run in runs) / sum(len(run.tokens) - 1 for run in runs)
        row(
            name,
            *spread(seconds),
            *ratios(seconds, [run.seconds for run in sides[0]]),
            spread([run.first for run in runs])[0],
            f"{1000 * later:.1f} ms",
            f"{np.mean([len(run.tokens) for run in runs]):.1f}",
            sum(run.tokens == own.tokens for run, own in zip(runs, sides[0], strict=True)),
        )
