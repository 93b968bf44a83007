"""What the training commands share."""

import argparse
import sys
from collections.abc import Callable

from pydantic import ValidationError

from fieldassist.errors import FieldassistError, first_fault
from fieldassist_export.tuning.loop import Settings


def add_training_options(parser: argparse.ArgumentParser, defaults: Settings) -> None:
    for name, value in defaults:
        meaning = "examples a step; " if name == "batch" else ""
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=type(value), default=value, help=f"{meaning}default: {value}"
        )


def settings_of(options: argparse.Namespace) -> Settings:
    try:
        return Settings.model_validate(vars(options))
    except ValidationError as error:
        raise FieldassistError(first_fault(error)) from error


def run(command: Callable[[], None]) -> None:
    try:
        command()
    except (FieldassistError, OSError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        print("Stopped. Run the same command again to go on.", file=sys.stderr)
        sys.exit(130)
