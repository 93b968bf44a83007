"""Listening and speaking, for the app, the command line and scripts."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from fieldassist.arrays import Floats
from fieldassist.assistant import Assistant
from fieldassist.errors import FieldassistError, QuestionError
from fieldassist.models.stock import speech_packs
from fieldassist.voice import microphone
from fieldassist.voice.activity import Activity, level
from fieldassist.voice.aloud import read_aloud
from fieldassist.voice.audio import LONGEST_SECONDS, read_audio
from fieldassist.voice.engine import Engine, Utterance
from fieldassist.voice.events import Heard, Level, Partial, VoiceError
from fieldassist.voice.hearing import Hearing
from fieldassist.voice.libraries import library
from fieldassist.voice.vosk import Vosk
from fieldassist.voice.whisper import Whisper

CLOSING_PAUSE = 1.5  # seconds of quiet that end a question
PATIENCE = 8  # seconds to wait for one to begin


class Voice:
    """With both engines in the pack, Vosk gives the live words and Whisper the question."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._hearing = Hearing(assistant)
        self._loaded: dict[str, tuple[str, Engine]] = {}
        self._loader = ThreadPoolExecutor(1)

    def status(self) -> str:
        """Empty if it can listen, else the reason. It loads no model."""
        try:
            library("soxr")
            self.engines()
            microphone.require_microphone()
        except FieldassistError as error:
            return str(error)
        return ""

    def engines(self) -> list[str]:
        """The laptop's speech parts, the more exact first."""
        if not (parts := list(speech_packs(self._assistant.home))):
            raise VoiceError("There is no speech model. Run `fieldassist setup --voice`, or type the question.")
        return parts

    def listen(self, crop: str | None, stop: threading.Event) -> Iterator[Level | Partial | Heard]:
        """Records until a pause or `stop`. The last event is `Heard`; without speech it raises instead."""
        # Models load while it records, so that no first word is lost.
        loading: list[Future[Engine]] = [self._loader.submit(self.engine, part) for part in reversed(self.engines())]
        activity, live, shown = Activity(), None, ""
        blocks: list[Floats] = []
        with closing(microphone.capture(stop)) as captured:
            for block in captured:
                activity.add(block)
                yield Level(level(block))
                if not live and loading[0].done():
                    live = _fed(loading[0].result(), blocks)
                blocks.append(block)
                if live and (so_far := live.add(block)) != shown:
                    yield Partial(shown := so_far)
                ended = activity.pause >= CLOSING_PAUSE if activity.spoke else activity.seconds >= PATIENCE
                if ended or activity.seconds >= LONGEST_SECONDS:
                    break
        if activity.spoke:
            utterance = live if live and len(loading) == 1 else _fed(loading[-1].result(), blocks)
            if (heard := self._hearing.question(utterance, crop)).text:
                yield heard
                return
        if blocks and not any(block.any() for block in blocks):
            raise VoiceError("The microphone gives no sound at all. Is it muted, or barred in the privacy settings?")
        raise QuestionError("I heard no question. Speak closer to the microphone, or type it.")

    def transcribe(self, recording: str | Path | Floats, crop: str | None = None) -> Heard:
        """A WAV, FLAC or Ogg file, or mono samples at 16 kHz."""
        samples = read_audio(Path(recording)) if isinstance(recording, str | Path) else recording
        return self.hear(self.engine(self.engines()[0]).start(), samples, crop)

    def hear(self, utterance: Utterance, samples: Floats, crop: str | None) -> Heard:
        """As `transcribe`, with an engine of the caller's choice."""
        activity = Activity()
        activity.add(samples)
        utterance.add(samples)
        if activity.spoke and (heard := self._hearing.question(utterance, crop)).text:
            return heard
        raise QuestionError("I heard no question in the recording.")

    def speak(self, text: str, stop: threading.Event) -> None:
        """Returns when the text has been read, or `stop` is set."""
        read_aloud(text, stop)

    def engine(self, part: str) -> Engine:
        if not (pack := speech_packs(self._assistant.home).get(part)):
            raise VoiceError(f"There is no {part} model. Run `fieldassist setup --voice`, or type the question.")
        weights = pack.variant(part).weights
        if part not in self._loaded or self._loaded[part][0] != weights:
            folder = pack.verified(part)
            self._loaded[part] = weights, Whisper(folder) if part == "whisper" else Vosk(folder)
        return self._loaded[part][1]


def _fed(engine: Engine, blocks: list[Floats]) -> Utterance:
    utterance = engine.start()
    for block in blocks:
        utterance.add(block)
    return utterance
