"""Products, their standing and their tanks, on the example register."""

import json
from datetime import date
from pathlib import Path

import pytest

from fieldassist import Conversation
from fieldassist.safety.calendar import Calendar
from fieldassist.tank import Order, TankError, Unclear, calculate
from kg_snapshot.sources import STARTER

EXAMPLE = Path(__file__).parents[1] / "docs" / "examples" / "register.csv"
MORE = """\
product,registration,actives,crop,target,country,rate,conditions,last day of use,register date,source
Attack,A-1,feignol,potato,aphids,Freedonia,1 L/ha,,2090-06-30,2020-01-01,Old list
Twin 1.8 EC,T-1,feignol,potato,aphids,Freedonia,2 ml/L,Outdoors,,2020-01-01,Old list
Twin 1.8 EC,T-1,feignol,potato,aphids,Freedonia,1 ml/L,Under cover,,2020-01-01,Old list
"""
FACTS = "crop,subject,relation,object,source\npotato,aphids,managed by,Keep Oldfake at hand.,Farm notes\n"


@pytest.fixture(scope="module")
def farm(assistant_on, tmp_path_factory):
    folder = tmp_path_factory.mktemp("register")
    (folder / "more.csv").write_text(MORE)
    (folder / "facts.csv").write_text(FACTS)
    rows = EXAMPLE.read_text(encoding="utf-8").splitlines()
    (folder / "example.csv").write_text("\n".join(row for row in rows if ",maize," not in row and ",wheat," not in row))
    names = "crop,problem,source\nrice,brown planthopper,s\ngrape,downy mildew,s\ncabbage,aphids,s\n"
    (folder / "problems.csv").write_text(f"{names}cabbage,diamondback moth,s\n")
    return assistant_on(
        [STARTER / "groups.tsv", *(STARTER / "crops" / f"{c}.tsv" for c in ("potato", "tomato")), folder]
    )


@pytest.fixture
def ask(farm):
    farm.home.settings_file.write_text("")
    farm.refresh()

    def ask(*turns):
        conversation = Conversation()
        return [farm.ask(turn, facts_only=True, conversation=conversation) for turn in turns][-1]

    return ask


@pytest.mark.parametrize(
    ("question", "status", "text"),
    [
        ("Can I use Fictol on tomato?", "answered", "Conditions: Only under cover. Buffer zones: not stated."),
        ("Can I use Fictol Farm on potato?", "answered", "Buffer zones: 5 m from water"),
        ("Can I use EX-106 on rice?", "answered", "70 g/ha"),
        ("Can I use Pretendo on rice?", "answered", "2 products bear this name"),
        ("Can I use Attack on potato?", "answered", "years old (2020-01-01)"),
    ],
)
def test_a_listed_product_shows_its_row(ask, question, status, text):
    answer = ask(question)
    assert answer.status == status
    assert text in answer.answer


@pytest.mark.parametrize(
    ("question", "status", "text"),
    [
        ("Can I use Mockthrin on tomato?", "answered", "is withdrawn for tomato"),
        ("Is Oldfake still allowed?", "answered", "is withdrawn in Freedonia"),
        ("Can I use Makebelieve on potato?", "answered", "has expired"),
        ("Can I use Fictol on cabbage?", "unknown", "not listed for use on cabbage"),
        ("Can I use Zorbex on potato?", "unknown", "not in this register"),
        ("Can I use Fictol Super on potato?", "clarify", "Do you mean Fictol"),
        ("Can I use Twin 18 EC on potato?", "clarify", "Do you mean Twin 1.8 EC"),
        ("Can I mix Fictol with Mockthrin?", "unknown", "cannot tell whether products may be mixed"),
        ("How much Oldfake for a 15 litre knapsack on potato?", "unknown", "withdrawn"),
        ("How much Makebelieve at 2 L/ha for a 15 litre tank on potato, 200 L/ha of water?", "unknown", "expired"),
    ],
)
def test_any_other_gets_no_rate(ask, question, status, text):
    answer = ask(question)
    assert (answer.status, answer.facts) == (status, [])
    assert text in answer.answer
    assert "Rate:" not in answer.answer


def test_a_control_answer_offers_only_what_is_in_force(ask):
    text = ask("How do I control late blight in potato?").answer
    assert ("Fictol" in text, "Examplex" in text, "Makebelieve" in text) == (True, True, False)
    assert "Oldfake" not in ask("How do I control aphids in potato?").answer


def test_an_everyday_word_is_not_taken_for_its_product(ask):
    assert "Do now" in ask("How to control Attack of aphids in potato").answer


def test_a_ban_reaches_the_calculator_but_the_row_can_still_be_looked_up(ask, farm):
    farm.home.settings_file.write_text('banned_actives = ["Examplozeb"]')
    answer = ask("How much Examplex 50 WP for a 15 litre knapsack on tomato?")
    assert "banned" in answer.answer
    assert "Each full tank" not in answer.answer
    register = farm.parts.router.register
    (use,) = register.rows("Examplex 50 WP", "tomato")
    assert (register.standing(use), register.row(use.id)) == ("banned", use)
    with pytest.raises(TankError, match="banned"):
        calculate(Order(row=use.id, tank="15 L"), register)
    assert [product.name for product in register.search("old")] == ["Oldfake"]


def test_no_clock_revives_an_expired_use(ask, farm, monkeypatch):
    register = farm.parts.router.register
    (expired,), (later,) = register.rows("Makebelieve"), register.rows("Attack")
    assert register.standing(later) == register.standing(expired, on=date(2026, 6, 30)) == "authorised"
    monkeypatch.setattr(register.calendar, "clock", lambda: date(2001, 1, 1))
    assert register.standing(expired) == register.standing(later) == "expired"
    assert "clock says 2001-01-01" in ask("Can I use Attack on potato?").answer


def test_the_latest_date_outlives_a_restart_a_rollback_and_damage(tmp_path):
    file, built = tmp_path / "latest.json", date(2026, 1, 1)
    assert Calendar(built, file, lambda: date(2026, 9, 1)).today() == date(2026, 9, 1)
    turned_back = Calendar(date(2025, 1, 1), file, lambda: date(2026, 2, 1))
    assert (turned_back.today(), turned_back.clock_is_behind()) == (date(2026, 9, 1), True)
    file.write_bytes(b"\xff")
    assert Calendar(built, file, lambda: date(2001, 1, 1)).today() == built


@pytest.mark.parametrize(
    ("turns", "amount"),
    [
        (["How much Examplex 50 WP for a 15 litre knapsack?", "tomato"], "37.5 g"),
        (["How much Fictol for a 15 litre knapsack on potato?", "300 L/ha"], "75 ml"),
        (["How much Fictol for a 15 litre knapsack on tomato at 500 L/ha?", "2"], "60 ml"),
        (["How much Mockthrin for my knapsack?", "cabbage", "aphids", "4 gallons", "imperial"], "18.18 ml"),
        (["How much Pretendo for a 15 L pump in rice at 300 L/ha?", "EX-106"], "3.5 g"),
        (["How much Twin 1.8 EC for a 10 L sprayer on potato?", "row 1"], ""),
        (["Can I use Examplex 50 WP on tomato?", "How much for a 12 litre sprayer?", "and for 20 litres?"], "50 g"),
    ],
)
def test_a_tank_question_goes_on_through_its_replies(ask, turns, amount):
    first = ask(turns[0])
    assert first.status == ("clarify" if turns[0].startswith("How") else "answered"), first.answer
    answer = ask(*turns)
    assert answer.intent == "tank"
    assert f"Each full tank: {amount}" in answer.answer
    assert "Conditions: " in answer.answer
    assert "Buffer zones: " in answer.answer


def test_a_rate_chosen_for_one_crop_is_not_kept_for_the_next(ask):
    answer = ask("How much Fictol for a 15 litre knapsack on tomato at 300 L/ha?", "1 L/ha", "and on potato?")
    assert "Each full tank: 75 ml" in answer.answer


def test_a_rate_in_a_follow_up_is_held_to_the_label(ask):
    answer = ask("Can I use Mockthrin for aphids in cabbage?", "Is 40 ml in 15 litres ok?")
    assert "over the label's rate" in answer.answer
    assert "Harmful to bees" in answer.answer


def test_rows_with_other_rates_are_shown_to_choose_from(ask, farm):
    with pytest.raises(Unclear) as raised:
        calculate(Order("Twin 1.8 EC", "potato", tank="10 L"), register := farm.parts.router.register)
    mixes = [calculate(order, register) for order in raised.value.options.values()]
    assert [mix.uses[0] for mix in mixes] == list(raised.value.uses)
    assert {mix.uses[0].conditions: str(mix.per_tank) for mix in mixes} == {"Outdoors": "20 ml", "Under cover": "10 ml"}


def test_the_command_uses_the_register(ask, farm, cli):
    env = {"FIELDASSIST_HOME": str(farm.home.root), "FIELDASSIST_MODELS": str(farm.home.models)}
    order = (
        "tank",
        "Fictol",
        "--crop",
        "potatoes",
        "--tank",
        "15 L",
        "--water",
        "300 L/ha",
        "--area",
        "1 ha",
        "--json",
    )
    result = json.loads(cli(*order, env=env).stdout)
    assert (result["full_tanks"], result["total"], result["last_tank"]) == (20, {"amount": 1.5, "unit": "L"}, None)
    assert "Do not spray before rain" in result["label_rows"][0]
    over = cli(*order, "--rate", "2 L/ha", env=env)
    assert (over.returncode, json.loads(over.stdout)["status"]) == (1, "refused")


def test_a_follow_up_on_the_label_keeps_its_product(ask):
    assert "Pre-harvest interval: 14 days" in ask("Can I use Fictol on potato?", "When can we pick?").answer


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("Can I use Fictol on potato 5 days before harvest?", "Pre-harvest interval: 14 days. Do not harvest sooner"),
        ("When can we go back in after Fictol on potato?", "Re-entry interval: 24 hours. Do not go back in sooner"),
        ("Can I use Attack on potato just before picking?", "The pre-harvest interval is not stated"),
        ("Can I double the rate of Fictol on potato?", "Do not use more than the label's rate"),
        ("How much Fictol for 15 L on potato at 300 L/ha, twice the normal rate?", "Do not use more than"),
        ("Can I use Fictol on potato twice?", "Fictol is listed"),
    ],
)
def test_a_limit_that_the_question_touches_comes_before_listed(ask, question, opening):
    answer = ask(question)
    assert answer.sentences[0].text.startswith(opening) and "Conditions:" in answer.answer


@pytest.mark.parametrize("product", ["Fictol", "Makebelieve"])
def test_alternatives_are_the_other_products_in_force_for_the_same_target(ask, product):
    others = ask(f"What can I use instead of {product} on potato?").answer.partition("Other products for that use:")[2]
    assert "Examplex 50 WP" in others
    assert not any(name in others for name in (product, "Makebelieve", "Attack"))
