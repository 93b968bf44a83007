"""What one question leaves for the next."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fieldassist.text import name_key, words
from fieldassist.understanding.counts import CountQuestion
from fieldassist.understanding.request import Request

if TYPE_CHECKING:  # Pillow is loaded only for a photo
    from fieldassist.photos.sighting import Sighting

_REPLIES = {
    "not sure": (
        "not sure",
        "unsure",
        "maybe",
        "don t know",
        "i don t know",
        "i do not know",
        "can t tell",
        "skip",
    ),
    "yes": ("yes", "y", "yeah", "yep", "correct", "right", "haan", "i do", "it is", "it does"),
    "no": ("no", "n", "nope", "nahi", "none", "i don t", "not really", "it doesn t"),
}
_REPLY_FILLER = frozenset("i it is do does see that this them there are don t not any can please thanks so".split())
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


@dataclass
class Conversation:
    """Pass the same one with each question, and follow-ups keep their context."""

    last: Request | None = None
    options: dict[str, Request] = field(default_factory=dict)  # each reply on offer, and what it would ask
    awaiting_reply: bool = False
    sightings: Sequence["Sighting"] = ()  # of the last photos, which follow-ups may ask about
    counted: CountQuestion | None = None  # the last question, if it was for a count in photos

    def chosen(self, reply: str) -> Request | None:
        label = picked(reply, list(self.options))
        return self.options[label] if label else None


def picked(reply: str, labels: Sequence[str]) -> str:
    """The option that the reply picks, by name, by number, or with yes or no. Blank if it picks none."""
    said = [word.text for word in words(reply)]
    if any(label[:1].isdigit() for label in labels):
        # "2" is not the second of 2 L/ha and 3 L/ha, and 15 is not 1.5.
        typed = "".join(reply.lower().split()).rstrip(".")
        same = [one for one in labels if typed in ("".join(one.lower().split()), *one.lower().split()[:1])]
        if len(same) == 1 or any(map(str.isdigit, said)):
            return same[0] if len(same) == 1 else ""
    bare = name_key(" ".join(word for word in said if word not in ("the", "one", "number", "it", "is", "s", "on")))
    for number, label in enumerate(labels, start=1):
        if bare in (name_key(label), str(number), *_ORDINALS[number - 1 : number]):
            return label
    for meaning, forms in _REPLIES.items():
        openings = [form.split() for form in forms]
        if any(said[: len(form)] == form and _REPLY_FILLER.issuperset(said[len(form) :]) for form in openings):
            return meaning if meaning in labels else labels[0] if len(labels) == 1 and meaning == "yes" else ""
    return ""
