"""An offline crop-health assistant. Start with `Assistant`."""

import importlib
from typing import TYPE_CHECKING

from fieldassist.answer import Answer, Candidate, Done, Event, Evidence, Facts, Sentence, Understood
from fieldassist.errors import FieldassistError, InstallError, PhotoError, QuestionError

__all__ = [
    "Answer",
    "Assistant",
    "Candidate",
    "Conversation",
    "Done",
    "Event",
    "Evidence",
    "Facts",
    "FieldassistError",
    "InstallError",
    "PhotoError",
    "QuestionError",
    "Sentence",
    "Understood",
]

if TYPE_CHECKING:
    from fieldassist.assistant import Assistant
    from fieldassist.understanding.conversation import Conversation
else:
    # These bring NumPy, Kùzu and the tokenizers, which the app loads only once it is on the screen.
    _HEAVY = {"Assistant": "fieldassist.assistant", "Conversation": "fieldassist.understanding.conversation"}

    def __getattr__(name):
        if name not in _HEAVY:
            raise AttributeError(f"module 'fieldassist' has no attribute {name!r}")
        return getattr(importlib.import_module(_HEAVY[name]), name)
