"""The commands, as IT runs them."""

WIDE = """
crop|problem|symptoms|management|source
okra|glassy tip|The tips of pods turn glassy.|{}|Station notes
"""
QUESTIONS = """
question|status|problem|contains|lacks
How do I control glassy tip in okra?||glassy tip|shade the rows|burn
What is the price of okra?|unknown|||
"""


def test_questions_gate_a_release_and_diff_shows_the_edit(author, cli, home):
    out, questions = author.folder / "farm.snapshot", author.table(QUESTIONS, "questions.tsv")
    done = cli(
        "snapshot", "build", author.table(WIDE.format("Shade the rows.")), "--out", out, "--questions", questions
    )
    assert done.returncode == 0, done.stderr
    released, pointer = out.read_bytes(), home.pointer.read_bytes()

    edited = author.table(WIDE.format("Burn the rows."))
    done = cli("snapshot", "build", edited, "--out", out, "--questions", questions)
    assert done.returncode == 1
    assert "Sentences encoded: 1." in done.stderr
    assert 'questions.tsv, row 2: "How do I control glassy tip in okra?": the answer lacks "shade' in done.stderr
    assert 'the answer has "burn"' in done.stderr
    assert "row 3" not in done.stderr
    assert (out.read_bytes(), home.pointer.read_bytes()) == (released, pointer)

    done = cli("snapshot", "build", edited, "--out", author.folder / "next.snapshot")
    assert "Sentences encoded: 0." in done.stderr
    done = cli("snapshot", "diff", out, author.folder / "next.snapshot")
    assert done.stdout == 'Changed: glassy tip on okra, managed by: Burn the rows. (was "Shade the rows.")\n'


def test_check_needs_no_set_up_and_is_strict_on_request(author, cli):
    path = author.table("subject|relation|object|source\npink rot|symptom|Ooze.|s")
    done = cli("snapshot", "check", path, "--no-starter")
    assert (done.returncode, done.stdout) == (0, "No faults: 1 facts and 0 label rows. Warnings: 1.\n")
    done = cli("snapshot", "check", path, "--no-starter", "--strict")
    assert (done.returncode, done.stdout) == (1, "")
    assert "own.tsv, row 2: warning" in done.stderr


def test_build_overwrites_nothing_but_a_snapshot(author, cli):
    notes = author.file("mine", "notes.docx")
    assert cli("snapshot", "build", author.base, "--out", notes).returncode == 2
    assert notes.read_text() == "mine"
