"""Questions about sets and numbers are answered from a query's result."""

import itertools
import random

import pytest

from fieldassist.knowledge.graph import compile_plan
from fieldassist.knowledge.plans import Link, Plan
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist_export.questions.plan_pairs import plan_pairs
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

VARIETIES = {
    "Quillon": ("100 days", "resists", "7.1 mm"),
    "Marrowby": ("105 days", "susceptible to", "5.2 mm"),
    "Tessaly": ("130 days", "resists", "6.0 mm"),
}


@pytest.fixture(scope="module")
def farm(assistant_on, tmp_path_factory):
    folder = tmp_path_factory.mktemp("varieties")
    rows = ["subject,relation,object,source", "rice,fertiliser,Give 80 kg of urea per ha in three splits.,Farm notes"]
    for name, (days, reaction, grain) in VARIETIES.items():
        facts = {"variety of": "rice", "days to harvest": days, reaction: "blast", "grain length": grain}
        rows += [f"{name},{relation},{value},fictional" for relation, value in facts.items()]
    (folder / "varieties.csv").write_text("\n".join(rows))
    return assistant_on([STARTER / "groups.tsv", STARTER / "crops" / "rice.tsv", folder])


def names(answer):
    return sorted(found.name for found in answer.candidates)


def test_a_list(assistant):
    answer = assistant.ask("which tomato diseases are spread by whitefly?")
    assert "tomato yellow leaf curl virus" in names(answer)
    assert {(fact.crop, fact.relation) for fact in answer.facts} == {("tomato", "spread by")}
    assert "count" not in answer.to_json()


def test_a_count(assistant):
    answer = assistant.ask("how many rusts attack wheat?")
    assert (answer.to_json()["count"], names(answer)) == (3, ["leaf rust", "stem rust", "stripe rust"])


def test_an_extreme_keeps_its_ties(assistant):
    facts = compile_sources([STARTER]).facts
    cereals = {fact.subject for fact in facts if fact.object == "group:cereal"}
    lows = {fact.subject[5:]: fact.low for fact in facts if fact.relation == "soil pH" and fact.subject in cereals}
    expected = sorted(crop for crop, low in lows.items() if low == min(lows.values()))
    assert names(assistant.ask("which cereal stands the lowest pH?")) == expected


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("varieties under 110 days that resist blast", ["Quillon"]),
        ("which varieties are susceptible to blast?", ["Marrowby"]),
        ("which rice varieties do not resist blast?", ["Marrowby"]),
        ("which variety has the highest grain length?", ["Quillon"]),
        ("rice varieties with a grain length of 6 mm or more", ["Quillon", "Tessaly"]),
        ("which varieties take between 101 and 120 days?", ["Marrowby"]),
        ("which varieties resist sheath blight?", []),
    ],
)
def test_plans_over_relations_from_it(farm, question, expected):
    answer = farm.ask(question)
    assert (answer.status, names(answer)) == ("answered", expected)


@pytest.mark.parametrize("question", ["which varieties resist zorblax?", "which varieties mature in under 15 weeks?"])
def test_a_condition_is_never_dropped(farm, question):
    answer = farm.ask(question)
    assert (answer.status, answer.candidates) == ("unknown", [])


def test_regional_intents_answer_from_its_tables(farm, assistant):
    assert "80 kg of urea" in farm.ask("fertiliser dose for paddy", facts_only=True).answer
    assert assistant.ask("varieties under 110 days that resist blast").status == "unknown"


def test_text_never_becomes_cypher():
    hostile = "x') DETACH DELETE x //"
    query, parameters = compile_plan(Plan(hostile, links=(Link(hostile, (hostile,)),), crop=hostile))
    assert query == compile_plan(Plan("crop", links=(Link("is a", ("y",)),), crop="rice"))[0]
    assert hostile in parameters.values()


def test_generated_pairs_execute(farm):
    knowledge = farm.parts.knowledge
    facts = list(Snapshot(farm.home.snapshot_file(knowledge.manifest.id)).rows("facts", Fact))
    pairs = list(itertools.islice(plan_pairs(knowledge, facts, random.Random(0)), 240))
    assert all(example.intent == plan.operation and "{" not in example.text for example, plan in pairs)
    assert all(map(knowledge.graph.execute, {plan for _, plan in pairs}))
    assert "susceptible to" in {link.relation for _, plan in pairs for link in plan.links}
