from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist import Assistant
from fieldassist.catalogue import Catalogue, SnapshotStatus, search


@pytest.fixture(scope="module")
def starter(assistant):
    return Catalogue(assistant)


def catalogue_with(home, settings=""):
    home.settings_file.write_text(settings)
    return Catalogue(Assistant(home))


def test_a_page_holds_one_crops_facts_with_cautions_and_review_status(small):
    catalogue = catalogue_with(small, 'country = "Peru"')
    assert [(crop.name, crop.problems) for crop in catalogue.crops] == [("potato", 2), ("tomato", 2)]
    page = catalogue.page("potato", "late blight")
    assert list(page.sections) == ["Signs", "Do now", "Prevent", "Pesticides"]
    assert [(fact.id, fact.reviewed) for fact in page.facts] == [
        ("f4", False),
        ("f1", False),
        ("f2", False),
        ("f3", True),
    ]
    assert "Caution: Do not compost" in page.sections["Do now"][0].text
    assert "I give no rate" in page.notices[0]
    assert [fact.id for fact in catalogue.page("tomato", "late blight").facts] == ["f8"]


@pytest.mark.parametrize(("country", "rows"), [("Kenya", 1), ("Peru", 0)])
def test_label_rows_are_for_the_laptops_country(small, country, rows):
    page = catalogue_with(small, f'country = "{country}"').page("potato", "late blight")
    assert sum("2 kg/ha" in fact.text for fact in page.facts) == rows


def test_a_ban_covers_facts_label_rows_and_completion(small):
    assert catalogue_with(small).complete("manco") == "zeb"
    catalogue = catalogue_with(small, 'country = "Kenya"\nbanned_actives = ["Mancozeb"]')
    page = catalogue.page("potato", "late blight")
    assert [fact.id for fact in page.facts] == ["f4", "f1", "f2"] and "banned active" in page.notices[0]
    assert catalogue.complete("manco") == catalogue.complete("blit") == ""


@pytest.mark.parametrize(
    ("typed", "crop", "rest"),
    [
        ("control Late Bl", "", "ight"),
        ("aphids on sweet pot", "", "ato"),
        ("on toma", "", "to"),
        ("sept", "tomato", "oria leaf spot"),
        ("on pea", "", ""),  # a whole name is not stretched into another
        ("how do I", "", ""),
        ("what is the", "", ""),
        ("", "", ""),
    ],
)
def test_completion(starter, typed, crop, rest):
    assert starter.complete(typed, crop) == rest


@given(data=st.data())
def test_the_start_of_any_problem_completes_to_a_name(starter, assistant, data):
    crop = data.draw(st.sampled_from(starter.crops)).name
    name = data.draw(st.sampled_from(starter.problems(crop))).name
    typed = name[: data.draw(st.integers(min(6, len(name)), len(name)))]
    finished = (typed + starter.complete(f"control {typed}", crop)).lower()
    assert finished in {known.key for known in starter._names}


@given(st.text())
def test_any_text_may_be_completed_or_searched(starter, text):
    assert starter.complete(text).isprintable()
    assert set(search(starter.known_crops, text)) <= set(starter.known_crops)


def test_search_puts_a_whole_name_first_even_if_it_is_not_covered(starter):
    assert [(crop.name, bool(crop.problems)) for crop in search(starter.known_crops, " Pear")[:2]] == [
        ("pear", False),
        ("pearl millet", True),
    ]


@pytest.mark.parametrize("crop", ["", "rice", "no such crop"])
def test_the_questions_to_try_are_ones_it_can_take(starter, assistant, crop):
    questions = starter.examples(crop)
    assert len(questions) == 4
    assert all(assistant.ask(question, facts_only=True).status != "unknown" for question in questions)


@pytest.mark.parametrize(
    ("day", "reviewed", "shown"),
    [
        (10, 0, ("built today", "not reviewed")),
        (11, 1, ("1 day old", "1% reviewed")),
        (30, 999, ("20 days old", "99% reviewed")),
        (9, 1000, ("built 2026-03-10", "reviewed")),
    ],
)
def test_status(day, reviewed, shown):
    status = SnapshotStatus("farm-1", date(2026, 3, 10), 1000, reviewed)
    assert (status.age(date(2026, 3, day)), status.review) == shown
