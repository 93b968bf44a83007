"""Matches a question's words to the snapshot's own relations by meaning, so that new ones need no training."""

import functools
from collections.abc import Sequence

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Mention
from fieldassist.knowledge.plans import Bound, Link, Plan
from fieldassist.knowledge.schema import NAMED_KINDS, RELATIONS, kind_of
from fieldassist.models.classifier import Reading, overlap
from fieldassist.text import content_stems, fold
from fieldassist.understanding.comparisons import Figure

NEAR_ENOUGH = 0.25
_KNOWN_UNITS = ("week", "weeks", "month", "months", "f", "inch", "inches", "feet", "ft", "m", "cm", "mm", "kg", "g")
# Near in meaning, to an encoder, and opposite.
_NOT_RESISTING = ("suscept", "prone", "vulnerab", "sensitiv")


class Unplannable(Exception):
    """Carries the words that could not be linked."""


def phrase_for(reading: Reading, role: str, stretch: range, rivals: Sequence[range]) -> str:
    """The words of the nearest span of this role that is no nearer to one of the rivals."""

    def distance(span: range, other: range) -> float:
        return span.start - other.stop + 0.5 if span.start >= other.stop else other.start - span.stop

    own = [span.words for span in reading.tagged(role) if not overlap(span.words, stretch)]
    unclaimed = [span for span in own if all(distance(span, stretch) <= distance(span, rival) for rival in rivals)]
    # "Resist blast and blight" has one relation for both.
    shared = [span for span in own if span.stop <= stretch.start and role == "relation"]
    after_and = stretch.start and reading.words[stretch.start - 1].text in ("and", "or", "nor", "not")
    best = min(unclaimed or (shared if after_and else []), key=lambda span: distance(span, stretch), default=None)
    return reading.quote(best) if best else ""


class RelationMatcher:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._graph = knowledge.graph

    @functools.cached_property
    def stems(self) -> set[str]:
        """Of the words in the names of the snapshot's relations."""
        ends = (*NAMED_KINDS, "quantity", "thing")
        names = (
            name for kind in ("crop", "problem", "variety") for name, _ in self._graph.relations_between(kind, ends)
        )
        phrases = (phrase for relation in RELATIONS.values() for phrase in relation.phrases)
        return set(content_stems(" ".join([*names, *phrases])))

    def link(self, kind: str, mention: Mention, phrase: str, crop: str, question: str) -> Link:
        entities = self._entities(kind, mention, crop)
        # All that join these kinds, so that a condition which nothing meets is not bent into one that is met.
        possible = self._graph.relations_between(kind, sorted(set(map(kind_of, entities))))
        possible = [(name, inward) for name, inward in possible if not (inward and (name, False) in possible)]
        if any(opposite in fold(phrase or question) for opposite in _NOT_RESISTING):
            possible = [option for option in possible if option[0] != "resists"]
        if not possible:
            raise Unplannable(f"{phrase} {mention.names[0].name}".strip())
        connected = self._graph.connections(kind, entities)
        said = set(content_stems(question))

        def fit(way: tuple[str, bool]) -> float:
            untagged = not phrase and way[0] != "is a" and said.issuperset(content_stems(way[0]))
            return self._fit(phrase, way[0]) + 0.15 * (way in connected) + 0.3 * untagged

        relation, inward = max(possible, key=fit)
        return Link(relation, tuple(entities), inward)

    def attribute(self, kind: str, phrase: str, question: str, figure: Figure | None = None) -> str:
        """No unit is converted, or passed over."""
        units = {relation: fold(unit).strip("°") for relation, unit in self._graph.attributes(kind).items()}
        fitting = [relation for relation, unit in units.items() if figure and unit and unit == figure.unit]
        if not units or (figure and figure.unit in _KNOWN_UNITS and not fitting):
            raise Unplannable(f"{phrase} {figure.unit if figure else ''}".strip() or question)
        said = set(content_stems(question))
        fits = {
            relation: self._fit(phrase, relation) + 0.3 * said.issuperset(content_stems(relation))
            for relation in fitting or units
        }
        if figure and figure.value and len(fits) > 1:
            for relation in fits:  # 2015 is a year, and no height
                near = Bound(relation, "ge", figure.value / 2), Bound(relation, "le", figure.value * 2)
                fits[relation] += 0.4 * bool(self._graph.execute(Plan(kind, bounds=near)))
        if max(fits.values()) < NEAR_ENOUGH and not fitting:
            raise Unplannable(phrase or question)
        return max(fits, key=fits.__getitem__)

    def _entities(self, kind: str, mention: Mention, crop: str) -> list[str]:
        """A group stands for its members, unless the name is also one entity's own."""
        names = [name for name in mention.names if not name.crop]
        found = [name.entity for name in names or mention.names if not crop or name.crop in ("", crop)]
        single = [entity for entity in dict.fromkeys(found) if kind_of(entity) != "group"]
        if self._graph.connections(kind, single) and "carrier" not in map(kind_of, single):
            return single
        groups = [group for one in found if kind_of(one) == "group" for group in self._knowledge.subgroups(one)]
        members = {fact.subject for group in groups for fact in self._graph.facts_into(group, "is a")}
        return single + sorted(member for member in members if kind_of(member) != "group")

    def _fit(self, phrase: str, relation: str) -> float:
        """By meaning and by shared words; a core relation wins a tie."""
        if not phrase:
            return 0.01 * (relation in RELATIONS)
        names = [relation, *(RELATIONS[relation].phrases if relation in RELATIONS else ())]
        vectors = self._knowledge.encoder.embed([phrase, *names])
        shared = set(content_stems(phrase)) & set(content_stems(" ".join(names)))
        return float((vectors[1:] @ vectors[0]).max()) + 0.2 * bool(shared)
