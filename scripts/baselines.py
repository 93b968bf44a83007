"""The paper's method and its ablations, for comparison. Nothing here is checked, so none of it may answer users."""

import random
from dataclasses import dataclass

import numpy as np

from fieldassist import Assistant
from fieldassist.arrays import Floats
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import entity, name_of
from fieldassist.method import decoding, prompts
from fieldassist.method.entropy import answer_entropy
from fieldassist.text import words

PATHS_KEPT = 3  # the paper's n: about the mean number of right facts in the development cases
MOST_PATHS = 40
ENTROPY_TOKENS = 16
ANSWER_TOKENS = 64
SYSTEM = "You advise farmers. Answer briefly, from the facts if any are given."


def on_logits(weights: Floats) -> decoding.Scorer:
    return lambda logits, progress: np.asarray(logits * (1 + decoding.alpha(progress) * weights), np.float32)


def on_probabilities(weights: Floats) -> decoding.Scorer:
    return lambda logits, progress: np.asarray(logits + np.log1p(decoding.alpha(progress) * weights), np.float32)


def doubling(tokens: list[int]) -> decoding.Scorer:
    """The paper's hard constraint: twice the probability for the tokens of the paths' entities."""

    def score(logits: Floats, _: float) -> Floats:
        doubled = logits.copy()
        doubled[tokens] += np.log(2)
        return doubled

    return score


@dataclass(frozen=True)
class Draft:
    given: list[Fact]
    text: str


class Baselines:
    def __init__(self, assistant: Assistant) -> None:
        self._knowledge = assistant.parts.knowledge
        self._context = assistant.contexts.probe
        self._chat = self._context.decoder.chat

    def drafts(self, question: str, crop: str) -> dict[str, Draft]:
        paths = self._touching(question, crop)
        similarity = self._vectors(paths) @ self._knowledge.encoder.embed([question])[0]
        nearest = [paths[index] for index in np.argsort(-similarity).tolist()]
        drawn = random.Random(question).sample(paths, min(PATHS_KEPT, len(paths)))
        kept = self._informative(question, nearest)
        entities = " ".join(name_of(end) for fact in kept for end in (fact.subject, fact.object))
        return {
            "No knowledge": self._write(question, [], decoding.unweighted),
            "Random paths": self._write(question, drawn),
            "Similarity alone": self._write(question, nearest[:PATHS_KEPT]),
            "Paths in the prompt": self._write(question, kept, decoding.unweighted),
            "Hard constraint": self._write(question, kept, doubling(self._chat.encode(f" {entities}"))),
            "The paper's method": self._write(question, kept),
        }

    def _touching(self, question: str, crop: str) -> list[Fact]:
        """Of every entity that the question names, asked about or not. Only the crop's scope is ours."""
        named = self._knowledge.lexicon.scan(words(question), ["problem", "crop"])
        subjects = [name.entity for mention in named for name in mention.names if name.crop in ("", crop)]
        subjects = sorted({*subjects, entity("crop", crop)}, reverse=True)  # problems before crops
        facts = [fact for subject in subjects for fact in self._knowledge.graph.facts(subject, crop)]
        return [fact for fact in facts if fact.relation not in ("is a", "affects")][:MOST_PATHS]

    def _informative(self, question: str, nearest: list[Fact]) -> list[Fact]:
        """The n nearest of those whose gain is above 0. Farther paths cannot matter once n have passed."""
        kept: list[Fact] = []
        prefix = prompts.probe_prefix(self._chat, question)
        for start in range(0, len(nearest), 2 * PATHS_KEPT):
            batch = nearest[start : start + 2 * PATHS_KEPT]
            branches = [prompts.probe_branch(self._chat, text) for text in [None, *(fact.full_text for fact in batch)]]
            entropy = answer_entropy(self._context, prefix, branches, ENTROPY_TOKENS)
            kept += [fact for fact, own in zip(batch, entropy[1:], strict=True) if own < entropy[0]]
            if len(kept) >= PATHS_KEPT:
                break
        return kept[:PATHS_KEPT]

    def _vectors(self, facts: list[Fact]) -> Floats:
        return self._knowledge.vectors([fact.full_text for fact in facts])

    def _write(self, question: str, facts: list[Fact], scorer: decoding.Scorer | None = None) -> Draft:
        chat, texts = self._chat, [fact.full_text for fact in facts]
        if not scorer and facts:
            scorer = on_logits(decoding.token_weights(self._context.decoder.token_similarity(self._vectors(facts))))
        listed = "".join(f"Fact: {text}\n" for text in texts)
        prompt = chat.opening(SYSTEM) + chat.encode(f"{listed}Question: {question}") + chat.template.before_reply
        steps = decoding.decode(self._context, prompt, ANSWER_TOKENS, scorer or decoding.unweighted)
        return Draft(facts, chat.decode([step.token for step in steps if step.token not in chat.template.stop]))
