"""The mapping file, which fits other people's tables to our columns."""

import io
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

from fieldassist.errors import FieldassistError, first_fault
from fieldassist.knowledge.schema import NAMED_KINDS

# A header, or text with {headers} in it. The parts of a list are joined, and its blank ones left out.
Cell = str | list[str]


class Split(BaseModel):
    model_config = ConfigDict(extra="forbid")

    by: str
    into: list[str]


class Mapping(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    format: Literal[1] = 1
    file: str = "*"
    sheet: str = "*"
    skip: bool = False
    encoding: str = "utf-8-sig"
    decimal: Literal[".", ","] | None = None
    blank: list[str] = []
    ignore: list[str] = []
    columns: dict[str, Cell] = {}
    values: dict[str, str] = {}
    relations: dict[str, Cell] = {}
    rename: dict[str, dict[str, str]] = {}
    only: dict[str, list[str]] = {}
    split: dict[str, Split] = {}
    declare: dict[Literal["subject", "object", "crop", "target"], str] = {}

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), encoding)
        except LookupError:
            raise ValueError(f'"{encoding}" is no encoding; try cp1252, gb18030 or utf-16') from None
        return encoding

    @field_validator("declare")
    @classmethod
    def _known_kinds(cls, declare: dict[str, str]) -> dict[str, str]:
        if not set(declare.values()) <= set(NAMED_KINDS):
            raise ValueError(f"the kinds are: {', '.join(NAMED_KINDS)}")
        return declare

    def fits_file(self, path: Path) -> bool:
        return fnmatchcase(path.name.lower(), self.file.lower())

    def ignores(self, header: str) -> bool:
        return any(fnmatchcase(header.lower(), pattern.lower()) for pattern in self.ignore)

    def fits_sheet(self, sheet: str) -> bool:
        return fnmatchcase(sheet.lower(), self.sheet.lower())


def read_mappings(path: Path) -> list[Mapping]:
    """One for each [[table]], which adds to what stands at the top of the file; without any, the top alone."""
    try:
        shared = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        tables = shared.pop("table", [{}])
        if not (isinstance(tables, list) and all(isinstance(table, dict) for table in tables)):
            raise ValueError("begin each table with [[table]]")
        return [Mapping.model_validate(_merged(shared, table)) for table in tables]
    except ValueError as error:
        raise FieldassistError(f"The mapping {path} cannot be read ({first_fault(error)}).") from error


def _merged(shared: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    sections = {key for key in own if isinstance(own[key], dict) and isinstance(shared.get(key), dict)}
    return shared | own | {key: shared[key] | own[key] for key in sections}
