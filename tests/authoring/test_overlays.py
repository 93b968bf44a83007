"""Laying sources over earlier ones: adding, correcting, removing, and what that does to review status."""

import pytest

from fieldassist.knowledge.records import Name

HEADER = "crop|subject|relation|object|caution|reviewed|action|replaces|source\n"


def said(tables, relation, subject="problem:late blight"):
    return [fact for fact in tables.facts if (fact.subject, fact.relation) == (subject, relation)]


def test_a_correction_keeps_the_place_of_what_it_replaces(author):
    old = said(author.compile(author.base), "symptom")[0]
    for name in ("dark patches spread on leaves", old.id):
        tables = author.over_base(f"{HEADER}spud|Potato murrain|symptom|Wet patches spread.||||{name}|ours")
        assert [(fact.text, fact.rank, fact.reviewed) for fact in said(tables, "symptom")] == [
            ("Wet patches spread.", 0, False),
            ("Tubers rot in store.", 1, False),
        ]


def test_a_local_figure_replaces_the_general_one_unreviewed(author):
    (fact,) = said(author.over_base(f"{HEADER}|potato|soil pH|5.5-6|||||ours"), "soil pH", "crop:potato")
    assert (fact.low, fact.source, fact.reviewed) == (5.5, "ours", False)


def test_a_reviewed_row_raises_no_other_fact(author):
    before = author.compile(author.base).facts
    after = author.over_base(f"{HEADER}potato|early blight|managed by|Mulch.||yes|||ours").facts
    assert [(fact.text, fact.reviewed) for fact in after if fact not in before] == [("Mulch.", True)]
    wide = author.over_base("crop|problem|management|reviewed|source\npotato|early blight|Mulch.|yes|ours").facts
    assert wide == after


@pytest.mark.parametrize("row", ["Pull up sick plants.||yes||", "Dig up sick plants.||yes||Pull up sick plants."])
def test_a_blank_keeps_the_caution_which_stays_unreviewed(author, row):
    (fact,) = said(author.over_base(f"{HEADER}potato|late blight|managed by|{row}|ours"), "managed by")
    assert (fact.caution, fact.reviewed, fact.source) == ("Do not compost them.", False, "ours")


@pytest.mark.parametrize(("typed", "caution"), [("Do not compost them.", "Do not compost them."), ("none", "")])
def test_a_row_that_speaks_to_the_caution_can_review_the_fact(author, typed, caution):
    tables = author.over_base(f"{HEADER}potato|late blight|managed by|Pull up sick plants.|{typed}|yes|||ours")
    assert [(fact.caution, fact.reviewed) for fact in said(tables, "managed by")] == [(caution, True)]


def test_removing_one_fact_or_all_of_a_relation(author):
    tables = author.over_base(f"{HEADER}potato|late blight|symptom|Dark patches spread on leaves.|||remove||ours")
    assert [(fact.text, fact.rank) for fact in said(tables, "symptom")] == [("Tubers rot in store.", 0)]
    rows = "potato|late blight|symptom|It smells.|||||ours\npotato|late blight|symptom|*|||remove||ours"
    assert [fact.text for fact in said(author.over_base(HEADER + rows), "symptom")] == ["It smells."]


@pytest.mark.parametrize("row", ["potato|early blight|*|*", "|early blight|affects|potato"])
def test_a_problem_leaves_one_crop_with_its_aliases_and_mentions(author, row):
    tables = author.over_base(f"{HEADER}{row}|||remove||ours")
    assert {fact.crop for fact in tables.facts if "problem:early blight" in (fact.subject, fact.object)} == {"tomato"}
    assert [name.name for name in tables.names if name.entity == "problem:early blight"] == ["early blight"]


def test_a_crop_can_lose_all_its_problems_and_keep_its_name(author):
    tables = author.over_base(f"{HEADER}potato|*|*|*|||remove||ours")
    assert not [fact for fact in tables.facts if fact.crop == "potato"]
    names = {name.name for name in tables.names}
    assert "potato" in names
    assert "late blight" not in names


def test_an_alias_can_move_to_another_problem(author):
    rows = "potato|late blight|alias|target spot|||||ours\npotato|early blight|alias|target spot|||remove||ours"
    names = author.over_base(HEADER + rows).names
    assert [name for name in names if name.name == "target spot"] == [
        Name("target spot", "problem:late blight", "potato")
    ]


def test_removing_what_is_not_there_is_a_fault_that_shows_what_is(author):
    rows = "potato|late blight|symptom|Tubers rot.|||remove||s\npotato|late blight|alias|murrain|||remove||s"
    faults = author.faults(author.base, author.table(HEADER + rows))
    assert "Tubers rot in store." in faults[2]
    assert "no alias" in faults[3]


def test_one_source_may_not_give_a_fact_two_cautions(author):
    rows = "".join(
        f"potato|late blight|managed by|Burn it.|{caution}||||s\n" for caution in ("Not in wind.", "Gloves.")
    )
    assert "another caution" in author.faults(author.base, author.table(HEADER + rows))[3]
