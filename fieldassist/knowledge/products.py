"""Telling products apart, and finding their names in a text."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from fieldassist.knowledge.lexicon import Lexicon, Mention
from fieldassist.knowledge.records import LabelUse, active_names, items
from fieldassist.text import Word, base_form, name_key

_BEFORE_A_NAME = regex.compile(r"\b(?:use|using|spray\w*|appl\w+|mix|much|(?:dose|dosage|rate|ml|grams?) of) $")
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


def is_everyday(words: Sequence[Word], mention: Mention, is_word: Callable[[str], bool]) -> bool:
    """Registers hold products called Attack, Switch and Kernel."""
    own = [words[index].text for index in mention.words]
    return all(word.isdigit() or is_word(word) or is_word(base_form(word)) for word in own)


def follows_a_verb(text: str, start: int) -> bool:
    """One that takes a product."""
    return bool(_BEFORE_A_NAME.search(text[:start].lower()))


def reads_as_name(text: str, words: Sequence[Word], mention: Mention, is_word: Callable[[str], bool]) -> bool:
    """In a fact, which is written with care: by a capital that no sentence's start explains, or by being no word."""
    start = words[mention.words[0]].start
    if text[start].isupper() and text[:start].rstrip()[-1:] not in ("", *".!?:"):
        return True
    return not is_everyday(words, mention, is_word) and (not text[start].islower() or follows_a_verb(text, start))
