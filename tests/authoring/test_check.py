"""What `check` finds: names, units, label tables, and rates typed into advice."""

import pytest

from fieldassist.safety.pesticides import label_figure_in

FACTS = "crop|subject|relation|object|source\n"
LABELS = "product|crop|target|country|rate|pre-harvest interval|actives|action|source\n"


def test_all_faults_come_at_once(author):
    rows = {
        "potatoo|late blight|symptom|Rot.": 'crop "potatoo" is not known (did you mean "potato"?)',
        "potato|late blight|looks like|silver scurf": 'no row describes "silver scurf"',
        "|pink rot|alias|water rot": 'no row describes "pink rot"',
        "potato|early blight|alias|potato murrain": "already names late blight",
        "potato|early blight|alias|Late Blight": "already names late blight",
        "|tomato|alias|spud": "already names potato",
        "potato|late bligth|symptom|Rot.": 'nearly "late blight"',
        "potato|blight, early|symptom|Rot.": 'nearly "early blight"',
        "potato|late blight|manged by|Burn it.": 'nearly "managed by"',
        "|zineb|is a|banned pesticide": "bans nothing",
        "|tomato|temperature|65-80 °F": 'the unit "°F"',
        "|tomato|days to harvest|90": "no unit",
        "|tomato|soil pH|65": "cannot be",
        "|tomato|soil pH|7-6": "backwards",
        "|tomato|soil pH|neutral": "no number",
        "tomato|late blight|affects|potato": "holds for tomato",
        "potato|late blight|symptom|": "object may not be blank",
    }
    faults = author.faults(author.base, author.table(FACTS + "".join(f"{row}|s\n" for row in rows)))
    assert len(faults) == len(rows)
    for line, cause in enumerate(rows.values(), start=2):
        assert cause in faults[line]


def test_names_that_differ_can_be_declared_so(author):
    rows = "potato|late slight|symptom|Rot.|s\n"
    assert author.faults(author.base, author.table(FACTS + rows))
    assert not author.warnings(author.base, author.table(f"{FACTS}{rows}|late slight|is not|late blight|s"))


def test_doubts_are_warnings(author):
    rows = """tomato|leaf mould|symptom|Fur.|s
        tomato|leaf moulld|symptom|Fur.|s
        |pink rot|symptom|Ooze.|s
        |tomato|yield|40 t/ha|s
        |potato|yield|about forty|s"""
    warnings = author.warnings(author.base, author.table(FACTS + rows))
    assert sorted(warnings) == [3, 4, 6]
    assert "affects no crop" in warnings[4]


def test_an_own_relation_has_one_unit(author):
    path = author.table(f"{FACTS}|tomato|height|2 m|s\n|potato|height|60 cm|s")
    assert 'the unit "cm"' in author.faults(author.base, path)[3]


@pytest.mark.parametrize(
    "advice",
    [
        "Spray mancozeb at 2.5 g/L.",
        "Apply Examplex at 2 kg per hectare.",
        "Put 30 ml in a 15 L knapsack.",
        "Apply Examplex 0,25 %.",
        "Apply 1.5 kg a.i./ha.",
        "Spray two percent neem oil.",
        "Spray twice, 14 days apart.",
        "Do not harvest for a week after spraying.",
        "Keep out of the sprayed field for 48 hours.",
        "PHI: 7",
        "Pulvériser 2 L par hectare.",
        "每亩用代森锰锌100克",
    ],
)
def test_a_rate_or_interval_in_advice_is_a_fault(author, advice):
    tables = [
        f"{FACTS}potato|late blight|managed by|{advice}|s",
        f"crop|subject|relation|object|caution|source\npotato|late blight|managed by|Act.|{advice}|s",
        f"crop|subject|relation|object|text|source\npotato|late blight|local tip|tip|{advice}|s",
        f"crop|problem|management|source\npotato|late blight|Rogue first. {advice}|s",
    ]
    for table in tables:
        assert "pesticide rate or interval" in author.faults(author.base, author.table(table))[2]


@pytest.mark.parametrize(
    "row", ["potato|late blight|dose|2 kg/ha", "|Examplex|dosage|2 kg/ha", "|potato|fertiliser|Add mancozeb 2 kg/ha."]
)
def test_a_rate_cannot_pass_as_an_attribute_or_fertiliser(author, row):
    assert "pesticide rate" in author.faults(author.base, author.table(f"{FACTS}{row}|s"))[2]


def test_other_numbers_are_no_rates(author):
    for text in ("Rotate for 3 years.", "Stop watering 2 weeks before harvest.", "Spray when 5% of plants wilt."):
        assert not label_figure_in(text)
    tables = author.over_base(f"{FACTS}|potato|fertiliser|Give 80 kg/ha of urea.|s\n|potato|yield|9000 kg/ha|s")
    assert {"fertiliser", "yield"} <= {fact.relation for fact in tables.facts}


def test_a_label_row_keeps_its_words_and_its_blanks(author):
    tables = author.over_base(f"{LABELS}Examplex|spud|potato murrain|Kenya|1,5-2 kg/ha||zineb; maneb||Register")
    (use,) = tables.labels
    assert (use.crop, use.target, use.rate, use.pre_harvest_interval) == ("potato", "late blight", "1.5-2 kg/ha", "")
    assert {"product:Examplex", "active:zineb", "active:maneb"} <= {name.entity for name in tables.names}


def test_faults_in_label_rows(author):
    rows = {
        "A|potato|late blight|Kenya|2 kg/ha|7 days": "",
        "A|potato|late blight|Kenya|3 kg/ha|7 days": "row 2 gives other figures",
        "B|potato|late blight|Kenya|2|7 days": "has no unit",
        "C|potato|late blight|Kenya|2 kg|7 days": "per what",
        "D|potato|late blight|Kenya|2 kg/ha|7": "has no unit",
        "E|potato|late blight|Kenya|7 days|2 kg/ha": "per what",
        "F|potato|late blight|Kenya||7 kg": "is no time",
        "G|potato|late blight|Kenya|1,500 g/ha|": "ambiguous",
        "H|potato|late blihgt|Kenya||": 'did you mean "late blight"',
        "I|potato|late blight|||": "country may not be blank",
    }
    faults = author.faults(author.base, author.table(LABELS + "".join(f"{row}|||s\n" for row in rows)))
    assert sorted(faults) == list(range(3, 12))
    for line, cause in enumerate(rows.values(), start=2):
        assert cause in faults.get(line, "")
    unknown = author.table(f"{LABELS}A|potato|late blight|Kenya|2 kh/ha||||s")
    assert "not one that I know" in author.warnings(author.base, unknown)[2]


def test_a_later_source_replaces_or_removes_a_label_row(author):
    rows = [f"{product}|potato|late blight|Kenya|" for product in "AB"]
    register = author.table(LABELS + "".join(f"{row}2 kg/ha|7 days|||s\n" for row in rows), "register.tsv")
    ours = author.table(f"{LABELS}{rows[0]}1 kg/ha||||s\n{rows[1]}|||remove|s")
    (use,) = author.compile(author.base, register, ours).labels
    assert (use.product, use.rate, use.pre_harvest_interval) == ("A", "1 kg/ha", "")


def test_products_and_countries_that_could_be_mistaken_are_warned_of(author):
    rows = [("Aba 1.8 EC", "Kenya"), ("Aba 18 EC", "KENYA"), ("Other", "Kenia")]
    path = author.table(LABELS + "".join(f"{name}|potato|late blight|{country}|||||s\n" for name, country in rows))
    assert sorted(author.warnings(author.base, path)) == [3, 4]
    assert [(use.product, use.country) for use in author.compile(author.base, path).labels[:2]] == [
        ("Aba 1.8 EC", "Kenya"),
        ("Aba 18 EC", "Kenya"),
    ]
