"""The real sounddevice and PortAudio, on a virtual microphone."""

import itertools
import subprocess
import sys
import threading

import numpy as np
import pytest

from fieldassist import Assistant, QuestionError
from fieldassist.install import speech
from fieldassist.voice import Heard, Level, Partial, Voice, VoiceError, microphone
from fieldassist.voice.audio import read_audio
from fieldassist.voice.engine import RATE
from fieldassist.voice.libraries import library


def listen(voice):
    return list(voice.listen(None, threading.Event()))


@pytest.mark.parametrize("rate", [44_100, 48_000])
def test_a_question_is_captured_and_ends_at_the_pause(voice, alsa, clip, rate):
    alsa.play(clip("question"), rate)
    assert voice.status() == ""
    *levels, heard = listen(voice)
    assert heard == Heard("How do I control late blight in potato?")
    assert all(isinstance(level, Level) and 0 <= level.value <= 1 for level in levels)
    assert max(level.value for level in levels) > 0.5 > levels[-1].value
    assert 1 < len(levels) * microphone.BLOCK_SECONDS - (len(clip("question")) / RATE - 0.5) < 2.2


def test_a_second_press_stops_it_and_frees_the_device(alsa, clip):
    alsa.play(clip("question"))
    stop = threading.Event()
    blocks = microphone.capture(stop)
    next(blocks)
    stop.set()
    assert all(block.dtype == np.float32 for block in blocks)  # it ends, though the device never does
    assert not microphone._in_use.locked()


def test_a_quiet_room_is_no_question(voice, alsa):
    alsa.play(np.random.default_rng(0).normal(0, 0.003, 12 * RATE).astype(np.float32))
    with pytest.raises(QuestionError, match="heard no question"):
        listen(voice)


def test_a_muted_microphone_is_named(voice, alsa):
    alsa.play(np.zeros(RATE, np.float32))
    with pytest.raises(VoiceError, match="muted"):
        listen(voice)


def test_a_microphone_plugged_in_later_is_found(voice, alsa, clip):
    assert "no microphone" in voice.status()
    with pytest.raises(VoiceError, match="no microphone"):
        listen(voice)
    alsa.play(clip("question"))
    assert voice.status() == ""


def test_a_device_that_stops_while_recording_is_reported(voice, alsa, clip, monkeypatch):
    """PortAudio ends the stream of a device that is gone, and says nothing."""
    sounddevice, blocks = library("sounddevice"), itertools.count()
    real = sounddevice.InputStream

    def failing(*arguments, callback, **options):
        def until_unplugged(*block):
            if next(blocks) == 10:
                raise sounddevice.CallbackAbort
            callback(*block)

        return real(*arguments, callback=until_unplugged, **options)

    monkeypatch.setattr(sounddevice, "InputStream", failing)
    monkeypatch.setattr(microphone, "STALL_SECONDS", 0.5)
    alsa.play(clip("question"))
    with pytest.raises(VoiceError, match="unplugged"):
        listen(voice)
    assert listen(voice)[-1].text.endswith("potato?")


def test_vosk_gives_live_words(own_home, korean_model, empty_home, alsa):
    said = subprocess.run(
        ["espeak-ng", "-v", "ko", "-s", "140", "-w", alsa.folder / "said.wav", "안녕하세요 감사합니다"]
    )
    assert said.returncode == 0

    voice = Voice(Assistant(own_home({"vosk": speech.vosk_part(empty_home, str(korean_model), print)})))
    from_file = voice.transcribe(alsa.folder / "said.wav")
    alsa.play(np.pad(read_audio(alsa.folder / "said.wav"), (RATE, 0)))
    *events, heard = listen(voice)
    assert any(isinstance(event, Partial) and event.text for event in events)
    assert all(any("가" <= letter <= "힣" for letter in found.text) for found in (heard, from_file))


def test_without_a_speech_model_it_says_how_to_get_one(assistant, empty_home):
    assert "setup --voice" in Voice(assistant).status()
    with pytest.raises(VoiceError, match="setup --voice"):
        listen(Voice(assistant))
    assert "not set up" in Voice(Assistant(empty_home)).status()


@pytest.mark.parametrize(
    ("lacking", "message"),
    [
        ("sys.modules.update(dict.fromkeys(['sounddevice', 'soundfile', 'soxr', 'vosk']))", ".[voice]"),
        pytest.param(
            "ctypes.util.find_library = lambda name: None",
            "libportaudio2",
            marks=pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the wheel holds PortAudio"),
        ),
    ],
)
def test_typing_works_without_the_libraries(speaking_home, lacking, message):
    script = f"""import sys, ctypes.util; {lacking}
from fieldassist import Assistant
from fieldassist.voice import Voice
assistant = Assistant(sys.argv[1])
print(Voice(assistant).status(), assistant.ask("How do I control late blight in potato?", facts_only=True).status)
assert "torch" not in sys.modules"""
    done = subprocess.run([sys.executable, "-c", script, speaking_home.root], capture_output=True, text=True)
    assert message in done.stdout and done.stdout.endswith("answered\n") and not done.returncode, done.stderr
