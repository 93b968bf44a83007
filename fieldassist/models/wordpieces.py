"""Tokenising for the BERT-family models. Training uses it too."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

MAX_TOKENS = 512


class WordPieces:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # a typed "[SEP]" is text

    def encode(self, texts: Sequence[str]) -> list[Encoding]:
        return [self._tokenizer.encode(text) for text in texts]

    def is_word(self, word: str) -> bool:
        """Whether the vocabulary holds it whole, which makes it an everyday word rather than a typo."""
        return self._tokenizer.token_to_id(word) is not None


def padded(encodings: Sequence[Encoding]) -> dict[str, NDArray[Any]]:
    ids = np.zeros((len(encodings), max(len(encoding.ids) for encoding in encodings)), np.int64)
    mask = np.zeros_like(ids)
    for row, encoding in enumerate(encodings):
        ids[row, : len(encoding.ids)] = encoding.ids
        mask[row, : len(encoding.ids)] = 1
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
