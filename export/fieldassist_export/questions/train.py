"""Trains the question classifier and writes its adapter. Needs a home that is set up, for its encoder.

python -m fieldassist_export.questions.train --data FOLDER
"""

import argparse
import csv
import itertools
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from fieldassist.home import Home
from fieldassist.knowledge.base import Knowledge
from fieldassist.models.encoder import Encoder
from fieldassist.models.pack import Pack
from fieldassist.models.wordpieces import WordPieces
from fieldassist_export import adapters
from fieldassist_export.checkpoints import fetch
from fieldassist_export.questions import model as classifier
from fieldassist_export.questions.calls import labelled_calls
from fieldassist_export.questions.examples import LABELS, Example, mistyped
from fieldassist_export.questions.fiction import write_fiction
from fieldassist_export.questions.natural import natural_questions
from fieldassist_export.questions.plan_pairs import plan_pairs
from fieldassist_export.questions.synthetic import WORDINGS, Filler, lines
from kg_snapshot.build import write_snapshot
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

BATCH = 48
LEARNING_RATE = 2e-3
FILLS_PER_WORDING = 18
PLAN_PAIRS = 20000
DESCRIPTIONS = 3500
CALL_COPIES = 8
NATURAL_COPIES = 9


def training_examples(data: Path, pack: Pack, sources: Sequence[Path], rng: random.Random) -> list[Example]:
    starter = compile_sources([STARTER])
    filler = Filler(starter, rng)
    wordings = [
        (intent, line) for intent in LABELS.intents if (WORDINGS / f"{intent}.txt").exists() for line in lines(intent)
    ]
    examples = [filler.fill(*wording) for wording in wordings * FILLS_PER_WORDING]
    with (data / "knowledge" / "plantvillage.csv").open(encoding="utf-8", newline="") as file:
        handbook = [row["Symptom"][:500] for row in csv.DictReader(file) if row["Symptom"]]
    examples += [filler.description(handbook) for _ in range(DESCRIPTIONS)]
    calls = list(labelled_calls(data, "train")) * (CALL_COPIES // 2)
    examples += calls + [filler.renamed(call) for call in calls]
    natural = [question.example for question in natural_questions()]
    examples += natural * 3 + [filler.renamed(question) for question in natural * (NATURAL_COPIES - 3)]
    with tempfile.TemporaryDirectory() as scratch:
        write_fiction(starter, Path(scratch, "fiction.csv"), rng)
        tables = compile_sources([STARTER, Path(scratch, "fiction.csv"), *sources])
        snapshot = write_snapshot(tables, pack, Path(scratch, "training.snapshot"), "training", lambda _: [])
        knowledge = Knowledge(snapshot, Path(scratch), Encoder(pack.verified("encoder")))
        pairs = itertools.islice(plan_pairs(knowledge, tables.facts, rng), PLAN_PAIRS)
        examples += [example for example, _ in tqdm(pairs, desc="Query plans", total=PLAN_PAIRS)]
        knowledge.graph.close()
    return [mistyped(example, rng) for example in examples]


def train(model: Any, pieces: WordPieces, examples: Sequence[Example], rng: random.Random) -> None:
    """One pass, since nearly every example is a fresh filling."""
    encoded = list(zip(examples, pieces.encode([example.text for example in examples]), strict=True))
    encoded.sort(key=lambda pair: len(pair[1].ids) * rng.uniform(0.85, 1.15))
    batches = [encoded[start : start + BATCH] for start in range(0, len(encoded), BATCH)]
    rng.shuffle(batches)
    trainer = adapters.Trainer(model, LEARNING_RATE, len(batches))
    count = len(LABELS.intents)
    for batch in tqdm(batches, desc="Training", mininterval=5):
        inputs = adapters.tensors([tokens for _, tokens in batch])
        intents = torch.tensor([LABELS.intents.index(example.intent) for example, _ in batch])
        tags = pad_sequence([torch.tensor(example.tags(tokens.offsets)) for example, tokens in batch], True, -100)
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(**inputs).logits.float()  # [batch, tokens, intents + tags]
        mask = inputs["attention_mask"][..., None]
        pooled = (logits[..., :count] * mask).sum(dim=1) / mask.sum(dim=1)
        loss = cross_entropy(pooled, intents, label_smoothing=0.02)
        trainer.step(loss + 2 * cross_entropy(logits[..., count:].flatten(0, 1), tags.flatten()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the reference data (docs/development.md)")
    parser.add_argument("--source", type=Path, action="append", default=[], help="more tables to make plans from")
    parser.add_argument("--pack", type=Path, help="the pack whose encoder to use; by default the current one")
    parser.add_argument("--out", type=Path, default=classifier.ADAPTER)
    options = parser.parse_args()
    rng = random.Random(0)
    torch.manual_seed(0)
    home = Home.locate()
    pack = Pack(options.pack or home.pack_folder(home.current().pack))
    examples = training_examples(options.data, pack, options.source, rng)
    base = fetch(adapters.BASE)
    model = classifier.load(base, weights=None)
    train(model, WordPieces(base.folder), examples, rng)
    adapters.save_adapter(model, options.out)


if __name__ == "__main__":
    main()
