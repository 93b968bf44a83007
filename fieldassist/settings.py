"""What IT sets for a laptop, in settings.toml."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, SecretStr

from fieldassist.errors import InstallError, first_fault

Channel = Literal["stable", "pilot"]


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    format: Literal[1] = 1
    country: str = ""
    emergency_number: str = ""
    exposure_phrases: list[str] = []
    adviser: str = "your agronomist or extension officer"
    banned_actives: list[str] = []
    source: str = ""  # the folder or URL that releases are published to
    channel: Channel = "stable"
    token: SecretStr = SecretStr("")
    proxy: SecretStr = SecretStr("")  # its URL may hold a password
    ca_file: str = ""


def read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (ValueError, OSError) as error:
        reason = first_fault(error) if isinstance(error, ValueError) else error.strerror
        raise InstallError(f"{path} cannot be read ({reason}). Correct it, and save it as UTF-8.") from error
