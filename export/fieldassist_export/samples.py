"""Real prompts from the starter knowledge, for calibration and for the parity gate."""

import random
from collections import defaultdict
from dataclasses import dataclass

from fieldassist.knowledge.records import Fact, Tables
from fieldassist.knowledge.schema import name_of
from fieldassist_export.questions.synthetic import Filler, lines

_QUESTIONS = {
    "How do I control {problem} in {crop}?": ("managed by", "prevented by"),
    "What does {problem} look like on {crop}?": ("symptom",),
    "Where does {problem} of {crop} come from?": ("caused by", "results from", "favoured by", "spread by"),
}
PATHS = 10


@dataclass(frozen=True)
class Sample:
    question: str
    facts: list[str]  # those that answer it
    paths: list[str]  # candidates for the filter, of any relation


def decoder_samples(tables: Tables) -> list[Sample]:
    pairs: dict[tuple[str, str], list[Fact]] = defaultdict(list)
    for fact in tables.facts:
        if fact.crop and fact.relation not in ("is a", "affects"):
            pairs[fact.crop, name_of(fact.subject)].append(fact)
    rng = random.Random(0)
    samples = []
    for (crop, problem), facts in rng.sample(list(pairs.items()), len(pairs)):
        question, relations = rng.choice(list(_QUESTIONS.items()))
        answering = [fact.text for fact in facts if fact.relation in relations]
        paths = [fact.text for fact in rng.sample(facts, min(PATHS, len(facts)))]
        samples.append(Sample(question.format(problem=problem, crop=crop), answering, paths))
    return samples


def sample_questions(tables: Tables, count: int) -> list[str]:
    rng = random.Random(1)
    filler = Filler(tables, rng)
    intents = ("control", "diagnose", "product", "compare", "spread", "market", "other")
    wordings = [(intent, line) for intent in intents for line in lines(intent)]
    return [filler.fill(*wording).text for wording in rng.choices(wordings, k=count)]
