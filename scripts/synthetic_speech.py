"""Synthetic voices and engine noise for the voice evaluation. It needs the programs espeak-ng and flite."""

import functools
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from scipy.signal import butter, sosfilt

from fieldassist.arrays import Floats
from fieldassist.models.sessions import Device, Session
from fieldassist.voice.audio import read_audio
from fieldassist.voice.engine import RATE

PIPER = ("en_US-ljspeech-medium", "en_US-john-medium", "en_GB-cori-high")
FLITE = ("rms", "awb")
VOICES = (*PIPER, *FLITE)


def spoken(text: str, voice: str) -> Floats:
    if voice in FLITE:
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run(["flite", "-voice", voice, "-t", text, "-o", f"{folder}/said.wav"], check=True)
            return read_audio(Path(folder, "said.wav"))
    session, config = _piper(voice)
    command = ["espeak-ng", "-q", "--ipa", "-v", config["espeak"]["voice"], text]
    clauses = subprocess.run(command, capture_output=True, check=True, encoding="utf-8").stdout.strip().splitlines()
    table = config["phoneme_id_map"]
    phonemes = [phoneme for phoneme in "^" + ", ".join(map(str.strip, clauses)) + text[-1] if phoneme in table]
    ids = [number for phoneme in phonemes for number in table[phoneme] + table["_"]] + table["$"]
    scales = [config["inference"][name] for name in ("noise_scale", "length_scale", "noise_w")]
    inputs = {"input": np.array([ids]), "input_lengths": np.array([len(ids)]), "scales": np.array(scales, np.float32)}
    return np.asarray(soxr.resample(session.run(inputs)[0].ravel(), config["audio"]["sample_rate"], RATE), np.float32)


@functools.cache
def _piper(voice: str) -> tuple[Session, dict[str, Any]]:
    name = f"en/{voice.replace('-', '/')}/{voice}.onnx"
    model, config = (Path(hf_hub_download("rhasspy/piper-voices", file)) for file in (name, f"{name}.json"))
    return Session(model, Device.CPU), json.loads(config.read_bytes())


def engine_noise(length: int, rng: np.random.Generator) -> Floats:
    """A diesel at a wandering speed: harmonics of its firing rate, and clatter that pulses with it. Its RMS is 1."""
    seconds = np.arange(length) / RATE
    firing = rng.uniform(25, 70) * (1 + 0.04 * np.sin(2 * np.pi * rng.uniform(0.2, 0.8) * seconds))
    phase = 2 * np.pi * np.cumsum(firing) / RATE
    hum = np.sum([np.sin(order * phase + rng.uniform(0, 2 * np.pi)) / order**0.7 for order in range(1, 41)], axis=0)
    clatter = sosfilt(butter(1, 1000, fs=RATE, output="sos"), rng.standard_normal(length)) * (1 + 0.6 * np.sin(phase))
    noise = hum / hum.std() + clatter / clatter.std()
    return np.asarray(noise / noise.std(), np.float32)


def recorded(speech: Floats, decibels: float | None, rng: np.random.Generator) -> Floats:
    """With half a second before and after. The ratio is of the powers while the question lasts."""
    level = 0.05
    samples = np.pad(speech * (level / speech.std()), RATE // 2)
    if decibels is not None:
        samples += engine_noise(len(samples), rng) * level * 10 ** (-decibels / 20)
    return np.asarray(samples, np.float32)
