"""Telling products apart, and finding their names in a text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from fieldassist.knowledge.lexicon import Lexicon, Mention
from fieldassist.knowledge.records import LabelUse, active_names, items
from fieldassist.text import Word, name_key

_REGISTERED = regex.compile(r"(.*) \(registration (.+)\)")


class Product(NamedTuple):
    """Two products may bear one name, but never one registration."""

    name: str
    registration: str
    actives: str

    @classmethod
    def of(cls, use: LabelUse) -> "Product":
        return cls(use.product, use.registration, use.actives)

    def __str__(self) -> str:
        return f"{self.name} (registration {self.registration})" if self.registration else self.name


def parted(typed: str) -> tuple[str, str]:
    """The name and the registration, of what `str(product)` gives."""
    found = _REGISTERED.fullmatch(typed)
    return (found[1], found[2]) if found else (typed, "")


def search_keys(use: LabelUse) -> str:
    """All that a row may be asked for by, each between bars."""
    names = [use.product, use.registration, *items(use.other_names), *active_names(use.actives)]
    return f"|{'|'.join(map(name_key, names))}|"


def same_name(typed: str, name: str) -> bool:
    """A name's key has no punctuation, but "1.8 EC" is not "18 EC"."""
    return name_key(typed) == name_key(name) and regex.findall(r"\d+", typed) == regex.findall(r"\d+", name)


def bears(use: LabelUse, typed: str) -> bool:
    """Whether this names the row's product itself, and not an active in it."""
    name, registration = parted(typed)
    if registration:
        return registration == use.registration
    return name_key(name) == name_key(use.registration) != "" or any(
        same_name(name, own) for own in (use.product, *items(use.other_names))
    )


def product_mentions(lexicon: Lexicon, words: Sequence[Word], kinds: Sequence[str]) -> list[Mention]:
    """Without those inside another thing's name, as sulphur is in "sulphur deficiency"."""
    found = lexicon.scan(words, kinds)
    others = lexicon.scan(words, ["crop", "problem", "group", "organism"]) if found else []
    return [one for one in found if not any(set(one.words) <= set(other.words) for other in others)]


def reads_as_name(text: str, words: Sequence[Word], mention: Mention, is_word: Callable[[str], bool]) -> bool:
    """Registers hold products called Focus, Control and Spot. Such a word is a name only if it is written as one."""
    own = [words[index] for index in mention.words]
    if not all(is_word(word.text) or word.text.isdigit() for word in own):
        return True
    typed, before = text[own[0].start : own[-1].end], text[: own[0].start].rstrip()
    opens = not before or before[-1] in ".!?:"
    return not (text.isupper() or text.istitle()) and (
        typed.isupper() and len(typed) > 2 if opens else typed[0].isupper()
    )
