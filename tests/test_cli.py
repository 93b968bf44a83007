"""The real command, in a temporary home."""

import json
import os
import shutil

import pytest

from fieldassist import InstallError
from fieldassist.models import sessions

QUESTION = "How do I control late blight in potato?"


@pytest.fixture
def own_models(home, assistant, monkeypatch, tmp_path):
    """Links to the pack's files, any of which a test may replace."""
    folder = shutil.copytree(
        assistant.parts.pack.folder, tmp_path / "pack", copy_function=os.symlink if os.name != "nt" else shutil.copy
    )
    monkeypatch.setenv("FIELDASSIST_MODELS", str(folder))
    return folder


def test_a_plain_answer_has_its_sources_and_keeps_progress_off_stdout(cli, home):
    done = cli("ask", "--explain", QUESTION)
    assert done.stdout.startswith("Late blight on potato\nDo now:\n- ")
    assert all(words in done.stdout for words in ("model-written", "entropy gain", "kept:", "dropped:"))
    assert "Facts found" in done.stderr


def test_a_batch_goes_on_past_bad_lines(cli, home):
    lines = [
        b"\xef\xbb\xbf" + json.dumps({"question": "how to control late blight", "crop": "tomato"}).encode(),
        b"{not json",
        b'["a list"]',
        b'{"question": 5}',
        b'{"question": ""}',
        b"\xff\xfe\x00",
        b'{"question": "' + b"x" * 2**21 + b'"}',
        b"",
        json.dumps({"question": "how many rusts attack wheat?"}).encode(),
    ]
    done = cli("ask", "--batch", "-", "--facts-only", stdin=b"\r\n".join(lines))
    first, *bad, last = map(json.loads, done.stdout.splitlines())
    assert [answer["status"] for answer in bad] == ["error"] * 6
    assert (first["status"], first["crop"], last["count"]) == ("answered", "tomato", 3)
    assert {"question", "answer", "candidates", "facts", "provider", "snapshot", "timings_ms"} <= set(first)
    assert {"id", "text", "source"} <= set(first["facts"][0])


@pytest.mark.parametrize(
    ("question", "cause"), [(" ?", "empty"), ("blight " * 1000, "longer than"), ("a\udcff", "binary")]
)
def test_a_bad_question_is_refused_before_anything_loads(cli, question, cause):
    done = cli("ask", question)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


def test_before_setup_it_says_what_to_run(cli):
    assert "fieldassist setup" in cli("ask", QUESTION).stderr
    done = cli("doctor", "--json")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (1, False)


def test_doctor_finds_a_good_install_healthy(cli, home):
    done = cli("doctor", "--json")
    assert done.returncode == 0
    assert {"models", "snapshot", "gpu"} <= {finding["check"] for finding in json.loads(done.stdout)["checks"]}


@pytest.mark.parametrize("fault", ["damaged", "missing"])
def test_a_bad_decoder_is_named_and_facts_only_goes_on(cli, own_models, fault):
    (model,) = own_models.glob("decoder*/model.onnx")
    content = bytearray(model.read_bytes())
    content[len(content) // 2] ^= 1
    model.unlink()
    if fault == "damaged":
        model.write_bytes(content)
    done = cli("ask", QUESTION)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"model.onnx is {fault}" in done.stderr
    assert "fieldassist setup" in done.stderr
    assert cli("ask", "--facts-only", QUESTION).returncode == 0


def test_a_damaged_graph_cache_is_rebuilt(cli, home):
    for graph in home.cache.glob("graphs/*/graph.kuzu"):
        graph.write_bytes(b"")
    assert json.loads(cli("ask", "--json", "--facts-only", QUESTION).stdout)["status"] == "answered"


def test_a_newer_format_is_refused_by_name(cli, home):
    home.pointer.write_text('{"format": 99}')
    assert "Upgrade fieldassist" in cli("ask", QUESTION).stderr


def test_setup_copies_a_pack_and_installs_a_snapshot(cli, assistant, empty_home):
    snapshot = assistant.home.snapshot_file(assistant.parts.current.snapshot)
    assert cli("setup", "--from", assistant.parts.pack.folder, "--snapshot", snapshot).returncode == 0
    assert (empty_home.models / assistant.parts.pack.id / "pack.json").is_file()
    assert "Late blight on potato" in cli("ask", "--facts-only", QUESTION).stdout
    shutil.rmtree(empty_home.models)


def test_setup_refuses_a_folder_that_is_no_pack(cli, tmp_path, empty_home):
    assert "holds no model pack" in cli("setup", "--from", tmp_path).stderr
    assert not empty_home.pointer.exists()


@pytest.mark.parametrize(
    ("installed", "command"),
    [
        ([], 'install "onnxruntime==1.32.*"'),
        (["onnxruntime", "onnxruntime-gpu"], "uninstall -y onnxruntime onnxruntime-gpu"),
    ],
)
def test_a_missing_or_doubled_runtime_prints_the_mend(monkeypatch, installed, command):
    monkeypatch.setattr(sessions.library, "installed_runtimes", lambda: installed)
    with pytest.raises(InstallError) as raised:
        sessions.runtime.__wrapped__()
    assert command in str(raised.value)
