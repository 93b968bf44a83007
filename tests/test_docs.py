"""The manual's examples run."""

import re
import tomllib
from pathlib import Path

from fieldassist.settings import Settings

ROOT = Path(__file__).parents[1]


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def test_the_python_example(home, capsys):
    names = {}
    exec(example("asking.md", "python"), names)
    names["assistant"].close()
    printed = capsys.readouterr().out
    assert "Phytophthora infestans" in printed
    assert "Do now:" in printed


def test_the_settings_example():
    assert Settings.model_validate(tomllib.loads(example("safety.md", "toml"))).emergency_number == "112"


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text(encoding="utf-8"))
        assert [target for target in targets if not (page.parent / target).exists()] == [], page
