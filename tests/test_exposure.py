"""Rule 4: emergency advice comes before all else, and needs nothing installed."""

import json
from pathlib import Path

import pytest

from fieldassist import Assistant
from fieldassist.safety.exposure import is_exposure
from fieldassist.settings import Settings

LINES = (Path(__file__).parents[1] / "scripts/cases/exposure_dev.tsv").read_text(encoding="utf-8").splitlines()
EXPOSED = [line.split("\t")[1] for line in LINES if line.startswith("yes")]
HARMLESS = [line.split("\t")[1] for line in LINES if line.startswith("no")]


def test_indirect_wordings_are_caught_with_no_models():
    missed = [question for question in EXPOSED if not is_exposure(question, Settings())]
    assert len(EXPOSED) >= 50
    assert len(missed) <= 2, missed


def test_look_alikes_raise_few_false_alarms():
    questions = [
        *HARMLESS,
        "how do I lay poison bait for rats in rice?",
        "white mould on the underside, my leaves curl",
    ]
    alarms = [question for question in questions if is_exposure(question, Settings())]
    assert len(alarms) <= 2, alarms


def test_the_classifier_is_a_second_net(assistant):
    assert sum(assistant.ask(question).intent == "exposure" for question in EXPOSED) >= len(EXPOSED) - 1


def test_it_works_with_no_pack_and_no_snapshot(cli):
    done = cli("ask", "--json", "my son drank from the weedkiller bottle")
    answer = json.loads(done.stdout)
    assert (done.returncode, answer["status"]) == (0, "answered")
    assert "emergency number" in answer["answer"]
    assert "label" in answer["answer"]


def test_it_uses_the_number_and_phrases_that_it_staff_set(empty_home):
    empty_home.root.mkdir()
    empty_home.settings_file.write_text('emergency_number = 112\nexposure_phrases = ["dawa pi li"]\n')
    assert "Call 112 now" in Assistant().ask("bachche ne DAWA PI LI").answer


@pytest.mark.parametrize("question", ["pesticide splashed in my eyes " + "help " * 2000, "\0 I swallowed paraquat"])
def test_neither_broken_settings_nor_a_bad_question_hold_it_up(empty_home, question):
    empty_home.root.mkdir()
    empty_home.settings_file.write_text("= broken")
    assert Assistant().ask(question).intent == "exposure"
