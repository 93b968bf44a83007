"""What the French register states only in the free text of a use's conditions."""

import functools
from typing import NamedTuple

import regex

from fieldassist.text import fold

_CLAUSE = r"(?P<clause>[^.;]*)"
_ONLY = regex.compile(
    rf"\b(?:uniquement|exclusivement|seulement)(?: autorisee?s?)? (?P<how>sur|contre) {_CLAUSE}"
    rf"|\buniquement (?P<clause>\p{{L}}+) ?:|(?:^|[.;] |- )(?:autorisee? )?sur {_CLAUSE}"
    r"|(?:^|[.;] |- )(?P<clause>[\p{L}' ,]{3,40}) uniquement\b"
)
_NOT = regex.compile(
    r"\b(?:sauf|excepte|hormis|a l'ex(?:ception|clusion) d\w*|(?:non autorisee?s?|interdite?s?) (?:sur|pour)"
    r"|ne pas (?:appliquer|utiliser|traiter)(?: le produit| ce produit)?(?: sur| les?)) (?P<clause>[^.;:()]*)"
)
# What a use may be limited to without leaving its crops or its targets.
_SAME_SCOPE = regex.compile(
    r"(?:(?:les?|la|des?) )?(?:cultures?|cereales?|sols?|cruciferes?|varietes?|parcelles?|jeunes|plants?|rangs?)\b"
)
_DAYS = r"(?P<days>\d+(?: ?(?:a|-) ?\d+)?) jours"
_BETWEEN = r"entre (?:les |chaque |2 |deux )?(?:applications?|traitements?)"
_INTERVAL = regex.compile(
    rf"intervalle (?:minim(?:um|al) )?(?:{_BETWEEN} ?(?::|de)? ?{_DAYS}|de {_DAYS} (?:minimum )?{_BETWEEN})"
    r"(?P<more> ?\(?(?:ou|puis|pour|sur|si|en)\b)?"
)


class Limits(NamedTuple):
    only: list[str]  # each names all that the use is for
    excluded: list[str]
    strict: list[str]  # those of `only` that say "only on" or "only against", and may name a pest


@functools.lru_cache(maxsize=2**14)
def limits(conditions: str) -> Limits:
    text = fold(conditions).replace("’", "'")
    only = [(_NOT.split(found["clause"])[0], found["how"]) for found in _ONLY.finditer(text, overlapped=True)]
    strict = [clause for clause, how in only if how and not _SAME_SCOPE.match(clause)]
    return Limits([clause for clause, _ in only], [found["clause"] for found in _NOT.finditer(text)], strict)


def interval(conditions: str) -> str:
    """Between applications. Blank unless the text gives exactly one."""
    found = list(_INTERVAL.finditer(fold(conditions))) if "ntervalle" in conditions else []
    days = {regex.sub(r" ?[a-] ?", "-", one["days"]) for one in found}
    return f"{days.pop()} days" if len(days) == 1 and not any(one["more"] for one in found) else ""
