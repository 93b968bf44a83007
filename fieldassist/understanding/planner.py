"""Links the parts that the classifier tagged to the graph's own relations, giving a typed plan.

Relations are matched by meaning against those that the snapshot has, so new ones need no training. A
condition that cannot be linked stops the plan: dropping it would give a wrong list.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast, get_args

import regex

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Mention, nearest
from fieldassist.knowledge.plans import Bound, Comparison, Link, Operation, Plan
from fieldassist.knowledge.schema import NAMED_KINDS, RELATIONS, entity, kind_of, name_of
from fieldassist.models.classifier import Reading, Span, overlap
from fieldassist.text import base_form, content_stems, fold, name_key

_KIND_WORDS = {
    base_form(word): kind
    for kind, kind_words in {
        "variety": "variety cultivar hybrid line",
        "problem": "problem issue pathogen threat trouble",
        "crop": "crop plant host",
    }.items()
    for word in kind_words.split()
}
_SMALL_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_FIGURE = regex.compile(rf"((?<![\w.])-?\d+(?:[.,]\d+)?|\b(?:{'|'.join(_SMALL_NUMBERS)})\b)\s*(\S*)")
_COMPARISONS: tuple[Comparison, ...] = get_args(Comparison)
_UNITS = {
    "degree": "c",
    "degrees": "c",
    "percent": "%",
    "per": "%",
    "day": "days",
    "d": "days",
    "tonnes": "t/ha",
}
_OTHER_UNITS = frozenset(
    [
        "week",
        "weeks",
        "month",
        "months",
        "year",
        "years",
        "f",
        "fahrenheit",
        "inch",
        "inches",
        "feet",
        "ft",
        "m",
        "cm",
        "mm",
        "kg",
        "g",
    ]
)
NEAR_ENOUGH = 0.25


class Unplannable(Exception):
    """Carries the words that could not be linked."""


@dataclass(frozen=True)
class Parsed:
    plan: Plan
    conditions: list[str]  # the plan in words, so that the user sees what was understood


class Planner:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge

    def parse(self, reading: Reading, operation: str, current_crop: str = "") -> Parsed:
        mentions = self._mentions(reading)
        kind, groups = self._target(reading, mentions)
        named = [mention for mention in mentions if mention not in groups]
        crops = [
            name_of(found)
            for mention in named
            for found in mention.entities[:1]
            if kind_of(found) == "crop" and "excluded" not in reading.roles(mention.words)
        ]
        crop = crops[0] if len(set(crops)) == 1 and kind != "crop" else ""
        links = self._group_links(reading, groups)
        for mention in named:
            link = self._link(reading, kind, mention, crop)
            joined_by_or = mention.words.start > 0 and reading.words[mention.words.start - 1].text in (
                "or",
                "nor",
            )
            if links and joined_by_or and links[-1][0].relation == link.relation:
                earlier, words = links.pop()
                links.append(
                    (
                        replace(earlier, entities=earlier.entities + link.entities),
                        f"{words} or {self._name(mention)}",
                    )
                )
            else:
                links.append((link, _said(link, self._name(mention))))
        if current_crop and not crops and kind != "crop":
            crop, relation = current_crop, "variety of" if kind == "variety" else "affects"
            links.append((Link(relation, (entity("crop", crop),)), f"{relation} {crop}"))
        bounds = [self._bound(reading, kind, span) for span in reading.tagged(*_COMPARISONS)]
        plan = Plan(kind, cast(Operation, operation), tuple(link for link, _ in links), tuple(bounds), crop=crop)
        if operation in ("lowest", "highest"):
            plan = self._ranked(reading, plan)
        elif not bounds and reading.tagged("attribute"):
            raise Unplannable(reading.quote(reading.tagged("attribute")[0].words))
        if plan.kind == "crop" and not (plan.links or plan.bounds or plan.ranked_by):
            plan = replace(plan, links=(Link("affects", tuple(self._knowledge.lexicon.entities("problem")), True),))
        signs = {"lt": "<", "le": "≤", "gt": ">", "ge": "≥", "eq": "="}
        conditions = [words for _, words in links] + [f"{b.relation} {signs[b.comparison]} {b.value:g}" for b in bounds]
        return Parsed(plan, conditions + [f"{operation} {plan.ranked_by}"] * bool(plan.ranked_by))

    def _mentions(self, reading: Reading) -> list[Mention]:
        lexicon = self._knowledge.lexicon
        wording = {at for span in reading.tagged("relation", "attribute", "top", *_COMPARISONS) for at in span.words}
        mentions = [
            mention
            for mention in lexicon.scan(reading.words)
            if reading.roles(mention.words) & {"crop", "problem", "thing", "excluded", "target"}
            or (not wording.issuperset(mention.words) and "mention" not in reading.roles(mention.words))
        ]
        for span in reading.tagged("crop", "problem", "thing", "excluded", "symptom", "product"):
            if not any(overlap(span.words, mention.words) for mention in mentions):
                key = name_key(typed := reading.quote(span.words))
                if key in _KIND_WORDS:
                    continue
                kinds = (
                    ["crop"] if span.role == "crop" else ["problem", "carrier", "region", "thing", "organism", "family"]
                )
                keys = [other for kind in kinds for other in lexicon.keys(kind)]
                close = nearest(key, keys, len(key) // 5) or [
                    other for other in keys if span.role != "crop" and other.startswith(key)
                ]
                if len(set(close)) != 1:
                    raise Unplannable(typed)
                mentions.append(Mention(span.words, tuple(lexicon.lookup(close[0], kinds))))
        return sorted(mentions, key=lambda mention: mention.words.start)

    def _target(self, reading: Reading, mentions: Sequence[Mention]) -> tuple[str, list[Mention]]:
        """The kind of entity asked for, and the groups that it must belong to."""
        stretch = [at for span in reading.tagged("target") for at in span.words] or range(len(reading.words))
        in_names = {at for mention in mentions for at in mention.words}
        kinds = [
            kind
            for at in stretch
            if at not in in_names and (kind := _KIND_WORDS.get(base_form(reading.words[at].text)))
        ]
        grouped = [(mention, self._member_kind(mention)) for mention in mentions]
        kinds += [kind for mention, kind in grouped if kind and mention.words[-1] in stretch]
        if not kinds and any(kind_of(found) == "crop" for mention in mentions for found in mention.entities):
            kinds = ["variety"] * bool(
                self._knowledge.lexicon.keys("variety") and not any(at not in in_names for at in stretch)
            )
        if not kinds:
            raise Unplannable(reading.quote(range(stretch[0], stretch[-1] + 1)))
        related = {span.words.stop for span in reading.tagged("relation")}
        return kinds[0], [
            mention
            for mention, kind in grouped
            if kind == kinds[0] and (mention.words[-1] in stretch or not self._is_object(mention, related))
        ]

    def _is_object(self, mention: Mention, after_relations: set[int]) -> bool:
        """In "diseases spread by insects", the insects are not what is asked for."""
        return any(kind_of(found) != "group" for found in mention.entities) and bool(after_relations)

    def _member_kind(self, mention: Mention) -> str:
        groups = [
            group
            for found in mention.entities
            if kind_of(found) == "group"
            for group in self._knowledge.subgroups(found)
        ]
        return next((kind for kind in NAMED_KINDS if groups and self._knowledge.graph.connections(kind, groups)), "")

    def _group_links(self, reading: Reading, groups: Sequence[Mention]) -> list[tuple[Link, str]]:
        links: list[tuple[Link, str]] = []
        for index, mention in enumerate(groups):
            group = next(found for found in mention.entities if kind_of(found) == "group")
            link = Link("is a", self._knowledge.subgroups(group), negated="excluded" in reading.roles(mention.words))
            between = [word.text for word in reading.words[groups[index - 1].words.stop : mention.words.start]]
            if links and between in (["and"], ["or"]):  # "pests and diseases" asks for both
                earlier, words = links.pop()
                links.append(
                    (
                        replace(earlier, entities=earlier.entities + link.entities),
                        f"{words} or {name_of(group)}",
                    )
                )
            else:
                links.append((link, f"{'not ' * link.negated}{name_of(group)}"))
        return links

    def _name(self, mention: Mention) -> str:
        own = [name.entity for name in mention.names if name_key(name.name) == name_key(name_of(name.entity))]
        return name_of((own or mention.entities)[0])

    def _link(self, reading: Reading, kind: str, mention: Mention, crop: str) -> Link:
        graph = self._knowledge.graph
        names = [name for name in mention.names if not name.crop] or [
            name for name in mention.names if crop in ("", name.crop)
        ]
        entities = list(dict.fromkeys(name.entity for name in names))
        if not graph.connections(kind, [found for found in entities if kind_of(found) != "group"]) or "carrier" in map(
            kind_of, entities
        ):
            groups = [
                group for found in entities if kind_of(found) == "group" for group in self._knowledge.subgroups(found)
            ]
            entities += sorted({fact.subject for group in groups for fact in graph.facts_into(group, "is a")})
        entities = [found for found in entities if kind_of(found) != "group"]
        connected = graph.connections(kind, entities)
        possible = graph.relations_between(kind, sorted(set(map(kind_of, entities))))
        possible = [
            (relation, inward) for relation, inward in possible if not (inward and (relation, False) in possible)
        ]
        if not possible:
            raise Unplannable(reading.quote(mention.words))
        phrase = _nearest_span(reading, "relation", mention.words)
        if any(opposite in fold(phrase) for opposite in ("suscept", "prone", "vulnerab")):
            possible = [option for option in possible if option[0] != "resists"]
        if not possible:
            raise Unplannable(phrase)
        fits = self._fits(phrase, [relation for relation, _ in possible])
        fits = [
            fit + 0.15 * (option in connected) + 0.01 * (option[0] in RELATIONS)
            for fit, option in zip(fits, possible, strict=True)
        ]
        relation, inward = possible[fits.index(max(fits))]
        return Link(relation, tuple(entities), inward, "excluded" in reading.roles(mention.words))

    def _bound(self, reading: Reading, kind: str, span: Span) -> Bound:
        start, end = reading.words[span.words.start].start, reading.words[span.words[-1]].end
        figure = _FIGURE.search(fold(reading.text[start : end + 2]))
        if not figure or regex.fullmatch(r"\d+,\d{3}", figure[1]):
            raise Unplannable(reading.quote(span.words))
        unit = figure[2].strip("°?.,")
        relation = self._attribute(
            reading, kind, _nearest_span(reading, "attribute", span.words), _UNITS.get(unit, unit)
        )
        return Bound(relation, cast(Comparison, span.role), _number(figure[1]))

    def _ranked(self, reading: Reading, plan: Plan) -> Plan:
        bounding = {_nearest_span(reading, "attribute", span.words) for span in reading.tagged(*_COMPARISONS)}
        phrases = [reading.quote(span.words) for span in reading.tagged("attribute")]
        phrase = " ".join([phrase for phrase in phrases if phrase not in bounding] or phrases)
        tops = [_FIGURE.search(fold(reading.quote(span.words))) for span in reading.tagged("top")]
        top = int(_number(tops[0][1])) if tops and tops[0] else 1
        return replace(plan, ranked_by=self._attribute(reading, plan.kind, phrase, ""), top=max(1, top))

    def _attribute(self, reading: Reading, kind: str, phrase: str, unit: str) -> str:
        units = {relation: fold(own).strip("°") for relation, own in self._knowledge.graph.attributes(kind).items()}
        in_unit = [relation for relation, own in units.items() if own and own == unit]
        if not units or (unit in _OTHER_UNITS and not in_unit):  # no unit is converted, or passed over
            raise Unplannable(f"{phrase} {unit}".strip() or reading.text)
        relations = in_unit or list(units)
        if len(in_unit) == 1:
            return in_unit[0]
        fits = self._fits(
            phrase or " ".join(reading.quote(span.words) for span in reading.tagged("relation")), relations
        )
        said = set(content_stems(reading.text))
        fits = [
            fit + 0.5 * said.issuperset(content_stems(relation)) + 0.01 * (relation in RELATIONS)
            for fit, relation in zip(fits, relations, strict=True)
        ]
        if max(fits) < NEAR_ENOUGH and not in_unit:
            raise Unplannable(phrase or reading.text)
        return relations[fits.index(max(fits))]

    def _fits(self, phrase: str, relations: Sequence[str]) -> list[float]:
        """How well each relation's names fit the phrase, by meaning and by shared words."""
        if not phrase:
            return [0.0] * len(relations)
        fits = []
        for relation in relations:
            names = [relation, *(RELATIONS[relation].phrases if relation in RELATIONS else ())]
            vectors = self._knowledge.encoder.embed([phrase, *names])
            shares = set(content_stems(phrase)) & set(content_stems(" ".join(names)))
            fits.append(float((vectors[1:] @ vectors[0]).max()) + 0.2 * bool(shares))
        return fits


def _nearest_span(reading: Reading, role: str, stretch: range) -> str:
    """The words of the span that this stretch belongs to: the nearest, with no rival between them."""
    rivals = _COMPARISONS if role == "attribute" else ("crop", "problem", "thing", "excluded")

    def distance(first: range, second: range) -> float:
        return first.start - second.stop + 0.5 if first.start >= second.stop else second.start - first.stop

    own = [span for span in reading.tagged(role) if not overlap(span.words, stretch)]
    others = [span.words for span in reading.tagged(*rivals) if not overlap(span.words, stretch)]
    unclaimed = [
        span for span in own if all(distance(span.words, stretch) <= distance(span.words, other) for other in others)
    ]
    earlier = [span for span in own if span.words.stop <= stretch.start]  # "resist blast and blight" shares one
    best = min(unclaimed or earlier, key=lambda span: distance(span.words, stretch), default=None)
    return reading.quote(best.words) if best else ""


def _said(link: Link, name: str) -> str:
    return f"{'not ' * link.negated}{f'{name} {link.relation} it' if link.inward else f'{link.relation} {name}'}"


def _number(figure: str) -> float:
    return _SMALL_NUMBERS.index(figure) if figure in _SMALL_NUMBERS else float(figure.replace(",", "."))
