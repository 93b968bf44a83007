"""What a speech engine must do."""

from typing import NamedTuple, Protocol

from fieldassist.arrays import Floats

RATE = 16_000  # samples a second, in mono, from -1 to 1: all that lies behind the microphone and the file reader


class Vocabulary(NamedTuple):
    primer: tuple[str, ...] = ()  # the few names that are most likely
    favoured: tuple[str, ...] = ()  # all that may come


PLAIN = Vocabulary()


class Utterance(Protocol):
    def add(self, samples: Floats) -> str:
        """Takes the next samples, and returns the words so far, if the engine has any."""

    def text(self, vocabulary: Vocabulary) -> str:
        """Ends it. It may be read again with other names to expect. Empty if nobody spoke."""


class Engine(Protocol):
    def start(self) -> Utterance: ...
