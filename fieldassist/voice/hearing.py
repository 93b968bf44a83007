"""From an utterance to a question. Crops, products and exposure are settled before any crop's names are expected."""

import functools

from fieldassist.assistant import Assistant
from fieldassist.errors import InstallError
from fieldassist.safety.exposure import is_exposure
from fieldassist.text import one_line
from fieldassist.voice.engine import Utterance
from fieldassist.voice.events import Heard
from fieldassist.voice.names import Names
from fieldassist.voice.sounds import alike

SAME_SPEECH = 0.8  # two readings that differ more than this allows are not both what was said


class Hearing:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._names: Names | None = None

    def question(self, utterance: Utterance, current_crop: str | None) -> Heard:
        """Its text is empty if nobody spoke."""
        try:
            names = self._current_names()
        except InstallError:  # the emergency advice needs no snapshot; any other question meets this fault again
            return Heard(one_line(utterance.text(())))
        first = one_line(utterance.text(names.common_vocabulary()))
        if not first or self._is_exposure(first):
            return Heard(first)
        heard = names.with_crops(first)
        crops = names.crops_in(heard.text) or names.crops_in(current_crop or "")
        crop = next((crop for crop in reversed(crops) if names.knowledge.problems(crop)), "")
        if crop and not names.settled(heard.text, crop):
            primed = names.with_crops(one_line(utterance.text(names.vocabulary(crop))))
            if self._is_exposure(primed.text) or _agree(names, heard.text, primed.text, crops):
                heard = primed
        corrected = names.with_problems(heard.text, crop)
        if self._is_exposure(heard.text):
            return heard
        return Heard(corrected.text, heard.corrections + corrected.corrections)

    def _is_exposure(self, text: str) -> bool:
        return (
            is_exposure(text, self._assistant.settings)
            or self._assistant.parts.interpreter.read(text).intent == "exposure"
        )

    def _current_names(self) -> Names:
        parts = self._assistant.parts
        if not self._names or self._names.knowledge is not parts.knowledge:
            self._names = Names(parts.knowledge, functools.lru_cache(8)(parts.interpreter.read))
        return self._names


def _agree(names: Names, first: str, primed: str, crops: list[str]) -> bool:
    """A primed reading may respell a problem, but never the crop or a product."""
    return (
        set(names.crops_in(primed)) == set(names.crops_in(first))
        and names.products_in(primed) == names.products_in(first)
        and alike(first, primed) >= SAME_SPEECH
    )
