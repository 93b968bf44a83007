"""Finds the crops that a question asks about. A crop that is not covered never turns into one that is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fieldassist.knowledge.lexicon import Lexicon, Mention, nearest
from fieldassist.knowledge.schema import name_of
from fieldassist.models.classifier import Reading, Span, overlap
from fieldassist.text import FUNCTION_WORDS, base_form, base_forms, name_key
from fieldassist.understanding.request import Doubt

SURE_OF_SPAN = 0.8
SHORT_QUESTION = 25  # words
# Words that may stand beside a crop's name without making it another plant.
_HARMLESS = FUNCTION_WORDS.union(
    base_forms(
        """crop plant tree vine bush seedling nursery field orchard garden farm fruit leaf seed tuber root stem pod
        flower grain peel skin bark branch shoot head bunch cordon cotyledon stubble transplant row bed block patch
        little small young old winter spring summer autumn kharif rabi hybrid bt organic dwarf early late stored
        greenhouse boro aman aus desi local ratoon transplanted irrigated rainfed fodder
        vegetable variety control disease"""
    )
)
_COLOURS = ("orange", "olive", "lemon", "rose", "chestnut")
_LIKENESS = frozenset("like sized size shaped coloured colored colour color red green yellow brown".split())


@dataclass
class CropFinding:
    crops: dict[str, int] = field(default_factory=dict)  # with the word at which each is first named
    embedded: list[str] = field(default_factory=list)  # named only inside a problem's name
    mentioned: list[str] = field(default_factory=list)
    doubt: Doubt | None = None
    notes: list[str] = field(default_factory=list)


class CropFinder:
    def __init__(self, lexicon: Lexicon, is_word: Callable[[str], bool]) -> None:
        self._lexicon = lexicon
        self._is_word = is_word

    def find(self, reading: Reading, crops: Sequence[Mention], problems: Sequence[Mention]) -> CropFinding:
        found = CropFinding()
        in_problems = {at for problem in problems for at in problem.words}
        untagged: dict[str, int] = {}
        free = []
        for mention in crops:
            name, roles = name_of(mention.entities[0]), reading.roles(mention.words)
            following = {word.text for word in reading.words[mention.words.stop : mention.words.stop + 1]}
            if in_problems.issuperset(mention.words):
                found.embedded.append(name)
            elif "crop" in roles:
                free.append(mention)
            elif "mention" in roles:
                found.mentioned.append(name)
            elif (following & _LIKENESS and "problem" not in roles) or roles & {"absent", "product"}:
                continue
            elif "symptom" not in roles:
                untagged.setdefault(name, mention.words.start)
            elif reading.words[mention.words.start].text not in _COLOURS:
                found.mentioned.append(name)
        for span in reading.tagged("crop"):
            inside = [mention for mention in free if overlap(mention.words, span.words)]
            self._read_span(reading, span, inside, in_problems, found)
        known = {name: at for name, at in found.crops.items() if self._lexicon.lookup(name_key(name), ["crop"])}
        if (
            len(reading.words) > SHORT_QUESTION and reading.spans
        ):  # in a long story, places and varieties get tagged as crops too
            found.mentioned += untagged
            found.crops = known or found.crops
        elif not found.crops:
            # A name of one character, such as 梨, is often just a part of another word, unless it leads the problem.
            leading = {name: at for name, at in untagged.items() if at < min(in_problems, default=1)}
            found.crops = {name: at for name, at in untagged.items() if len(name) > 1} or leading
        if found.doubt and set(found.doubt.crops) <= known.keys():
            found.doubt = None
        return found

    def suspected(self, reading: Reading) -> Doubt | None:
        """A mistyped crop that the tagger missed."""
        found = CropFinding()
        for at, word in enumerate(reading.words):
            stray = len(word.text) > 3 and not self._is_word(word.text) and not reading.roles(range(at, at + 1))
            stray = stray and base_form(word.text) not in FUNCTION_WORDS  # "whats" is no wheat
            if stray and not self._lexicon.lookup(name_key(word.text)) and self._correct(word.text, at, found):
                return found.doubt or Doubt(word.text, tuple(found.crops))
        return None

    def named(self, typed: str) -> CropFinding:
        """A crop given apart from the question."""
        found = CropFinding()
        if exact := self._lexicon.lookup(name_key(typed), ["crop"]):
            found.crops[name_of(exact[0].entity)] = 0
        elif not self._correct(typed, 0, found):
            self._leave_unknown(typed, 0, found)
        return found

    def _read_span(
        self, reading: Reading, span: Span, inside: Sequence[Mention], in_problems: set[int], found: CropFinding
    ) -> None:
        known = {at for mention in inside for at in mention.words}
        unexplained = {at: reading.words[at].text for at in span.words if at not in known | in_problems}
        strange = [
            at
            for at, word in unexplained.items()
            if len(word) > 1 and word.isalpha() and base_form(word) not in _HARMLESS
        ]
        if not strange:
            adjacent = len(inside) > 1 and reading.quote(span.words).replace(" ", "").isalpha()
            for mention in inside[-1:] if adjacent else inside:  # in "cherry tomato", the last is the plant
                found.crops.setdefault(name_of(mention.entities[0]), mention.words.start)
            return
        stretch = range(min([*strange, *known]), max([*strange, *known]) + 1)
        typed = reading.quote(stretch)
        if self._correct(typed, stretch.start, found):
            return
        if inside and span.confidence < SURE_OF_SPAN and strange[0] > inside[-1].words.start:
            found.crops.setdefault(name_of(inside[-1].entities[0]), stretch.start)
        elif inside:  # "Jerusalem cherry" is no cherry, but "Bing cherry" is
            found.doubt = Doubt(typed, (name_of(inside[-1].entities[0]),))
        else:
            self._leave_unknown(typed.lower(), stretch.start, found)

    def _leave_unknown(self, typed: str, at: int, found: CropFinding) -> None:
        """Unless it ends the names of several crops, as "gram" and "millet" do."""
        forms, lexicon = base_forms(typed), self._lexicon
        kinds = [
            crop
            for crop in lexicon.entities("crop")
            if any(base_forms(name)[-1:] == forms for name in lexicon.names(crop))
        ]
        if len(kinds) > 1:
            found.doubt = Doubt(typed, tuple(map(name_of, kinds)))
        else:
            found.crops.setdefault(typed, at)

    def _correct(self, typed: str, at: int, found: CropFinding) -> bool:
        """Against every known crop, covered or not, so that a slip in "pear" does not make it a pea."""
        key = name_key(typed)
        edits = 0 if len(key) < 4 else 1 if len(key) < 7 else 2
        close = nearest(key, [other for other in self._lexicon.keys("crop") if other[:1] == key[:1]], edits)
        crops = sorted({name_of(name.entity) for other in close for name in self._lexicon.lookup(other, ["crop"])})
        if len(crops) == 1 and not self._is_word(typed.lower()) and len(close[0]) >= 4:
            found.crops.setdefault(crops[0], at)
            found.notes.append(f'I read "{typed}" as {crops[0]}.')
        elif crops:
            found.doubt = Doubt(typed, tuple(crops))
        return bool(crops)
