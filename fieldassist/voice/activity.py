"""Tells speech from silence and steady noise: speech rises above the recent floor in several bands at once."""

from collections import deque

import numpy as np

from fieldassist.arrays import Floats
from fieldassist.voice.engine import RATE

FRAME = 512
FRAME_SECONDS = FRAME / RATE
BAND_EDGES = (np.geomspace(250, 5000, 11) * FRAME_SECONDS).astype(int)  # in bins; an engine's hum lies below
SMOOTHING = 4  # frames, which evens out the beat of an engine
FLOOR_FRAMES = int(3 / FRAME_SECONDS)
QUIETEST = 1e-6  # a band's power at the last bit of a 16-bit recording
RISE_DECIBELS = 8
LOUDEST_BANDS = 3
LEAST_SPEECH_SECONDS = 0.22  # a click or a knock is shorter
METER_DECIBELS = 60


class Activity:
    def __init__(self) -> None:
        self.seconds = 0.0
        self.spoke = False
        self.pause = 0.0  # seconds since the last speech
        self._rest = np.zeros(0, np.float32)
        self._latest: deque[Floats] = deque(maxlen=SMOOTHING)
        self._levels: deque[Floats] = deque(maxlen=FLOOR_FRAMES)

    def add(self, samples: Floats) -> None:
        samples = np.concatenate([self._rest, samples])
        frames, self._rest = np.split(samples, [len(samples) - len(samples) % FRAME])
        power = np.abs(np.fft.rfft(frames.reshape(-1, FRAME) * np.hanning(FRAME))) ** 2
        for bands in np.add.reduceat(power, BAND_EDGES, axis=1)[:, :-1]:
            self.seconds += FRAME_SECONDS
            self._latest.append(bands)
            if len(self._latest) == SMOOTHING:
                self._levels.append(10 * np.log10(np.mean(self._latest, axis=0) + QUIETEST))
                self._judge()

    def _judge(self) -> None:
        """All recent frames, against the floor as now known: whoever speaks at once has shown no floor before."""
        levels = np.array(self._levels)
        rise = np.sort(levels - np.percentile(levels, 15, axis=0), axis=1)[:, -LOUDEST_BANDS:].mean(axis=1)
        speech = np.flatnonzero(rise > RISE_DECIBELS)
        self.pause += FRAME_SECONDS
        if len(speech) * FRAME_SECONDS >= LEAST_SPEECH_SECONDS:
            self.spoke, self.pause = True, float(len(levels) - 1 - speech[-1]) * FRAME_SECONDS


def level(samples: Floats) -> float:
    """For a meter, from 0 to 1 on a scale of decibels."""
    rms = float(np.sqrt(np.square(samples).sum() / max(1, len(samples))))
    return float(np.clip(1 + 20 * np.log10(rms + 1e-9) / METER_DECIBELS, 0, 1))
