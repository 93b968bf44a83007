"""Label sheets, the table of names, and the French export."""

import csv
from datetime import date, timedelta
from pathlib import Path

import pytest
import xlsxwriter

from fieldassist.knowledge.changes import changes
from kg_snapshot.registers import ephy, french
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources, compile_with_warnings

SHEET = "product|registration|crop|target|country|rate|status|last day of use|register date|source\n"
USES = (
    "numero AMM;nom produit;mentions;Substances actives;identifiant usage lib court;identifiant usage; date decision;"
    "etat usage;dose retenue;dose retenue unite;delai avant recolte jour;nombre max d'application;date fin utilisation;"
    "condition emploi;ZNT aquatique (en m);ZNT arthropodes non cibles (en m);ZNT plantes non cibles (en m);mentions;\n"
)
PRODUCTS = (
    "numero AMM;nom produit;seconds noms commerciaux;Substances actives;Etat d’autorisation;"
    "Date de retrait du produit\n"
    "9000001;FICTOL;FICTOL PRO | FAUXOL;fictazolé (Fictazole) 250.0 g/L;AUTORISE;\n"
    "9000002;VIEUXOL;;soufre (Sulphur) 80.0 %;RETIRE;01/02/2016\n"
)


def use(name="Pomme de terre*Trt Part.Aer.*Mildiou(s)", conditions="", state="Autorisé", dose="1.125", number=9000001):
    return f"{number};FICTOL;;;{name};0123;03/10/2018;{state};{dose};L/ha;;3;31/12/2030;{conditions};5.0;;;;\n"


@pytest.fixture
def imported(author):
    crops = author.table("crop|problem|source\ntomato|late blight|s\neggplant|late blight|s", "crops.tsv")

    def imported(*uses, more=()):
        files = author.file(USES + "".join(uses), "uses.csv"), author.file(PRODUCTS, "products.csv")
        tables, warnings = compile_with_warnings([author.base, crops, *files, *more])
        return [row for row in tables.labels if row.listed_as], " ".join(warning.message for warning in warnings)

    return imported


def test_a_use_keeps_the_registers_words_and_its_blanks(imported):
    (row,), _ = imported(use(conditions="Uniquement sous abri. Intervalle minimum entre les applications : 7 jours"))
    assert (row.crop, row.target, row.rate, row.other_names) == (
        "potato",
        "late blight",
        "1.125 L/ha",
        "FICTOL PRO; FAUXOL",
    )
    assert (row.pre_harvest_interval, row.pre_harvest, row.re_entry) == ("", None, None)
    assert (row.application_limit, row.between_applications, row.last_day) == (3, timedelta(7), "2030-12-31")
    assert (row.active_names, row.buffer_zones) == (["Fictazole"], "ZNT aquatique: 5 m")
    assert row.conditions.startswith("Uniquement sous abri.")


def test_a_use_is_withdrawn_by_its_own_state_or_by_its_products(imported):
    rows, _ = imported(use(state="Retrait", dose="0.0"), use(number=9000002))
    assert [(row.withdrawn, row.rate) for row in rows] == [(True, ""), (True, "1.125 L/ha")]
    assert rows[1].groups == {"FRAC M2"}


@pytest.mark.parametrize(
    ("conditions", "scope"),
    [
        ("Uniquement sous abri.", {"tomato": "late blight", "eggplant": ""}),
        ("Uniquement sur aubergine.", {"eggplant": ""}),
        ("Sur tomates : 2 applications.", {"tomato": "late blight"}),
        ("Non autorisé sur tomate.", {"eggplant": ""}),
        ("Uniquement sur cultures sous abri sauf tomate", {"eggplant": ""}),
        ("Uniquement sur céleri-rave.", {"": ""}),
        ("Uniquement contre Phytophthora capsici.", {"tomato": "", "eggplant": ""}),
    ],
)
def test_conditions_narrow_a_use(imported, conditions, scope):
    rows, _ = imported(use("Tomate - Aubergine*Trt Part.Aer.*Mildiou(s)", conditions))
    assert {row.crop: row.target for row in rows} == scope


def test_what_is_not_mapped_is_reported_and_can_be_mapped(imported, author):
    uses = use("Tomates*Trt Sol*Mildou"), use("Patate*Trt Sol*Mildiou(s)")
    rows, report = imported(*uses)
    assert [(row.crop, row.target) for row in rows] == [("tomato", ""), ("", "")]
    assert 'the crop "Patate" is not mapped' in report
    assert "Mildou (1)" in report
    names = author.table("register name|crop|problem\nPatate|spud|\nMildou||late blight", "names.tsv")
    rows, report = imported(*uses, more=[names])
    assert [(row.crop, row.target) for row in rows] == [("tomato", "late blight"), ("potato", "late blight")]
    assert "not mapped" not in report


def test_faults_in_the_export_are_reported_by_row(author):
    rows = [use(state="En cours"), use(dose="un"), use().replace("31/12", "12/31"), "9000001;FICTOL\n"]
    assert sorted(author.faults(author.base, author.file(USES + "".join(rows)))) == [2, 3, 4, 5]
    assert "lacks: condition emploi" in author.faults(author.file(USES.replace("condition emploi", "x") + use()))[1]


@pytest.mark.parametrize(
    "text",
    [
        "Intervalle entre les applications : 14 jours (ou 7 si application précoce)",
        "Intervalle entre applications : 7 jours. Sous abri : intervalle entre applications : 10 jours",
    ],
)
def test_an_interval_with_cases_is_left_to_the_reader(text):
    assert french.interval(text) == ""


def test_the_built_in_names_are_the_starters_own():
    known = {name.entity for name in compile_sources([STARTER]).names}
    with ephy.NAMES.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    used = {f"{kind}:{name}" for row in rows for kind in ("crop", "problem") for name in row[kind].split("; ") if name}
    assert used - known == {"crop:none"}


def test_the_official_tables(author, data):
    folder = data / "knowledge" / "registers"
    crops = author.table("crop|problem|source\napple|apple scab|s\ncarrot|aphids|s", "crops.tsv")
    mapping = (Path(__file__).parents[2] / "docs" / "examples" / "ephy.toml").read_text(encoding="utf-8")
    tables = author.compile(crops, *folder.glob("*_utf8*.csv"), mapping=mapping)
    (scab,) = [row for row in tables.labels if row.target == "apple scab"]
    assert (scab.registration, str(scab.dose), scab.growth_stages) == (
        "2250161",
        "5 g/10 m²",
        "from BBCH 91 to BBCH 53",
    )
    assert not [row for row in tables.labels if row.crop == "carrot"]  # each is for celeriac and the like only
    assert [row.withdrawn for row in tables.labels if row.registration == "8800006"] == [True]
    assert ("hydroxyde de cuivre", "active:Copper compounds") in {(name.name, name.entity) for name in tables.names}
    assert tables.facts[-1].object == "date:2026-02-01"


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        ("potato|late blight|Kenya|1 gal/acre|||", "US or imperial"),
        ("potato|late blight|Kenya|2-1 L/ha|||", "backwards"),
        ("potato|late blight|Kenya|0 L/ha|||", "more than zero"),
        ("potato|late blight|Kenya||revoked||", "status must be"),
        ("potato|late blight|Kenya|||03/04/2026|", "is no date"),
        ("potato|late blight|Kenya||||2999-01-01", "has not come yet"),
        ("*|*|Kenya||||", "withdraws a whole product"),
    ],
)
def test_faults_in_a_sheet(author, cells, fault):
    assert fault in author.faults(author.base, author.table(f"{SHEET}Fictol|F-1|{cells}|s"))[2]


def test_a_withdrawal_takes_every_use_along_and_cannot_miss(author, build):
    first = author.table(f"{SHEET}Fictol|F-1|potato|late blight; early blight|USA|1 pt/acre||||s", "first.tsv")
    near = author.table(f"{SHEET}Fictol|F-1|potato|late blight|USA||withdrawn|||s", "near.tsv")
    assert "still offers this use" in author.faults(author.base, first, near)[2]
    whole = author.table(f"{SHEET}Fictol|F-1|*|*|USA||withdrawn|||s", "whole.tsv")
    before, after = author.compile(author.base, first), author.compile(author.base, first, whole)
    assert str(before.labels[0].dose) == "1 US pt/acre"
    assert all(row.withdrawn for row in after.labels)
    assert [line.split(":")[0] for line in changes(build(before, "old"), build(after, "new"))] == [
        "Label withdrawn"
    ] * 2


def test_a_workbooks_date_cells_serve_as_dates(author):
    with xlsxwriter.Workbook(path := author.folder / "labels.xlsx", {"default_date_format": "dd/mm/yy"}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, SHEET.strip().split("|"))
        sheet.write_row(1, 0, ["Fictol", "F-1", "potato", "late blight", "Kenya", "", "", date(2026, 4, 3), "", "s"])
    assert author.compile(author.base, path).labels[0].last_day == "2026-04-03"
