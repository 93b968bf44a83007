"""Words and names, compared the same way everywhere."""

import functools
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import regex
import snowballstemmer

# Scripts written without spaces are read a character at a time.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+|\p{{N}}+", regex.VERSION1)
_CONTROL = regex.compile(r"[[\p{Cc}\p{Cf}\p{Cs}]--[\s\u200c\u200d]]", regex.VERSION1)
_PLURAL = regex.compile(r"(?<=..)(?:(?<=ch|sh|ss|x|o|us)es|(?<![sui])s|(?<=o)e)$")
_BRITISH = {"gray": "grey", "mold": "mould", "sulfur": "sulphur", "color": "colour", "leave": "leaf"}
FUNCTION_WORDS = frozenset(
    """a about after all also am an and any are as at be been but by can could did do does for from had has
    have he how i if in into is it its me my no not of on or our s should so some than that the their
    them then there these they this to too very was we were what when where which who why will with
    would you your""".split()
)
_stemmer = snowballstemmer.stemmer("english")


class Word(NamedTuple):
    text: str  # folded
    start: int
    end: int


def fold(text: str) -> str:
    """Without letter case, width or Latin accents."""
    if text.isascii():
        return text.lower()
    return regex.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())


def words(text: str) -> list[Word]:
    return [Word(fold(match[0]), *match.span()) for match in _WORD.finditer(text)]


@functools.lru_cache(maxsize=65536)
def base_form(word: str) -> str:
    """One spelling for singular and plural, British and American. It need not be a word."""
    word = _PLURAL.sub("", word)
    return regex.sub(r"(?<=..)ie?$", "y", _BRITISH.get(word, word))


def base_forms(text: str) -> list[str]:
    return [base_form(word.text) for word in words(text)]


@functools.lru_cache(maxsize=65536)
def name_key(name: str) -> str:
    """Equal for "Cut Worms", "cut-worm" and "cutworm"."""
    return "".join(base_forms(name))


@functools.lru_cache(maxsize=65536)
def stem(word: str) -> str:
    return str(_stemmer.stemWord(base_form(word)))


def content_stems(text: str) -> list[str]:
    return [stem(word.text) for word in words(text) if word.text not in FUNCTION_WORDS]


def mentions(text: str, name: str) -> bool:
    return f" {' '.join(base_forms(name))} " in f" {' '.join(base_forms(text))} "


def mostly_latin(text: str) -> bool:
    return 2 * len(regex.findall(r"\p{Latin}", text)) >= len(regex.findall(r"\p{L}", text))


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes or invisible characters."""
    return " ".join(_CONTROL.sub("", text).split())


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def listed(items: Iterable[str], conjunction: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {conjunction} {last}" if others else last
