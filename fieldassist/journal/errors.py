"""What can go wrong with the journal."""

from fieldassist.errors import FieldassistError


class JournalError(FieldassistError):
    """Nothing was changed."""


class Damaged(JournalError):
    """The file is not a sound journal."""


class Unconfirmed(JournalError):
    """A spray has warnings that the user has not seen. Pass them back as `despite` to record it even so."""

    def __init__(self, warnings: list[str]) -> None:
        super().__init__("\n".join(warnings))
        self.warnings = warnings


class WhichRow(JournalError):
    """The register does not settle which label row a spray followed. `rows` has each choice's text, by its id."""

    def __init__(self, question: str, rows: dict[str, str]) -> None:
        super().__init__(question)
        self.rows = rows
