"""Real helpline calls (Kisan Call Centre, Government of India) with model-made labels.

The calls are not part of the project. The label files name each by a hash, and give spans as offsets.
"""

import gzip
import hashlib
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import regex

from fieldassist_export.questions.examples import Example

Split = Literal["train", "test"]


def call_id(question: str) -> str:
    return hashlib.sha256(question.encode()).hexdigest()[:10]


def split_of(question: str) -> Split:
    """By the words alone, so that two spellings of one call never fall on both sides."""
    return "test" if zlib.crc32(" ".join(regex.findall("[a-z]+", question.lower())).encode()) % 2 else "train"


def read_calls(path: Path) -> list[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def labelled_calls(data: Path, split: Split) -> Iterator[Example]:
    calls = (call for path in sorted(data.glob("questions/kcc_*.jsonl.gz")) for call in read_calls(path))
    questions = {call_id(call["question"]): call["question"] for call in calls}
    for line in Path(__file__).with_name(f"calls_{split}.tsv").read_text(encoding="utf-8").splitlines():
        key, intent, *spans = line.split("\t")
        question, pieces, done = questions[key], [], 0
        for role, start, end in map(str.split, spans):
            pieces += [("", question[done : int(start)]), (role, question[int(start) : int(end)])]
            done = int(end)
        yield Example(intent, tuple(piece for piece in [*pieces, ("", question[done:])] if piece[1]))
