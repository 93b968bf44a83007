"""Turns the parts that the classifier tagged into a typed plan.

A condition that cannot be linked stops the plan: dropping it would give a wrong list.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Mention, nearest
from fieldassist.knowledge.plans import Bound, Link, Operation, Plan
from fieldassist.knowledge.schema import NAMED_KINDS, entity, kind_of, name_of
from fieldassist.models.classifier import Reading, overlap
from fieldassist.text import FUNCTION_WORDS, base_form, content_stems, name_key
from fieldassist.understanding.comparisons import COMPARISONS, Figure, figures
from fieldassist.understanding.relations import RelationMatcher, Unplannable, phrase_for

KIND_WORDS = {
    base_form(word): kind
    for kind, kind_words in {
        "variety": ("variety", "cultivar", "hybrid", "line"),
        "problem": ("problem", "issue", "pathogen", "threat", "trouble"),
        "crop": ("crop", "plant", "host"),
    }.items()
    for word in kind_words
}
_ENTITY_ROLES = ("crop", "problem", "thing", "excluded")
_IDLE_WORDS = FUNCTION_WORDS | {"both", "pls", "please", "known", "main", "common", "major", "record", "ones"}
_NEGATIONS = frozenset(("not", "t", "never", "except", "excluding", "without", "non", "cannot"))
_SIGNS = {"lt": "<", "le": "≤", "gt": ">", "ge": "≥", "eq": "="}


@dataclass(frozen=True)
class Parsed:
    plan: Plan
    conditions: list[str]  # the plan in words, so that the user sees what was understood


class Planner:
    def __init__(self, knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._matcher = RelationMatcher(knowledge)

    def parse(self, reading: Reading, operation: str, current_crop: str = "") -> Parsed:
        mentions = self._mentions(reading)
        kind = self._kind(reading, mentions)
        numbers = list(figures(reading, {at for mention in mentions for at in mention.words}))
        negated = _negated(reading, mentions, numbers)
        crops = [_crop(mention) for mention in mentions if _crop(mention) and mention not in negated]
        crop = crops[0] if len(set(crops)) == 1 and kind != "crop" else ""
        links = self._links(reading, kind, crop, mentions, negated)
        if current_crop and not crops and kind != "crop":
            crop, relation = current_crop, "variety of" if kind == "variety" else "affects"
            links[Link(relation, (entity("crop", crop),))] = f"{relation} {crop}"
        plan = self._with_numbers(reading, Plan(kind, cast(Operation, operation), tuple(links), crop=crop), numbers)
        if kind == "crop" and not (plan.links or plan.bounds or plan.ranked_by):  # not those known by name only
            plan = replace(plan, links=(Link("affects", tuple(self._knowledge.lexicon.entities("problem")), True),))
        limits = [f"{bound.relation} {_SIGNS[bound.comparison]} {bound.value:g}" for bound in plan.bounds]
        return Parsed(plan, [*links.values(), *limits, *[f"{operation} {plan.ranked_by}"] * bool(plan.ranked_by)])

    def _mentions(self, reading: Reading) -> list[Mention]:
        lexicon = self._knowledge.lexicon
        mentions = [
            mention
            for mention in lexicon.scan(reading.words)
            if reading.roles(mention.words) != {"attribute"} or len(mention.words) > 1 or _crop(mention)
        ]
        for span in reading.tagged(*_ENTITY_ROLES, "symptom", "product"):
            said = {reading.words[at].text for at in span.words}
            idle = all(word in _IDLE_WORDS or base_form(word) in KIND_WORDS or word.isdigit() for word in said)
            idle = idle or self._matcher.stems.issuperset(content_stems(" ".join(said)))
            if idle or any(overlap(span.words, mention.words) for mention in mentions):
                continue
            key = name_key(typed := reading.quote(span.words))
            kinds = ("problem", "carrier", "region", "thing", "organism", "family", "crop", "group")
            keys = list(dict.fromkeys(other for kind in kinds for other in lexicon.keys(kind)))
            shortened = [other for kind in ("region", "thing") for other in lexicon.keys(kind) if other.startswith(key)]
            if len(close := nearest(key, keys, len(key) // 5) or shortened) != 1:
                raise Unplannable(typed)
            mentions.append(Mention(span.words, tuple(lexicon.lookup(close[0]))))
        return sorted(mentions, key=lambda mention: mention.words.start)

    def _kind(self, reading: Reading, mentions: Sequence[Mention]) -> str:
        """Of the first word for a kind or a group, preferring those tagged as the target."""
        in_names = {at for mention in mentions for at in mention.words}
        kinds = {
            at: KIND_WORDS.get(base_form(word.text)) for at, word in enumerate(reading.words) if at not in in_names
        }
        kinds |= {mention.words[-1]: self._member_kind(mention) for mention in mentions}
        places = sorted(at for at, kind in kinds.items() if kind)
        places = [at for at in places if "target" in reading.roles(range(at, at + 1))] or places
        if places:
            # In "vegetable diseases" the last word is the head.
            return kinds[next(at for at in places if at + 1 not in places)] or ""
        if any(map(_crop, mentions)) and self._knowledge.lexicon.keys("variety"):
            return "variety"  # "which rice matures first?"
        raise Unplannable(next((reading.quote(span.words) for span in reading.tagged("target")), reading.text))

    def _member_kind(self, mention: Mention) -> str:
        groups = self._groups(mention)
        return next((kind for kind in NAMED_KINDS if self._knowledge.graph.connections(kind, groups)), "")

    def _groups(self, mention: Mention) -> tuple[str, ...]:
        return next((self._knowledge.subgroups(one) for one in mention.entities if kind_of(one) == "group"), ())

    def _links(
        self, reading: Reading, kind: str, crop: str, mentions: Sequence[Mention], negated: Sequence[Mention]
    ) -> dict[Link, str]:
        """Each with its wording."""
        links: dict[Link, str] = {}
        for index, mention in enumerate(mentions):
            rivals = [
                other.words for other in mentions if other != mention and "target" not in reading.roles(other.words)
            ]
            phrase = (
                ""
                if "target" in reading.roles(mention.words)
                else phrase_for(reading, "relation", mention.words, rivals)
            )
            name = name_of(min(mention.names, key=lambda name: bool(name.crop)).entity)
            # In "diseases spread by insects", the insects are not what is asked for.
            is_object = phrase and any(kind_of(one) == "carrier" for one in mention.entities)
            if self._member_kind(mention) == kind and not is_object:
                link = Link("is a", self._groups(mention))
                name = name_of(link.entities[0])
            else:
                link = self._matcher.link(kind, mention, phrase, crop, reading.text)
            link = replace(link, negated=mention in negated)
            between = [word.text for word in reading.words[mentions[index - 1].words.stop : mention.words.start]]
            last = next(reversed(links), None)
            # "Pests and diseases" asks for both.
            both = between == ["and"] and link.relation == "is a" and kind == "problem"
            if last and last.relation == link.relation and (both or between[:1] in (["or"], ["nor"])):
                links[replace(last, entities=last.entities + link.entities)] = f"{links.pop(last)} or {name}"
            else:
                said = f"{name} {link.relation} it" if link.inward else f"{link.relation} {name}"
                links[link] = "not " * link.negated + said.removeprefix("is a ")
        return links

    def _with_numbers(self, reading: Reading, plan: Plan, numbers: Sequence[Figure]) -> Plan:
        ranks = plan.operation in ("lowest", "highest")
        bounding = [figure for figure in numbers if figure.comparison or not ranks]
        used: list[str] = []
        for figure in bounding:
            if figure.value is None:
                raise Unplannable(reading.quote(figure.words))
            rivals = [other.words for other in bounding if other != figure]
            phrase = phrase_for(reading, "attribute", figure.words, rivals)
            if not phrase and plan.bounds and figure.words.start - bounding[len(used) - 1].words.stop <= 2:
                relation = plan.bounds[-1].relation  # the second end of "between 5 and 6"
            else:
                leading = " ".join(
                    word.text for word in reading.words[max(0, figure.words.start - 3) : figure.words.start]
                )
                relation = self._matcher.attribute(plan.kind, phrase or leading, reading.text, figure)
            used.append(phrase)
            plan = replace(plan, bounds=(*plan.bounds, Bound(relation, figure.comparison or "eq", figure.value)))
        phrases = [reading.quote(span.words) for span in reading.tagged("attribute")]
        spare = [phrase for phrase in phrases if phrase not in used]
        if ranks:
            top = next((int(figure.value or 1) for figure in numbers if figure not in bounding), 1)
            phrase = " ".join(spare or phrases) or reading.text
            return replace(plan, ranked_by=self._matcher.attribute(plan.kind, phrase, reading.text), top=max(1, top))
        linked = set(content_stems(" ".join(link.relation for link in plan.links)))
        if spare and not bounding and not linked.issuperset(content_stems(" ".join(spare))):
            raise Unplannable(spare[0])
        return plan


def _crop(mention: Mention) -> str:
    return next((name_of(one) for one in mention.entities if kind_of(one) == "crop"), "")


def _negated(reading: Reading, mentions: Sequence[Mention], numbers: Sequence[Figure]) -> list[Mention]:
    """The first name after each negation, whatever the tagger thinks: a lost "not" inverts the answer."""
    negated = []
    for at, word in enumerate(reading.words):
        other_than = word.text == "other" and [after.text for after in reading.words[at + 1 : at + 2]] == ["than"]
        if word.text in _NEGATIONS or other_than:
            following = next((mention for mention in mentions if mention.words.start > at), None)
            figure = next((figure for figure in numbers if figure.words.start > at), None)
            if figure and not (following and following.words.start < figure.words.start):
                if figure.comparison not in ("le", "ge") or not reading.roles(range(at, at + 1)) & set(COMPARISONS):
                    raise Unplannable(reading.quote(range(at, figure.words.stop)))
            elif following:
                negated.append(following)
    return negated
