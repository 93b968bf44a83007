"""A date that a wrong clock cannot turn back."""

from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from pathlib import Path

from fieldassist.errors import InstallError
from fieldassist.files import Versioned, read_versioned, write_document

TIME_ZONES = timedelta(days=1)  # a snapshot may be built where it is tomorrow


class LatestDate(Versioned):
    seen: date


class Calendar:
    """`passed` is a day that has surely come, such as the snapshot's. `file` keeps the latest day ever seen."""

    def __init__(self, passed: date, file: Path | None, clock: Callable[[], date] = date.today) -> None:
        self.file = file
        self.clock = clock
        self._latest = passed

    def today(self) -> date:
        stored = self._stored()
        self._latest = max(self._latest, stored, self.clock())
        if self.file and self._latest > stored:
            with suppress(OSError):  # a full disk must not stop an answer
                write_document(self.file, LatestDate(seen=self._latest))
        return self._latest

    def clock_is_behind(self) -> bool:
        """Then the real date may be any later one."""
        return self.clock() + TIME_ZONES < self.today()

    def _stored(self) -> date:
        with suppress(InstallError, OSError):
            return read_versioned(LatestDate, self.file, "").seen if self.file else date.min
        return date.min
