"""Matches misheard names to the graph's by sound. It never makes one crop into another, nor touches a product."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Mention
from fieldassist.knowledge.schema import entity, name_of
from fieldassist.models.classifier import Reading, overlap
from fieldassist.safety.pesticides import actives_in
from fieldassist.text import FUNCTION_WORDS, base_form, base_forms, name_key, words
from fieldassist.voice.events import Correction, Heard
from fieldassist.voice.sounds import alike, likeness, sound_key

LONGEST_STRETCH = 7  # words
SHORTEST_KEY = 4
LIKE_A_PROBLEM = 0.76  # for words that stand where a problem's name would
LIKE_ELSEWHERE = 0.93
LIKE_CHANGED_WORDS = 0.6
OTHER_CROP_PENALTY = 0.1
RIVAL_MARGIN = 0.03
COMMON_NAMES = 30
_BEFORE_A_CROP = frozenset(["in", "on", "of", "my", "our", "his", "her"])


class _Change(NamedTuple):
    words: range
    name: str


class _Target(NamedTuple):
    name: str
    problems: frozenset[str]  # what it means on this crop; empty for the names of other crops' problems


class Names:
    def __init__(self, knowledge: Knowledge, read: Callable[[str], Reading]) -> None:
        self.knowledge, self._lexicon, self._read = knowledge, knowledge.lexicon, read
        self._crops_by_sound: dict[str, dict[str, str]] = defaultdict(dict)
        for crop in self._lexicon.entities("crop"):
            for name in self._lexicon.names(crop):
                self._crops_by_sound[sound_key(name)].setdefault(crop, name)
        problems = [name_of(problem) for problem in self._lexicon.entities("problem")]
        self._general = [name for name in problems if not self._crop_mentions(name)]

    def crops_in(self, text: str) -> list[str]:
        return list(dict.fromkeys(name_of(mention.entities[0]) for mention in self._crop_mentions(text)))

    def products_in(self, text: str) -> set[str]:
        reading = self._read(text)
        return {name_key(reading.quote(stretch)) for stretch in self._products(reading)}

    def settled(self, text: str, crop: str) -> bool:
        """Whether the problem asked about is, word for word, one that the graph knows."""
        reading = self._read(text)
        known = [mention.words for mention in self._lexicon.scan(reading.words, ["problem"])]
        inside = {at for stretch in known + [found.words for found in self._crop_mentions(text)] for at in stretch}
        return bool(known) and all(at in inside for span in reading.tagged("problem") for at in span.words)

    def common_vocabulary(self) -> list[str]:
        """Names of the problems with the most hosts. No crop is among them, so that none is favoured."""
        hosts = Counter({name: len(self.knowledge.hosts(entity("problem", name))) for name in self._general})
        return [name for name, _ in hosts.most_common(COMMON_NAMES)]

    def vocabulary(self, crop: str) -> list[str]:
        """The longest names first: they are the hardest to spell, and a prompt may be cut."""
        return sorted(map(name_of, self.knowledge.problems(crop)), key=lambda name: (-len(name), name))

    def with_crops(self, text: str) -> Heard:
        """Only words that sound the same as one crop's name, among all crops, covered or not: "maze" is maize."""
        reading = self._read(text)
        known = self._lexicon.scan(reading.words, ["crop", "problem"])
        changes = []
        for stretch in self._stretches(reading, 3):
            named = self._crops_by_sound.get(sound_key(reading.quote(stretch)), {})
            if len(named) != 1 or any(_cuts(stretch, mention.words) for mention in known):
                continue
            (name,) = named.values()
            placed = stretch.start and reading.words[stretch.start - 1].text in _BEFORE_A_CROP
            if len(words(name)) > 1 or "crop" in reading.roles(stretch) or (placed and not self.crops_in(text)):
                changes += [_Change(stretch, name)] * _has_content(reading, stretch)
        return _changed(reading, sorted(changes, key=lambda change: -len(change.words)))

    def with_problems(self, text: str, crop: str) -> Heard:
        reading = self._read(text)
        known = self._lexicon.scan(reading.words, ["problem", "group", "organism", "variety", "region"])
        crops = [mention.words for mention in self._crop_mentions(text)]
        if not crops:  # then these words may be a crop that the graph has never heard of
            crops = [span.words for span in reading.tagged("crop")]
        stretches = [
            stretch
            for stretch in self._stretches(reading, LONGEST_STRETCH)
            if _has_content(reading, stretch) and not self._splits_a_name(stretch, known)
        ]
        targets = self._targets(crop)
        keys = [sound_key(target.name) for target in targets]
        scores = likeness([sound_key(reading.quote(stretch)) for stretch in stretches], keys)
        scores -= np.array([OTHER_CROP_PENALTY * bool(crop and not target.problems) for target in targets], np.float32)
        ranked = []
        for stretch, row in zip(stretches, scores, strict=True):
            least = LIKE_A_PROBLEM if "problem" in reading.roles(stretch) else LIKE_ELSEWHERE
            held = [reading.quote(own) for own in crops if overlap(own, stretch)]
            near = sorted(np.flatnonzero(row >= least).tolist(), key=lambda index: -row[index])
            near = [at for at in near if len(keys[at]) >= SHORTEST_KEY and self._keeps(targets[at].name, held, crop)]
            if not near:
                continue
            best = targets[near[0]]
            rivals = [targets[at] for at in near if row[at] > row[near[0]] - RIVAL_MARGIN]
            unrivalled = all(other.problems & best.problems or other == best or not other.problems for other in rivals)
            if unrivalled and _changed_words_sound_alike(reading.quote(stretch), best.name):
                # A longer name explains more, and so wins over the shorter ones inside it.
                ranked.append(((row[near[0]] - 0.65) * len(keys[near[0]]), _Change(stretch, best.name)))
        return _changed(reading, [change for _, change in sorted(ranked, key=lambda entry: -entry[0])])

    def _crop_mentions(self, text: str) -> list[Mention]:
        return self._lexicon.scan(words(text), ["crop"])

    def _products(self, reading: Reading) -> list[range]:
        listed = [mention.words for mention in self._lexicon.scan(reading.words, ["product", "active"])]
        actives = [range(at, at + 1) for at, word in enumerate(reading.words) if actives_in(word.text)]
        return [*listed, *actives, *(span.words for span in reading.tagged("product"))]

    def _stretches(self, reading: Reading, longest: int) -> Iterator[range]:
        """Every run of words that may be changed."""
        fixed = {at for stretch in self._products(reading) for at in stretch}
        fixed |= {at for at, word in enumerate(reading.words) if not (word.text.isascii() and word.text.isalpha())}
        for start in range(len(reading.words)):
            for end in range(start, min(start + longest, len(reading.words))):
                if end in fixed:
                    break
                yield range(start, end + 1)

    def _splits_a_name(self, stretch: range, known: Sequence[Mention]) -> bool:
        """A name that was heard right stays, unless it is part of a longer one: "sep toria leaf spot"."""
        return any(_cuts(stretch, mention.words) for mention in known)

    def _keeps(self, name: str, held: Sequence[str], crop: str) -> bool:
        """Whether the name has the crops of the words that it replaces, and brings in none but the one in question."""
        wanted = {found for said in held for found in self.crops_in(said) or [said]}
        return wanted <= set(self.crops_in(name)) <= wanted | {crop}

    def _targets(self, crop: str) -> list[_Target]:
        """Other crops' problems compete too, so that none of them is bent into one of this crop."""
        meanings: dict[str, set[str]] = defaultdict(set)
        for problem in self.knowledge.problems(crop) if crop else ():
            for name in self._lexicon.names(problem, crop):
                meanings[name].add(problem)
        every = [name_of(problem) for problem in self._lexicon.entities("problem")]
        # A genus alone, as "Septoria" is, names no problem, but the rest of the program knows what to do with it.
        genera = [name.split()[0] for name in [*every, *self._lexicon.all_names("organism")] if name[0].isupper()]
        for genus in set(genera):
            meanings[genus] |= {
                problem for name in list(meanings) if name.startswith(genus) for problem in meanings[name]
            }
        return [_Target(name, frozenset(meanings.get(name, ()))) for name in dict.fromkeys([*every, *sorted(meanings)])]


def _cuts(stretch: range, name: range) -> bool:
    """Whether it touches the name without reaching beyond the whole of it."""
    return overlap(stretch, name) and not set(name) < set(stretch)


def _has_content(reading: Reading, stretch: range) -> bool:
    return any(reading.words[at].text not in FUNCTION_WORDS for at in stretch)


def _changed_words_sound_alike(heard: str, name: str) -> bool:
    """Shared words must not carry the rest: "black leaf spot" is not bacterial leaf spot."""
    only_heard, only_named = (
        " ".join(word.text for word in words(one) if base_form(word.text) not in base_forms(other))
        for one, other in ((heard, name), (name, heard))
    )
    return alike(only_heard, only_named) >= LIKE_CHANGED_WORDS


def _changed(reading: Reading, changes: Sequence[_Change]) -> Heard:
    """Of changes that overlap, the first is made."""
    chosen: list[_Change] = []
    for change in changes:
        if not any(overlap(change.words, other.words) for other in chosen):
            chosen.append(change)
    text, corrections = reading.text, []
    for stretch, name in sorted(chosen, key=lambda change: -change.words.start):
        if base_forms(heard := reading.quote(stretch)) != base_forms(name):
            text = text[: reading.words[stretch[0]].start] + name + text[reading.words[stretch[-1]].end :]
            corrections.append(Correction(heard, name))
    return Heard(text, tuple(reversed(corrections)))
