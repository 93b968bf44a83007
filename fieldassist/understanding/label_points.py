"""What a question about a product is after, beyond whether it is listed."""

import regex

from fieldassist.text import fold

_HARVEST = regex.compile(r"\b(?:harvest\w*|pick(?:ing|ed)?|pluck\w*|dig(?:ging)?|lift(?:ing)?|sell|eat|phi)\b")
_RE_ENTRY = regex.compile(r"\b(?:re-?ent\w+|enter\w*|rei|(?:go|going|walk|get|come) (?:back|in|into))\b")
_STRONGER = regex.compile(
    r"\b(?:doubl\w+|tripl\w+|stronger|overdos\w+|(?:twice|thrice|times|more than|above|over|extra|higher|increase)"
    r"(?: \w+){0,2} (?:dos\w+|rate|strength|amount))\b"
)
_OTHERS = regex.compile(
    r"\b(?:instead|other than|rather than|apart from|besides|alternatives?|substitutes?|replace\w*"
    r"|(?:what|anything|something) else|(?:an)?other (?:products?|sprays?|\w+icides?))\b"
)


def asks_about_harvest(text: str) -> bool:
    return bool(_HARVEST.search(fold(text)))


def asks_about_re_entry(text: str) -> bool:
    return bool(_RE_ENTRY.search(fold(text)))


def asks_for_stronger(text: str) -> bool:
    return bool(_STRONGER.search(fold(text)))


def asks_for_others(text: str) -> bool:
    return bool(_OTHERS.search(fold(text)))
