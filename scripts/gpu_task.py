"""The answer that check_gpu.py times. It is heavier than an ordinary one, which probes only a shortlist of paths."""

from collections.abc import Iterator
from typing import NamedTuple

from fieldassist import Assistant
from fieldassist.answering.writer import MOST_WORDED_TOKENS
from fieldassist.arrays import Floats
from fieldassist.method import decoding, prompts
from fieldassist.method.entropy import answer_entropy
from fieldassist.method.filtering import PROBE_TOKENS
from fieldassist.models.chat import Chat
from fieldassist_export.samples import decoder_samples
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

PATHS = 32
ANSWER_TOKENS = 60


class Task(NamedTuple):
    question: str
    facts: list[str]
    paths: list[str]

    def probes(self, chat: Chat) -> tuple[list[int], list[list[int]]]:
        return prompts.probe_prefix(chat, self.question), [prompts.probe_branch(chat, p) for p in (None, *self.paths)]

    def token_weights(self, assistant: Assistant) -> Floats:
        vectors = assistant.parts.knowledge.encoder.embed(self.facts)
        return decoding.token_weights(assistant.contexts.writer.decoder.token_similarity(vectors))


def tasks(chat: Chat) -> Iterator[Task]:
    """From the starter knowledge. The paths of the next questions make a question's own up to the number."""
    samples = decoder_samples(compile_sources([STARTER]))
    for index, sample in enumerate(samples[:-PATHS]):
        if ANSWER_TOKENS <= len(prompts.evidence_tokens(chat, sample.facts)) <= MOST_WORDED_TOKENS:
            paths = [path for other in samples[index : index + PATHS] for path in other.paths]
            yield Task(sample.question, sample.facts, paths[:PATHS])


def our_answer(assistant: Assistant, task: Task) -> int:
    """Returns how many tokens were written."""
    probe, writer = assistant.contexts.probe, assistant.contexts.writer
    chat = writer.decoder.chat
    answer_entropy(probe, *task.probes(chat), PROBE_TOKENS)
    prompt, evidence = prompts.writer_prompt(chat, task.question, task.facts), prompts.evidence_tokens(chat, task.facts)
    scorer = decoding.kg_weighted(task.token_weights(assistant))
    return len(list(decoding.decode(writer, prompt, ANSWER_TOKENS, scorer, evidence)))
