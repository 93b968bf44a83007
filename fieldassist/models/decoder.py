"""The language model: one forward pass over a fixed-size KV cache that is updated in place."""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from fieldassist.arrays import Flags, Floats
from fieldassist.models.chat import Chat
from fieldassist.models.sessions import Device, Inputs, Session, StatefulRun

HIDDEN = -1e4  # attention bias of a masked slot; finite in float16
PADDED_LENGTHS = (8, 16, 32, 48, 64)  # on a GPU each is captured once, and then replayed
ALIGNED = 8  # CUDA's fused attention takes a mask only for a multiple of this many tokens


class DecoderConfig(BaseModel):
    layers: int
    kv_heads: int
    head_size: int
    capacity: int
    vocabulary: int
    dtype: Literal["float32", "float16"]
    whole_cache: bool = False  # the GPU's graph: attention reads every slot, so that its shapes can be fixed

    @property
    def slots(self) -> int:
        """With room for padding."""
        return self.capacity + PADDED_LENGTHS[-1] * self.whole_cache

    @property
    def cache_shape(self) -> tuple[int, ...]:
        if self.whole_cache:
            return 1, self.slots, self.kv_heads * self.head_size
        return 1, self.kv_heads, self.slots, self.head_size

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

    def __init__(self, decoder: Decoder, *, with_logits: bool = False) -> None:
        self.decoder = decoder
        self.tokens: list[int] = []
        self._with_logits = with_logits
        config = decoder.config
        self._no_weights = np.zeros(config.vocabulary, np.float32)
        self._run = StatefulRun(decoder.session, config.cache_names(), config.cache_shape, config.dtype)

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
        length = _padded(len(tokens)) if config.whole_cache else len(tokens)
        fixed = config.whole_cache and length in PADDED_LENGTHS
        row_count = length if fixed else len(rows)
        weights, alphas = emphasis or (self._no_weights, ())
        inputs = {
            "inputs_embeds": self.decoder.embed(_filled(tokens, length)).astype(config.dtype, copy=False),
            "position_ids": np.array([_filled(positions or range(cached, total), length)], np.int64),
            **self._attention_inputs(length, visible),
            "logit_rows": np.array(_filled(rows, row_count), np.int64),
            "token_weights": weights,
            "alphas": np.array(_filled(alphas, row_count), np.float32).reshape(-1, 1),
        }
        names = ["tokens", "entropy", "logits"] if with_logits or self._with_logits else ["tokens", "entropy"]
        chosen, entropy, *logits = (out[: len(rows)] for out in self._run.run(inputs, names, replay=fixed))
        self.tokens += tokens
        return Prediction(chosen.tolist(), entropy, logits[0] if logits else np.empty((len(rows), 0), np.float32))

    def _attention_inputs(self, length: int, visible: Flags | None) -> Inputs:
        config, cached = self.decoder.config, len(self.tokens)
        if config.whole_cache:
            bias = _causal(config.slots, config.dtype)[cached : cached + length].copy()
            place: Inputs = {"first_slot": np.array([cached], np.int64)}
        else:
            bias, total = np.zeros((length, cached + length), config.dtype), cached + length
            place = {"last_slot": np.array([total - 1], np.int32), "total_length": np.array(total, np.int32)}
        if visible is not None:
            np.copyto(bias[: len(visible), : visible.shape[1]], HIDDEN, where=~visible)
        return {"attention_bias": bias[None, None], **place}


@functools.cache
def _causal(slots: int, dtype: str) -> Floats:
    return np.triu(np.full((slots, slots), HIDDEN, dtype), 1)


def _padded(length: int) -> int:
    return next((fixed for fixed in PADDED_LENGTHS if length <= fixed), length + -length % ALIGNED)


def _filled[Number: (int, float)](values: Sequence[Number], length: int) -> list[Number]:
    filled = list(values)
    filled += [0] * (length - len(values))
    return filled
