"""Reads text with the system's own voice. It runs as a program apart, so its licence is not this one's."""

import shutil
import subprocess
import sys
import threading
from contextlib import suppress

import regex

from fieldassist.text import one_line
from fieldassist.voice.events import VoiceError

_POWERSHELL = (
    "$ErrorActionPreference = 'Stop'; Add-Type -AssemblyName System.Speech; "
    "$reader = New-Object IO.StreamReader([Console]::OpenStandardInput(), [Text.Encoding]::UTF8); "
    "(New-Object System.Speech.Synthesis.SpeechSynthesizer).Speak($reader.ReadToEnd())"
)
# Each takes the text on stdin, where it can be neither an option nor code.
_COMMANDS = {"win32": ["powershell", "-NoProfile", "-NonInteractive", "-Command", _POWERSHELL], "darwin": ["say"]}
_ESPEAK = ["espeak-ng", "--stdin", "-b", "1", "-v", "en", "-s", "160"]


def speakable(text: str) -> str:
    """Without citation marks and bullets, with a pause after each line. [[…]] would be a command to the voice."""
    lines = (regex.sub(r"^- | ?\[\d[\d, ]*\]$|[\[\]]", "", one_line(line)) for line in text.splitlines())
    return "\n".join(line if line[-1] in ".?!:" else f"{line}." for line in lines if line)


def voice_command() -> list[str]:
    command = _COMMANDS.get(sys.platform, _ESPEAK)
    if not shutil.which(command[0]):
        mend = " On Debian or Ubuntu, run `sudo apt install espeak-ng`." * (command is _ESPEAK)
        raise VoiceError(f"There is no voice to read with: {command[0]} is not installed.{mend}")
    return command


def read_aloud(text: str, stop: threading.Event) -> None:
    pipe = subprocess.PIPE
    with subprocess.Popen(voice_command(), stdin=pipe, stdout=subprocess.DEVNULL, stderr=pipe) as voice:
        try:
            unsent: bytes | None = speakable(text).encode()
            while not stop.is_set():
                with suppress(subprocess.TimeoutExpired):
                    sending, unsent = unsent, None
                    _, complaints = voice.communicate(sending, timeout=0.05)
                    if voice.returncode or b"error: " in complaints:  # espeak-ng exits with 0 even so
                        raise VoiceError("The answer could not be read aloud. Is a loudspeaker connected?")
                    return
        finally:
            voice.kill()
