"""What listening gives: levels and partial words, then what was heard."""

from dataclasses import dataclass
from typing import NamedTuple

from fieldassist.answer import Answer, Sentence
from fieldassist.errors import FieldassistError


class VoiceError(FieldassistError):
    """The microphone, the loudspeaker or a speech engine cannot be used. Typing still works."""


@dataclass(frozen=True)
class Level:
    value: float  # from 0, silence, to 1, the loudest that the microphone takes


@dataclass(frozen=True)
class Partial:
    """The words so far, from an engine that has them before the recording ends."""

    text: str


class Correction(NamedTuple):
    heard: str
    name: str

    def __str__(self) -> str:
        return f'I heard "{self.heard}" and took it as {self.name}.'


@dataclass(frozen=True)
class Heard:
    text: str  # with the corrections made
    corrections: tuple[Correction, ...] = ()

    def shown_in(self, answer: Answer) -> Answer:
        """The answer, opening with the corrections."""
        notices = [Sentence(kind="notice", text=str(correction)) for correction in self.corrections]
        text = "\n".join([*map(str, notices), answer.answer])
        return answer.model_copy(update={"answer": text, "sentences": notices + answer.sentences})
