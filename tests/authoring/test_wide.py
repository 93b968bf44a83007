"""The wide table that people keep."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.text import words
from kg_snapshot.wide import joined, signs


def facts_of(author, **cells):
    row = {"crop": "spud", "problem": "Leaf curl", "source": "notes"} | cells
    tables = author.compile(author.base, author.file(json.dumps(row), "wide.jsonl"))
    return [fact for fact in tables.facts if fact.source == "notes" and fact.relation != "affects"]


def test_a_row_becomes_facts_on_its_crop(author):
    facts = facts_of(author, symptoms="Leaves roll; tips redden.", conditions="Warm. Dry.", management="Rogue them.")
    assert {(fact.crop, fact.subject) for fact in facts} == {("potato", "problem:Leaf curl")}
    assert [(fact.relation, fact.text, fact.rank) for fact in facts] == [
        ("symptom", "Leaves roll", 0),
        ("symptom", "Tips redden.", 1),
        ("favoured by", "Warm. Dry.", 0),
        ("managed by", "Rogue them.", 0),
    ]


@pytest.mark.parametrize(
    "cell",
    [
        "Burn the haulms. Never on a windy day.",
        "Spray with soap; not in flower.",
        "Do not:\n- water overhead\n- lift in the wet",
        "Dust with ash.\nBees are at risk.",
        "Arracher les plants. Sauf par temps humide.",
        "拔除病株。雨天不可操作。",
    ],
)
def test_advice_is_never_parted_from_its_caution(author, cell):
    (fact,) = facts_of(author, management=cell)
    assert [word.text for word in words(fact.text)] == [word.text for word in words(cell)]


def test_the_caution_column_goes_with_all_advice(author):
    facts = facts_of(
        author, symptoms="Leaves roll.", management="Use an insecticide.", prevention="Net.", caution="Care."
    )
    assert {(fact.relation, fact.caution) for fact in facts} == {
        ("symptom", ""),
        ("treated with", "Care."),
        ("prevented by", "Care."),
    }
    assert [(fact.relation, fact.text) for fact in facts_of(author, caution="Care.")] == [("warning", "Care.")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("Spots form. But not on fruit. Leaves fall.", ["Spots form. But not on fruit.", "Leaves fall."]),
        ("No rings; mould; or ooze. Stems snap.", ["No rings; mould; or ooze.", "Stems snap."]),
        ("Never seen:\n- rings\n- mould", ["Never seen: rings; mould"]),
        ("Spots of 2.5 mm, as with P. Infestans (wet; dark).", ["Spots of 2.5 mm, as with P. Infestans (wet; dark)."]),
        ("1. Leaves curl\n2. Stems\nsnap", ["Leaves curl", "Stems snap"]),
    ],
)
def test_signs_are_split_only_where_each_stands_alone(cell, expected):
    assert signs(cell) == expected


@given(st.lists(st.sampled_from(["Spots", "not", "rot.", "wilt;", "(a", "b)", "But", "x\nY", "2.5"]), min_size=1))
def test_splitting_loses_no_word(pieces):
    cell = " ".join(pieces)
    expected = [word.text for word in words(cell)]
    assert [word.text for word in words(" ".join(signs(cell)))] == expected
    assert [word.text for word in words(joined(cell))] == expected


def test_a_wide_table_brings_new_crops_but_not_misspelt_ones(author):
    assert facts_of(author, crop="teff", symptoms="Leaves roll.")[0].crop == "teff"
    path = author.table("crop|problem|symptoms|source\ntomatto|leaf curl|Leaves roll.|s")
    assert '"tomatto" is nearly "tomato"' in author.faults(author.base, path)[2]


def test_an_alias_may_not_name_another_row(author):
    path = author.table("crop|problem|aliases|source\nteff|rust|smudge|s\nteff|smudge||s")
    assert '"smudge" already names smudge' in author.faults(path)[2]
