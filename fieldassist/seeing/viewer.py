"""The model's own words on photos, unchecked. A follow-up reuses the photos' encoding and the KV cache."""

import hashlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import regex
from PIL import Image

from fieldassist.answering.writer import sentences
from fieldassist.errors import QuestionError
from fieldassist.method import decoding
from fieldassist.models.decoder import Context
from fieldassist.models.vlm import Turn, Vlm, prompt
from fieldassist.photos import MOST_PHOTOS

REPLY_TOKENS = 96
_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()


class Viewer:
    def __init__(self, folder: Path) -> None:
        self._model = Vlm(folder)
        self._context = Context(self._model)
        self.provider = self._model.session.provider
        self._held = b""
        self._photos: list[int] = []

    def reply(
        self, images: Sequence[Image.Image], question: str, turns: Sequence[Turn] = (), limit: int = REPLY_TOKENS
    ) -> Generator[str]:
        """Sentence by sentence. One that the limit cuts short is left out, since its end could turn its sense."""
        chat, tokens, ended = self._model.chat, self._prompt(images, question, turns, limit), False

        def watched(steps: Iterator[decoding.Step]) -> Iterator[decoding.Step]:
            nonlocal ended
            for step in steps:
                ended = step.token in chat.template.stop
                yield step

        with closing(decoding.decode(self._context, tokens, limit, decoding.unweighted)) as steps:
            for sentence in map(str.strip, sentences(chat, watched(steps), lambda _: False)):
                if ended or sentence.endswith((".", "!", "?")):
                    yield sentence

    def own_count(self, image: Image.Image, things: str) -> int | None:
        """For comparison with the counter: no answer shows it. None where the model gives no number."""
        said = " ".join(
            self.reply([image], f"How many {things} are there? Give a very brief answer.", limit=16)
        ).lower()
        if not (found := regex.search(r"\b(?:[0-9]+|no|\L<numbers>)\b", said, numbers=_NUMBERS)):
            return None
        return int(found[0]) if found[0].isdigit() else _NUMBERS.index(found[0].replace("no", "zero"))

    def _prompt(self, images: Sequence[Image.Image], question: str, turns: Sequence[Turn], limit: int) -> list[int]:
        """The oldest turns give way when the KV cache is full."""
        self._hold(images)
        for first in range(len(turns) + 1):
            tokens = prompt(self._model.chat, self._photos, turns[first:], question)
            if len(tokens) + limit <= self._model.config.capacity:
                return tokens
        raise QuestionError("The question is too long to ask of these photos. Ask a shorter one, or give fewer photos.")

    def _hold(self, images: Sequence[Image.Image]) -> None:
        if not 0 < len(images) <= MOST_PHOTOS:
            raise QuestionError(f"A question on what is seen takes 1 to {MOST_PHOTOS} photos, not {len(images)}.")
        key = b"".join(hashlib.sha256(f"{image.size}".encode() + image.tobytes()).digest() for image in images)
        if key != self._held:
            self._held = b""  # in case the encoding is interrupted
            self._context.rewind(0)
            self._photos, self._held = self._model.encode(images), key
