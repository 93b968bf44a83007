"""Labelled questions, and the markup in which they are written: `control [problem: blast] in [crop: rice]`."""

import random
from dataclasses import dataclass

import regex

from fieldassist.models.classifier import ClassifierConfig

LABELS = ClassifierConfig(
    intents="""control prevent overview symptoms cause conditions spread scout compare diagnose product crop_facts
    fertiliser seed_rate sowing varieties list count lowest highest cultivation weather market schemes
    livestock machinery contacts other exposure followup""".split(),
    roles="""crop problem mention symptom absent product target thing excluded relation attribute lt le gt ge eq
    top""".split(),
)
_SPAN = regex.compile(r"\[(\w+): ([^\[\]]*)\]")
_OPTIONS = regex.compile(r"\(([^()]*\|[^()]*)\)")


@dataclass(frozen=True)
class Example:
    intent: str
    pieces: tuple[tuple[str, str], ...]  # (role or "", text), whose texts add up to the question

    @classmethod
    def parse(cls, intent: str, markup: str) -> "Example":
        parts = ["", *_SPAN.split(" ".join(markup.split()))]
        pieces = []
        for index in range(1, len(parts), 3):
            pieces += [
                ("", parts[index]),
                *zip(parts[index + 1 : index + 2], parts[index + 2 :], strict=False),
            ]
        return cls(intent, tuple(piece for piece in pieces if piece[1]))

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    def tags(self, offsets: list[tuple[int, int]]) -> list[int]:
        """For each token 0, or the index of "begins" or "inside" of its role."""
        by_character = []
        for role, text in self.pieces:
            begins = 1 + 2 * LABELS.roles.index(role) if role else 0
            by_character += [begins] + [begins and begins + 1] * (len(text) - 1)
        return [by_character[start] if end else 0 for start, end in offsets]


def choose_options(template: str, rng: random.Random) -> str:
    return _OPTIONS.sub(lambda found: rng.choice(found[1].split("|")), template)


def mistyped(example: Example, rng: random.Random) -> Example:
    """With the slips, and the missing punctuation, of hurried typing."""
    rate = rng.choice([0, 0, 0.04, 0.12])
    bare = rng.random() < 0.2

    def slip(found: regex.Match[str]) -> str:
        word = found[0]
        if rng.random() >= rate:
            return word
        at = rng.randrange(1, len(word) - 1)
        swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        changed = word[:at] + rng.choice("aeiouaeiourlnsth") + word[at + 1 :]
        return rng.choice([swapped, changed, word[:at] + word[at + 1 :], word[: at + 1] + word[at:]])

    def retype(role: str, text: str) -> tuple[str, str]:
        text = regex.sub(r"[?.,!]", " ", text) if bare and not role else text
        return role, regex.sub(r"[A-Za-z]{4,}", slip, text)

    return Example(example.intent, tuple(retype(*piece) for piece in example.pieces))
