"""A pair is kept only if its answer, read afresh, is all borne out by its facts, its label and its boxes."""

from collections.abc import Callable

import regex

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import is_advice
from fieldassist.safety.pesticides import label_figure_in, names_pesticide
from fieldassist.seeing.guard import Fault, Guard
from kg_snapshot.pairs.writing import Pair, facts_on

Allows = Callable[[Fact], bool]  # false for a fact that names a banned active
_FAULTS = {Fault.DIAGNOSIS: "it names a condition that the photo is not labelled with"}


def objection(pair: Pair, knowledge: Knowledge, allows: Allows) -> str:
    """Why the pair is dropped; blank if it is not."""
    if pair.kind == "count":
        return _miscount(pair)
    subject, rest = pair.photo.subject, pair.answer
    holding = [fact for facts in facts_on(knowledge, subject) for fact in facts]
    for fact in pair.facts:
        if fact not in holding:
            return f"Fact {fact.id} does not hold for {subject}."
        if fact.full_text not in rest:
            return f"It cites fact {fact.id}, but not in the fact's own words."
        if _advises(fact) or not allows(fact):
            return f"Fact {fact.id} gives advice or names a pesticide."
        rest = rest.replace(fact.full_text, "", 1)
    guard = Guard(knowledge, subject)
    for sentence in filter(None, regex.split(r"(?<=[.!?])\s+", rest.strip())):
        if fault := guard.fault(sentence, pair.question):
            return f'In "{sentence}", {_FAULTS.get(fault, fault)}.'
    return ""


def _advises(fact: Fact) -> bool:
    return is_advice(fact.relation) or names_pesticide(fact.full_text) or bool(label_figure_in(fact.full_text))


def _miscount(pair: Pair) -> str:
    counts = pair.photo.counts
    total = counts.get(pair.counted) if pair.counted else sum(counts.values())
    split = "|".join(f"{number} {regex.escape(label)}" for label, number in counts.items())
    agrees = pair.photo.things and regex.fullmatch(rf"I count {total}(?:(?::|,| and) (?:{split}))*\.", pair.answer)
    return "" if agrees else "Its numbers are not those of the boxes."
