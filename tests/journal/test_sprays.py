"""Re-entry, harvest, and the warnings before a spray."""

import tempfile
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldassist.journal import Journal, JournalError, Spray, Unconfirmed

WEEK = timedelta(days=7)


@pytest.fixture
def warnings(sprayed):
    return lambda spray: " ".join(sprayed(spray).record.warnings)


def test_the_longest_interval_holds_the_field(journal, sprayed, spray, day):
    sprayed(spray(0, "Long", pre_harvest=timedelta(days=35)))
    sprayed(spray(10, "Short", pre_harvest=timedelta(0), re_entry=timedelta(hours=6)))
    sprayed(spray(20, field="South"))
    north = journal.standing("north")
    assert (north.re_entry.earliest, north.harvest.earliest, north.sprays) == (day(10, 6), day(35), 2)
    assert north.harvest.brief(day(34)).startswith("not before") and north.harvest.brief(day(36)).startswith("allowed")


def test_one_unstated_interval_makes_it_unknown_until_a_new_season(journal, sprayed, spray, day):
    sprayed(spray(0, "Blank", pre_harvest=None))
    sprayed(spray(1, "Long", pre_harvest=timedelta(days=200)))
    north = journal.standing("North", day(900))
    assert (north.harvest.earliest, north.harvest.brief(day(900)), north.re_entry.earliest) == (None, "unknown", day(2))
    assert "unknown, and not before" in north.harvest.explained(day(2)) and north.harvest.holds(day(900))
    journal.start_season("North", when=day(10))  # what is sprayed just before sowing is on the new crop too
    assert journal.standing("North").harvest.unstated == [1]
    journal.start_season("North", crop="maize", when=day(100))
    assert journal.standing("North", day(99)).harvest.unstated == [1]
    north = journal.standing("North", day(101))
    assert (north.harvest.earliest, north.crop, north.sprays) == (day(201), "maize", 0)


def test_a_product_with_no_row_can_be_recorded(journal):
    journal.record_spray(Spray(field="North", product="Grandfather's brew"))
    assert journal.standing("North").re_entry.unstated == journal.standing("North").harvest.unstated == [1]


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.integers(0, 500), st.none() | st.integers(0, 90), st.booleans()), min_size=1, max_size=6))
def test_harvest_is_never_earlier_than_any_spray_allows(spray, day, tmp_path, records):
    journal = Journal(tempfile.mkdtemp(dir=tmp_path))
    journal.observe("North")
    for at, wait, struck in records:
        entry = journal.record_spray(spray(at, pre_harvest=None if wait is None else timedelta(days=wait)))
        if struck:
            journal.correct(entry.number, struck=True)
    ends = [None if wait is None else day(at + wait) for at, wait, struck in records if not struck]
    assert journal.standing("North").harvest.earliest == (None if None in ends else max(ends, default=None))


def test_a_warned_spray_is_saved_only_once_its_warnings_were_seen(journal, spray, sprayed):
    journal.record_spray(spray(0, between=WEEK))
    with pytest.raises(Unconfirmed, match=r"3 days apart\. The label asks for 7 days") as first:
        journal.record_spray(spray(3, between=WEEK))
    assert len(journal.search()) == 1
    sprayed(spray(4))  # by another app, while the user reads the warning
    with pytest.raises(Unconfirmed, match="1 day apart") as second:
        journal.record_spray(spray(3, between=WEEK), first.value.warnings)
    assert journal.record_spray(spray(3, between=WEEK), second.value.warnings).record.warnings == second.value.warnings


def test_the_interval_is_in_whole_days_and_looks_both_ways(warnings, spray):
    assert not warnings(spray(7, between=WEEK))
    assert not warnings(spray(14, hours=-3, between=WEEK))
    assert not warnings(spray(8, "Other", between=WEEK)) + warnings(spray(8, field="South", between=WEEK))
    assert "6 days apart" in warnings(spray(1, between=WEEK))
    assert "5 hours apart" not in warnings(spray(50, between=timedelta(hours=12)))
    assert "5 hours apart" in warnings(spray(50, hours=5, between=timedelta(hours=12)))


def test_the_count_goes_by_registration_and_by_season(journal, warnings, spray, day):
    assert not warnings(spray(0, most_applications=2))
    assert not warnings(spray(10, "Second name", registration="Fictol", most_applications=2))
    assert not warnings(spray(15, registration="another number", most_applications=2))
    assert "3 applications of Fictol on North this season. The label allows 2" in warnings(
        spray(20, most_applications=2)
    )
    journal.start_season("North", when=day(100))
    assert "4 applications of Fictol on North within a year" in warnings(spray(110, most_applications=2))
    assert not warnings(spray(400, most_applications=2))


def test_a_resistance_group_is_repeated_unless_another_of_its_kind_came_between(warnings, spray):
    assert not warnings(spray(0, "A", groups=["FRAC 3", "FRAC 11"]))
    assert not warnings(spray(0, "Partner", hours=1, groups=["FRAC M3"]))
    assert not warnings(spray(3, "Insecticide", groups=["IRAC 3"]))
    assert "repeats resistance group FRAC 11, as in A" in warnings(spray(7, "B", groups=["FRAC 11"]))
    assert not warnings(spray(14, "C", groups=["FRAC 7"]))
    assert not warnings(spray(21, "B", groups=["FRAC 11"]))
    assert "FRAC 7, as in C" in warnings(spray(10, "Written up late", groups=["FRAC 7"]))


def test_slips_in_the_field_or_the_date_are_pointed_out(warnings, spray):
    assert not warnings(spray(field="River plot 1")) + warnings(spray(field="River plot 2"))
    assert 'Did you mean "River plot 1"' in warnings(spray(field="Rivr plot 1"))
    assert "in the future" in warnings(spray(50_000))


def test_a_correction_is_warned_of_and_moves_the_limits(journal, spray, day):
    journal.record_spray(spray(0, between=WEEK))
    journal.record_spray(spray(20, between=WEEK))
    with pytest.raises(Unconfirmed) as warned:
        journal.correct(2, when=day(2))
    journal.correct(2, when=day(2), despite=warned.value.warnings)
    assert journal.correct(2, note="windy").record.warnings == warned.value.warnings
    assert journal.standing("North").harvest.earliest == day(16)
    with pytest.raises(JournalError, match="own label row"):
        journal.correct(2, product="Other")
