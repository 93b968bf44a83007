"""Whole warm answers, beside llama.cpp and beside the plain method."""

import time
from collections.abc import Generator
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
from figures import mean_with_interval, row
from nearest_facts import Task, tasks
from peers import LlamaCpp, LlamaServer
from timing import ratios, spread

from fieldassist import Assistant, Done, Facts
from fieldassist.method import decoding
from fieldassist.models.chat import Chat
from kg_snapshot.evaluation.facts import conveys


class Reply(NamedTuple):
    text: str
    tokens: int  # written by the decoder, whether or not they passed the check
    first: float  # seconds to our first facts, or to the peer's first token
    seconds: float


def our_reply(assistant: Assistant, question: str, *, facts_only: bool = False) -> Reply:
    steps, decode = [], decoding.decode

    def counted(*arguments: Any) -> Generator[decoding.Step]:
        for step in decode(*arguments):
            steps.append(step)
            yield step

    with patch.object(decoding, "decode", counted):
        start = time.perf_counter()
        events = [(event, time.perf_counter() - start) for event in assistant.stream(question, facts_only=facts_only)]
    done, seconds = events[-1]
    assert isinstance(done, Done)
    first = next((at for event, at in events if isinstance(event, Facts)), seconds)
    return Reply(done.answer.answer, len(steps), first, seconds)


def llama_reply(server: LlamaServer, chat: Chat, task: Task) -> Reply:
    run = server(task.prompt, task.limit, exactly=False)
    text = chat.decode([token for token in run.tokens if token not in chat.template.stop])
    return Reply(text, len(run.tokens), run.first, run.seconds)


def beside_llama(assistant: Assistant, llama: LlamaCpp, warm_up: str, cases: list[dict[str, Any]]) -> None:
    # By another assistant, so that ours meets each question for the first time when it is timed.
    made, chat = tasks(Assistant(assistant.home), cases), assistant.contexts.writer.decoder.chat
    with llama.server() as server:  # with these prompts, lookup decoding only slows it
        assistant.ask(warm_up)
        server([*made[0].prompt[:32], *chat.encode(warm_up)], 8)
        turns = [(our_reply(assistant, task.question), llama_reply(server, chat, task)) for task in made]
    ours, theirs = (list(side) for side in zip(*turns, strict=True))
    quoting = [our_reply(assistant, task.question, facts_only=True) for task in made]

    row(f"{len(made)} questions", "Median", "95th percentile", "Fact recall", "Tokens written, mean")
    for name, replies in (("fieldassist", ours), ("llama.cpp", theirs), ("`--facts-only`", quoting)):
        pairs = zip(replies, made, strict=True)
        recall = [float(np.mean([conveys(reply.text, fact.text) for fact in task.right])) for reply, task in pairs]
        tokens = f"{np.mean([reply.tokens for reply in replies]):.0f}"
        row(name, *spread([reply.seconds for reply in replies]), mean_with_interval(recall), tokens)
    row("Ratio", *ratios([reply.seconds for reply in theirs], [reply.seconds for reply in ours]))
    worded = [(own.seconds, other.seconds) for own, other in turns if own.tokens]
    row(f"Ratio on the {len(worded)} where our decoder wrote", *ratios(*reversed([*zip(*worded, strict=True)])))
    our_first, their_first = [reply.first for reply in ours], [reply.first for reply in theirs]
    row("Our first facts", *spread(our_first))
    row("llama.cpp's first token", *spread(their_first))
    row("Ratio", *ratios(their_first, our_first))
    held = np.mean([np.mean([fact in task.given for fact in task.right]) for task in made])
    print(
        f"llama.cpp's prompts: {np.mean([len(task.prompt) for task in made]):.0f} tokens, {held:.0%} of the right facts"
    )


def beside_transformers(assistant: Assistant, checkpoint: Path, warm_up: str, questions: list[str]) -> None:
    """On the questions where the decoder writes."""
    from plain_method import PlainMethod  # only this job needs torch

    plain, ours, theirs = PlainMethod(assistant, checkpoint), [], []
    assistant.ask(warm_up)
    plain.warm_up()
    for question in questions:
        if (reply := our_reply(assistant, question)).tokens:
            start = time.perf_counter()
            plain.answer(question)
            theirs.append(time.perf_counter() - start)
            ours.append(reply.seconds)
    row(f"{len(ours)} questions", "Median", "95th percentile")
    row("fieldassist", *spread(ours))
    row("The same method, plainly on transformers", *spread(theirs))
    row("Ratio", *ratios(theirs, ours))
