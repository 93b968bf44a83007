"""Faults that the user can act on. Each message says what is wrong and how to mend it."""

from pydantic import ValidationError


class FieldassistError(Exception):
    """Shown as a plain message, never as a traceback."""


class QuestionError(FieldassistError):
    """The question cannot be read: it is empty, too long or not text."""


class PhotoError(QuestionError):
    """A photo is missing, broken or too large."""


class InstallError(FieldassistError):
    """The runtime, model pack, snapshot or settings are missing or damaged."""


def first_fault(error: ValueError) -> str:
    """One line for a parse error, since pydantic's own report spans many."""
    if not isinstance(error, ValidationError):
        return str(error)
    fault = error.errors()[0]
    return ": ".join([*map(str, fault["loc"]), fault["msg"]])
