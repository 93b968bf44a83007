"""Rows and faults, each of which remembers where it came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fieldassist.errors import FieldassistError

EVERY = "*"  # in a row that removes


class RowError(ValueError):
    """A fault whose place the caller knows."""


@dataclass(frozen=True, slots=True)
class Origin:
    file: Path
    sheet: str = ""
    layer: int = 0  # its source's place in the list: later sources are laid over earlier ones

    def __str__(self) -> str:
        return f'{self.file}, sheet "{self.sheet}"' if self.sheet else str(self.file)


@dataclass(frozen=True, slots=True)
class Fault:
    origin: Origin
    line: int
    message: str
    warning: bool = False  # worth a look, but it stops no build

    def __str__(self) -> str:
        return f"{self.origin}{f', row {self.line}' if self.line else ''}: {'warning: ' * self.warning}{self.message}"


@dataclass(frozen=True, slots=True)
class Row:
    origin: Origin
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    @property
    def layer(self) -> int:
        return self.origin.layer

    @property
    def removes(self) -> bool:
        return self["action"] == "remove"

    @property
    def reviewed(self) -> bool:
        return self["reviewed"] == "yes"

    @property
    def place(self) -> str:
        return f"{self.origin}, row {self.line}"

    def fault(self, message: str, *, warning: bool = False) -> Fault:
        return Fault(self.origin, self.line, message, warning)

    def stating(self, subject: str, relation: str, target: str, **more: str) -> "Row":
        """A triple that this row implies."""
        cells = {"subject": subject, "relation": relation, "object": target, "source": self["source"], **more}
        return Row(self.origin, self.line, cells)


def in_order(faults: Sequence[Fault]) -> list[Fault]:
    """By place, and each once: one row of a wide table makes several triples."""
    return sorted(dict.fromkeys(faults), key=lambda fault: (fault.origin.layer, str(fault.origin), fault.line))


class SourceError(FieldassistError):
    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = in_order(faults)
        to_mend = sum(not fault.warning for fault in self.faults) or len(self.faults)
        super().__init__("\n".join([*map(str, self.faults), f"{to_mend} to mend."]))
