"""Matches misheard names to the graph's by sound. It never makes one crop into another, nor touches a product."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fieldassist.knowledge.lexicon import Mention
from fieldassist.models.classifier import Reading, overlap
from fieldassist.text import FUNCTION_WORDS, base_form, base_forms, content_stems, name_key, words
from fieldassist.voice.names import Names, Target
from fieldassist.voice.sounds import alike, likeness, sound_key

LONGEST_CROP, LONGEST_PROBLEM = 3, 7  # words
SHORTEST_KEY = 4
LIKE_A_PROBLEM = 0.78  # for words that stand where a problem's name would
LIKE_ELSEWHERE = 0.93
LIKE_CHANGED_WORDS = 0.6
LIKE_BY_CHANCE = 0.65
OTHER_CROP_PENALTY = 0.1
ALIAS_PENALTY = 0.08  # there are ten to each name, and so ten times the chance matches
RIVAL_MARGIN = 0.03
_BEFORE_A_CROP = frozenset(["in", "on", "of", "my", "our", "his", "her"])


class _Change(NamedTuple):
    words: range
    name: str


def with_crops(names: Names, text: str) -> str:
    """Far stricter than for problems, and among all crops, covered or not: "maze" is maize."""
    reading, changes = names.read(text), []
    for stretch in _stretches(names, reading, LONGEST_CROP, names.lexicon.scan(reading.words, ["crop", "problem"])):
        if name := names.crop_that_sounds_like(reading.quote(stretch)):
            placed = stretch.start and reading.words[stretch.start - 1].text in _BEFORE_A_CROP
            if len(words(name)) > 1 or "crop" in reading.roles(stretch) or (placed and not names.crops_in(text)):
                changes.append(_Change(stretch, name))
    return _changed(reading, sorted(changes, key=lambda change: -len(change.words)))


def with_problems(names: Names, text: str, crop: str) -> str:
    reading, targets = names.read(text), names.targets(crop)
    known = names.lexicon.scan(reading.words, ["problem", "group", "organism", "variety", "region"])
    crops = names.crop_mentions(text)
    # Where no known crop is named, the words in a crop's place may be one that the graph never heard of.
    strange = [] if crops else reading.tagged("crop")
    stretches = list(_stretches(names, reading, LONGEST_PROBLEM, known))
    keys = [sound_key(target.name) for target in targets]
    scores = likeness([sound_key(reading.quote(stretch)) for stretch in stretches], keys)
    scores -= np.array([_penalty(target, crop) for target in targets], np.float32)
    unclear = {at for span in reading.tagged("problem") for at in span.words}
    unclear -= {at for found in known for at in found.words}
    ranked = []
    for stretch, row in zip(stretches, scores, strict=True):
        placed = not unclear.isdisjoint(stretch) and not any(overlap(span.words, stretch) for span in strange)
        least = LIKE_A_PROBLEM if placed else LIKE_ELSEWHERE
        held = [reading.quote(found.words) for found in [*crops, *known] if overlap(found.words, stretch)]
        near = [
            at
            for at in sorted(np.flatnonzero(row >= least).tolist(), key=lambda at: -row[at])
            if len(keys[at]) >= SHORTEST_KEY and _fits(names, targets[at], held)
        ]
        if not near:
            continue
        best, score = targets[near[0]], row[near[0]]
        rivals = [targets[at].problems for at in near if row[at] > score - RIVAL_MARGIN]
        unrivalled = all(problems & best.problems for problems in rivals if problems)
        if unrivalled and _changed_words_sound_alike(reading.quote(stretch), best.name):
            # A longer name explains more, and so wins over the shorter ones inside it.
            ranked.append(((score - LIKE_BY_CHANCE) * len(keys[near[0]]), _Change(stretch, best.name)))
    changes = [change for _, change in sorted(ranked, key=lambda entry: -entry[0])]
    # The lexicon overlooks spaces, but "sep toria leaf spot" should not be shown so.
    split = [found for found in known if all(len(words(name.name)) < len(found.words) for name in found.names)]
    return _changed(reading, changes + [_Change(found.words, found.names[0].name) for found in split])


def _fits(names: Names, target: Target, held: Sequence[str]) -> bool:
    """It must lengthen each name that it replaces. Only one of this crop's own problems may bring in a crop."""
    key = name_key(target.name)
    if not all(name_key(name) in key and name_key(name) != key for name in held):
        return False
    heard, own = {crop for name in held for crop in names.crops_in(name)}, set(names.crops_in(target.name))
    return heard <= own if target.problems else heard == own


def _penalty(target: Target, crop: str) -> float:
    return OTHER_CROP_PENALTY * bool(crop and not target.problems) + ALIAS_PENALTY * target.is_alias


def _stretches(names: Names, reading: Reading, longest: int, known: Sequence[Mention]) -> Iterator[range]:
    """Runs of words that may change. A name heard right stays, unless within a longer one: "sep toria leaf spot"."""
    fixed = {at for stretch in names.products(reading) for at in stretch}
    fixed |= {at for at, word in enumerate(reading.words) if not (word.text.isascii() and word.text.isalpha())}
    for start in range(len(reading.words)):
        for stop in range(start + 1, min(start + longest, len(reading.words)) + 1):
            stretch = range(start, stop)
            if stretch[-1] in fixed or ". " in reading.quote(stretch):
                break
            inside = {at for found in known if overlap(found.words, stretch) for at in found.words}
            if inside <= set(stretch) and any(
                reading.words[at].text not in FUNCTION_WORDS for at in {*stretch} - inside
            ):
                yield stretch


def _changed_words_sound_alike(heard: str, name: str) -> bool:
    """Shared words must not carry the rest: "black leaf spot" is not bacterial leaf spot."""
    only_heard, only_named = (
        " ".join(word.text for word in words(one) if base_form(word.text) not in base_forms(other))
        for one, other in ((heard, name), (name, heard))
    )
    return alike(only_heard, only_named) >= LIKE_CHANGED_WORDS


def _changed(reading: Reading, changes: Sequence[_Change]) -> str:
    """Of changes that overlap, the first is made."""
    chosen: list[_Change] = []
    for change in changes:
        if not any(overlap(change.words, other.words) for other in chosen):
            chosen.append(change)
    text = reading.text
    for stretch, name in sorted(chosen, key=lambda change: -change.words.start):
        if content_stems(reading.quote(stretch)) != content_stems(name):  # "smutted" was heard right
            text = text[: reading.words[stretch[0]].start] + name + text[reading.words[stretch[-1]].end :]
    return text
