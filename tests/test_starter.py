"""The starter knowledge keeps its promises of breadth, depth and honesty."""

import csv
from collections import defaultdict

import pytest

from fieldassist.safety.pesticides import actives_in
from fieldassist.text import words
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources


@pytest.fixture(scope="module")
def tables():
    return compile_sources([STARTER])


@pytest.fixture(scope="module")
def pairs(tables):
    relations = defaultdict(set)
    for fact in tables.facts:
        if fact.crop:
            relations[fact.crop, fact.subject].add(fact.relation)
    return relations


def test_breadth(pairs):
    assert len(pairs) >= 600
    assert len({crop for crop, _ in pairs}) >= 35


def test_every_pair_has_a_cause_signs_conditions_scouting_and_advice(pairs):
    needed = {"symptom", "favoured by", "scouted by", "managed by", "prevented by"}
    assert [pair for pair, own in pairs.items() if not (needed <= own and own & {"caused by", "results from"})] == []


def test_look_alikes_are_problems_of_the_same_crop(tables, pairs):
    assert [
        fact for fact in tables.facts if fact.relation == "looks like" and (fact.crop, fact.object) not in pairs
    ] == []


def test_it_is_marked_as_model_written_and_unreviewed(tables):
    assert all(fact.source.startswith("model-written") and not fact.reviewed for fact in tables.facts)


def test_it_names_no_synthetic_active_and_every_spray_has_a_caution(tables):
    assert tables.labels == []
    assert {active for fact in tables.facts for active in actives_in(fact.full_text)} == set()
    assert all(fact.caution for fact in tables.facts if fact.relation == "treated with")


def test_no_sentence_is_copied_from_the_references(tables, data):
    def runs(text):
        said = [word.text for word in words(text) if word.text.isalpha()]
        return {tuple(said[at : at + 9]) for at in range(len(said) - 8)}

    theirs = set()
    for name in ("plantvillage.csv", "staples.csv"):
        with (data / "knowledge" / name).open(encoding="utf-8", newline="") as file:
            theirs.update(*(runs(cell) for row in csv.reader(file) for cell in row))
    assert [fact.text for fact in tables.facts if runs(fact.text) & theirs] == []
