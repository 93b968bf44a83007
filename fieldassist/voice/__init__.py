"""Spoken questions and answers. This imports without the `voice` extra; `Voice.status` says what is missing."""

from fieldassist.voice.events import Correction, Heard, Level, Partial, VoiceError
from fieldassist.voice.voice import Voice

__all__ = ["Correction", "Heard", "Level", "Partial", "Voice", "VoiceError"]
