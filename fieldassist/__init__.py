"""An offline crop-health assistant. Start with `Assistant`."""

from fieldassist.answer import Answer, Candidate, Done, Event, Evidence, Facts, Sentence, Understood
from fieldassist.assistant import Assistant
from fieldassist.errors import FieldassistError, InstallError, QuestionError
from fieldassist.understanding.conversation import Conversation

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
    "QuestionError",
    "Sentence",
    "Understood",
]
