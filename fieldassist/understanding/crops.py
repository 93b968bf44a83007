"""Finds the crops that a question asks about. A crop that is not covered never turns into one that is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from fieldassist.knowledge.lexicon import Lexicon, Mention, nearest
from fieldassist.knowledge.schema import name_of
from fieldassist.models.classifier import Reading, Span, overlap
from fieldassist.text import FUNCTION_WORDS, base_form, name_key
from fieldassist.understanding.request import Doubt

SURE_OF_SPAN = 0.8
# Words that may stand beside a crop's name without making it another plant.
_HARMLESS = FUNCTION_WORDS | set(
    map(
        base_form,
        [
            "crop",
            "plant",
            "tree",
            "vine",
            "bush",
            "seedling",
            "nursery",
            "field",
            "orchard",
            "garden",
            "farm",
            "fruit",
            "leaf",
            "leaves",
            "seed",
            "tuber",
            "root",
            "stem",
            "pod",
            "flower",
            "grain",
            "young",
            "old",
            "winter",
            "spring",
            "summer",
            "autumn",
            "kharif",
            "rabi",
            "hybrid",
            "bt",
            "organic",
            "dwarf",
            "early",
            "late",
            "stored",
            "greenhouse",
            "ratoon",
            "transplanted",
            "irrigated",
            "rainfed",
            "fodder",
            "vegetable",
            "variety",
            "control",
            "disease",
        ],
    )
)
_LIKENESS = frozenset(
    [
        "like",
        "sized",
        "size",
        "shaped",
        "coloured",
        "colored",
        "colour",
        "color",
        "red",
        "green",
        "yellow",
        "brown",
    ]
)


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
        untagged: dict[str, int] = {}
        for mention in crops:
            name, roles = name_of(mention.entities[0]), reading.roles(mention.words)
            following = reading.words[mention.words.stop : mention.words.stop + 1]
            if any(overlap(mention.words, other.words) and len(other.words) > len(mention.words) for other in problems):
                found.embedded.append(name)
            elif "crop" in roles:
                continue
            elif "problem" in roles:
                found.embedded.append(name)
            elif "mention" in roles:
                found.mentioned.append(name)
            elif not (following and following[0].text in _LIKENESS) and not roles & {"absent", "product"}:
                if "symptom" not in roles:
                    untagged.setdefault(name, mention.words.start)
                elif name_key(reading.quote(mention.words)) not in (
                    "orange",
                    "olive",
                    "lemon",
                    "rose",
                    "chestnut",
                ):
                    found.mentioned.append(name)
        for span in reading.tagged("crop"):
            if not any(overlap(span.words, other.words) for other in problems):
                self._read_span(reading, span, [crop for crop in crops if overlap(crop.words, span.words)], found)
            else:
                inside = [crop for crop in crops if overlap(crop.words, span.words)]
                names = {name_of(crop.entities[0]): crop.words.start for crop in inside}
                found.crops |= {name: at for name, at in names.items() if name not in found.embedded}
        if not any(self._lexicon.lookup(name_key(name), ["crop"]) for name in found.crops):
            found.crops |= untagged
        return found

    def named(self, typed: str) -> CropFinding:
        """A crop given apart from the question."""
        found = CropFinding()
        if exact := self._lexicon.lookup(name_key(typed), ["crop"]):
            found.crops[name_of(exact[0].entity)] = 0
        elif not self._correct(typed, 0, found):
            found.crops[typed] = 0
        return found

    def _read_span(self, reading: Reading, span: Span, inside: Sequence[Mention], found: CropFinding) -> None:
        known = {index for mention in inside for index in mention.words}
        strange = [at for at in span.words if at not in known and base_form(reading.words[at].text) not in _HARMLESS]
        strange = [at for at in strange if reading.words[at].text.isalpha() and len(reading.words[at].text) > 1]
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
            found.crops.setdefault(typed.lower(), stretch.start)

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
