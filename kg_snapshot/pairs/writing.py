"""Writes the five kinds of pair. Code words them, so that a fact keeps its own words and its id."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import entity
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.text import listed, mentions

Kind = Literal["identity", "reasoning", "health", "cultivation", "count"]
Ground = Literal["label", "caption", "boxes"]

_IDENTITY = ("What crop is this?", "Which plant is in the photo?", "Name this crop.", "What is growing here?")
_ON_LEAVES = ("What do you see on the leaves?", "Describe the leaves.", "What do you notice on this leaf?")
_IN_PHOTO = ("What do you see in this photo?", "Describe this photo.", "What does the picture show?")
_HEALTH = (
    "What is wrong with this plant?",
    "Is this plant healthy?",
    "What disease or pest does it have?",
    "Name the problem in this photo.",
)
_OF_CROP = {
    "temperature": ("What temperature suits this crop?", "How warm does this crop like it?"),
    "soil pH": ("What soil pH suits this crop?", "How acid should the soil be for this crop?"),
    "days to harvest": ("How long does this crop take to grow?", "How many days does this crop take?"),
}
_OF_PROBLEM = {
    "favoured by": ("What conditions favour this problem?", "When is this problem at its worst?"),
    "spread by": ("How does this problem spread?", "How does it get from field to field?"),
}
_COUNT = ("How many {things} are in this photo?", "Count the {things}.", "How many {things} can you see?")


@dataclass(frozen=True)
class Labelled:
    path: Path
    subject: Subject
    things: str = ""  # what its boxes mark, in the plural; blank where it has no boxes
    counts: Mapping[str, int] = field(default_factory=dict)  # by label, of every label in its set


@dataclass(frozen=True)
class Pair:
    photo: Labelled
    kind: Kind
    question: str
    answer: str
    facts: Sequence[Fact] = ()
    grounds: Sequence[Ground] = ("label",)  # what it rests on besides its facts
    counted: str = ""  # the one label of boxes that it asks about


def facts_on(knowledge: Knowledge, subject: Subject) -> tuple[list[Fact], list[Fact]]:
    """Those of the crop, and those of its problem on this crop."""
    crop, problem = entity("crop", subject.crop), entity("problem", subject.problem)
    return knowledge.graph.facts(crop, subject.crop), knowledge.graph.facts(problem, subject.crop)


def pairs_of(photo: Labelled, caption: str, knowledge: Knowledge, rng: random.Random) -> Iterator[Pair]:
    """Advice is never among them: the model names and describes, and the graph gives the treatment."""
    of_crop, of_problem = facts_on(knowledge, photo.subject)
    problem = photo.subject.problem
    verdict = "The plant looks healthy." if problem == HEALTHY else problem and f"This looks like {problem}."

    family = _of(of_crop, "family")[:1]
    yield Pair(photo, "identity", rng.choice(_IDENTITY), _said(f"The crop is {photo.subject.crop}.", family), family)

    signs = _of(of_problem, "symptom")
    # Only the caption tells which part of the plant is in the photo.
    in_view = [sign for sign in signs if sign.part and mentions(caption, sign.part)]
    sign = [rng.choice(in_view[:2])] if in_view else signs[:1]
    asked = rng.choice(_ON_LEAVES + _IN_PHOTO if mentions(caption, "leaf") else _IN_PHOTO)
    reasoning = _said(f"{caption} {verdict} {'A typical sign:' if sign else ''}", sign)
    yield Pair(photo, "reasoning", asked, reasoning, sign, ("label", "caption"))

    if verdict:
        cause = (_of(of_problem, "caused by") + _of(of_problem, "results from") + _of(of_problem, "affects"))[:1]
        yield Pair(photo, "health", rng.choice(_HEALTH), _said(verdict, cause), cause)

    growing = [(fact, _OF_CROP[fact.relation]) for fact in of_crop if fact.relation in _OF_CROP]
    growing += [(fact, _OF_PROBLEM[fact.relation]) for fact in of_problem if fact.relation in _OF_PROBLEM]
    if growing:
        fact, questions = rng.choice(growing)
        yield Pair(photo, "cultivation", rng.choice(questions), fact.full_text, [fact])

    if photo.things:
        yield from _counts(photo, rng)


def _counts(photo: Labelled, rng: random.Random) -> Iterator[Pair]:
    seen = [f"{number} {label}" for label, number in photo.counts.items() if number]
    split = f": {listed(seen)}" if len(seen) > 1 else ""
    asked = rng.choice(_COUNT).format(things=photo.things)
    yield Pair(photo, "count", asked, f"I count {sum(photo.counts.values())}{split}.", grounds=("boxes",))
    if len(photo.counts) > 1:
        label = rng.choice(list(photo.counts))
        asked = f"How many of the {photo.things} are {label}?"
        yield Pair(photo, "count", asked, f"I count {photo.counts[label]}.", grounds=("boxes",), counted=label)


def _of(facts: Sequence[Fact], relation: str) -> list[Fact]:
    return [fact for fact in facts if fact.relation == relation]


def _said(opening: str, facts: Sequence[Fact]) -> str:
    return " ".join([*opening.split(), *(fact.full_text for fact in facts)])
