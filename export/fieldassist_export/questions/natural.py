"""Model-written questions, each worded on its own for the starter's facts that answer it."""

from dataclasses import dataclass
from pathlib import Path

from fieldassist_export.questions.examples import Example


@dataclass(frozen=True)
class Natural:
    example: Example
    crop: str
    problem: str
    facts: tuple[str, ...]  # ids; none where the question is general


def natural_questions() -> list[Natural]:
    rows = (
        line.split("\t")
        for line in Path(__file__).with_name("natural.tsv").read_text(encoding="utf-8").splitlines()[1:]
    )
    return [
        Natural(Example.parse(intent, markup), crop, f"problem:{problem}", tuple(facts.split()))
        for crop, problem, intent, facts, markup in rows
    ]
