"""Mapping files, on tables of our own and on other people's."""

from pathlib import Path

import pytest

from fieldassist import FieldassistError
from fieldassist.knowledge.records import Name
from kg_snapshot.mapping import read_mappings

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
FRENCH = """
file = "own.csv"
encoding = "cp1252"
decimal = ","
blank = ["n.d."]
values.source = "Fiches"
columns = { subject = "Culture", relation = "Mesure", object = "{Valeur} {Unité}" }
rename.relation = { Pluie = "rainfall" }
only."État" = ["validé"]
"""


def example(name):
    return (EXAMPLES / name).read_text(encoding="utf-8")


def test_a_mapping_fits_headers_encoding_and_words(author):
    rows = "Culture;Mesure;Valeur;Unité;État;Note\ntomato;PLUIE;1.200,5;mm;Validé;\npotato;Pluie;5;mm;brouillon;\n"
    path = author.file(rows.encode("cp1252"))
    (fact,) = (fact for fact in author.compile(author.base, path, mapping=FRENCH).facts if fact.source == "Fiches")
    assert (fact.subject, fact.relation, fact.low, fact.unit) == ("crop:tomato", "rainfall", 1200.5, "mm")
    assert "not read: Note" in author.warnings(author.base, path, mapping=FRENCH)[1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Culture;Mesure;Valeur;Unité;État\ntomato;Pluie;5;n.d.;validé\n".encode("cp1252"), "Unité is blank"),
        ("Culture;Mesure;Valeur;Unité;État\ntomato;Pluie;5.5;mm;validé\n".encode("cp1252"), "decimal mark"),
        ("Culture;Mesure;Valeur;État\n".encode("cp1252"), 'names the column "Unité"'),
        ("Culture;Mesure;Valeur;Unité;État\n".encode(), "this file is UTF-8"),
    ],
)
def test_a_table_that_does_not_fit_its_mapping_is_named(author, content, cause):
    assert cause in " ".join(author.faults(author.base, author.file(content), mapping=FRENCH).values())


@pytest.mark.parametrize("content", ['encoding = "klingon"', "colums = {}", "format = 2", "[table]", "not toml"])
def test_a_bad_mapping_is_refused(author, content):
    with pytest.raises(FieldassistError, match=r"mapping .* cannot be read"):
        read_mappings(author.file(content, "mapping.toml"))


def test_a_name_without_spaces_sheds_its_crop(author):
    rows = [
        ("草莓根腐病", "草莓"),
        ("草莓根腐病", "番茄"),
        ("草莓蚜", "草莓"),
        ("草莓白粉病", "草莓"),
        ("白粉病", "草莓"),
    ]
    table = "subject|relation|object|source\n" + "".join(f"{name}|affects|{crop}|s\n" for name, crop in rows)
    assert [name for name in author.compile(author.table(table)).names if name.crop] == [
        Name("根腐病", "problem:草莓根腐病", "草莓")
    ]


def test_the_chinese_graph_builds(author, data):
    tables = author.compile(data / "knowledge" / "cropdp-kg", mapping=example("cropdp/mapping.toml"))
    relations = {"affects", "symptom", "favoured by", "主要发生地", "危害部位", "温度为"}
    assert {fact.relation for fact in tables.facts} == relations
    assert all(fact.subject.startswith("problem:") for fact in tables.facts)
    assert Name("根腐病", "problem:草莓根腐病", "草莓") in tables.names


def test_ecocrop_shows_its_backward_ranges(author, data):
    faults = author.faults(data / "knowledge" / "ecocrop.csv", mapping=example("ecocrop.toml"))
    assert sorted(faults) == [49, 530, 616, 934]
    assert all("runs backwards" in message for message in faults.values())


def test_plantvillage_shows_the_rates_in_its_advice(author, data):
    faults = author.faults(data / "knowledge" / "plantvillage.csv", mapping=example("plantvillage.toml"))
    assert "pesticide rate" in faults[1441]
    assert len(faults) < 40


def test_a_researchers_workbook_and_csv_agree(author, data):
    mapping = """
    ignore = ["*"]
    columns = { subject = "trade name", source = "Reference" }
    relations = { contains = "active ingredient", "tried in" = "State", "trial year" = "studyYear" }
    """
    path = data / "knowledge" / "messy" / "soy_rust_fungicide_trials.csv"
    from_text, from_workbook = (author.compile(one, mapping=mapping) for one in (path, path.with_suffix(".xlsx")))
    assert len(from_text.facts) > 200
    assert from_text == from_workbook
