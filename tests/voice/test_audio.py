"""Reading files, telling speech from noise, and reading aloud."""

import shutil
import sys
import threading

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st

from fieldassist import QuestionError
from fieldassist.voice import VoiceError, aloud
from fieldassist.voice.activity import Activity
from fieldassist.voice.audio import LONGEST_SECONDS, read_audio
from fieldassist.voice.engine import RATE
from fieldassist.voice.whisper import WINDOW, windows


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_16", 44_100, 2),
        ("a.wav", "PCM_U8", 11_025, 1),
        ("a.wav", "FLOAT", 96_000, 1),
        ("José 水稻.flac", "PCM_24", 22_050, 2),
        ("a.ogg", "VORBIS", 32_000, 2),
        ("a.ogg", "OPUS", 48_000, 1),
    ],
)
def test_any_format_rate_and_channels_give_the_same_sound(tmp_path, clip, name, subtype, rate, channels):
    original = clip("question")
    sound = np.stack([soxr.resample(original, RATE, rate)] * channels, axis=1)
    soundfile.write(tmp_path / name, sound, rate, subtype)
    read = read_audio(tmp_path / name)
    assert abs(len(read) - len(original)) <= 2
    assert np.corrcoef(read[: len(original) - 2], original[:-2])[0, 1] > 0.9


def test_what_is_no_recording_is_refused(tmp_path):
    (tmp_path / "notes.wav").write_text("not sound")
    (tmp_path / "notes.raw").write_text("not sound")
    soundfile.write(tmp_path / "long.flac", np.zeros(8000 * (LONGEST_SECONDS + 1)), 8000)
    reasons = {"notes.wav": "cannot be read", "notes.raw": "cannot be read", "long.flac": "longer than 120 seconds"}
    for name, reason in (reasons | {"absent.wav": "not a file", ".": "not a file", "a\0": "not a file"}).items():
        with pytest.raises(QuestionError, match=reason):
            read_audio(tmp_path / name)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 255)), max_size=4), st.integers(0, 2000))
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, damage, length):
    path = tmp_path_factory.getbasetemp() / "damaged.wav"
    soundfile.write(path, np.linspace(-1, 1, 400), 8000, "FLOAT")
    content = bytearray(path.read_bytes())
    for at, byte in damage:
        content[at] = byte
    path.write_bytes(content[:length])
    try:
        assert np.isfinite(read_audio(path)).all()
    except QuestionError as error:
        assert str(path) in str(error)


@given(st.integers(100, 9000), st.floats(0.02, 4))
def test_speech_and_its_end_are_found_at_any_block_size_and_volume(clip, size, volume):
    speech = np.pad(clip("question"), (0, RATE))
    noisy = volume * (speech + np.random.default_rng(0).normal(0, 0.01, len(speech)).astype(np.float32))
    activity = Activity()
    for start in range(0, len(noisy), size):
        activity.add(noisy[start : start + size])
    assert activity.spoke and 1.2 < activity.pause < 1.9


def test_steady_noise_and_a_click_are_not_speech():
    noise = np.random.default_rng(0).normal(0, 0.2, 5 * RATE).astype(np.float32)
    click = noise / 100
    click[RATE : RATE + 100] = 0.9
    for sound in (noise, click, noise * 0):
        activity = Activity()
        activity.add(sound)
        assert not activity.spoke


def test_a_long_recording_is_cut_in_a_pause_and_loses_nothing():
    sound = np.ones(70 * RATE, np.float32)
    sound[25 * RATE : 26 * RATE] = 0
    pieces = list(windows(sound))
    assert np.array_equal(np.concatenate(pieces), sound) and max(map(len, pieces)) <= WINDOW
    assert pieces[0][-1] == pieces[1][0] == 0


def test_marks_and_commands_are_not_spoken():
    text = "Do now:\n- Remove the haulm. [1, 2]\n\nLate blight\n[[volm 0]] \x1b2 g/L [3]"
    assert aloud.speakable(text) == "Do now:\nRemove the haulm.\nLate blight.\nvolm 0 2 g/L."


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("espeak-ng"), reason="needs espeak-ng and ALSA")
def test_an_answer_reaches_the_loudspeaker_or_the_lack_of_one_is_told(alsa, monkeypatch):
    monkeypatch.setenv("PULSE_SERVER", f"unix:{alsa.folder / 'absent'}")  # never the developer's own loudspeaker
    with pytest.raises(VoiceError, match="loudspeaker"):
        aloud.read_aloud("Remove the haulm.", threading.Event())
    played = alsa.folder / "played.raw"
    alsa.configure("speaker.conf", f'pcm.!default {{ type file file "|cat >> {played}" slave.pcm {{ type null }} }}')
    aloud.read_aloud("--help is only text here.", threading.Event())
    assert np.abs(np.fromfile(played, "<i2").astype(int)).max() > 5000


def test_reading_stops_when_told(monkeypatch, tmp_path):
    slow = f"import pathlib, time; time.sleep(20); pathlib.Path({str(tmp_path / 'ended')!r}).touch()"
    monkeypatch.setattr(aloud, "voice_command", lambda: [sys.executable, "-c", slow])
    threading.Timer(0.2, (stop := threading.Event()).set).start()
    aloud.read_aloud("A long answer.", stop)
    assert not (tmp_path / "ended").exists()


def test_a_missing_voice_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(VoiceError, match="no voice to read with"):
        aloud.read_aloud("Hello.", threading.Event())
