"""Corrects words towards the names of problems, by edits, by stem and by consonants."""

from collections import defaultdict
from collections.abc import Callable, Iterable

import regex

from fieldassist.knowledge.lexicon import nearest
from fieldassist.text import base_form, stem, words

_ALIKE = str.maketrans("dkqzvb", "tccswp")


def allowed_edits(key: str) -> int:
    return 0 if len(key) < 4 else 1 if len(key) < 8 else 2


def uninflected(word: str) -> str:
    """ "Flower dropping" is flower drop."""
    return stem(word) if word.endswith(("ing", "ed")) else word


def _consonants(word: str) -> str:
    """Equal for "termite", "tarmait" and "trmit": spelling by ear keeps the consonants."""
    sounds = word.replace("ph", "f").translate(_ALIKE)
    return regex.sub(r"(.)\1+", r"\1", regex.sub(r"(?<=.)[aeiouyh]", "", sounds)).rstrip("s")


class Speller:
    def __init__(self, vocabulary: Iterable[str], is_word: Callable[[str], bool]) -> None:
        self.vocabulary = frozenset(vocabulary)
        self._sorted = sorted(self.vocabulary)
        self.is_word = is_word
        self._by_consonants = defaultdict(list)
        for word in self._sorted:
            self._by_consonants[_consonants(word)].append(word)

    def respelt(self, phrase: str) -> list[str]:
        return [self._word(word.text) for word in words(phrase)]

    def _word(self, word: str) -> str:
        """Everyday words are left alone, and so are those with two equally near corrections."""
        form = base_form(word)
        if form in self.vocabulary:
            return form
        if uninflected(form) in self.vocabulary:
            return uninflected(form)
        if self.is_word(word):
            return form
        by_ear = self._by_consonants.get(_consonants(form), []) if len(form) >= 5 else []
        close = nearest(form, self._sorted, allowed_edits(form)) or nearest(form, by_ear, len(form) // 2)
        close = [other for other in close if other in by_ear] or close
        return close[0] if len(close) == 1 else form
