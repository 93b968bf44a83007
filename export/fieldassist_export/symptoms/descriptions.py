"""Descriptions of symptoms with their right problem: model-written ones, and those of public references."""

import csv
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import regex

from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.schema import name_of
from fieldassist.text import name_key

# File, then its columns for the crop, the problem and the description.
_REFERENCES = (
    ("plantvillage.csv", "Plant", "Disease", "Symptom"),
    ("staples.csv", "crop", "problem", "symptoms"),
)


@dataclass(frozen=True)
class Description:
    crop: str
    problem: str
    text: str
    origin: str

    @property
    def held_out(self) -> bool:
        """From tuning, to calibrate on. By the text's start, since references repeat it for related crops."""
        share = {"model-written": 0.2, "plantvillage.csv": 0.5, "staples.csv": 1.0}[self.origin]
        return zlib.crc32(self.text[:40].encode()) % 100 < 100 * share


def read_descriptions(data: Path, tables: Tables) -> list[Description]:
    lexicon = Lexicon(tables.names)
    pairs = {(fact.crop, fact.subject) for fact in tables.facts if fact.relation == "symptom"}
    found = []
    for crop_name, problem_name, text, origin in _rows(data):
        crops = [name_of(name.entity) for key in _keys(crop_name) for name in lexicon.lookup(key, ["crop"])]
        problems = [
            name.entity
            for key in _keys(problem_name)
            for name in lexicon.lookup(key, ["problem"])
            if crops and name.crop in ("", crops[0]) and (crops[0], name.entity) in pairs
        ]
        if problems and len(text) > 20:
            # A description that names its problem would teach nothing.
            names = sorted(lexicon.names(problems[0], crops[0]), key=len, reverse=True)
            unnamed = regex.sub(r"(?i)\b\L<names>\w*", "it", text, names=names) if origin != "model-written" else text
            found.append(Description(crops[0], problems[0], unnamed[:600], origin))
    return list(dict.fromkeys(found))


def _keys(name: str) -> list[str]:
    """For "Peanut (groundnut)": the whole, then each of its parts."""
    return [name_key(part) for part in (name, *regex.split(r"[(),/]| or ", name)) if name_key(part)]


def _rows(data: Path) -> Iterator[tuple[str, str, str, str]]:
    with Path(__file__).with_name("descriptions.tsv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
            yield row["crop"], row["problem"], row["description"], "model-written"
    for name, crop, problem, text in _REFERENCES:
        with (data / "knowledge" / name).open(encoding="utf-8", newline="") as file:
            yield from ((row[crop], row[problem], row[text], name) for row in csv.DictReader(file))
