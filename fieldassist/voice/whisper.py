"""Whisper on ONNX Runtime: log-mel features, one pass of the encoder, and greedy decoding behind a prompt."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel
from tokenizers import Tokenizer

from fieldassist.arrays import Floats, softmax
from fieldassist.models.sessions import Device, Session
from fieldassist.text import words
from fieldassist.voice.engine import RATE

WINDOW = 30 * RATE
FFT, HOP = 400, 160
PROMPT_TOKENS = 220  # half of the decoder's positions, as in Whisper's training
TOKENS_A_SECOND = 7  # more than anyone speaks: past this the decoder is looping
NO_SPEECH = 0.6
LEAST_LOG_PROBABILITY = -1.2  # a token, on average

Memory = dict[str, Floats]  # the keys and values that each decoder layer attends to


class WhisperConfig(BaseModel):
    layers: int
    heads: int
    width: int
    previous: int  # the token that opens a prompt
    start: list[int]  # transcribe English, without timestamps
    end: int
    no_speech: int
    suppressed: list[int]


class Whisper:
    def __init__(self, folder: Path) -> None:
        self.config = WhisperConfig.model_validate_json((folder / "config.json").read_bytes())
        self._filters = np.load(folder / "mel_filters.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a name in a snapshot is text
        # Its integer products have no CUDA kernel.
        self._encoder = Session(folder / "encoder.onnx", Device.CPU)
        self._decoder = Session(folder / "decoder.onnx", Device.CPU)

    def start(self) -> "WhisperUtterance":
        return WhisperUtterance(self)

    def features(self, samples: Floats) -> Floats:
        """[mel bands, 3000 frames]."""
        padded = np.pad(np.pad(samples, (0, WINDOW - len(samples))), FFT // 2, "reflect")
        frames = sliding_window_view(padded, FFT)[::HOP][:-1] * np.hanning(FFT + 1)[:-1]
        # einsum, since the threads of a matrix product would go on spinning while the encoder needs the cores.
        power = np.einsum("tf,fm->mt", np.abs(np.fft.rfft(frames)) ** 2, self._filters)
        mel = np.log10(np.maximum(power, 1e-10))
        return np.asarray((np.maximum(mel, mel.max() - 8) + 4) / 4, np.float32)

    def encode(self, samples: Floats) -> Memory:
        outputs = self._encoder.run({"features": self.features(samples)[None]})
        return dict(zip(tensor_names("heard", self.config.layers), outputs, strict=True))

    def prompt(self, vocabulary: Sequence[str]) -> list[int]:
        """Whisper takes the names for what was said just before, and so expects them again."""
        if not vocabulary:
            return self.config.start
        tokens = self._tokenizer.encode(f" {', '.join(vocabulary)}", add_special_tokens=False).ids[:PROMPT_TOKENS]
        stop = self._tokenizer.encode(".", add_special_tokens=False).ids
        return [self.config.previous, *tokens, *stop, *self.config.start]

    def steps(self, memory: Memory, prompt: Sequence[int], limit: int) -> Iterator[tuple[int, Floats]]:
        """Each token, the end included, with the logits that it was chosen from."""
        config = self.config
        names = tensor_names("past", config.layers)
        past = [np.zeros((1, config.heads, 0, config.width // config.heads), np.float32)] * len(names)
        tokens, read = list(prompt), 0
        for _ in range(limit):
            inputs = {"tokens": np.array(tokens, np.int64), "positions": np.arange(read, read + len(tokens))}
            (logits,), *past = self._decoder.run({**inputs, **memory, **dict(zip(names, past, strict=True))})
            allowed = logits[: config.end + 1].copy()  # all that follow the end token are special
            allowed[config.suppressed] = -np.inf
            tokens, read = [int(allowed.argmax())], read + len(tokens)
            yield tokens[0], logits
            if tokens[0] == config.end:
                return

    def holds_speech(self, memory: Memory) -> bool:
        """Asked without a prompt, which would talk the model into hearing words."""
        ((_, logits),) = self.steps(memory, self.config.start[:1], 1)
        return bool(softmax(logits)[self.config.no_speech] < NO_SPEECH)

    def read(self, memory: Memory, vocabulary: Sequence[str], seconds: float) -> str:
        """Empty where the model only guesses, or loops."""
        steps = self.steps(memory, self.prompt(vocabulary), 10 + int(TOKENS_A_SECOND * seconds))
        tokens, chances = zip(*((token, softmax(logits)[token]) for token, logits in steps), strict=True)
        text = str(self._tokenizer.decode(tokens)).strip()
        sure = tokens[-1] == self.config.end and np.log(chances).mean() > LEAST_LOG_PROBABILITY
        return text if sure and words(text) else ""


class WhisperUtterance:
    def __init__(self, model: Whisper) -> None:
        self._model = model
        self._blocks: list[Floats] = []

    def add(self, samples: Floats) -> str:
        self._blocks.append(samples)
        return ""

    def text(self, vocabulary: Sequence[str]) -> str:
        texts = (
            self._model.read(memory, vocabulary, seconds) or self._model.read(memory, (), seconds)
            for memory, seconds in self._spoken
        )
        return " ".join(filter(None, texts))

    @functools.cached_property
    def _spoken(self) -> list[tuple[Memory, float]]:
        samples = np.concatenate(self._blocks)
        samples = samples / max(2 * float(np.abs(samples).max()), 1e-4)  # a far or quiet speaker is heard as well
        encoded = ((self._model.encode(piece), len(piece) / RATE) for piece in windows(samples))
        return [(memory, seconds) for memory, seconds in encoded if self._model.holds_speech(memory)]


def tensor_names(prefix: str, layers: int) -> list[str]:
    return [f"{prefix}_{kind}_{layer}" for layer in range(layers) for kind in ("key", "value")]


def windows(samples: Floats) -> Iterator[Floats]:
    """Pieces that fit the encoder, each cut at the quietest moment of its last third."""
    earliest, moment = 2 * WINDOW // 3, RATE // 5
    while len(samples) > WINDOW:
        energy = np.square(samples[earliest:WINDOW]).reshape(-1, moment).sum(axis=1)
        cut = earliest + int(energy.argmin()) * moment + moment // 2
        yield samples[:cut]
        samples = samples[cut:]
    yield samples
