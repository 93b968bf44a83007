"""The prompt that a user of llama.cpp would set up: the question, and the 20 facts nearest to it."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from baselines import ANSWER_TOKENS, SYSTEM

from fieldassist import Assistant
from fieldassist.answering.retrieval import title
from fieldassist.answering.writer import select, wordable
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import entity
from fieldassist.method import prompts
from kg_snapshot.evaluation.writing import enquiries
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

FACTS = 20


class Task(NamedTuple):
    question: str
    right: list[Fact]
    given: list[Fact]
    prompt: list[int]
    limit: int


def worded_facts(assistant: Assistant, question: str) -> list[list[str]]:
    """What our writer is given for each subject of the question, as far as that is known before the decoder runs."""
    chat = assistant.contexts.writer.decoder.chat
    chosen = (wordable(chat, select(enquiry).own) for enquiry in enquiries(assistant, question))
    return [[fact.text for fact in facts] for facts in chosen if facts]


def tasks(assistant: Assistant, cases: list[dict[str, Any]]) -> list[Task]:
    """The peer is told the right crop, and its retrieval is not timed."""
    chat, by_id = assistant.contexts.writer.decoder.chat, {fact.id: fact for fact in compile_sources([STARTER]).facts}
    made = []
    for case in cases:
        question, right = case["question"], [by_id[fact_id] for fact_id in case["facts"]]
        given, groups = _nearest(assistant, question, right[0].crop), defaultdict(list)
        for fact in given:
            groups[title(fact.subject, right[0].crop)].append(f"- {fact.full_text}\n")
        listed = "".join(f"Facts on {name}:\n{''.join(lines)}" for name, lines in groups.items())
        prompt = chat.opening(SYSTEM) + chat.encode(f"{listed}Question: {question}") + chat.template.before_reply
        ours = (
            prompts.token_limit(prompts.evidence_tokens(chat, facts)) for facts in worded_facts(assistant, question)
        )
        made.append(Task(question, right, given, prompt, sum(ours) or ANSWER_TOKENS))
    return made


def _nearest(assistant: Assistant, question: str, crop: str) -> list[Fact]:
    """By a fact's words and its subject's name, since few facts name their subject."""
    knowledge = assistant.parts.knowledge
    subjects = [entity("crop", crop), *knowledge.problems(crop)]
    asked, *names = knowledge.encoder.embed([question, *(title(subject, crop) for subject in subjects)])
    named = dict(zip(subjects, names, strict=True))
    facts = [fact for subject in subjects for fact in knowledge.graph.facts(subject, crop)]
    facts = [fact for fact in facts if fact.relation not in ("is a", "affects")]
    vectors = knowledge.vectors([fact.full_text for fact in facts]) + np.stack([named[fact.subject] for fact in facts])
    return [facts[index] for index in np.argsort(-vectors @ asked)[:FACTS].tolist()]
