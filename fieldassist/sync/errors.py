"""The two ways in which an update fails. After either, the laptop goes on answering."""

from typing import Literal

from fieldassist.errors import FieldassistError

Reason = Literal[
    "unsigned",
    "untrusted key",
    "revoked key",
    "tampered",
    "replayed",
    "truncated",
    "oversized",
    "incomplete",
    "escaping path",
    "newer format",
    "another encoder",
    "malformed",
]


class Unreachable(FieldassistError):
    """There is no link to the source now. Trying later may be all that is needed."""


class Refused(FieldassistError):
    def __init__(self, reason: Reason, detail: str) -> None:
        self.reason = reason
        super().__init__(f"Update refused ({reason}): {detail}")
