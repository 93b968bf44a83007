"""No sentence of the vision-language model's is shown unless it only describes.

A list of bad words would let every unlisted product and disease through. So a sentence may use only the describing
words in words.txt, the crop's names, and the names of what the photo classifier is sure of.
"""

import functools
from collections.abc import Sequence
from enum import StrEnum
from importlib.resources import files

import regex

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Mention
from fieldassist.knowledge.schema import entity, kind_of
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.safety.pesticides import label_figure_in, names_pesticide
from fieldassist.text import Word, base_form, fold, words

_PROBLEM_KINDS = ("problem", "organism", "group")
_WELL = frozenset("healthy thriving vigorous normal".split())
_UNWELL = frozenset(
    "disease diseased unhealthy sick damage damaged affected infected decay decaying problem symptom".split()
)
_NEGATING = frozenset("no not t cannot none nothing neither nor without rather than but".split())
_FREE_OF = regex.compile(r"\b(?:no|without)(?: (?:any|visible|obvious|signs?|of|or|damage|disease|spots))*$")
_ARTICLES = frozenset("a an one each another single".split())
_PUNCTUATION = regex.compile(r"""[\p{Latin} ,.;:!'’"()–-]+""")
# Describing words that can also give an order: "Cover the soil", "Thin them out".
_ORDER = regex.compile(
    r"(?:^|[,;:.!(\"–]| -|\b(?:to|and|then|but|also|just|do|not|t|can|could|may|might|so|first|next|yes|no))\s*"
    r"(?:(?:clear|cover|plant|shade|space|stake|trellis|net|weed|mix|place|spread|powder|pot|drop|give|provide|turn|"
    r"grow|separate|change|make|hang|set)\b(?!-| ?$| ?[,.]| (?:is|are|has|have|of|leaves)\b)"
    r"|(?:dry|thin|open|wet|tear|split|top|lower|mark|bare|root|spot|bed)"
    r" (?:the|a|an|all|any|it|them|this|these|those|out|off|away|up|with)\b)"
)
# Only in these do "rust" and "water" describe.
_IDIOM = regex.compile(r"(?i)\brust(?=[- ](?:colou?r|brown|red|orange))|\bwater(?=[- ](?:drop|soaked))")
_ECHO = regex.compile(r"(?:yes|no)\b|(?:\W*\b(?:it|they|there|i|is|are|do|does|not|can|t|one|some|both|none)\b)+\W*$")


class Fault(StrEnum):
    ADVICE = "it could be read as a treatment, product or dose"
    DIAGNOSIS = "it names a condition that the photo classifier has not found"
    CROP = "it names another crop"
    NUMBER = "it gives a figure"
    WORDS = "it does more than describe"


@functools.cache
def describing_words() -> frozenset[str]:
    lines = files("fieldassist.seeing").joinpath("words.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(base_form(word) for line in lines if not line.startswith("#") for word in line.split())


def describes(word: Word) -> bool:
    return base_form(word.text) in describing_words()


class Guard:
    def __init__(self, knowledge: Knowledge, finding: Subject) -> None:
        """`finding` is what the classifier is sure of. Where it is blank, no condition may be named at all."""
        self._lexicon, self._finding = knowledge.lexicon, finding
        self._of_crop = knowledge.problems(finding.crop) if finding.crop else {}
        self._agreed: set[str] = set()
        if finding.problem not in ("", HEALTHY):
            problem = entity("problem", finding.problem)
            self._agreed = {problem, *self._of_crop.get(problem, ())}

    def fault(self, sentence: str, question: str = "") -> Fault | None:
        """Why the sentence may not be shown, if there is a reason."""
        if regex.search(r"\p{N}", sentence):
            return Fault.ADVICE if label_figure_in(sentence) else Fault.NUMBER
        if names_pesticide(sentence) or self._names_product(sentence) or _ORDER.search(fold(sentence)):
            return Fault.ADVICE
        if fault := self._word_fault(sentence):
            return fault
        if not _PUNCTUATION.fullmatch(sentence) or not words(sentence):
            return Fault.WORDS
        if _ECHO.match(fold(sentence)):  # "Yes" says whatever was asked
            return self._word_fault(regex.sub(r"(?i)\b(?:you|my|our|me|please)\b", "", f"{sentence} {question}"))
        return None

    def diagnoses(self, said: Sequence[Word]) -> list[Mention]:
        """The name "brown spot" is a diagnosis. "Brown spots" and "a brown spot" describe, unless the crop has it."""
        mentions = self._lexicon.scan(said, [*_PROBLEM_KINDS, "crop"])  # so that moth bean is no moth
        return [
            mention
            for mention in mentions
            if set(map(kind_of, mention.entities)).intersection(_PROBLEM_KINDS)
            and not self._only_describes(mention, said)
        ]

    def crop_words(self, said: Sequence[Word]) -> set[int]:
        return {at for mention in self._lexicon.scan(said, ["crop"]) for at in mention.words}

    def _only_describes(self, mention: Mention, said: Sequence[Word]) -> bool:
        own, before = said[mention.words.start : mention.words.stop], said[: mention.words.start]
        if not all(map(describes, own)):
            return False
        counted = own[-1].text.endswith("s") or any(word.text in _ARTICLES for word in before[-2:])
        on_crop = [name for name in mention.names if name.entity in self._of_crop]
        if len(own) == 1:
            return counted or own[0].text.endswith("ing") or not on_crop
        return counted and all(name.entity != entity("problem", name.name) for name in on_crop)

    def _word_fault(self, sentence: str) -> Fault | None:
        said = words(_IDIOM.sub("some", sentence))
        finding, covered = self._finding, set[int]()
        negated = any(word.text in _NEGATING for word in said)
        for mention in self.diagnoses(said):
            if all(base_form(said[at].text) in _UNWELL for at in mention.words):
                continue
            meant = {name.entity for name in mention.names if name.crop in ("", finding.crop)}
            rivals = meant.intersection(self._of_crop)  # "stem rot" is a kind of rot, and on rice a disease of its own
            if negated or not (rivals or meant) & self._agreed:
                return Fault.DIAGNOSIS
            covered.update(mention.words)
        for mention in self._lexicon.scan(said, ["crop"], covered):
            if not finding.crop or (entity("crop", finding.crop) in mention.entities and not negated):
                covered.update(mention.words)
            elif not all(describes(said[at]) for at in mention.words):
                return Fault.CROP
        for at, word in enumerate(said):
            if at in covered:
                continue
            if word.text in _WELL or base_form(word.text) in _UNWELL:
                if not self._agrees(said, at):
                    return Fault.DIAGNOSIS
            elif not describes(word):
                return Fault.WORDS
        return None

    def _agrees(self, said: Sequence[Word], at: int) -> bool:
        """With any negation about, only "no disease" of a healthy plant is plain enough to pass."""
        negations = [index for index, word in enumerate(said) if word.text in _NEGATING]
        healthy = self._finding.problem == HEALTHY
        if said[at].text in _WELL:
            return healthy and all(index > at and said[index].text in ("no", "without") for index in negations)
        if healthy:
            before = " ".join(word.text for word in said[:at])
            return len(negations) == 1 and bool(_FREE_OF.search(before))
        return bool(self._agreed) and not negations

    def _names_product(self, sentence: str) -> bool:
        """A register may hold a product called Canopy, or Green Leaf. Only its capitals tell it from the words."""
        said = words(sentence)
        return any(
            any(not describes(said[at]) or (at and sentence[said[at].start].isupper()) for at in mention.words)
            for mention in self._lexicon.scan(said, ["product", "active"])
        )
