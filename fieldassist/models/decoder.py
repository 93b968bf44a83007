"""The language model: one forward pass over a fixed-size KV cache that is updated in place."""

import contextlib
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from pydantic import BaseModel

from fieldassist.arrays import Flags, Floats
from fieldassist.errors import InstallError
from fieldassist.models.chat import Chat
from fieldassist.models.pack import Pack
from fieldassist.models.sessions import Device, Session, StatefulRun

HIDDEN = -1e4  # attention bias of a masked slot; finite in float16


class DecoderConfig(BaseModel):
    layers: int
    kv_heads: int
    head_size: int
    capacity: int
    dtype: Literal["float32", "float16"]

    def cache_names(self) -> dict[str, str]:
        return {
            f"past_{kind}_{layer}": f"present_{kind}_{layer}"
            for layer in range(self.layers)
            for kind in ("key", "value")
        }


class Prediction(NamedTuple):
    logits: Floats  # [rows, vocabulary]
    entropy: Floats  # [rows], in nats


class Decoder:
    def __init__(self, folder: Path, device: Device = Device.CPU) -> None:
        self.config = DecoderConfig.model_validate_json((folder / "config.json").read_bytes())
        self.chat = Chat(folder)
        self.session = Session(folder / "model.onnx", device)
        self._folder, self._device = folder, device
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")

    @functools.cached_property
    def _token_vectors(self) -> Session:
        return Session(self._folder / "token_vectors.onnx", self._device)

    def embed(self, tokens: Sequence[int]) -> Floats:
        return np.asarray(self._embeddings[list(tokens)], np.float32)

    def token_similarity(self, path_vectors: Floats) -> Floats:
        """Each vocabulary token's cosine similarity to the nearest of the paths: [vocabulary]."""
        return self._token_vectors.run({"paths": path_vectors})[0]


def load_decoder(pack: Pack, *, gpu: bool) -> Decoder:
    """The GPU's decoder where CUDA really takes it, else the CPU's."""
    if gpu and pack.has("decoder", "cuda"):
        folder = pack.verified("decoder", "cuda")
        with contextlib.suppress(InstallError):
            return Decoder(folder, Device.GPU)
    return Decoder(pack.verified("decoder"))


class Context:
    """A KV cache and the tokens in it."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder
        self.tokens: list[int] = []
        config = decoder.config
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
    ) -> Prediction:
        """Append tokens, and predict what follows those at `rows` only.

        Attention is causal; `visible` [tokens, cached + tokens] hides more.
        """
        config = self.decoder.config
        total = len(self.tokens) + len(tokens)
        if total > config.capacity:
            raise ValueError(f"{total} tokens do not fit a cache of {config.capacity}")
        bias = np.zeros((len(tokens), total), config.dtype)
        if visible is not None:
            bias[~visible] = HIDDEN
        inputs = {
            "inputs_embeds": self.decoder.embed(tokens).astype(config.dtype, copy=False),
            "position_ids": np.array([positions or range(len(self.tokens), total)], np.int64),
            "attention_bias": bias[None, None],
            "last_slot": np.array([total - 1], np.int32),
            "total_length": np.array(total, np.int32),
            "logit_rows": np.array(rows, np.int64),
        }
        logits, entropy = self._run.run(inputs, ["logits", "entropy"])
        self.tokens += tokens
        return Prediction(logits, entropy)
