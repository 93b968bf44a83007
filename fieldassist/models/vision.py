"""SigLIP's two towers. The text one runs only while a snapshot is built."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from tokenizers import Tokenizer

from fieldassist.arrays import Floats, unit_length
from fieldassist.models.pack import Pack
from fieldassist.models.sessions import CPU, Device, Session, has_gpu

VISION_PART, TEXT_PART = "vision", "photo_text"
SIDE = 224
WIDTH = 768
PATCHES_ACROSS = 14
LAYERS = (8, 10, 12)  # the middle ones keep the texture of a lesion, which the last has begun to drop
TEXT_TOKENS = 64
Pixels = NDArray[np.uint8]


class Features(NamedTuple):
    pooled: Floats  # [views, width], of unit length, in the text tower's space
    patches: Floats  # [views, patches, layers, width], each layer-normalised


def pixels(image: Image.Image, box: tuple[float, float, float, float] | None = None) -> Pixels:
    """The image, or a box of it, squashed to the tower's square."""
    return np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR, box))


class VisionTower:
    def __init__(self, folder: Path, device: Device = Device.CPU) -> None:
        self.session = Session(folder / "model.onnx", device)

    @classmethod
    def best(cls, pack: Pack) -> "VisionTower":
        if pack.has(VISION_PART, "cuda") and has_gpu():
            tower = cls(pack.verified(VISION_PART, "cuda"), Device.BEST)
            if tower.session.provider != CPU:
                return tower
        return cls(pack.verified(VISION_PART))

    def encode(self, views: Sequence[Pixels]) -> Features:
        # One view's activations fit the processor's cache, and a batch's do not.
        runs = [self.session.run({"pixels": view[None]}) for view in views]
        pooled, patches = (np.concatenate(outputs) for outputs in zip(*runs, strict=True))
        return Features(unit_length(pooled), patches)


class TextTower:
    def __init__(self, folder: Path) -> None:
        self.session = Session(folder / "model.onnx", Device.CPU)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def tokens(self, texts: Sequence[str]) -> NDArray[np.int64]:
        """SigLIP learnt from lower-case text, padded to one length."""
        return np.array([found.ids for found in self._tokenizer.encode_batch([text.lower() for text in texts])])

    def embed(self, texts: Sequence[str]) -> Floats:
        return unit_length(self.session.run({"tokens": self.tokens(texts)})[0])
