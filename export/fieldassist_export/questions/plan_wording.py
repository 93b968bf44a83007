"""Says a query plan in one of many ways, with each part tagged by its role."""

import random
from collections import defaultdict
from collections.abc import Mapping

from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.plans import Bound, Link, Plan
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist_export.questions.examples import Example, choose_options
from fieldassist_export.questions.synthetic import invented_word, lines

_NUMBER_WORDS = {2: "two", 3: "three", 5: "five"}


class PlanWording:
    def __init__(self, lexicon: Lexicon, rng: random.Random) -> None:
        self._lexicon = lexicon
        self._rng = rng
        self._wordings = defaultdict(list)
        for line in lines("_plans"):
            key, template = line.split("\t")
            self._wordings[key].append(template)

    def question(self, plan: Plan, units: Mapping[str, str]) -> Example:
        rng = self._rng
        target, conditions = self._say(f"target {plan.kind}"), []
        groups = [link for link in plan.links if link.relation == "is a"]
        if groups:
            name = rng.choice(self._lexicon.names(groups[0].entities[0])[:2])
            target = name + "s" * (not name.endswith("s") and rng.random() < (0.4 if plan.ranked_by else 0.9))
        target = f"[target: {target}]"
        for link in plan.links:
            if link in groups[:1]:
                continue
            owner = link.relation in ("affects", "variety of") and not (link.inward or link.negated)
            if owner and rng.random() < 0.7:
                target = self._say("owned", target=target, entity=self._entity(link))
            elif not link.negated and f"before {link.relation}" in self._wordings and rng.random() < 0.25:
                target = f"{self._say(f'before {link.relation}', entity=self._entity(link))} {target}"
            else:
                conditions.append(self._link(link))
        if len(plan.bounds) == 2 and plan.bounds[0].relation == plan.bounds[1].relation:
            low, high = plan.bounds
            figure = self._say("between", low=f"{low.value:g}", high=f"{high.value:g} {units[high.relation]}".strip())
            conditions.append(self._measured(low.relation, figure, units))
        else:
            conditions += [self._bound(bound, units) for bound in plan.bounds]
        rng.shuffle(conditions)
        joined = self._say("and").join(f" {condition} " for condition in conditions)
        if not plan.ranked_by:
            frame = plan.operation if conditions else f"{plan.operation} alone"
            return Example.parse(plan.operation, self._say(frame, target=target, conditions=joined))
        top = f"[top: {rng.choice([plan.top, _NUMBER_WORDS[plan.top]])}]" if plan.top > 1 else ""
        slots = {"target": target, "conditions": joined, "top": top}
        if f"{plan.operation} {plan.ranked_by}" in self._wordings and rng.random() < 0.55:
            extreme = self._say(f"{plan.operation} {plan.ranked_by}")
            return Example.parse(plan.operation, self._say("ranked by adjective", extreme=extreme, **slots))
        extreme = f"{self._say(plan.operation)} [attribute: {self._attribute(plan.ranked_by)}]"
        return Example.parse(plan.operation, self._say("ranked", extreme=extreme, **slots))

    def _say(self, key: str, **slots: str) -> str:
        return choose_options(self._rng.choice(self._wordings[key]), self._rng).format(**slots)

    def _entity(self, link: Link) -> str:
        rng, (entity,) = self._rng, link.entities
        name = rng.choice(self._lexicon.names(entity)) if rng.random() < 0.2 else name_of(entity)
        role = kind_of(entity) if kind_of(entity) in ("crop", "problem") else "thing"
        name = invented_word(rng) if role == "thing" and rng.random() < 0.1 else name
        return f"[{'excluded' if link.negated else role}: {name}]"

    def _link(self, link: Link) -> str:
        """Where no wording is written for a relation, and now and then anyway, its own name serves."""
        key = f"{'into ' * link.inward}{link.relation}"
        if key not in self._wordings or self._rng.random() < 0.15:
            key = "into any" if link.inward else "any"
        said = self._say(key, entity=self._entity(link), relation=link.relation)
        return f"{self._say('not' if link.negated else 'that')} {said}"

    def _bound(self, bound: Bound, units: Mapping[str, str]) -> str:
        unit = units[bound.relation]
        unit = self._say(f"unit {unit}") if f"unit {unit}" in self._wordings else unit
        number = f"{bound.value:g}{self._rng.choice([' ', ' ', ''])}{unit}".strip()
        return self._measured(bound.relation, f"[{bound.comparison}: {self._say(bound.comparison, n=number)}]", units)

    def _measured(self, relation: str, figure: str, units: Mapping[str, str]) -> str:
        if units[relation] and self._rng.random() < 0.2:
            return figure
        if f"does {relation}" in self._wordings and self._rng.random() < 0.5:
            return f"{self._say('that')} {self._say(f'does {relation}', figure=figure)}"
        return self._say("has", attribute=f"[attribute: {self._attribute(relation)}]", figure=figure)

    def _attribute(self, relation: str) -> str:
        known = f"name {relation}" in self._wordings and self._rng.random() < 0.6
        return self._say(f"name {relation}") if known else relation
