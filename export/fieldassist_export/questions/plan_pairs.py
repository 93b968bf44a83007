"""Pairs of question and query plan, made from any snapshot and kept only if they execute well (KBLLaMA)."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sklearn.cluster import KMeans

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.plans import Bound, Link, Operation, Plan
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import SENTENCE_KINDS, kind_of, name_of
from fieldassist.understanding.comparisons import COMPARISONS
from fieldassist_export.questions.examples import Example
from fieldassist_export.questions.plan_wording import PlanWording

CLUSTERS = 6
WORDINGS_PER_PLAN = 8
LONGEST_USEFUL_LIST = 60
_TARGET_KINDS = ("problem", "crop", "variety")


def plan_pairs(knowledge: Knowledge, facts: Sequence[Fact], rng: random.Random) -> Iterator[tuple[Example, Plan]]:
    """Endless. Each plan grows from the facts of one entity, so it has at least one result."""
    edges: dict[str, list[tuple[Fact, bool]]] = defaultdict(list)  # with whether the fact points inward
    bearers: dict[str, list[tuple[str, Fact, bool]]] = defaultdict(list)
    for fact in facts:
        for target, inward in ((fact.subject, False), (fact.object, True)):
            if kind_of(target) in _TARGET_KINDS and kind_of(fact.object) not in SENTENCE_KINDS:
                edges[target].append((fact, inward))
                bearers[fact.relation].append((target, fact, inward))
    relations = sorted(bearers)
    means = KMeans(min(CLUSTERS, len(relations)), random_state=0, n_init=4)
    cluster = dict(zip(relations, means.fit_predict(knowledge.encoder.embed(relations)), strict=True))
    wording = PlanWording(knowledge.lexicon, rng)
    leading = relations + [name for name in ("affects", "spread by", "is a") * 2 if name in bearers]
    while True:
        # Every relation leads in turn; further conditions come from other clusters of relations.
        target, lead, lead_inward = rng.choice(bearers[rng.choice(leading)])
        chosen = [(lead, lead_inward)]
        for fact, inward in rng.sample(edges[target], len(edges[target])):
            same_crop = fact.crop in ("", lead.crop) and not inward
            if same_crop and len(chosen) < 3 and rng.random() < 0.3:
                fresh = all(cluster[fact.relation] != cluster[other.relation] for other, _ in chosen)
                naming = fact.relation in ("is a", "affects", "variety of")
                if fresh or (naming and all(fact.relation != other.relation for other, _ in chosen)):
                    chosen.append((fact, inward))
        plan = _plan(kind_of(target), chosen, rng)
        found = len(knowledge.graph.execute(replace(plan, ranked_by="")))
        # Nobody asks for the highest of one, or for a list of hundreds.
        if 2 * bool(plan.ranked_by) <= found > 0 and (plan.operation != "list" or found <= LONGEST_USEFUL_LIST):
            units = {fact.relation: fact.unit for fact, _ in chosen}
            yield from ((wording.question(plan, units), plan) for _ in range(WORDINGS_PER_PLAN))


def _plan(kind: str, edges: Sequence[tuple[Fact, bool]], rng: random.Random) -> Plan:
    operations: list[Operation] = ["list", "list", "count"]
    plan = Plan(kind, rng.choice(operations))
    for fact, inward in edges:
        if fact.low is None or fact.high is None:
            negated = bool(plan.links) and fact.relation not in ("is a", "variety of") and rng.random() < 0.15
            link = Link(fact.relation, (fact.subject if inward else fact.object,), inward, negated)
            crop = name_of(fact.object) if fact.relation == "affects" and not (inward or negated) else plan.crop
            plan = replace(plan, links=(*plan.links, link), crop=crop)
        elif not plan.ranked_by and rng.random() < 0.45:
            extreme: Operation = "lowest" if rng.random() < 0.5 else "highest"
            plan = replace(plan, operation=extreme, ranked_by=fact.relation, top=rng.choice([1, 1, 1, 2, 3, 5]))
        elif rng.random() < 0.12:
            between = Bound(fact.relation, "ge", fact.low), Bound(fact.relation, "le", fact.high + 2)
            plan = replace(plan, bounds=plan.bounds + between)
        else:
            comparison = rng.choice(COMPARISONS)
            plan = replace(plan, bounds=(*plan.bounds, Bound(fact.relation, comparison, fact.high)))
    return plan
