"""Listening and speaking, for the app, the command line and scripts."""

import threading
from collections.abc import Iterator

from fieldassist.assistant import Assistant
from fieldassist.voice.events import Heard, Level, Partial, VoiceError


class Voice:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def status(self) -> str:
        """Empty if it can listen, else the reason. It loads no model."""
        return "There is no speech model."

    def listen(self, crop: str | None, stop: threading.Event) -> Iterator[Level | Partial | Heard]:
        """Records until silence or `stop`. The last event is `Heard`; without speech it raises instead."""
        raise VoiceError(self.status())

    def speak(self, text: str, stop: threading.Event) -> None:
        """Returns when the text has been read, or `stop` is set."""
        raise VoiceError("There is no voice to read with.")
