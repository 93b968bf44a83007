"""What the app remembers between runs: the questions asked, the current crop and the user's choices."""

from typing import Any

from filelock import FileLock
from pydantic import Field

from fieldassist.errors import InstallError
from fieldassist.files import Versioned, read_versioned, write_document
from fieldassist.home import Home

MOST_QUESTIONS = 500


class Remembered(Versioned):
    """Answers are not kept: an old one may name an active that has since been banned."""

    questions: list[str] = Field(default_factory=list)  # oldest first
    crop: str = ""
    field: str = ""  # the one last saved to
    photo_folder: str = ""
    export_folder: str = ""
    sunlight: bool = False
    evidence: bool = False
    facts_only: bool = False
    read_aloud: bool = False

    def after(self, change: dict[str, Any]) -> "Remembered":
        fields = dict(change)
        if asked := fields.pop("asked", ""):
            fields["questions"] = [*(old for old in self.questions if old != asked), asked][-MOST_QUESTIONS:]
        return self.model_copy(update=fields)


class History:
    """Changes show in `now` at once. `save` lays them over the file, so two open apps lose nothing of each other's."""

    def __init__(self, home: Home) -> None:
        self._path = home.root / "history.json"
        self._unsaved: list[dict[str, Any]] = []
        self.fault = ""
        try:
            self.now = self._read()
        except (InstallError, OSError) as error:
            self.now, self.fault = Remembered(), str(error)

    def change(self, **change: Any) -> None:
        """Takes the fields of `Remembered`, and `asked` for one more question."""
        self.now = self.now.after(change)
        self._unsaved.append(change)

    def save(self) -> None:
        """A file that cannot be read is never overwritten."""
        if self.fault or not self._unsaved:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._path.with_suffix(".lock"), timeout=5):
            stored, changes = self._read(), list(self._unsaved)
            for change in changes:
                stored = stored.after(change)
            write_document(self._path, stored)
            del self._unsaved[: len(changes)]

    def _read(self) -> Remembered:
        if not self._path.exists():
            return Remembered()
        return read_versioned(Remembered, self._path, "Nothing new is remembered until you move or delete it.")
