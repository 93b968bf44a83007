"""Whisper on ONNX Runtime: log-mel features, one pass of the encoder, and a search that favours names."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel
from tokenizers import Tokenizer

from fieldassist.arrays import Floats, softmax
from fieldassist.models.sessions import Device, Session
from fieldassist.text import capitalised, words
from fieldassist.voice.engine import PLAIN, RATE, Vocabulary
from fieldassist.voice.favour import Favour, Node, tree

WINDOW = 30 * RATE
FFT, HOP = 400, 160
PROMPT_TOKENS = 220  # half of the decoder's positions, as in Whisper's training
TOKENS_A_SECOND = 7  # more than anyone speaks: past this the decoder is looping
NO_SPEECH = 0.6
LEAST_LOG_CHANCE = -1.5  # a token, on average
BEAMS = 6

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


class Beam(NamedTuple):
    tokens: tuple[int, ...]
    logits: tuple[Floats, ...]  # that each token was chosen from
    slots: tuple[int, ...]
    log_chance: float
    favour: Favour

    @property
    def score(self) -> float:
        return self.log_chance + self.favour.bonus


class Whisper:
    def __init__(self, folder: Path) -> None:
        self.config = WhisperConfig.model_validate_json((folder / "config.json").read_bytes())
        self._filters = np.load(folder / "mel_filters.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a name in a snapshot is text
        # Its integer products have no CUDA kernel.
        self._encoder = Session(folder / "encoder.onnx", Device.CPU)
        self._decoder = Session(folder / "decoder.onnx", Device.CPU)
        self._tree = functools.lru_cache(8)(self._name_tree)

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

    def prompt(self, names: Sequence[str]) -> list[int]:
        """Whisper takes the names for what was said just before, and so expects them again."""
        if not names:
            return self.config.start
        tokens = self._tokens(f" {', '.join(names)}")[:PROMPT_TOKENS]
        return [self.config.previous, *tokens, *self._tokens("."), *self.config.start]

    def holds_speech(self, memory: Memory) -> bool:
        """Asked without a prompt, which would talk the model into hearing words."""
        (logits,) = _Decoding(self._decoder, self.config, memory).open(self.config.start[:1])
        return bool(softmax(logits)[self.config.no_speech] < NO_SPEECH)

    def read(self, memory: Memory, vocabulary: Vocabulary, seconds: float) -> str:
        """Empty where the model only guesses, or loops."""
        best = self.search(memory, vocabulary, 10 + int(TOKENS_A_SECOND * seconds))
        text = self._text(best.tokens)
        sure = best.tokens[-1] == self.config.end and best.log_chance / len(best.tokens) > LEAST_LOG_CHANCE
        return text if sure and words(text) else ""

    def search(self, memory: Memory, vocabulary: Vocabulary, limit: int) -> Beam:
        """Greedy without favoured names. With them, a beam keeps the other readings until a name is whole."""
        decoding, prompt = _Decoding(self._decoder, self.config, memory), self.prompt(vocabulary.primer)
        root, width = self._tree(vocabulary.favoured), BEAMS if vocabulary.favoured else 1
        beams = [Beam((), (), tuple(range(len(prompt))), 0, Favour(root, root))]
        logits, ended = decoding.open(prompt), list[Beam]()
        for _ in range(limit):
            grown = (longer for beam, row in zip(beams, logits, strict=True) for longer in self._grown(beam, row))
            distinct: dict[tuple[str, bool], Beam] = {}  # readings that differ only in case would fill the beam
            for beam in sorted(grown, key=lambda beam: -beam.score):
                key = " ".join(word.text for word in words(self._text(beam.tokens))), beam.tokens[-1] == self.config.end
                distinct.setdefault(key, beam)
                if len(distinct) == width:
                    break
            ended += [beam for (_, over), beam in distinct.items() if over]
            beams = [beam for (_, over), beam in distinct.items() if not over]
            if not beams or any(beam.score >= beams[0].score for beam in ended):
                break
            beams, logits = decoding.advance(beams)
        return max(ended or beams, key=lambda beam: beam.score)

    def _grown(self, beam: Beam, logits: Floats) -> Iterator[Beam]:
        """By the likeliest tokens of all, of those that begin a name, and of those that go on with one."""
        chances = logits[: self.config.end + 1].copy()  # all that follow the end token are special
        chances[self.config.suppressed] = -np.inf
        chances -= chances.max()
        chances -= np.log(np.exp(chances).sum())
        tokens = set(np.argpartition(chances, -BEAMS)[-BEAMS:].tolist())
        for node in (beam.favour.root, beam.favour.node):
            following = np.fromiter(node, int)
            tokens.update(following[chances[following].argsort()[-BEAMS:]].tolist())
        for token in sorted(tokens):
            favour = beam.favour.after(token, same_word=self._tokenizer.decode([token])[:1].isalpha())
            log_chance = beam.log_chance + float(chances[token])
            yield Beam((*beam.tokens, token), (*beam.logits, logits), beam.slots, log_chance, favour)

    def _name_tree(self, names: tuple[str, ...]) -> Node:
        spellings = {spelling for name in names for spelling in (name, name.lower(), capitalised(name))}
        return tree(self._tokens(f" {spelling}") for spelling in spellings)

    def _tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _text(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens)).strip()


class _Decoding:
    """All beams share one sequence and one pass: each sees only its own slots of the cache."""

    def __init__(self, decoder: Session, config: WhisperConfig, memory: Memory) -> None:
        self._decoder, self._memory, self._length = decoder, memory, 0
        empty = np.zeros((1, config.heads, 0, config.width // config.heads), np.float32)
        self._past = dict.fromkeys(tensor_names("past", config.layers), empty)

    def open(self, prompt: Sequence[int]) -> Floats:
        return self._run(prompt, [range(at + 1) for at in range(len(prompt))], [len(prompt) - 1])

    def advance(self, beams: Sequence[Beam]) -> tuple[list[Beam], Floats]:
        beams = [beam._replace(slots=(*beam.slots, self._length + row)) for row, beam in enumerate(beams)]
        return beams, self._run([beam.tokens[-1] for beam in beams], [beam.slots for beam in beams], range(len(beams)))

    def _run(self, tokens: Sequence[int], seen: Sequence[Sequence[int]], rows: Sequence[int]) -> Floats:
        self._length += len(tokens)
        mask = np.full((len(tokens), self._length), -1e9, np.float32)
        for row, slots in zip(mask, seen, strict=True):
            row[list(slots)] = 0
        numbers = {"tokens": tokens, "positions": [len(slots) - 1 for slots in seen], "rows": rows}
        inputs = {name: np.array(values, np.int64) for name, values in numbers.items()}
        logits, *past = self._decoder.run({**inputs, "mask": mask[None, None], **self._memory, **self._past})
        self._past = dict(zip(self._past, past, strict=True))
        return logits


class WhisperUtterance:
    def __init__(self, model: Whisper) -> None:
        self._model = model
        self._blocks: list[Floats] = []

    def add(self, samples: Floats) -> str:
        self._blocks.append(samples)
        return ""

    def text(self, vocabulary: Vocabulary) -> str:
        texts = (
            self._model.read(memory, vocabulary, seconds) or self._model.read(memory, PLAIN, seconds)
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
