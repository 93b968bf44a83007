"""Saving, searching and correcting."""

import sqlite3
import time
from contextlib import closing
from datetime import date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldassist import FieldassistError
from fieldassist.answer import PhotoFinding
from fieldassist.journal import JournalError, Query, whole_exchange, wording
from fieldassist.journal.times import now, parse_when, shown, shown_limit


def found(journal, query):
    return [entry.number for entry in journal.search(query)]


def test_an_observation_keeps_its_answer_and_outlives_its_photo(journal, answer, photo):
    content = (path := photo()).read_bytes()
    given = answer(photos=[PhotoFinding(path=str(path))])
    number = journal.observe("North", given, [path], severity="High", note="by the\ngate\x1b").number
    path.unlink()
    seen = journal.entry(number).record
    assert (seen.crop, seen.problem, seen.severity, seen.note) == ("potato", "late blight", "high", "by the gate")
    assert (seen.answer.snapshot, seen.answer.lines[0].text) == ("farm-1", "Pull up infected plants.")
    assert [journal.photo(saved) for saved in seen.photos] == [content]


def test_a_guess_is_not_recorded_as_the_problem(journal, answer):
    for status in ("clarify", "unknown"):
        assert journal.observe("North", answer(status=status, intent="diagnose")).record.problem == ""


def test_a_reply_is_saved_with_the_question_and_photo_that_led_to_it(answer):
    whole = whole_exchange([answer("brown spots", photos=[PhotoFinding(path="a.jpg")]), answer("yes", "Settled.")])
    assert (whole.question, whole.answer, whole.photos[0].path) == ("brown spots / yes", "Settled.", "a.jpg")
    first = answer("brown spots", photos=[PhotoFinding(path="a.jpg")])
    for other in (answer(crop="tomato"), answer(candidates=[]), answer(photos=[PhotoFinding(path="b.jpg")])):
        assert whole_exchange([first, other]) == other


@pytest.mark.parametrize(
    ("details", "fault"),
    [
        ({"field": " \u200b"}, "Name the field"),
        ({"field": "x" * 201}, "longer than 200"),
        ({"note": "x" * 10**7}, "longer than 8000"),
        ({"severity": "dreadful"}, "one of none, low"),
        ({"when": datetime(2025, 1, 1)}, "timezone"),
        ({"product": "Fictol"}, "has no product"),
        ({"photos": ["nowhere.jpg"]}, "no photo at"),
        ({"photos": [__file__]}, "not a JPEG"),
    ],
)
def test_bad_input_saves_nothing(journal, details, fault):
    with pytest.raises(FieldassistError, match=fault):
        journal.observe(**{"field": "North"} | details)
    assert journal.search() == journal.fields() == []
    assert not journal.home.root.exists()


def test_a_field_is_one_whatever_its_case_but_not_whatever_its_digits(journal):
    for name in ("Côte 1-1", "cote  1-1", "Côte 11"):
        journal.observe(name)
    assert sorted(field.field for field in journal.fields()) == ["Côte 1-1", "Côte 11"]


def test_search(journal, answer, spray, day):
    journal.observe("Plot 1", answer(), note="Café side", when=day(0))
    journal.observe("Plot 12", crop="tomato", note="叶片有褐色斑点", when=day(5))
    journal.record_spray(spray(3, groups=["FRAC 11"], actives="fictazole"))
    journal.log_unanswered(answer("blight of quinoa", status="unknown"))
    expected = {"": [2, 3, 1], "BLI pot": [1], "cafe": [1], "tomatoes": [2], "褐色": [2], "色褐": [], "plot 1": [1]}
    expected |= {"frac 11": [3], "fictaz": [3], "spray": [3], "infected": [], "quinoa": [], "*": []}
    assert {text: found(journal, text) for text in expected} == expected
    assert found(journal, Query("quinoa", kinds=["unanswered"])) == [4]
    assert found(journal, Query(field="plot 1")) == [1]
    third = day(3).astimezone().date()
    assert found(journal, Query(since=third, until=third)) == [3]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=30) | st.sampled_from(['a" OR "b', "NEAR(a b)", "words:x", "'; DROP TABLE entries", "-a ^b*"]))
def test_any_note_is_found_by_its_own_words(journal, text):
    entry = journal.observe("North", note=f"seen {text}")
    assert entry.number in found(journal, entry.record.note)


def test_a_correction_keeps_the_original(journal):
    original = journal.observe("North", note="rust", severity="low")
    journal.correct(1, note="mildew", reason="misread")
    journal.correct(1, field="South")
    history = journal.history(1)
    assert history[-1] == original and (history[0].record.note, history[0].record.severity) == ("mildew", "low")
    assert [told.partition(": ")[2] for told in wording.corrections(history)] == [
        'Field was "North".',
        'Note was "rust".',
    ]
    assert (found(journal, "rust"), found(journal, "mildew")) == ([], [1])
    assert [field.field for field in journal.fields()] == ["South"]
    for number, changes in ((1, {"field": "South"}), (1, {"kind": "spray"}), (2, {}), (10**30, {})):
        with pytest.raises(JournalError):
            journal.correct(number, **changes)


def test_striking_out_hides_an_entry_and_can_be_undone(journal):
    journal.observe("North")
    journal.correct(1, struck=True)
    assert (journal.search(), journal.fields(), found(journal, Query(struck=True))) == ([], [], [1])
    journal.correct(1, struck=False)
    assert found(journal, "") == [1]


@pytest.mark.parametrize("sql", ["DELETE FROM entries", "DELETE FROM versions", "UPDATE versions SET record = ''"])
def test_the_database_itself_refuses_to_forget(journal, sql):
    journal.observe("North")
    with closing(sqlite3.connect(journal.database.path)) as raw, pytest.raises(sqlite3.IntegrityError, match="keeps"):
        raw.execute(sql)


def test_dates_are_read_only_where_they_are_certain():
    assert shown(parse_when("2025-3-4 6:05")) == "2025-03-04 06:05"
    assert shown(parse_when("Yesterday")) == str(date.today() - timedelta(days=1))
    assert shown_limit(parse_when("2025-03-04") + timedelta(hours=6)) == "2025-03-05 06:00"
    assert now() - parse_when("today") < timedelta(seconds=5)
    for text in ("01/02/2025", "2025-02-30", "2025-03-04 25:00", "0001-01-01", "9999-12-31", "25-03-04", "soon"):
        with pytest.raises(JournalError, match="not a date"):
            parse_when(text)


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the time zone cannot be set")
def test_an_interval_keeps_its_length_when_the_clocks_change(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        limit = shown_limit(parse_when("2025-03-29 18:00") + timedelta(hours=24))
    time.tzset()
    assert limit == "2025-03-30 19:00"
