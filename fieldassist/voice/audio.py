"""Reads a recording, at any rate and with any channels, as the engines need it."""

import os
from pathlib import Path

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.errors import QuestionError
from fieldassist.voice.engine import RATE
from fieldassist.voice.libraries import library

LONGEST_SECONDS = 120
HIGHEST_RATE = 768_000


def read_audio(path: Path) -> Floats:
    soundfile, soxr = library("soundfile"), library("soxr")
    blocks, frames = [np.zeros(0, np.float32)], 0
    try:
        with soundfile.SoundFile(path) as sound:
            if (rate := sound.samplerate) > HIGHEST_RATE:
                raise QuestionError(f"{path} claims {rate} samples a second, and {HIGHEST_RATE} is the most.")
            # Block by block, since a header may be wrong about the length, or a stream may give none.
            while len(block := sound.read(rate, "float32", always_2d=True)):
                if (frames := frames + len(block)) > LONGEST_SECONDS * rate:
                    raise QuestionError(f"{path} is longer than {LONGEST_SECONDS} seconds. Cut it to the question.")
                blocks.append(mono(block))
    except (soundfile.SoundFileError, ValueError, TypeError, OSError) as error:
        reason = "cannot be read as WAV, FLAC or Ogg" if os.path.isfile(path) else "is not a file"  # noqa: PTH113
        raise QuestionError(f"{path} {reason}.") from error
    return np.asarray(soxr.resample(np.concatenate(blocks), rate, RATE), np.float32)


def mono(block: Floats) -> Floats:
    """From [frames, channels]. A float file may hold anything, so it is brought into the range of 16 bits."""
    return np.asarray(np.nan_to_num(block).clip(-(2**15), 2**15).mean(axis=1), np.float32)
