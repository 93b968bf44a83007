"""The question classifier: one intent for the question, and a role for each stretch of its words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from fieldassist.arrays import Floats, softmax
from fieldassist.models.sessions import Session
from fieldassist.models.wordpieces import WordPieces, padded
from fieldassist.text import Word, words


class ClassifierConfig(BaseModel):
    """Each token's logits are the intents, then "outside", then "begins" and "inside" for each role."""

    intents: list[str]
    roles: list[str]

    @property
    def width(self) -> int:
        return len(self.intents) + 1 + 2 * len(self.roles)


@dataclass(frozen=True)
class Span:
    role: str
    words: range
    confidence: float = 1.0


@dataclass(frozen=True)
class Reading:
    text: str
    words: Sequence[Word]
    intents: dict[str, float]
    spans: Sequence[Span]

    @property
    def intent(self) -> str:
        return max(self.intents, key=self.intents.__getitem__)

    def quote(self, stretch: range) -> str:
        """The user's own spelling of these words."""
        return self.text[self.words[stretch[0]].start : self.words[stretch[-1]].end]

    def tagged(self, *roles: str) -> list[Span]:
        return [span for span in self.spans if span.role in roles]

    def roles(self, stretch: range) -> set[str]:
        return {span.role for span in self.spans if overlap(span.words, stretch)}


def overlap(first: range, second: range) -> bool:
    return first.start < second.stop and second.start < first.stop


class Classifier:
    def __init__(self, folder: Path) -> None:
        self.config = ClassifierConfig.model_validate_json((folder / "config.json").read_bytes())
        self.pieces = WordPieces(folder)
        self._session = Session(folder / "model.onnx")

    def read(self, text: str) -> Reading:
        (encoding,) = self.pieces.encode([text])
        logits = self._session.run(padded([encoding]))[0][0]
        return interpret(self.config, text, encoding.offsets, logits)


def interpret(config: ClassifierConfig, text: str, offsets: Sequence[tuple[int, int]], logits: Floats) -> Reading:
    """From logits [tokens, width]. A word has the role of its first token."""
    count = len(config.intents)
    intents = dict(zip(config.intents, softmax(logits[:, :count].mean(axis=0)).tolist(), strict=True))
    tags = softmax(logits[:, count:])
    begins, inside = tags[:, 1::2], tags[:, 2::2]
    by_role = np.concatenate([tags[:, :1], begins + inside], axis=1)
    token_at = {character: token for token, (start, end) in enumerate(offsets) for character in range(start, end)}
    found = words(text)
    spans: list[Span] = []
    for index, word in enumerate(found):
        token = token_at.get(word.start)
        if token is None or (best := int(by_role[token].argmax()) - 1) < 0:
            continue
        role, confidence, start = config.roles[best], float(by_role[token].max()), index
        follows = spans and spans[-1].role == role and spans[-1].words.stop == index
        if follows and inside[token, best] > begins[token, best]:
            previous = spans.pop()
            start, confidence = previous.words.start, min(confidence, previous.confidence)
        spans.append(Span(role, range(start, index + 1), confidence))
    return Reading(text, found, intents, spans)
