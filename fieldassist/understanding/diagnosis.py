"""Ranks a crop's problems by how well their recorded signs fit a description.

The scores are a softmax over the problems and "none of these", fitted by `scripts/fit_diagnosis.py`.
"""

import functools
import json
import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise

import numpy as np
import regex

from fieldassist.arrays import Floats, softmax, unit_length
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import name_of
from fieldassist.models.classifier import Reading
from fieldassist.text import base_form, base_forms, content_stems

FEATURES = ("whole", "clauses", "best_sign", "words", "absent")
MATCHING = 0.45  # the cosine from which a sign counts as described
GUESS_ODDS = 2.0  # a user's guess is a hint, and never decides alone
MOST_CLAUSES = 12
LONGEST_GAP = 6
_PLANT_PARTS = frozenset(base_forms("leaf stem root flower fruit pod ear tuber bulb shoot bark seedling"))
SURE = 0.92


@functools.cache
def weights() -> dict[str, float]:
    return dict(json.loads(files("fieldassist.understanding").joinpath("diagnosis_weights.json").read_bytes()))


@dataclass(frozen=True)
class Ranked:
    problem: str
    probability: float
    signs: Sequence[Fact]  # the nearest to the description first
    matched: Sequence[Fact]


@dataclass(frozen=True)
class Diagnosis:
    ranking: list[Ranked]
    none_of_these: float
    telling_sign: Fact | None  # the one to ask about


def described(reading: Reading) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What is said to be seen, and what is said not to be. Short gaps, such as a crop's name, are bridged."""
    stretches: list[range] = []
    for span in reading.tagged("symptom"):
        gap = range(stretches[-1].stop, span.words.start) if stretches else range(0)
        joins = stretches and len(gap) <= LONGEST_GAP and not reading.roles(gap) & {"absent", "mention"}
        stretches.append(range(stretches.pop().start if joins else span.words.start, span.words.stop))
    if stretches:  # the tagger stops at the crop in "spots on my apple fruit"
        after = range(stretches[-1].stop, min(len(reading.words), stretches[-1].stop + LONGEST_GAP))
        part = next((at for at in after if base_form(reading.words[at].text) in _PLANT_PARTS), None)
        if part and reading.roles(range(after.start, part + 1)) <= {"crop"}:
            stretches[-1] = range(stretches[-1].start, part + 1)
    return tuple(map(reading.quote, stretches)), tuple(reading.quote(span.words) for span in reading.tagged("absent"))


def detail_of(signs: Sequence[str]) -> int:
    return len(set(content_stems(" ".join(signs))))


def logits_of(features: Floats, detail: int, fitted: dict[str, float]) -> Floats:
    """One for each problem, then one for none. A short description fits one problem by chance, so it counts less."""
    logits = features @ np.array([fitted[name] for name in FEATURES], np.float32)
    none = fitted["none"] + fitted["none_per_mean"] * logits.mean()
    return np.append(logits, none).astype(np.float32) * np.float32(detail / (detail + abs(fitted["half_detail"])))


def _terms(text: str) -> list[str]:
    stems = content_stems(text)
    return stems + [f"{first} {second}" for first, second in pairwise(stems)]


class Diagnoser:
    """For one crop."""

    def __init__(self, knowledge: Knowledge, crop: str, left_out: Collection[str] = ()) -> None:
        self._encoder = knowledge.encoder
        by_problem = defaultdict(list)
        for fact in knowledge.graph.problem_facts(crop, ["symptom"]):
            if fact.subject not in left_out:
                by_problem[fact.subject].append(fact)
        self.problems = sorted(by_problem)
        self._signs = [fact for problem in self.problems for fact in by_problem[problem]]
        counts = [len(by_problem[problem]) for problem in self.problems]
        self._starts = np.cumsum([0, *counts])[:-1]
        self._owners = np.repeat(np.arange(len(counts)), counts)
        self._vectors = knowledge.vectors([fact.full_text for fact in self._signs])
        texts = [[name_of(problem), *(fact.text for fact in by_problem[problem])] for problem in self.problems]
        terms = [Counter(term for text in own for term in _terms(text)) for own in texts]
        spread = Counter(term for own in terms for term in own)
        self._rarity = {term: math.log((len(terms) + 1) / count) for term, count in spread.items()}
        self._profiles = [self._weighted(own) for own in terms]

    def features(self, signs: Sequence[str], absent: Sequence[str] = ()) -> tuple[Floats, Floats]:
        """[problems, features], and how near each recorded sign is to the description: [signs]."""
        description = ". ".join(signs)
        clauses = [part for part in regex.split(r"[.;•!?]\s|[。；，]", description) if content_stems(part)]
        clauses = clauses[:MOST_CLAUSES] or [description]
        vectors = self._encoder.embed([description, *clauses, *absent])
        cosines = vectors @ self._vectors.T  # [texts, signs]
        best = np.maximum.reduceat(cosines, self._starts, axis=1)  # [texts, problems]
        denied = best[1 + len(clauses) :]
        asked = self._weighted(Counter(_terms(description)))
        columns = (
            unit_length(np.add.reduceat(self._vectors, self._starts)) @ vectors[0],
            best[1 : 1 + len(clauses)].mean(axis=0),
            best[0],
            [sum(weight * profile.get(term, 0) for term, weight in asked.items()) for profile in self._profiles],
            np.maximum(denied - np.median(denied, axis=1, keepdims=True), 0).sum(axis=0),
        )
        return np.column_stack(columns).astype(np.float32), cosines[: 1 + len(clauses)].max(axis=0)

    def diagnose(
        self,
        signs: Sequence[str],
        absent: Sequence[str] = (),
        replies: Sequence[tuple[str, bool | None]] = (),
        guesses: Collection[str] = (),
    ) -> Diagnosis:
        features, nearness = self.features(signs, absent)
        logits = logits_of(features, max(1, detail_of(signs)), weights())
        logits[:-1] += math.log(GUESS_ODDS) * np.isin(self.problems, list(guesses))
        rows = {fact.id: row for row, fact in enumerate(self._signs)}
        for sign, seen in replies:
            if seen is not None and sign in rows:
                shown = self._chance_shown(rows[sign])
                logits += np.log(shown if seen else 1 - shown)
                nearness[rows[sign]] = float(seen)
        belief = softmax(logits)
        ranking = [self._ranked(index, float(belief[index]), nearness) for index in np.argsort(-belief[:-1])]
        asked = {sign for sign, _ in replies}
        leaders = {ranked.problem for ranked in ranking[:3]}
        open_rows = [row for row, fact in enumerate(self._signs) if fact.subject in leaders and fact.id not in asked]
        # What the user has already described would only be counted twice.
        open_rows = [
            row for row in open_rows if nearness[row] < max(MATCHING, nearness[self._owners == self._owners[row]].max())
        ]
        telling = max(open_rows, key=lambda row: self._information(row, belief), default=None)
        return Diagnosis(ranking, float(belief[-1]), None if telling is None else self._signs[telling])

    def _ranked(self, index: int, probability: float, nearness: Floats) -> Ranked:
        rows = sorted(np.flatnonzero(self._owners == index), key=lambda row: -nearness[row])
        matched = [self._signs[row] for row in rows[:2] if nearness[row] >= MATCHING]
        return Ranked(self.problems[index], probability, [self._signs[row] for row in rows], matched)

    def _chance_shown(self, row: int) -> Floats:
        """That a plant shows this sign, under each problem and under none. A field rarely shows every sign."""
        likeness = np.maximum.reduceat(self._vectors @ self._vectors[row], self._starts)
        return np.append(np.interp(likeness, [0.6, 1.0], [0.05, 0.75]), 0.1).astype(np.float32)

    def _information(self, row: int, belief: Floats) -> float:
        """What a yes or no would tell, less a little for each place that the sign is from the most telling."""
        shown = self._chance_shown(row)
        expected = _binary_entropy(belief @ shown) - belief @ _binary_entropy(shown)
        return float(expected) * 0.9 ** self._signs[row].rank

    def _weighted(self, terms: Counter[str]) -> dict[str, float]:
        unseen = math.log(len(self.problems) + 1) / 2
        raw = {term: (1 + math.log(count)) * self._rarity.get(term, unseen) for term, count in terms.items()}
        length = math.hypot(*raw.values()) or 1
        return {term: weight / length for term, weight in raw.items()}


def _binary_entropy(chance: Floats) -> Floats:
    return np.asarray(-chance * np.log(chance) - (1 - chance) * np.log(1 - chance), np.float32)
