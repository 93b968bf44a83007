"""How alike two English spellings sound. A key has about one letter for each sound."""

import functools
from collections.abc import Sequence

import numpy as np
import regex
from rapidfuzz import process
from rapidfuzz.distance import Indel

from fieldassist.arrays import Floats
from fieldassist.text import words

# In order. Capitals are finished sounds: long vowels, C as in "chip", S as in "ship", T as in "thin".
_RULES = [
    (regex.compile(spelling), sound)
    for spelling, sound in (
        (r"^p$", "pE"),
        (r"^(?:kn|gn|pn)", "n"),
        (r"^ps", "s"),
        (r"^wr|rh", "r"),
        (r"^x", "z"),
        (r"wh", "w"),
        (r"mb$", "m"),
        (r"ph", "f"),
        (r"eigh|a[iy]", "A"),
        (r"igh", "I"),
        (r"ough(?!t)", "uf"),
        (r"[ao]ugh(?=t)|a[uw]", "o"),
        (r"(?<=[aiu])h(?=[aeiou])", ""),
        (r"ch(?=[rlo])|ck|q", "k"),
        (r"t?ch", "C"),
        (r"sh|[tsc]i(?=[ao])", "S"),
        (r"th", "T"),
        (r"s?c(?=[eiy])", "s"),
        (r"dg|g(?=[eiy])", "j"),
        (r"c", "k"),
        (r"x", "ks"),
        (r"(?<=[^aeiou])h|h$", ""),
        (r"e[ea]|ie$|ey$|(?<=[aeiou].*[^aeiou])[iy]$", "E"),
        (r"oo|ew|ue$|ui", "U"),
        (r"oa|oe$|ow$|o$|ou(?=l)", "O"),
        (r"ow", "ou"),
        (r"ye?$", "I"),
        (r"(?<=.)y", "i"),
        (r"(?<![aeiou])([aeiou])([^aeiou])e(s?)$", lambda found: found[1].upper() + found[2] + found[3]),
        (r"(?<=[^aeiou])le$", "el"),
        (r"(?<=[aeiouAEIOU].*)e$", ""),
        (r"[iu]r(?![aeiou])", "er"),
    )
]
_DOUBLED = regex.compile(r"(.)\1+")
# Noise hides voicing and the colour of a vowel long before it hides the kind of a sound.
_BROAD = str.maketrans("bdgvzTjCmeiouAEIOU", "ptkfsfSSnaaaaaaaaa")


@functools.lru_cache(maxsize=65536)
def _word_key(word: str) -> str:
    for spelling, sound in _RULES:
        word = spelling.sub(sound, word)
    return word


def sound_key(text: str) -> str:
    """Equal for "maize" and "maze", or "Septoria" and "sep toria"."""
    return _DOUBLED.sub(r"\1", "".join(_word_key(word.text) for word in words(text)))


@functools.lru_cache(maxsize=65536)
def _views(key: str) -> tuple[str, str, str]:
    broad = _DOUBLED.sub(r"\1", key.translate(_BROAD))
    return key.lower(), broad, broad.replace("a", "")


def likeness(heard: Sequence[str], names: Sequence[str]) -> Floats:
    """[heard keys, names' keys], from 0 to 1: the mean over the sounds, their broad kinds, and the consonants."""
    scores = [
        process.cdist(
            [_views(key)[view] for key in heard],
            [_views(key)[view] for key in names],
            scorer=Indel.normalized_similarity,
        )
        for view in range(3)
    ]
    return np.asarray(np.mean(scores, axis=0), np.float32)


def alike(first: str, second: str) -> float:
    return float(likeness([sound_key(first)], [sound_key(second)])[0, 0])
