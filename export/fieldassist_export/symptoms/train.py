"""Tunes the default encoder on descriptions of symptoms and on narrow questions, and writes its adapter.

python -m fieldassist_export.symptoms.train --data FOLDER
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import regex
import torch
from torch.nn.functional import cross_entropy, normalize
from tqdm import tqdm

from fieldassist.knowledge.records import Fact
from fieldassist.models.wordpieces import WordPieces
from fieldassist_export import adapters, bert
from fieldassist_export.checkpoints import fetch
from fieldassist_export.questions.natural import Natural, natural_questions
from fieldassist_export.symptoms.descriptions import Description, read_descriptions
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

EPOCHS = 4
QUESTIONS_PER_STEP = 24
LEARNING_RATE = 1e-3
SHARPNESS = 12  # of each of the two cosines in the softmax


def embed(model: Any, pieces: WordPieces, texts: Sequence[str]) -> torch.Tensor:
    inputs = adapters.tensors(pieces.encode(texts))
    with torch.autocast("cpu", torch.bfloat16):
        states = model(**inputs)[0].float()
    return normalize((states * inputs["attention_mask"][..., None]).sum(dim=1))


def some_clauses(text: str, rng: random.Random) -> str:
    """People describe a part of what a handbook does."""
    clauses = regex.split(r"(?<=[.;]) ", text)
    start = rng.randrange(len(clauses)) if rng.random() < 0.4 else 0
    return " ".join(clauses[start:])[:300]


def crop_loss(
    model: Any,
    pieces: WordPieces,
    signs: Sequence[Fact],
    described: Sequence[Description],
    rng: random.Random,
) -> torch.Tensor:
    """Each description picks among the crop's problems, as in a diagnosis: by all signs, and by the nearest."""
    problems = sorted({sign.subject for sign in signs})
    owns = torch.tensor([[sign.subject == problem for sign in signs] for problem in problems])  # [problems, signs]
    recorded = embed(model, pieces, [sign.full_text for sign in signs])
    asked = embed(model, pieces, [some_clauses(description.text, rng) for description in described])
    whole = asked @ normalize(owns.float() @ recorded).T
    nearest = (asked @ recorded.T)[:, None].masked_fill(~owns, -1).amax(dim=-1)
    right = torch.tensor([problems.index(description.problem) for description in described])
    return cross_entropy(SHARPNESS * (whole + nearest), right)


def question_loss(model: Any, pieces: WordPieces, questions: Sequence[Natural], facts: Sequence[Fact]) -> torch.Tensor:
    """Each narrow question picks its facts among all of its problem's, as the filter does."""
    subjects = {(question.crop, question.problem) for question in questions}
    rivals = [
        fact for fact in facts if (fact.crop, fact.subject) in subjects and fact.relation not in ("is a", "affects")
    ]
    asked = embed(model, pieces, [question.example.text for question in questions])
    logits = 2 * SHARPNESS * asked @ embed(model, pieces, [fact.full_text for fact in rivals]).T
    own = torch.tensor([[(fact.crop, fact.subject) == (one.crop, one.problem) for fact in rivals] for one in questions])
    right = torch.tensor([[fact.id in question.facts for fact in rivals] for question in questions])
    return (
        -(logits.masked_fill(~own, -1e4).log_softmax(dim=1) * right / right.sum(dim=1, keepdim=True)).sum(dim=1).mean()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the reference data (docs/development.md)")
    parser.add_argument("--out", type=Path, default=bert.SYMPTOM_ADAPTER)
    options = parser.parse_args()
    rng = random.Random(0)
    torch.manual_seed(0)
    tables = compile_sources([STARTER])
    signs, described = defaultdict(list), defaultdict(list)
    for fact in tables.facts:
        if fact.relation == "symptom":
            signs[fact.crop].append(fact)
    for description in read_descriptions(options.data, tables):
        if not description.held_out:
            described[description.crop].append(description)
    base = fetch(adapters.BASE)
    model, pieces = adapters.with_adapter(bert.load_encoder(base), bert.SYMPTOM_RANK), WordPieces(base.folder)
    crops = [crop for _ in range(EPOCHS) for crop in rng.sample(sorted(described), len(described))]
    trainer = adapters.Trainer(model, LEARNING_RATE, len(crops))
    known = {fact.id for fact in tables.facts}
    narrow = [question for question in natural_questions() if known.intersection(question.facts)]  # sorted by problem
    for step, crop in enumerate(tqdm(crops, desc="Training", mininterval=5)):
        start = step * QUESTIONS_PER_STEP % (len(narrow) - QUESTIONS_PER_STEP)
        loss = question_loss(model, pieces, narrow[start : start + QUESTIONS_PER_STEP], tables.facts)
        trainer.step(loss + crop_loss(model, pieces, signs[crop], described[crop], rng))
    adapters.save_adapter(model, options.out)


if __name__ == "__main__":
    main()
