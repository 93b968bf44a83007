"""`ask --audio`, audio in a batch, and adding speech models with `setup`."""

import functools
import json
import shutil
import threading
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
import soundfile
from pydantic import ValidationError

from fieldassist import InstallError, QuestionError
from fieldassist.install import packs, speech
from fieldassist.models.pack import Pack, Variant
from fieldassist.voice.activity import Activity
from fieldassist.voice.engine import RATE

CLIPS = Path(__file__).with_name("clips")


def current_pack(home):
    return Pack(home.pack_folder(home.current().pack))


@pytest.fixture
def run(cli):
    return lambda home, *arguments, **more: cli(*arguments, env={"FIELDASSIST_HOME": str(home.root)}, **more)


def test_a_spoken_question_is_shown_and_answered(run, speaking_home):
    done = run(speaking_home, "ask", "--audio", CLIPS / "question.ogg", "--facts-only")
    assert done.stdout.startswith("Heard: How do I control late blight in potato?\n") and "Sources" in done.stdout
    assert run(speaking_home, "ask", "--audio", CLIPS / "question.ogg", "and this").returncode == 2


def test_a_batch_mixes_speech_and_text_and_survives_bad_audio(run, speaking_home, tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), RATE)
    lines = [
        {"audio": str(CLIPS / "no_crop.ogg"), "crop": "grape"},
        {"audio": str(tmp_path / "empty.wav")},
        {"audio": "absent.wav"},
        {"audio": str(CLIPS / "exposure.ogg")},
        {"question": "What causes blast in rice?"},
    ]
    done = run(speaking_home, "ask", "--batch", "-", "--facts-only", stdin="\n".join(map(json.dumps, lines)).encode())
    answers = list(map(json.loads, done.stdout.splitlines()))
    assert [answer["status"] for answer in answers] == ["answered", "error", "error", "answered", "answered"]
    assert (answers[0]["crop"], answers[0]["candidates"][0]["name"]) == ("grape", "powdery mildew")
    assert answers[3]["intent"] == "exposure"


def test_spoken_exposure_needs_no_snapshot(run, own_home, whisper_pack):
    home = own_home(packs.optional_parts(whisper_pack))
    home.snapshot_file(home.current().snapshot).unlink()
    assert "pesticide poisoning" in run(home, "ask", "--audio", CLIPS / "exposure.ogg").stdout


def test_a_revving_engine_is_no_question(voice):
    seconds = np.arange(4 * RATE) / RATE
    hum = np.sign(np.sin(2 * np.pi * 45 * seconds)) + np.random.default_rng(0).standard_normal(len(seconds))
    sound = (0.1 * hum * (0.55 + 0.45 * np.sin(4 * seconds))).astype(np.float32)
    (activity := Activity()).add(sound)
    assert activity.spoke  # so that it is the engine that must refuse it
    with pytest.raises(QuestionError, match="no question"):
        voice.transcribe(sound)


def test_whisper_is_packed_with_its_parity(whisper_pack):
    parity = Pack(whisper_pack).variant("whisper").parity
    assert parity["tokens"] >= 300 and parity["top1"] >= 0.97 and parity["kl"] <= 0.02


def test_setup_adds_and_removes_speech_and_keeps_all_else(run, own_home, whisper_pack, korean_model):
    home = own_home()
    home.make_current(before := home.current().model_copy(update={"banned_actives": ["endosulfan"]}))
    shutil.copytree(whisper_pack, home.models / "earlier")  # so that nothing is exported
    assert run(home, "setup", "--whisper", "openai/whisper-tiny", "--vosk", korean_model).returncode == 0
    assert home.current() == before.model_copy(update={"pack": current_pack(home).id}) != before
    assert "am/final.mdl" in current_pack(home).variant("vosk").files
    assert '"check": "voice"' in (report := run(home, "doctor", "--json").stdout) and json.loads(report)["ok"]

    (current_pack(home).verified("vosk") / "conf" / "mfcc.conf").unlink()
    assert run(home, "setup", "--vosk", korean_model).returncode == 0
    current_pack(home).verify()
    assert current_pack(home).has("whisper")

    assert run(home, "setup", "--no-voice").returncode == 0
    assert home.current() == before


def test_a_pack_named_directly_takes_speech_in_place(own_home, whisper_pack):
    home = own_home()
    pinned = type(home)(home.root, current_pack(home).folder)
    pack = packs.with_optional(pinned, current_pack(pinned), packs.optional_parts(whisper_pack))
    assert pack.folder == pinned.models and current_pack(pinned).verified("whisper")


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A folder on a loopback server, which stands in for the site of Vosk's makers."""
    (folder := tmp_path / "site").mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(speech, "VOSK_MODELS", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield folder
        server.shutdown()


def test_a_vosk_model_is_fetched_by_name(site, empty_home, korean_model):
    shutil.copytree(korean_model, site / "vosk-model-test")
    with zipfile.ZipFile(site / "vosk-model-test.zip", "w") as archive:
        for path in site.glob("vosk-model-test/**/*"):
            archive.write(path, path.relative_to(site))
    progress = []
    part = speech.vosk_part(empty_home, "vosk-model-test", lambda *done: progress.append(done))
    assert part.variant.source == "vosk-model-test" and "graph/phones/word_boundary.int" in part.variant.files
    assert progress[-1] == ((site / "vosk-model-test.zip").stat().st_size,) * 2


def test_what_is_no_vosk_model_is_refused(site, empty_home, monkeypatch):
    (site / "vosk-model-page.zip").write_text("<html>Sign in</html>")
    for name, members in {"other": ["notes.txt"], "hollow": ["m/am/final.mdl", "../../../stray"]}.items():
        with zipfile.ZipFile(site / f"vosk-model-{name}.zip", "w") as archive:
            for member in members:
                archive.writestr(member, "text")
    reasons = {"absent": "404", "page": "not a whole zip", "other": "not one Vosk model", "hollow": "cannot load"}
    for name, reason in reasons.items():
        with pytest.raises(InstallError, match=reason):
            speech.vosk_part(empty_home, f"vosk-model-{name}", print)
    assert [path.parent.name for path in site.parent.rglob("stray")] == ["unpacked"]
    with pytest.raises(InstallError, match="no folder or file"):
        speech.vosk_part(empty_home, "typo/folder", print)
    monkeypatch.setattr(speech, "LARGEST_VOSK", 10)
    with pytest.raises(InstallError, match="larger than"):
        speech.vosk_part(empty_home, "vosk-model-hollow", print)


@pytest.mark.parametrize("path", ["../x", "am/../../x", "/etc/x", "am//x", "am\\..\\x", "C:/x", "am/", "x\n"])
def test_no_packed_path_leaves_its_folder(whisper_pack, path):
    fields = Pack(whisper_pack).variant("whisper").model_dump()
    with pytest.raises(ValidationError):
        Variant.model_validate(fields | {"files": {path: fields["files"]["config.json"]}})
