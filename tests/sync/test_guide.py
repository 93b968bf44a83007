"""Runs every command of docs/it-guide.md, in order. `bundle` fetches the Windows wheels from the package index."""

import os
import re
import shlex
from pathlib import Path

import pytest
import xlsxwriter
from python_calamine import CalamineWorkbook

from fieldassist.home import Current, Home
from fieldassist.sync.state import read_state
from kg_snapshot.publishing.enrol import enrol

GUIDE = (Path(__file__).parents[2] / "docs" / "it-guide.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", GUIDE, re.DOTALL)


def fill_in(advice):
    """As the agronomist would, under the template's own header."""
    header = (
        CalamineWorkbook.from_path("knowledge.xlsx")
        .get_sheet_by_name("Problems", load_merged_cells=False)
        .to_python()[0]
    )
    row = {"crop": "potato", "problem": "late blight", "management": advice, "source": "farm"}
    with xlsxwriter.Workbook("knowledge.xlsx") as book:
        sheet = book.add_worksheet("Problems")
        sheet.write_row(0, 0, header)
        sheet.write_row(1, 0, [row.get(column, "") for column in header])


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


@pytest.mark.skipif(os.name == "nt", reason="the test pack is made of symbolic links")
def test_the_guide(home, pack, script, cli, tmp_path, monkeypatch):
    light = script("stress_sync").light_pack(pack, tmp_path / "pack")
    monkeypatch.setenv("FIELDASSIST_MODELS", str(light.folder))
    home.make_current(Current(pack=light.id, snapshot=home.current().snapshot))
    monkeypatch.chdir(tmp_path)
    Path("settings.toml").write_text(*blocks("toml"))
    Path("questions.csv").write_text(*blocks("csv"))
    printed, advice = {}, iter(["Destroy cull piles by March.", "Destroy cull piles by April."])

    def run(*words):
        done = cli(*words)
        assert done.returncode == 0, (words, done.stderr)
        return done.stdout

    for line in "".join(blocks("sh")).splitlines():
        _, *words = shlex.split(line, comments=True)
        if "check" in words or (words[-1] == "second.snapshot" and "build" in words):
            fill_in(next(advice))
        if "rollback" in words:
            assert "April" in run("sync", "published")
        printed[words[words[0] == "snapshot"]] = run(*words)
    assert "April" in printed["diff"] and "first-" in printed["rollback"]
    assert "second-" not in run("snapshot", "releases", "published")

    wheels = {path.name.split("-")[0].lower(): path.name for path in Path("usb/wheels").iterdir()}
    assert {"fieldassist", "kuzu", "onnxruntime", "vosk", "srt"} <= set(wheels)
    assert all(name.endswith(("-win_amd64.whl", "-none-any.whl")) for name in wheels.values())
    secret = Path("it.key").read_bytes().splitlines()[1]
    small = [path for name in ("usb", "published") for path in Path(name).rglob("*.*") if path.stat().st_size < 2**16]
    assert not any(secret in path.read_bytes() for path in small if path.is_file())

    laptop = Home(tmp_path / "José", tmp_path / "José" / "models")
    assert "first-" in enrol(laptop, Path("usb"))
    assert "Kenya" in laptop.settings_file.read_text() and len(read_state(laptop).trust.keys) == 2
    laptop.settings_file.write_text('country = "Peru"')
    before = contents(laptop.root)
    assert "left as it is" in enrol(laptop, Path("usb")) and contents(laptop.root) == before
