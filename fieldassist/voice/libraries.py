"""The libraries of the `voice` extra, imported when first needed."""

import importlib
from typing import Any

from fieldassist.voice.events import VoiceError

_PORTAUDIO = "PortAudio is not installed. On Debian or Ubuntu, run `sudo apt install libportaudio2`."


def library(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        mend = 'In fieldassist\'s folder, run `pip install ".[voice]"`.'
        raise VoiceError(f"Voice is not installed ({error}). {mend}") from error
    except OSError as error:  # the package is there, but not the shared library under it
        raise VoiceError(_PORTAUDIO if name == "sounddevice" else f"{name} does not load ({error}).") from error
