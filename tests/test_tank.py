"""The calculator's arithmetic and its questions, with no register."""

import json
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from fieldassist.knowledge.records import LabelUse
from fieldassist.measures.numbers import plain, read_number, shown
from fieldassist.measures.units import Customs, read_amount
from fieldassist.tank import Order, TankError, Unclear, calculate, excess
from fieldassist.understanding.conversation import picked
from fieldassist.understanding.measuring import measures_in

# Our spelling, and Pint's. Pint's own acre is the survey acre.
VOLUMES = {
    "ml": "milliliter",
    "L": "liter",
    "hl": "hectoliter",
    "US fl oz": "fluid_ounce",
    "US pt": "pint",
    "US qt": "quart",
    "US gal": "gallon",
    "imperial fl oz": "imperial_fluid_ounce",
    "imperial pint": "imperial_pint",
    "imperial gallons": "imperial_gallon",
}
MASSES = {"mg": "milligram", "g": "gram", "kg": "kilogram", "lb": "pound", "oz by weight": "ounce"}
AREAS = {"m²": "meter**2", "ha": "hectare", "acres": "43560 foot**2", "sq ft": "foot**2", "square yards": "yard**2"}
numbers = st.integers(1, 99_999).map(lambda hundredths: f"{hundredths / 100:.2f}")


def amounts(units):
    return st.tuples(numbers, st.sampled_from(list(units))).map(" ".join)


@st.composite
def mixes(draw):
    product = draw(amounts(["ml", "g", "US fl oz", "oz by weight"]))
    order = Order(
        rate=f"{product}/{draw(st.sampled_from(['ha', 'acre', '100 L', '100 US gal']))}",
        tank=draw(st.tuples(st.integers(1, 999), st.sampled_from(["L", "US gal"])).map("{0[0]} {0[1]}".format)),
        area=draw(amounts(AREAS)),
        water=f"{draw(st.integers(60, 999))} {draw(st.sampled_from(['L/ha', 'L/acre', 'US gal/acre']))}",
    )
    return order, calculate(order)


class OneRow:
    """A register of one use."""

    def __init__(self, **fields):
        self.use = LabelUse("u", "Fictol", "potato", "late blight", "Freedonia", "s", **fields)

    def row(self, use_id):
        return self.use

    def objection(self, use):
        return ""

    def notices(self, uses):
        return []

    def mix(self, **fields):
        return calculate(Order(row="u", **fields), self)


def asked(order):
    with pytest.raises(Unclear) as raised:
        calculate(order)
    return raised.value


def test_every_unit_has_the_size_that_pint_gives_it():
    units = pytest.importorskip("pint").UnitRegistry()
    for spellings, base in ((VOLUMES, "liter"), (MASSES, "kilogram"), (AREAS, "meter**2")):
        for ours, theirs in spellings.items():
            assert float(read_amount(f"1 {ours}", Customs()).size) == pytest.approx(units(theirs).m_as(base), rel=1e-12)


def test_a_worked_example():
    mix = calculate(Order(product="Fictol", rate="1.5 L/ha", tank="15 L", water="200 L/ha", area="1 ha"))
    assert mix.sections()["Mix"] == [
        "Each full tank: 112.5 ml of Fictol, made up with water to 15 L.",
        "Tanks: 13 full and a part tank.",
        "Last part tank: 37.5 ml of Fictol, made up with water to 5 L.",
        "Total for 1 ha: 1.5 L of Fictol in 200 L of spray.",
    ]
    assert mix.sections()["Working"][:2] == [
        "One tank covers 15 L ÷ 200 L/ha = 0.075 ha.",
        "Product in it: 0.075 ha × 1.5 L/ha = 112.5 ml.",
    ]


@given(mixes())
def test_the_tanks_add_up_to_the_total_and_the_total_to_the_rate(made):
    _, mix = made
    last, last_water = (amount.size if amount else 0 for amount in (mix.last_tank, mix.last_water))
    assert mix.full_tanks * mix.per_tank.size + last == mix.total.size
    assert mix.full_tanks * mix.tank.size + last_water == mix.total_water.size == mix.area.size * mix.water.most
    assert 0 <= last_water < mix.tank.size
    basis = mix.area if mix.rate.per.unit.kind == "area" else mix.total_water
    assert mix.total.size == mix.rate.most * basis.size
    assert {mix.per_tank.unit.kind, mix.total.unit.kind} == {mix.rate.unit.kind}


@given(mixes(), st.integers(1, 999))
def test_another_tank_changes_neither_the_strength_nor_the_total(made, litres):
    order, mix = made
    other = calculate(replace(order, tank=f"{litres} L"))
    assert (other.strength, other.total.size) == (mix.strength, mix.total.size)


@given(mixes())
def test_an_order_put_as_a_question_is_read_back(made):
    order, mix = made
    question = f"how much at a rate of {order.rate} for a {order.tank} tank, {order.area}, water {order.water}?"
    again = calculate(Order(**measures_in(question).fields))
    assert (again.per_tank, again.total) == (mix.per_tank, mix.total)


@given(st.fractions(Fraction(1, 10**4), 10**7))
def test_a_dose_is_never_rounded_up(value):
    assert value * Fraction(999, 1000) <= Fraction(shown(value, down=True)) <= value


@given(amounts(["ml", "L", "US fl oz"]), st.sampled_from(["ha", "acre", "100 L"]), st.integers(100, 999))
def test_no_mix_passes_the_labels_rate(product, basis, water):
    order = {"rate": f"{product}/{basis}", "tank": "15 L", "area": "1 ha", "water": f"{water} L/ha"}
    try:
        wanted = calculate(Order(**order)).total.size
    except TankError:
        assume(False)
    if wanted <= 2:
        assert OneRow(rate="1-2 L/ha").mix(**order).total.size == wanted
    else:
        with pytest.raises(TankError, match="over the label's rate"):
            OneRow(rate="1-2 L/ha").mix(**order)


@given(amounts(VOLUMES), amounts(MASSES), st.booleans())
def test_mass_and_volume_never_mix(volume, mass, swap):
    label, typed = (mass, volume) if swap else (volume, mass)
    with pytest.raises(TankError, match="cannot be turned into the other"):
        OneRow(rate=f"{label}/ha").mix(rate=f"{typed}/ha", tank="15 L", water="200 L/ha")


@given(
    st.lists(st.sampled_from([*"0159.,/- %½", "L", "ha", "gal", "half", "bigha", " per ", "tank", "=", "٣"])).map(
        "".join
    )
)
def test_any_text_in_any_field_gives_a_mix_or_a_message(text):
    good = Order(rate="2 L/ha", tank="15 L", water="200 L/ha", area="1 bigha", local_area="2000 m2")
    orders = [replace(good, **{field: text}) for field in ("rate", "tank", "water", "area", "local_area", "form")]
    for order in [*orders, Order(**measures_in(text).fields)]:
        try:
            assert calculate(order).per_tank.size > 0
        except TankError as error:
            assert str(error)


@pytest.mark.parametrize(
    ("fields", "field", "outcomes"),
    [
        ({"tank": "1,500 L"}, "tank", {"1500": "3 L", "1.5": "3 ml"}),
        ({"rate": "1.125 ml/L"}, "rate", {"1.125": "11.25 ml"}),
        ({"tank": "2 200 L"}, "tank", {"2200": "4.4 L", "200": "400 ml"}),
        ({"tank": "1 gallon"}, "system", {"US": "7.571 ml", "imperial": "9.092 ml"}),
        ({"rate": "0.2%"}, "form", {"liquid": "20 ml", "solid": "20 g"}),
        ({"rate": "1 oz per 10 L"}, "form", {"solid": "1 oz by weight"}),
        ({"rate": "2-3 ml/L"}, "rate", {"2 ml/L": "20 ml", "3 ml/L": "30 ml"}),
        ({"tank": "15"}, "tank", {"15 L": "30 ml"}),
        ({"rate": "1 L/ha", "water": "200 L"}, "water", {"200 L per ha": "50 ml"}),
        ({"rate": "1 L/ha"}, "water", {}),
        ({"area": "2 bighas", "water": "200 L/ha"}, "local_area", {}),
        ({"rate": "2 caps per tank"}, "rate", {}),
        ({"rate": "100 g a.i./ha"}, "rate", {}),
        ({"rate": "2 g/kg"}, "rate", {}),
        *(
            ({"tank": tank}, "tank", {})
            for tank in ("", "0 L", "-15 L", "15 kg", "15-20 L", "1e3 L", "9" * 5000 + " L")
        ),
    ],
)
def test_what_is_missing_or_has_two_meanings_is_asked(fields, field, outcomes):
    doubt = asked(replace(Order(rate="2 ml/L", tank="10 L"), **fields))
    assert doubt.field == field
    assert {label: str(calculate(doubt.options[label]).per_tank) for label in outcomes} == outcomes


@pytest.mark.parametrize("size", ["0.25 acre", "4 bighas = 1 acre", "an acre is four bigha", "a quarter of an acre"])
def test_a_local_unit_may_be_given_either_way_round(size):
    order = Order(rate="1 L/acre", tank="10 L", water="100 L/acre", area="2 bigha", local_area=size)
    assert str(calculate(order).total) == "500 ml"
    assert asked(replace(order, local_area="4 to an acre")).field == "local_area"
    with pytest.raises(TankError, match="one local unit"):
        calculate(replace(order, water="10 L/kanal"))


@pytest.mark.parametrize("water", ["300 L/ha", "20 tanks per ha", "500 m2 per tank", "3 L/100 m²", "150 L per 0.5 ha"])
def test_the_water_may_be_put_in_any_way(water):
    assert str(calculate(Order(rate="1.5 L/ha", tank="15 L", water=water)).per_tank) == "75 ml"


@pytest.mark.parametrize(
    ("text", "value"),
    [("1,5", 1.5), ("1½", 1.5), ("two and a half", 2.5), ("point two five", 0.25), ("1,00,000", 1e5), ("१५", 15)],
)
def test_numbers_as_people_write_them(text, value):
    assert read_number(plain(text)) == value


def test_a_strength_in_too_much_water_passes_the_label_too():
    register = OneRow(rate="2 ml/L", water_volume="200-500 L/ha")
    with pytest.raises(TankError, match="more product than the label"):
        register.mix(tank="15 L", water="1000 L/ha", area="1 ha")
    assert "The label asks for 200-500 L/ha" in register.mix(tank="15 L", water="100 L/ha").notes[0]


@pytest.mark.parametrize("rate", ["1 L/q", "1 L/ha/an", "2 g/L de substrat", "500 diffuseurs/ha", "see the label"])
def test_a_label_rate_that_is_not_for_a_tank_is_refused_with_its_row(rate):
    with pytest.raises(TankError, match="Follow the label") as raised:
        OneRow(rate=rate).mix(tank="15 L", water="200 L/ha")
    assert raised.value.uses[0].rate == rate


def test_a_recorded_rate_is_compared_only_where_it_can_be():
    use = OneRow(rate="1 L/ha").use
    assert "over" in excess(use, "500 ml/acre")
    assert "over" in excess(use, "5 ml/L", water="300 L/ha")
    assert excess(use, "1 L/ha") == excess(use, "5 ml/L") == excess(use, "a splash") == ""


def test_a_number_picks_the_option_that_it_is_and_not_the_one_at_its_place():
    assert picked("2", ["2 L/ha", "3 L/ha"]) == "2 L/ha"
    assert picked("15 L/ha", ["1.5 L/ha", "2 L/ha"]) == picked("1", ["2 L/ha", "3 L/ha"]) == ""
    assert picked("the second", ["2 L/ha", "3 L/ha"]) == "3 L/ha"


def test_a_blank_or_worded_interval_is_unknown_and_never_zero():
    use = OneRow(pre_harvest_interval="7-10 days", application_interval="7-10 days", re_entry_interval="0 hours").use
    assert (use.pre_harvest, use.between_applications, use.re_entry) == (timedelta(10), timedelta(7), timedelta(0))
    for text in ("", "BBCH 61", "3 days under cover, else 7 days"):
        assert replace(use, pre_harvest_interval=text).pre_harvest is None
    assert replace(use, resistance_groups="FRAC M03 + 11; IRAC 3A").groups == {"FRAC M3", "FRAC 11", "IRAC 3A"}


def test_the_command_needs_no_set_up_and_asks_rather_than_assumes(cli):
    done = cli("tank", "--rate", "30 g per 10 L", "--tank", "16 L", "--json")
    assert json.loads(done.stdout)["per_tank"] == {"amount": 48, "unit": "g"}
    done = cli("tank", "--rate", "30 g per 10 L", "--tank", "4 gal")
    assert (done.returncode, done.stdout) == (2, "")
    assert '--system "US" or --system "imperial"' in done.stderr


def test_the_manuals_example(capsys):
    page = (Path(__file__).parents[1] / "docs" / "tank.md").read_text(encoding="utf-8")
    example = page.split("```python\n")[1].split("```")[0]
    exec(example, {})
    assert example.endswith(f"# {capsys.readouterr().out}")
