"""The journal on a real snapshot with the example register: sprays, advice sheets and the commands."""

import json
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest
from typer.testing import CliRunner

from fieldassist import Assistant
from fieldassist.cli.main import commands
from fieldassist.home import Home
from fieldassist.journal import NO_ROW, Journal, JournalError, Labels, Query, WhichRow, advice_sheet

REGISTER = (Path(__file__).parents[2] / "docs" / "examples" / "register.csv").read_text(encoding="utf-8")
FACTS = """crop,subject,relation,object,source
,potato,is a,crop,farm
,potato,alias,aloo,farm
,tomato,is a,crop,farm
potato,late blight,is a,disease,farm
potato,early blight,is a,disease,farm
tomato,late blight,is a,disease,farm
tomato,early blight,is a,disease,farm
potato,late blight,managed by,Destroy cull piles.,farm
potato,late blight,treated with,Spray examplozeb before wet spells.,farm
"""
ROWS = "".join(row for row in REGISTER.splitlines(True) if ",potato," in row or row.startswith(("product,", "Fictol,")))
TWIN = ROWS.splitlines(True)[1].replace("EX-101,Fictol Farm", "EX-201,").replace("Fictol,", "Fictol Twin,")
QUESTION = "How do I control late blight in potato?"


@pytest.fixture(scope="module")
def farm_on(assistant_on, tmp_path_factory):
    def make(rows):
        folder = tmp_path_factory.mktemp("tables")
        (folder / "facts.csv").write_text(FACTS, encoding="utf-8")
        (folder / "register.csv").write_text(rows, encoding="utf-8")
        return assistant_on([folder])

    return make


@pytest.fixture(scope="module")
def farm(farm_on):
    return farm_on(ROWS + TWIN)


@pytest.fixture
def labels(farm):
    return Labels(farm)


@pytest.fixture
def farm_home(farm, empty_home, monkeypatch):
    copytree(farm.home.root, empty_home.root, ignore=ignore_patterns("leases"))
    monkeypatch.setenv("FIELDASSIST_MODELS", str(farm.home.models))
    return Home.locate()


def test_a_spray_copies_its_label_row(labels, journal, day):
    spray = journal.record_spray(labels.spray("North", "fictol farm", "aloo", when=day(0))).record
    assert (spray.product, spray.crop, spray.harvest, spray.re_entry) == ("Fictol", "potato", day(14), day(1))
    assert (spray.label.groups, spray.label.most_applications, spray.label.between) == (["FRAC 3"], 4, timedelta(7))
    assert "Do not spray before rain" in spray.label.text and spray.label.row["buffer_zones"] == "5 m from water"
    assert labels.spray("North", "Examplex 50 WP", "potato", row=NO_ROW).harvest is None


@pytest.mark.parametrize(
    ("product", "crop", "details", "told", "has_row"),
    [
        ("Fictol", "potato", {"rate": "2 L/ha"}, "over the label's rate", True),
        ("Makebelieve", "potato", {}, "expired", True),
        ("Fictol", "quinoa", {}, "No label row covers", False),
        ("Fictal", "potato", {}, "Did you mean Fictol", False),
    ],
)
def test_what_should_not_have_been_sprayed_is_warned_of_and_recorded(
    labels, sprayed, product, crop, details, told, has_row
):
    spray = sprayed(labels.spray("North", product, crop, **details)).record
    assert told in " ".join(spray.warnings) and bool(spray.harvest) == has_row


def test_a_row_is_never_guessed(labels):
    with pytest.raises(WhichRow) as choice:
        labels.spray("North", "fictazole", "potato")
    assert len(choice.value.rows) == 3
    twin = next(row for row, text in choice.value.rows.items() if "EX-201" in text)
    assert labels.spray("North", "fictazole", "potato", twin).product == "Fictol Twin"
    for product, details in (("examplozeb", {}), ("Fictol", {"target": "scab"}), ("Fictol", {"row": twin})):
        with pytest.raises(WhichRow):
            labels.spray("North", product, "potato", **details)


def test_a_spray_is_recorded_with_no_snapshot_at_all(sprayed):
    spray = sprayed(Labels(Assistant()).spray("North", "Fictol", "potato")).record
    assert spray.harvest is None and "register cannot be read" in spray.warnings[0]


def test_a_later_register_changes_no_record_and_no_sheet_offers_what_it_withdrew(
    farm, farm_on, labels, journal, day, tmp_path
):
    journal.observe("North", farm.ask(QUESTION, facts_only=True))
    spray = journal.record_spray(labels.spray("South", "Fictol", "potato", when=day(0))).record
    page = advice_sheet(journal, [1], tmp_path, labels).read_text(encoding="utf-8")
    assert "EX-101" in page and "left out" not in page

    later = Labels(farm_on(ROWS.replace("14 days,24 hours", "21 days,24 hours").replace("2026-11-01", "2026-12-01")))
    page = advice_sheet(journal, [1], tmp_path, later).read_text(encoding="utf-8")
    assert "EX-101" not in page and "EX-201" not in page and "EX-103" in page and "Some advice is left out" in page
    assert journal.correct(2, **later.corrections(spray, when=day(1))).record.harvest == day(15)
    assert journal.correct(2, **later.corrections(spray, crop="tomato")).record.harvest == day(4)


def test_a_sheet_gives_the_limits_and_no_advice_that_is_banned_wrong_or_for_something_else(
    farm, farm_home, sprayed, photo, tmp_path
):
    journal = Journal(farm_home)
    journal.observe("North", farm.ask(QUESTION, facts_only=True), [photo()])
    sprayed(Labels(farm).spray("North", "Fictol", "potato"))
    farm_home.settings_file.write_text('banned_actives = ["examplozeb"]\nemergency_number = "112"')
    with closing(Assistant(farm_home)) as assistant:

        def page():
            return advice_sheet(journal, [1], tmp_path, Labels(assistant)).read_text(encoding="utf-8")

        for text in ("Destroy cull piles", "Harvest: <b>not before", "Do not spray before rain", "112", "Not reviewed"):
            assert text in page()
        assert "examplozeb" not in page() and "EX-103" not in page() and "SECRET" not in page()
        journal.correct(1, problem="early blight")
        assert "not about early blight" in page() and "cull piles" not in page()
        journal.correct(1, problem="late blight")
        journal.mark_wrong(1)
        assert "marked wrong" in page() and "cull piles" not in page()


def run(*arguments):
    done = CliRunner().invoke(commands(), list(map(str, arguments)))
    if isinstance(done.exception, JournalError):
        raise done.exception
    assert done.exit_code == 0, (done.output, done.exception)
    return done.stdout


def test_a_week_at_the_command_line(farm_home, tmp_path):
    answer = json.loads(run("ask", QUESTION, "--facts-only", "--json", "--save", "North", "--severity", "high"))
    assert json.loads(run("journal", "show", 1, "--json"))["answer"]["snapshot"] == answer["snapshot"]
    spray = ["journal", "spray", "north", "EX-101", "--crop", "potato", "--when"]
    assert "Harvest: allowed since 2025-03-15 09:00" in run(*spray, "2025-03-01 09:00")
    with pytest.raises(JournalError, match="--anyway"):
        run(*spray, "2025-03-03")
    assert "2 days apart" in run(*spray, "2025-03-03", "--anyway")
    run("journal", "correct", 3, "--strike")
    (field,) = json.loads(run("journal", "fields", "--json"))
    assert field["harvest"]["earliest"].startswith("2025-03-15T09:00") and field["sprays"] == 1
    assert [entry["entry"] for entry in json.loads(run("journal", "search", "fictol", "--json"))] == [2]
    with pytest.raises(JournalError, match="no field"):
        run("journal", "csv", "--field", "Nort")
    for command in (["csv"], ["sheet", 1], ["case", 1, 2]):
        assert "Fictol" in Path(run("journal", *command, "--out", tmp_path).strip()).read_text(encoding="utf-8")
    assert "Added 0 entries" in run("journal", "restore", run("journal", "backup", tmp_path).strip())


def test_ask_logs_what_it_cannot_answer_but_a_batch_and_the_api_do_not(farm_home, tmp_path):
    question = "When do I sow potato?"
    with closing(Assistant()) as assistant:
        assert assistant.ask(question, facts_only=True).status == "unknown"
    (batch := tmp_path / "batch.jsonl").write_text(json.dumps({"question": question}))
    run("ask", "--batch", batch, "--facts-only")
    assert Journal().search(Query(kinds=["unanswered"])) == []
    run("ask", question, "--facts-only")
    sent = run("journal", "feedback", "--out", tmp_path).strip()
    (gap,) = json.loads(run("journal", "merge", sent, "--json"))
    assert (gap["asked"], gap["crop"], gap["questions"]) == (1, "potato", [question])


def test_the_manuals_example(farm_home, tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs" / "journal.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(page.partition("```python\n")[2].partition("```")[0], names := {})
    names["assistant"].close()
    assert "over the label's rate" in capsys.readouterr().out and len(Journal().search()) == 2
