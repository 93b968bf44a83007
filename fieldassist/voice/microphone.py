"""Captures from the system's default microphone, at its own rate."""

import queue
import threading
from collections.abc import Generator
from contextlib import closing
from typing import Any

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.voice.audio import mono
from fieldassist.voice.engine import RATE
from fieldassist.voice.events import VoiceError
from fieldassist.voice.libraries import library

BLOCK_SECONDS = 0.08
STALL_SECONDS = 3  # an unplugged device gives no error on most systems, only no more sound
_LOST = "The microphone stopped. Is it unplugged? Try again, or type the question."
_in_use = threading.Lock()


def require_microphone() -> None:
    if _in_use.acquire(blocking=False):  # else it is recording now
        try:
            _default_device()
        finally:
            _in_use.release()


def _default_device() -> dict[str, Any]:
    sounddevice = library("sounddevice")
    try:
        # PortAudio lists devices only when it starts, and would miss a headset that was plugged in since.
        sounddevice._terminate()
        sounddevice._initialize()
        return dict(sounddevice.query_devices(kind="input"))
    except (sounddevice.PortAudioError, ValueError) as error:
        raise VoiceError("There is no microphone. Plug one in, or type the question.") from error


def capture(stop: threading.Event) -> Generator[Floats]:
    """Blocks at the engines' rate, until `stop`. A slow reader loses none. Close it to free the device."""
    sounddevice = library("sounddevice")
    blocks: queue.SimpleQueue[Floats] = queue.SimpleQueue()
    with _in_use:
        device = _default_device()
        rate = device["default_samplerate"]
        resampler = library("soxr").ResampleStream(rate, RATE, 1)
        try:
            stream = sounddevice.InputStream(
                rate,
                round(rate * BLOCK_SECONDS),
                channels=min(2, device["max_input_channels"]),  # some headsets fill only the second
                dtype="int16",
                callback=lambda block, *_: blocks.put(block / np.float32(2**15)),
            )
            with closing(stream):  # which aborts; stopping would wait for a device that is gone
                stream.start()
                while not stop.is_set():
                    yield resampler.resample_chunk(mono(blocks.get(timeout=STALL_SECONDS)))
        except queue.Empty:
            raise VoiceError(_LOST) from None
        except sounddevice.PortAudioError as error:
            raise VoiceError(f"The microphone does not open ({error}). Is another program using it?") from error
    while not blocks.empty():
        yield resampler.resample_chunk(mono(blocks.get()))
