"""No sentence of the decoder's is shown unless it is made of whole facts.

A sentence passes when it is one or more facts in their own words, with only harmless words before and between
them. So its numbers, units, names and negations are those of the facts that it cites.
"""

from collections.abc import Sequence
from itertools import product

import regex

from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import is_advice, name_of
from fieldassist.text import fold

_TOKEN = regex.compile(r"\d+(?:[.,]\d+)*|[\p{L}\p{M}]+|\S")
_UNSETTLED = regex.compile(r"(?i)(?:,(?: and)?)?\s*\S*$")  # the last word may grow, and ", and" may lose its comma
_OPENERS = ("", "also", "also,", "additionally,", "in addition,")
_JOINERS = ("and", ",", ";", "and also")
_NEGATING = frozenset("not no never t avoid stop without nor cannot rather instead".split())
# After these, a joined clause could be read as forbidden too, or as holding only sometimes.
_REACHING = _NEGATING.union("if when where unless until once only before after while whenever that so because".split())
_ARTICLES = ("a", "an", "the")


def _plain(text: str) -> str:
    return fold(text).replace("–", "-").replace("’", "'").rstrip(". ")


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(_plain(text).replace(", and ", " and "))


def _spellings(fact: Fact) -> list[list[str]]:
    """Advice has one. A description may gain or lose its first article, or name what "it" stands for."""
    own = _tokens(fact.text)
    if is_advice(fact.relation) or not own:
        return [own]
    subject = _tokens(name_of(fact.subject))
    spellings = [own, own[1:] if own[0] in _ARTICLES else ["the", *own]]
    if own[0] == "it":
        spellings.append(subject + own[1:])
    if own[-2:] in (["favours", "it"], ["favour", "it"]):
        spellings.append(own[:-1] + subject)
    return spellings


def supporting_facts(sentence: str, facts: Sequence[Fact]) -> list[Fact]:
    """The facts that make up the sentence, in its order; none if it says anything else."""
    cited = _parse(_tokens(sentence), facts, _OPENERS)
    # In "do not water, and weed often", the comma is what ends the negation.
    negating = [fact for fact in cited if is_advice(fact.relation) and _NEGATING.intersection(_tokens(fact.text))]
    return cited if all(_plain(fact.text) in _plain(sentence) for fact in negating) else []


def may_pass(beginning: str, facts: Sequence[Fact]) -> bool:
    """False once no ending could make a sentence pass. This only saves time: it lets nothing through."""
    settled = _tokens(_UNSETTLED.sub("", beginning, count=1))
    return not settled or bool(_parse(settled, facts, _OPENERS, unfinished=True))


def _parse(tokens: list[str], facts: Sequence[Fact], leads: Sequence[str], *, unfinished: bool = False) -> list[Fact]:
    openings = [_tokens(lead) for lead in leads]
    for fact in facts:
        for clause in (lead + spelling for lead, spelling in product(openings, _spellings(fact))):
            if unfinished and clause[: len(tokens)] == tokens:
                return [fact]
            if tokens[: len(clause)] != clause:
                continue
            if len(tokens) == len(clause):
                return [fact]
            if fact.caution or _REACHING.intersection(clause):
                continue
            # A caution follows its sentence, so it must be plain which action it is about.
            siblings = [other for other in facts if other is not fact and other.relation == fact.relation]
            joinable = [other for other in siblings if not other.caution]
            if rest := _parse(tokens[len(clause) :], joinable, _JOINERS, unfinished=unfinished):
                return [fact, *rest]
    return []
