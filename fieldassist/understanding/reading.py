"""Reads a question's intent: by the classifier in English, by the nearest example in other scripts."""

import functools
from collections.abc import Callable

import regex

from fieldassist.arrays import Floats
from fieldassist.errors import QuestionError
from fieldassist.models.classifier import Classifier, Reading
from fieldassist.models.encoder import Encoder
from fieldassist.text import mostly_latin, one_line, words

LONGEST_QUESTION = 4000
NEAR_ENOUGH = 0.3
_EXAMPLES = {
    "control": (
        "How do I control it?",
        "What is the treatment?",
        "How to prevent and cure this disease or pest",
    ),
    "symptoms": ("What are the symptoms?", "What does the damage look like?"),
    "cause": ("What pathogen causes it?",),
    "conditions": (
        "Under what conditions does it occur?",
        "What temperature and weather favour the disease?",
    ),
    "spread": ("How is it transmitted?",),
    "overview": ("Tell me about it", "In which regions is it found?", "Which parts does it harm?"),
    "diagnose": ("The leaves have spots and turn yellow, what disease is this?",),
    "product": ("Which pesticide should I spray, and at what dose?",),
    "weather": ("What is the weather forecast for tomorrow?",),
    "market": ("What is the market price?",),
    "schemes": ("How do I apply for a subsidy, loan or insurance?",),
    "exposure": ("Someone drank pesticide and is poisoned",),
}


def cleaned(question: str) -> str:
    if len(question) > LONGEST_QUESTION:
        raise QuestionError(f"The question is longer than {LONGEST_QUESTION} characters. Ask a shorter one.")
    if regex.search(r"[\x00\p{Cs}]", question):
        raise QuestionError("The question is not text: it holds binary data.")
    if not words(text := one_line(question)):
        raise QuestionError('The question is empty. Try "How do I control late blight in potato?"')
    return text


class Reader:
    def __init__(self, classifier: Classifier, encoder: Encoder) -> None:
        self.classifier = classifier
        self._encoder = encoder

    def read(self, text: str, without_names: Callable[[str], str]) -> Reading:
        """`without_names` gives the text less the graph's names, which would outweigh what is asked about them."""
        if mostly_latin(text):
            return self.classifier.read(text)
        intents = {"overview": NEAR_ENOUGH}
        if self._encoder.config.multilingual and words(rest := without_names(text)):
            (vector,) = self._encoder.embed([rest])
            nearest = {intent: float((examples @ vector).max()) for intent, examples in self._examples.items()}
            intents = nearest | {"overview": max(NEAR_ENOUGH, nearest["overview"])}
        return Reading(text, words(text), intents, [])

    @functools.cached_property
    def _examples(self) -> dict[str, Floats]:
        return {intent: self._encoder.embed(examples) for intent, examples in _EXAMPLES.items()}
