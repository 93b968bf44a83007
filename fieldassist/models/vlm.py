"""The vision-language model: SigLIP reads a photo's tiles, and a projector turns them into rows for the decoder."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel

from fieldassist.arrays import Floats
from fieldassist.models.chat import Chat
from fieldassist.models.decoder import Decoder
from fieldassist.models.sessions import Device, Session

PART = "vlm"
GRID = 2  # the most tiles along a side


class Turn(NamedTuple):
    question: str
    reply: str


class Tiled(NamedTuple):
    pixels: NDArray[np.uint8]  # [tiles, side, side, 3]: the grid row by row, then the thumbnail
    layout: list[int]  # the tokens that stand for them in a prompt


class VisionConfig(BaseModel):
    """Cuts photos as the checkpoint's own processor does, for the laptop and for training alike."""

    side: int
    resample: int
    vocabulary: int
    image_token: int
    layouts: dict[str, list[int]]  # by "rows x columns", rendered once at export

    def grid(self, images: Sequence[Image.Image]) -> int:
        """Tiles are near the photo's own scale. Of several photos, only thumbnails fit the KV cache."""
        return 1 if len(images) > 1 else min(GRID, max(1, round(max(images[0].size) / self.side)))

    def tiled(self, images: Sequence[Image.Image]) -> Tiled:
        tiles, layout, side = [], [], self.side
        for image in images:
            size = _fitted(image.size, self.grid(images) * side)
            columns, rows = (math.ceil(length / side) for length in size)
            whole = image.resize(size, self.resample).resize((columns * side, rows * side), self.resample)
            if rows * columns > 1:
                corners = [(column * side, row * side) for row in range(rows) for column in range(columns)]
                tiles += [whole.crop((x, y, x + side, y + side)) for x, y in corners]
            tiles.append(whole.resize((side, side), self.resample))
            layout += self.layouts[f"{rows}x{columns}"]
        return Tiled(np.stack([np.asarray(tile) for tile in tiles]), layout)


def _fitted(size: tuple[int, int], longest: int) -> tuple[int, int]:
    width, height = size
    other = int(longest / (width / height)) if width >= height else int(longest * (width / height))
    other = max(1, other + other % 2)
    return (longest, other) if width >= height else (other, longest)


def prompt(chat: Chat, photos: Sequence[int], turns: Sequence[Turn], question: str) -> list[int]:
    """The photos open the first turn, so that every later prompt starts the same way."""
    template, tokens, space = chat.template, [*chat.template.before_first_user, *photos], ""
    for turn in turns:
        tokens += chat.encode(space + turn.question) + template.before_past_reply
        tokens += reply_tokens(chat, turn.reply) + template.before_next_user
        space = " "
    return tokens + chat.encode(space + question) + template.before_reply


def reply_tokens(chat: Chat, reply: str) -> list[int]:
    return chat.encode(f" {reply}")


class Vlm(Decoder):
    """A photo's rows are numbered on from the vocabulary, so contexts and decoding treat them as tokens."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.vision = VisionConfig.model_validate_json((folder / "vision.json").read_bytes())
        self._tower = Session(folder / "vision.onnx", Device.CPU)
        self.rows: Floats = np.empty((0, 0), np.float32)

    def encode(self, images: Sequence[Image.Image]) -> list[int]:
        """The tokens for these photos. Earlier photos' tokens lose their meaning, so rewind any context."""
        tiled = self.vision.tiled(images)
        self.rows = np.concatenate([self._tower.run({"pixels": tile[None]})[0] for tile in tiled.pixels])
        tokens = np.array(tiled.layout)
        tokens[tokens == self.vision.image_token] = self.vision.vocabulary + np.arange(len(self.rows))
        return [int(token) for token in tokens]

    def embed(self, tokens: Sequence[int]) -> Floats:
        rows = np.array(tokens) - self.vision.vocabulary
        vectors = super().embed([token if token < self.vision.vocabulary else 0 for token in tokens])
        if (seen := rows >= 0).any():
            vectors[seen] = self.rows[rows[seen]]
        return vectors
