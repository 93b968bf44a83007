"""The graph's names as a listener needs them: which to expect, and which a text already holds."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Mention, nearest
from fieldassist.knowledge.schema import name_of
from fieldassist.models.classifier import Reading, overlap
from fieldassist.safety.pesticides import actives_in
from fieldassist.text import mentions, words
from fieldassist.understanding.problems import problem_mentions
from fieldassist.voice.engine import Vocabulary
from fieldassist.voice.sounds import sound_key

COMMON_NAMES = 30
LONG_KEY = 9  # sounds


class Target(NamedTuple):
    name: str
    problems: frozenset[str]  # what it means on this crop; empty for the names of other crops' problems
    is_alias: bool


class Names:
    def __init__(self, knowledge: Knowledge, read: Callable[[str], Reading], is_word: Callable[[str], bool]) -> None:
        self.knowledge, self.lexicon, self.read, self._is_word = knowledge, knowledge.lexicon, read, is_word
        self._crops_by_sound: dict[str, dict[str, str]] = defaultdict(dict)
        for crop in self.lexicon.entities("crop"):
            for name in self.lexicon.names(crop):
                self._crops_by_sound[sound_key(name)].setdefault(crop, name)
        self._problems = list(map(name_of, self.lexicon.entities("problem")))
        # Every crop, covered or not, and every crop's problems, so that none is heard in place of another.
        self._favoured = (*self.lexicon.all_names("crop"), *self._problems)

    def crop_that_sounds_like(self, heard: str) -> str:
        """The one name among all crops that sounds the same; a long one may differ in one sound: "oil seed rate"."""
        key = sound_key(heard)
        keys = [key] if key in self._crops_by_sound else []
        if not keys and len(key) >= LONG_KEY and not self.crop_mentions(heard):
            keys = [near for near in nearest(key, list(self._crops_by_sound), 1) if len(near) == len(key)]
        crops = {crop: name for near in keys for crop, name in self._crops_by_sound[near].items()}
        return crops.popitem()[1] if len(crops) == 1 else ""

    def crop_mentions(self, text: str) -> list[Mention]:
        return self.lexicon.scan(words(text), ["crop"])

    def crops_in(self, text: str) -> list[str]:
        return list(dict.fromkeys(name_of(mention.entities[0]) for mention in self.crop_mentions(text)))

    def crops_asked(self, text: str) -> list[str]:
        """Without those that are only part of a problem's name, as in "tobacco caterpillar"."""
        crops = self.crop_mentions(text)
        problems = problem_mentions(self.lexicon, self.read(text), crops)
        free = (crop for crop in crops if not any(overlap(crop.words, problem.words) for problem in problems))
        return list(dict.fromkeys(name_of(crop.entities[0]) for crop in free))

    def crop_of(self, text: str, current: str | None) -> str:
        """The crop whose problems to expect. Of two, a covered one: the other may be half of a misheard name."""
        crops = self.crops_asked(text)
        if not crops and not self.read(text).tagged("crop"):
            crops = self.crops_in(current or "")
        return max(crops or self.crops_in(text), key=self.knowledge.covers, default="")

    def products(self, reading: Reading) -> list[range]:
        """Also those that the graph does not know."""
        listed = [mention.words for mention in self.lexicon.scan(reading.words, ["product", "active"])]
        actives = [range(at, at + 1) for at, word in enumerate(reading.words) if actives_in(word.text)]
        return [*listed, *actives, *(span.words for span in reading.tagged("product"))]

    def settled(self, text: str, crop: str) -> bool:
        """Whether no other reading could help: it names, word for word, one of this crop's problems."""
        if not crop or not (own := self.knowledge.problems(crop)):
            return bool(crop)
        reading = self.read(text)
        known = [found for found in self.lexicon.scan(reading.words, ["problem"]) if own.keys() & found.entities]
        inside = {at for mention in known + self.crop_mentions(text) for at in mention.words}
        return bool(known) and all(at in inside for span in reading.tagged("problem", "crop") for at in span.words)

    def keeps(self, first: str, second: str) -> bool:
        """Whether a second reading leaves the products and the crops of the first as they were."""
        before, after = self.read(first), self.read(second)
        for reading, other in ((before, second), (after, first)):
            if not all(mentions(other, reading.quote(product)) for product in self.products(reading)):
                return False
        old, new = self.crops_asked(first), self.crops_asked(second)
        if not old:
            # As in typing, everyday words are not corrected: they may be a plant that the graph never heard of.
            plants = [before.quote(span.words) for span in before.tagged("crop")]
            kept = all(
                mentions(second, plant) for plant in plants if all(self._is_word(word.text) for word in words(plant))
            )
            return kept and set(self.crops_in(first)) <= set(self.crops_in(second))
        # A covered crop may prove to be the end of a longer name: "sweat potato".
        grown = {
            longer: crop for crop in old for longer in new if mentions(longer, crop) and self.knowledge.covers(crop)
        }
        return {crop if crop in old else grown.get(crop) for crop in new} == set(old)

    def vocabulary(self, crop: str) -> Vocabulary:
        """The longest names come first: they are the hardest to spell, and a prompt may be cut."""
        own = sorted(map(name_of, self.knowledge.problems(crop) if crop else ()), key=lambda name: (-len(name), name))
        return Vocabulary(tuple(own) or self._common, self._favoured)

    @functools.cached_property
    def _common(self) -> tuple[str, ...]:
        """The problems with the most hosts. No crop is named in them, so that none is expected more than another."""
        crops = map(name_of, self.lexicon.entities("crop"))
        hosts = Counter(name_of(problem) for crop in crops for problem in sorted(self.knowledge.problems(crop)))
        return tuple(name for name, _ in hosts.most_common(COMMON_NAMES) if not self.crop_mentions(name))

    def targets(self, crop: str) -> list[Target]:
        """Other crops' problems compete too, so that none of them is bent into one of this crop."""
        meanings: dict[str, set[str]] = defaultdict(set)
        for problem in self.knowledge.problems(crop) if crop else ():
            for name in self.lexicon.names(problem, crop):
                meanings[name].add(problem)
        # A genus alone, such as "Septoria", may name no one problem, but it is what was said.
        organisms = {name.split()[0] for name in self.lexicon.all_names("organism")}
        genera = {name.split()[0] for name in self._problems if name[0].isupper()} & organisms
        for name, problems in list(meanings.items()):
            if (genus := name.split()[0]) in genera:
                meanings[genus] |= problems
        proper = {*self._problems, *genera}
        return [
            Target(name, frozenset(meanings.get(name, ())), name not in proper) for name in sorted({*proper, *meanings})
        ]
