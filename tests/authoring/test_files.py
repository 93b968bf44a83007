"""Files as people save them give the same tables as a clean one, or a message that names the cause."""

import csv
import datetime
import io
import json

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from fieldassist import FieldassistError
from kg_snapshot.quantities import with_points
from kg_snapshot.rows import RowError, SourceError
from kg_snapshot.template import write_template

HEADER = ["crop", "subject", "relation", "object", "reviewed", "source"]
ROWS = [
    ["", "tomato", "soil pH", "5.5-6.8", "yes", "Notes, 2026"],
    ["", "tomato", "yield", "6.5", "", "José"],
    ["tomato", "early blight", "managed by", 'Cut off "target" leaves; burn them.', "no", "José"],
]


def text(rows, separator=",", end="\n"):
    content = io.StringIO()
    csv.writer(content, delimiter=separator, lineterminator=end).writerows(rows)
    return content.getvalue()


def workbook(path, fill):
    with xlsxwriter.Workbook(path) as book:
        fill(book)
    return path


def sheet(book, name, rows, top=0, left=0):
    added = book.add_worksheet(name)
    for line, row in enumerate(rows, top):
        added.write_row(line, left, row)
    return added


SAVED = {
    "semicolons and decimal commas": text([HEADER, *ROWS], ";").replace("5.5-6.8", "5,5-6,8").replace("6.5", "6,50"),
    "tabs": text([HEADER, *ROWS], "\t"),
    "BOM and CRLF": "\ufeff" + text([HEADER, *ROWS], end="\r\n"),
    "CR alone": text([HEADER, *ROWS], end="\r"),
    "titles": "Knowledge, by crop, 2026\nSource\n\n" + text([HEADER, *ROWS], ";"),
    "empty rows and columns": text([[], ["", *HEADER, ""], [""] * 8, *(["", *row, ""] for row in ROWS), [" "]]),
    "letter case": text([[name.upper() for name in HEADER], *ROWS]).replace("tomato", "Tomato").replace("soil", "SOIL"),
    "padding": text([HEADER, *([f"\xa0{cell} " for cell in row] for row in ROWS)]),
    "a repeated header": text([HEADER, ROWS[0], HEADER, *ROWS[1:]]),
    "decomposed accents": text([HEADER, *ROWS]).replace("é", "e\u0301"),
}


@pytest.fixture
def clean(author):
    tables = author.compile(author.base, author.file(text([HEADER, *ROWS]), "clean.csv"))
    assert [(fact.low, fact.high) for fact in tables.facts if fact.subject == "crop:tomato"] == [(5.5, 6.8), (6.5, 6.5)]
    return tables


@pytest.mark.parametrize("way", SAVED)
def test_a_text_file_reads_as_the_clean_one(author, clean, way):
    assert author.compile(author.base, author.file(SAVED[way])) == clean


def test_json_lines_read_as_the_clean_file(author, clean):
    records = [{key: cell for key, cell in zip(HEADER, row, strict=True) if cell} for row in ROWS]
    records[0] |= {"reviewed": True, "crop": None}
    records[1]["object"] = 6.5
    assert author.compile(author.base, author.file("\n\n".join(map(json.dumps, records)), "own.jsonl")) == clean


def test_a_workbook_reads_as_the_clean_file_whatever_its_suffix(author, clean):
    def fill(book):
        sheet(book, "Facts", [["Our knowledge"], [], HEADER, ROWS[0], [*ROWS[1][:3], 6.5, *ROWS[1][4:]]], 2, 1)
        sheet(book, "More", [HEADER, ROWS[2]])
        sheet(book, "# Notes", [["subject", "to do"]])
        sheet(book, "Empty", [])

    path = workbook(author.folder / "own.xls", fill)
    assert author.compile(author.base, path) == clean
    assert not author.warnings(author.base, path)


def test_a_cell_merged_downwards_holds_for_its_rows(author):
    def fill(book):
        rows = [HEADER, *(["", "aphids", "symptom", sign, "", "s"] for sign in ("Leaves curl.", "Ants come."))]
        sheet(book, "Facts", rows).merge_range(1, 0, 2, 0, "tomato")

    facts = author.compile(workbook(author.folder / "own.xlsx", fill)).facts
    assert [fact.crop for fact in facts if fact.relation == "symptom"] == ["tomato", "tomato"]


def test_faults_in_a_workbook_name_sheet_and_row(author):
    def fill(book):
        facts = sheet(book, "Soils", [["Title"], HEADER, ROWS[0], ROWS[0]], top=1)
        facts.write_datetime(3, 3, datetime.date(2026, 6, 7), book.add_format({"num_format": "d-mmm"}))
        facts.write_formula(4, 0, "=NA()", None, "#N/A")
        sheet(book, "Old", [HEADER, ROWS[1]]).hide()

    with pytest.raises(SourceError) as raised:
        author.compile(author.base, workbook(author.folder / "own.xlsx", fill))
    assert 'own.xlsx, sheet "Soils", row 4: object holds the date 2026-06-07' in str(raised.value)
    assert 'own.xlsx, sheet "Soils", row 5: crop holds the spreadsheet error #N/A' in str(raised.value)
    assert 'sheet "Old": warning: this sheet is hidden' in str(raised.value)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("own.csv", text([HEADER, *ROWS]).encode("cp1252"), "line 3 is not UTF-8"),
        ("own.csv", text([HEADER, *ROWS]).encode("utf-16"), "not UTF-8"),
        ("own.csv", "", "no table"),
        ("own.csv", "subject,relation,object\n", "lacks: source"),
        ("own.csv", "subject,relation,object,source,cautoin\n", "unknown column cautoin"),
        ("own.csv", "subject,relation,object,source,Source\n", "twice"),
        ("own.csv", "subject,relation,object,source\ntomato,soil pH,5,5,s\n", "under no header"),
        ("own.csv", 'subject,relation,object,source\ntomato,note,"Open,s\n', "quote"),
        ("own.csv", "subject;relation;object;source\ntomato;rain;1.200 mm;s\n", "ambiguous"),
        ("own.csv", 'subject,relation,object,source\ntomato,rain,"1,200 mm",s\n', "ambiguous"),
        ("own.csv", f"subject,relation,object,source\ntomato,note,{'a' * 2001},s\n", "longer than"),
        ("own.csv", "subject,relation,object,source,reviewed\ntomato,rain,9 mm,s,soon\n", "reviewed must be"),
        ("own.jsonl", '[{"subject": "tomato"}]', "one JSON object"),
        ("own.jsonl", '{"subject": "a", "Subject": "b"}', "twice"),
        ("own.xlsx", "subject,relation", "no workbook"),
        ("own.pdf", "%PDF", "only .csv"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_named(author, name, content, cause):
    assert cause in " ".join(author.faults(author.base, author.file(content, name)).values())


def test_a_folder_is_read_without_lock_files(author, clean):
    (author.folder / "tables").mkdir()
    author.file(text([HEADER, *ROWS]), "tables/own.csv")
    author.file("junk", "tables/~$own.xlsx")
    author.file("junk", "tables/._own.csv")
    assert author.compile(author.base, author.folder / "tables") == clean


@given(st.integers(0, 10**8), st.integers(0, 4), st.sampled_from(".,"), st.booleans(), st.booleans())
def test_a_number_keeps_its_value_or_is_refused(digits, places, mark, grouped, told):
    value = digits / 10**places
    written = f"{value:{',' * grouped}.{places}f}"
    written = written if mark == "." else written.translate(str.maketrans(".,", ",."))
    try:
        assert float(with_points(written, mark if told else None, semicolons=mark == ",")) == value
    except RowError:
        assert not told


def test_the_template_is_empty_and_never_overwrites(author):
    path = author.folder / "knowledge.xlsx"
    write_template(path)
    assert author.compile(author.base, path) == author.compile(author.base)
    assert author.warnings(author.base, path) == {0: "no row of this file was taken"}
    with pytest.raises(FieldassistError, match="exists already"):
        write_template(path)


def test_a_header_sorted_into_the_rows_is_noticed(author):
    assert "above the header" in author.warnings(author.base, author.file(text([ROWS[0], HEADER, ROWS[1]])))[1]
