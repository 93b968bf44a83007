"""CSV, the case file, and feedback for IT."""

import base64
import csv
import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fieldassist.answer import PhotoFinding
from fieldassist.journal import (
    Journal,
    JournalError,
    Query,
    case_file,
    export_csv,
    export_feedback,
    merge,
    read_reports,
)
from fieldassist.journal.tables import as_text


def embedded(page):
    return [base64.b64decode(data) for data in re.findall(r"base64,([^\"]*)", page)]


def test_csv(journal, answer, spray, sprayed, day, tmp_path):
    journal.observe("3-4", answer("=1+1"), note='晚疫病, "bad"', when=day(0))
    sprayed(spray(1, re_entry=None, registration="0012"))
    journal.correct(journal.observe("Struck").number, struck=True)
    path, count = export_csv(journal, tmp_path)
    assert count == 2 and path.read_bytes().startswith(b"\xef\xbb\xbf")
    seen, applied = csv.DictReader(io.StringIO(path.read_text(encoding="utf-8-sig")))
    assert (seen["field"], seen["question"], seen["note"]) == ("'3-4", "'=1+1", '晚疫病, "bad"')
    assert (applied["registration"], applied["re_entry"], applied["harvest"][:7]) == ("'0012", "unknown", "2025-03")
    assert "Only under cover" in applied["label"]
    assert export_csv(journal, tmp_path, Query(field="north"))[1] == 1


@given(st.text('=+-@;,"\t\r\n a1', max_size=8))
def test_no_cell_can_start_a_formula_whichever_the_separator(text):
    safe = as_text(text)
    assert safe.replace("'", "") == text
    assert not safe.lstrip().startswith(tuple("=+-@")) and not re.search(r"[;\t\r\n]\"?[=+\-@]", safe)


def test_only_what_a_spreadsheet_would_change_is_marked():
    changed = ["007", "1/2", "3-4", "1E5", "1,500", "12:30", "May 4", "4-Mar", "TRUE", "50%", "1234567890123456"]
    assert [as_text(text) for text in changed] == [f"'{text}" for text in changed]
    same = ["12", "2090123", "2,4-D", "2 L/ha", "North-east; by the well", "Mayfield"]
    assert list(map(as_text, same)) == same


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".heic"])
def test_a_case_file_holds_no_location_unless_asked(journal, photo, tmp_path, suffix):
    import fieldassist.photos.files  # noqa: F401 - lets Pillow write HEIC

    journal.observe("North", photos=[original := photo(f"SECRET farm{suffix}")])
    page = case_file(journal, [1], tmp_path).read_text(encoding="utf-8")
    (content,) = embedded(page)
    assert "SECRET" not in page and "1.292" not in page and b"SECRET" not in content
    image = Image.open(io.BytesIO(content))
    assert not image.getexif() and image.size == (96, 64) and image.getpixel((5, 30))[0] > 200

    page = case_file(journal, [1], tmp_path, with_location=True).read_text(encoding="utf-8")
    assert "1.29200° S, 36.82200° E" in page and original.read_bytes() in embedded(page)


def test_a_case_file_tells_the_whole_story_as_text(journal, answer, spray, tmp_path):
    markup = "<script>alert(1)</script>{{ 7 * 7 }}"
    journal.record_spray(spray(field=markup))
    journal.observe(markup, answer(markup, markup), note="first thought")
    journal.correct(2, note=markup, reason=markup)
    page = case_file(journal, [2], tmp_path).read_text(encoding="utf-8")
    assert "<script" not in page and page.count("&lt;script&gt;alert(1)&lt;/script&gt;{{ 7 * 7 }}") >= 5
    for text in ("first thought", "Only under cover", "farm-1", "Field notes (not reviewed)", "ask again"):
        assert text in page


@pytest.fixture
def refusal(answer):
    def make(question, crop, text, intent="control"):
        return answer(
            question, f"{text} Ask your agronomist.", status="unknown", crop=crop, intent=intent, candidates=[]
        )

    return make


def test_feedback_holds_only_what_it_needs(journal, answer, refusal, photo, tmp_path):
    with pytest.raises(JournalError, match="no unanswered question"):
        export_feedback(journal, tmp_path)
    given = answer(text="I set SECRET farm.jpg aside.", photos=[PhotoFinding(path=str(photo()), flaw="dark")])
    journal.observe("SECRET field", given, note="SECRET note")
    journal.log_unanswered(given.model_copy(update={"status": "unknown"}))
    journal.mark_wrong(1, "it was early blight")
    journal.log_unanswered(refusal("SECRET question", None, "I do not cover that topic."))
    journal.correct(3, struck=True)
    path, count = export_feedback(journal, tmp_path)
    (item,) = json.loads(path.read_bytes())["items"]
    assert count == 1 and b"SECRET" not in path.read_bytes()
    assert (item["kind"], item["note"], item["facts"]) == ("wrong", "it was early blight", ["f1"])


def test_many_laptops_merge_into_one_list_most_asked_first(answer, refusal, tmp_path):
    (inbox := tmp_path / "inbox" / "week 1").mkdir(parents=True)
    for number, question in enumerate(["quinoa borer?", "quinoa borer?", "my quinoa is wilting"]):
        laptop = Journal(tmp_path / str(number))
        laptop.log_unanswered(refusal(question, "quinoa", "I do not cover quinoa."))
        export_feedback(laptop, inbox)
    for question in ("Who mends pumps?", "who mends a pump", "hello"):
        laptop.log_unanswered(refusal(question, None, "I do not cover that topic.", "other"))
    laptop.mark_wrong(answer(), "too\x1b vague")
    again, _ = export_feedback(laptop, inbox)
    (inbox / "cut.json").write_bytes(again.read_bytes()[:99])
    (inbox / "newer.json").write_text('{"format": 2}')
    (inbox / "._cut.json").write_bytes(b"\0")
    reports, faults = read_reports([inbox.parent, again])
    assert len(faults) == 2 and "damaged" in faults[0] and "Upgrade" in faults[1]
    gaps = merge(reports)
    assert [(gap.asked, gap.laptops, gap.what) for gap in gaps] == [
        (3, 3, "I do not cover quinoa"),
        (2, 1, "Who mends pumps?"),
        (1, 1, "late blight (control)"),
        (1, 1, "hello"),
    ]
    assert (gaps[0].questions[0], gaps[2].notes, gaps[2].facts) == ("quinoa borer?", ["too vague"], ["f1"])
    assert merge(reversed(reports)) == gaps
