"""What one question leaves for the next."""

from dataclasses import dataclass, field

from fieldassist.text import name_key, words
from fieldassist.understanding.request import Request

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

    def chosen(self, reply: str) -> Request | None:
        """The option that the reply picks, by name, by number, or with yes or no."""
        said = [word.text for word in words(reply)]
        bare = name_key(" ".join(word for word in said if word not in ("the", "one", "number", "it", "is", "s", "on")))
        for number, (label, request) in enumerate(self.options.items(), start=1):
            if bare in (name_key(label), str(number), *_ORDINALS[number - 1 : number]):
                return request
        for meaning, forms in _REPLIES.items():
            openings = [form.split() for form in forms]
            if any(said[: len(form)] == form and _REPLY_FILLER.issuperset(said[len(form) :]) for form in openings):
                only = next(iter(self.options.values())) if len(self.options) == 1 and meaning == "yes" else None
                return self.options.get(meaning, only)
        return None
