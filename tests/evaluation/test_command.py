"""`fieldassist eval`, on the real models."""

import json
import shutil
from pathlib import Path

import bert_score
import pytest

from fieldassist.errors import FieldassistError, InstallError
from fieldassist_export import adapters, judges
from fieldassist_export.checkpoints import fetch
from kg_snapshot.build import write_snapshot
from kg_snapshot.evaluation import judging, scoring
from kg_snapshot.evaluation.cases import Case, read_cases
from kg_snapshot.rows import SourceError
from kg_snapshot.tables import compile_sources

ASKED = "How do I control pink rot in okra?"


@pytest.fixture
def farm(assistant, tmp_path):
    def build(name, *steps):
        rows = "".join(f"okra,pink rot,managed by,{step},farm\n" for step in steps)
        opening = "crop,subject,relation,object,source\n,okra,is a,crop,farm\nokra,pink rot,is a,disease,farm\n"
        (tmp_path / f"{name}.csv").write_text(opening + rows)
        tables = compile_sources([tmp_path / f"{name}.csv"])
        ids = [fact.id for fact in tables.facts if fact.relation == "managed by"]
        return write_snapshot(tables, assistant.parts.pack, tmp_path / f"{name}.snapshot", name).path, ids

    return build


def test_a_snapshot_that_lost_a_fact_is_marked_down(cli, home, farm, tmp_path):
    old, ids = farm("old", "Shade the rows.", "Burn wilted shoots.")
    new, _ = farm("new", "Shade the rows.")
    case = {"question": ASKED, "facts": ids, "problem": "pink rot", "reference": "Shade the rows."}
    questions, pointer = tmp_path / "questions.jsonl", home.pointer.read_bytes()
    questions.write_text(f"{json.dumps(case)}\n" * 7 + json.dumps({"question": "???"}))
    arguments = ["eval", questions, "--snapshot", new, "--against-snapshot", old]
    done = cli(*arguments, "--writing", "--json", "--answers", tmp_path / "answers.jsonl")
    assert done.returncode == 0, done.stderr
    report = json.loads(done.stdout)
    values = {name: [one["value"] for one in figure["estimates"]] for name, figure in report["figures"].items()}
    assert (values["fact_recall"], values["top1"], values["unsupported"]) == ([0.5, 1], [1, 1], [0, 0])
    assert values["rougeL"][0] > values["rougeL"][1] > 0.5
    assert min(values["conveyed"]) > 0 and min(values["drafted"]) > 0
    assert report["figures"]["fact_recall"]["difference"]["value"] == -0.5
    assert [note[:12] for note in report["notes"]] == ["No BERTScore"]
    assert "row 8" in done.stderr
    assert "No snapshot here knows" not in done.stderr
    lines = [json.loads(line) for line in (tmp_path / "answers.jsonl").read_bytes().splitlines()]
    assert [(line["system"], line["scores"].get("fact_recall")) for line in lines[:2]] == [("A", 0.5), ("B", 1)]
    assert home.pointer.read_bytes() == pointer

    shown = cli(*arguments, "--facts-only").stdout
    assert next(line for line in shown.splitlines() if line.startswith("Fact recall")).split()[-1] == "worse"
    assert cli(*arguments, "--answers", questions).returncode == 2


def test_a_mistyped_id_is_refused_before_anything_is_asked(cli, home, tmp_path):
    (tmp_path / "questions.csv").write_text(f"Question;Facts\n{ASKED};aaaaaaaaaaaa\n")
    done = cli("eval", tmp_path / "questions.csv")
    assert (done.returncode, done.stdout) == (1, "")
    assert "row 2: no snapshot here has a fact aaaaaaaaaaaa" in done.stderr


def test_faults_in_the_questions_are_listed_by_row(tmp_path):
    (tmp_path / "leaf.jpg").touch()
    (tmp_path / "questions.csv").write_text(
        "question,photos,status\n,leaf.jpg,\nWhy?,gone.jpg,\nWhy?,,sure\n,,unknown\n"
    )
    with pytest.raises(SourceError) as raised:
        read_cases(tmp_path / "questions.csv")
    assert [(fault.line, fault.message[:11]) for fault in raised.value.faults] == [
        (3, "there is no"),
        (4, "status must"),
        (5, "give a ques"),
    ]


def test_bertscore_is_the_library_s_own():
    model = str(fetch(adapters.BASE).folder)
    pairs = [("Burn old canes.", "Destroy the old stems."), ("", "Mulch."), ("Sow clean seed.", "Sow clean seed.")]
    expected = bert_score.score([pairs[0][0]], [pairs[0][1]], model_type=model, num_layers=6)[2].item()
    assert judging.judged("bertscore", model, pairs) == pytest.approx([expected, 0, 1], abs=1e-4)
    with pytest.raises(FieldassistError, match="no label for entailment"):
        judges.entailment(model, pairs)


def test_missing_libraries_are_named(monkeypatch):
    for module in (judging, scoring):
        monkeypatch.setattr(module, "find_spec", lambda _: None)
    with pytest.raises(InstallError, match="needs torch and bert-score"):
        scoring.Scorer(bertscore="any").try_models()
    assert "`eval` extra" in " ".join(scoring.Scorer().notes([Case("?", reference="Mulch.")]))


def test_photos_are_diagnosed_and_a_broken_one_is_a_miss(cli, home, data, tmp_path):
    shutil.copy(min((data / "photos" / "ibean" / "val" / "bean_rust").iterdir()), tmp_path / "leaf.jpg")
    (tmp_path / "broken.jpg").write_bytes(b"no photo")
    (tmp_path / "photos.csv").write_text("photos,crop,problem\nleaf.jpg,bean,rust\nbroken.jpg,bean,rsut\n")
    done = cli("eval", tmp_path / "photos.csv", "--facts-only", "--json")
    assert json.loads(done.stdout)["figures"]["top3"]["estimates"][0]["value"] == 0.5
    assert "row 3" in done.stderr
    assert "count as misses: rsut." in done.stderr


def test_the_manual_s_table_is_read(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "evaluation.md").read_text(encoding="utf-8")
    (tmp_path / "questions.csv").write_text(manual.split("```csv\n")[1].split("```")[0])
    assert [len(case.facts) for case in read_cases(tmp_path / "questions.csv")] == [2, 0, 0]
