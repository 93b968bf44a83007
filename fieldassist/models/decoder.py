"""The language model: one forward pass over a fixed-size KV cache that is updated in place."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel

from fieldassist.arrays import Flags, Floats
from fieldassist.models.chat import Chat
from fieldassist.models.sessions import CPU, Device, Session, StatefulRun

HIDDEN = -1e4  # attention bias of a masked slot; finite in float16
PADDED_LENGTHS = (1, 8, 16, 32, 64)  # on a GPU each is captured once, and then replayed
Number = TypeVar("Number", int, float)


class DecoderConfig(BaseModel):
    layers: int
    kv_heads: int
    head_size: int
    capacity: int
    vocabulary: int
    dtype: Literal["float32", "float16"]

    def cache_names(self) -> dict[str, str]:
        return {
            f"past_{kind}_{layer}": f"present_{kind}_{layer}"
            for layer in range(self.layers)
            for kind in ("key", "value")
        }


class Emphasis(NamedTuple):
    """The graph chooses each row's token by h + α·W·h, with h the logits less their mean."""

    weights: Floats  # W: [vocabulary]
    alphas: Sequence[float]  # α: [rows]


class Prediction(NamedTuple):
    tokens: list[int]  # [rows]
    entropy: Floats  # [rows], in nats
    logits: Floats  # [rows, vocabulary]; [rows, 0] where they were left on the device


class Decoder:
    def __init__(self, folder: Path, device: Device = Device.CPU) -> None:
        self.config = DecoderConfig.model_validate_json((folder / "config.json").read_bytes())
        self.chat = Chat(folder)
        self.session = Session(folder / "model.onnx", device)
        self._folder, self._device = folder, device
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")

    @functools.cached_property
    def _token_vectors(self) -> Session:
        return Session(self._folder / "token_vectors.onnx", Device.CPU if self._device == Device.CPU else Device.BEST)

    def embed(self, tokens: Sequence[int]) -> Floats:
        return np.asarray(self._embeddings[list(tokens)], np.float32)

    def token_similarity(self, path_vectors: Floats) -> Floats:
        """Each vocabulary token's cosine similarity to the nearest of the paths: [vocabulary]."""
        return self._token_vectors.run({"paths": path_vectors})[0]


class Context:
    """A KV cache and the tokens in it."""

    def __init__(self, decoder: Decoder, *, with_logits: bool = False, padded: bool | None = None) -> None:
        """`padded` gives short passes the fixed shapes that CUDA graphs need. It is the default off the CPU."""
        self.decoder = decoder
        self.tokens: list[int] = []
        self._with_logits = with_logits
        self._padded = decoder.session.provider != CPU if padded is None else padded
        config = decoder.config
        self._no_weights = np.zeros(config.vocabulary, np.float32)
        shape = (1, config.kv_heads, config.capacity, config.head_size)
        self._run = StatefulRun(decoder.session, config.cache_names(), shape, config.dtype)

    def rewind(self, length: int) -> None:
        del self.tokens[length:]

    def reuse(self, prompt: Sequence[int]) -> list[int]:
        """Keep the cached start of the prompt, and return the rest: always at least its last token."""
        shared = 0
        while shared < min(len(self.tokens), len(prompt) - 1) and self.tokens[shared] == prompt[shared]:
            shared += 1
        self.rewind(shared)
        return list(prompt[shared:])

    def extend(
        self,
        tokens: Sequence[int],
        rows: Sequence[int],
        positions: Sequence[int] | None = None,
        visible: Flags | None = None,
        *,
        emphasis: Emphasis | None = None,
        with_logits: bool = False,
    ) -> Prediction:
        """Append tokens, and predict what follows those at `rows` only.

        Attention is causal; `visible` [tokens, cached + tokens] hides more.
        """
        config, cached = self.decoder.config, len(self.tokens)
        total = cached + len(tokens)
        if total > config.capacity:
            raise ValueError(f"{total} tokens do not fit a cache of {config.capacity}")
        # Padding comes last, so no real token sees it, and the next pass overwrites its slots.
        fixed = self._padded_length(len(tokens))
        length, row_count, slots = (fixed, fixed, config.capacity) if fixed else (len(tokens), len(rows), total)
        bias = np.zeros((length, slots), config.dtype)
        if visible is not None:
            bias[: len(tokens), :total][~visible] = HIDDEN
        weights, alphas = emphasis or (self._no_weights, ())
        inputs = {
            "inputs_embeds": self.decoder.embed(_filled(tokens, length)).astype(config.dtype, copy=False),
            "position_ids": np.array([_filled(positions or range(cached, total), length)], np.int64),
            "attention_bias": bias[None, None],
            "last_slot": np.array([cached + length - 1], np.int32),
            "total_length": np.array(slots, np.int32),
            "logit_rows": np.array(_filled(rows, row_count), np.int64),
            "token_weights": weights,
            "alphas": np.array(_filled(alphas, row_count), np.float32).reshape(-1, 1),
        }
        names = ["tokens", "entropy", "logits"] if with_logits or self._with_logits else ["tokens", "entropy"]
        chosen, entropy, *logits = (out[: len(rows)] for out in self._run.run(inputs, names, replay=bool(fixed)))
        self.tokens += tokens
        return Prediction(chosen.tolist(), entropy, logits[0] if logits else np.empty((len(rows), 0), np.float32))

    def _padded_length(self, length: int) -> int | None:
        room = self.decoder.config.capacity - len(self.tokens)
        return next((fixed for fixed in PADDED_LENGTHS if self._padded and length <= fixed <= room), None)


def _filled(values: Sequence[Number], length: int) -> list[Number]:
    filled = list(values)
    filled += [0] * (length - len(values))
    return filled
