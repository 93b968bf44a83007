"""The sentence encoder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from fieldassist.arrays import Floats, unit_length
from fieldassist.models.sessions import Session
from fieldassist.models.wordpieces import WordPieces, padded

BATCH_TEXTS = 32


class EncoderConfig(BaseModel):
    width: int
    pooling: Literal["mean", "cls"]
    multilingual: bool = False
    tuned: bool = False  # on descriptions of symptoms; the diagnosis is calibrated for this encoder alone


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.config = EncoderConfig.model_validate_json((folder / "config.json").read_bytes())
        self._pieces = WordPieces(folder)
        self._session = Session(folder / "model.onnx")

    @property
    def provider(self) -> str:
        return self._session.provider

    def embed(self, texts: Sequence[str]) -> Floats:
        """Unit vectors, [texts, width]."""
        encodings = self._pieces.encode(texts)
        by_length = sorted(range(len(texts)), key=lambda index: len(encodings[index].ids))
        vectors = np.empty((len(texts), self.config.width), np.float32)
        for start in range(0, len(texts), BATCH_TEXTS):
            rows = by_length[start : start + BATCH_TEXTS]
            inputs = padded([encodings[row] for row in rows])
            states = self._session.run({name: inputs[name] for name in self._session.input_names})[0]
            summed = (states * inputs["attention_mask"][..., None].astype(np.float32)).sum(axis=1)
            vectors[rows] = summed if self.config.pooling == "mean" else states[:, 0]
        return unit_length(vectors)
