"""Vosk, which has words while they are being spoken."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fieldassist.arrays import Floats
from fieldassist.files import native_path
from fieldassist.voice.engine import RATE, Vocabulary
from fieldassist.voice.events import VoiceError
from fieldassist.voice.libraries import library


class Vosk:
    def __init__(self, folder: Path) -> None:
        self._vosk = library("vosk")
        self._vosk.SetLogLevel(-2)  # it would write over the app's screen
        try:
            self._model = self._vosk.Model(str(native_path(folder)))  # never by name or language, which downloads
        except Exception as error:  # Vosk raises nothing narrower
            hint = " On Windows its path must be ASCII: set FIELDASSIST_MODELS." * (
                os.name == "nt" and not str(folder).isascii()
            )
            raise VoiceError(f"Vosk cannot load the model in {folder}.{hint}") from error

    def start(self) -> "VoskUtterance":
        return VoskUtterance(self._vosk.KaldiRecognizer(self._model, RATE))


class VoskUtterance:
    def __init__(self, recogniser: Any) -> None:
        self._recogniser = recogniser
        self._phrases: list[str] = []

    def add(self, samples: Floats) -> str:
        if self._recogniser.AcceptWaveform((samples.clip(-1, 1) * (2**15 - 1)).astype("<i2").tobytes()):
            self._phrases.append(json.loads(self._recogniser.Result())["text"])
            return _joined(self._phrases)
        return _joined([*self._phrases, json.loads(self._recogniser.PartialResult())["partial"]])

    def text(self, vocabulary: Vocabulary) -> str:
        """The vocabulary is not used: Vosk takes one only as a grammar, which forces any word into a listed one."""
        self._phrases.append(json.loads(self._recogniser.FinalResult())["text"])
        return _joined(self._phrases)


def _joined(phrases: Sequence[str]) -> str:
    return " ".join(filter(None, phrases))
