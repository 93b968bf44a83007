"""From an utterance to a question.

The first reading expects no names, and is the witness: the exposure, crops and products that it heard stand.
Later readings expect the graph's names, and may only mend what the first one left unclear.
"""

import functools
from difflib import SequenceMatcher

from fieldassist.assistant import Assistant
from fieldassist.errors import InstallError
from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.models.wordpieces import WordPieces
from fieldassist.text import FUNCTION_WORDS, Word, base_forms, one_line, words
from fieldassist.voice.engine import PLAIN, Utterance
from fieldassist.voice.events import Correction, Heard
from fieldassist.voice.matching import with_crops, with_problems
from fieldassist.voice.names import Names
from fieldassist.voice.sounds import alike

SAME_SPEECH = 0.7  # two readings that sound less alike are not both what was said


class Hearing:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._names: Names | None = None

    def question(self, utterance: Utterance, current_crop: str | None) -> Heard:
        """Its text is empty if nobody spoke."""
        plain = one_line(utterance.text(PLAIN))
        try:
            if not words(plain) or self._is_exposure(plain):
                return Heard(plain)
            names = self._current_names()
        except InstallError:  # the emergency advice needs no snapshot; any other question meets this fault again
            return Heard(plain)
        text, primed_for = with_crops(names, plain), set[str]()
        while (crop := names.crop_of(text, current_crop)) not in primed_for and not names.settled(text, crop):
            primed_for.add(crop)
            if not words(primed := one_line(utterance.text(names.vocabulary(crop)))):
                break
            if self._is_exposure(primed):
                return Heard(primed)
            if alike(text, primed := with_crops(names, primed)) >= SAME_SPEECH and names.keeps(text, primed):
                text = primed
        text = with_problems(names, text, crop)
        return Heard(text, corrections(names.lexicon, plain, text))

    def _is_exposure(self, text: str) -> bool:
        assistant = self._assistant
        return assistant.is_emergency(text) or assistant.parts.interpreter.read(text).intent == "exposure"

    def _current_names(self) -> Names:
        parts = self._assistant.parts
        if not self._names or self._names.knowledge is not parts.knowledge:
            is_word = WordPieces(parts.pack.verified("classifier")).is_word
            self._names = Names(parts.knowledge, functools.lru_cache(8)(parts.interpreter.read), is_word)
        return self._names


def corrections(lexicon: Lexicon, plain: str, text: str) -> tuple[Correction, ...]:
    """Where the words differ, widened to whole names. Small words and plurals are not worth showing."""
    before, after = words(plain), words(text)
    blocks = SequenceMatcher(None, base_forms(plain), base_forms(text), autojunk=False).get_matching_blocks()
    same = {start + step: old + step for old, start, size in blocks for step in range(size)}
    for mention in lexicon.scan(after, ["crop", "problem"]):
        if not all(at in same for at in mention.words):
            same = {at: old for at, old in same.items() if at not in mention.words}
    found, (new_from, old_from) = [], (0, 0)
    for new, old in [*same.items(), (len(after), len(before))]:
        heard, name = _quote(plain, before[old_from:old]), _quote(text, after[new_from:new])
        if any(word.text not in FUNCTION_WORDS for word in words(name)):
            found.append(Correction(heard, name))
        new_from, old_from = new + 1, old + 1
    return tuple(found)


def _quote(text: str, stretch: list[Word]) -> str:
    return text[stretch[0].start : stretch[-1].end] if stretch else ""
