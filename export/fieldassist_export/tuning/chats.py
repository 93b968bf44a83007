"""Training data: chat JSON Lines, as Hugging Face's trainers read them."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from fieldassist.errors import FieldassistError, first_fault
from fieldassist.files import replacing


class Part(BaseModel):
    type: Literal["text", "image"]
    text: str = ""


class Message(BaseModel):
    role: Literal["system", "user", "assistant"]
    content: str | list[Part]

    @property
    def text(self) -> str:
        return self.content if isinstance(self.content, str) else "".join(part.text for part in self.content)


class Dialogue(BaseModel):
    """One line. Other keys, such as the facts that it came from, are kept and not trained on."""

    model_config = ConfigDict(extra="allow")

    messages: list[Message]
    images: list[str] = []  # paths, from the file's folder

    @model_validator(mode="after")
    def _takes_turns(self) -> Self:
        turns = self.messages[1:] if self.messages and self.messages[0].role == "system" else self.messages
        if not turns or [turn.role for turn in turns] != ["user", "assistant"] * (len(turns) // 2):
            raise ValueError("user and assistant must take turns, and the assistant must end")
        if not all(turn.text.strip() for turn in turns[1::2]):
            raise ValueError("an answer is empty")
        return self


def read_dialogues(path: Path) -> list[Dialogue]:
    dialogues = []
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                dialogues.append(Dialogue.model_validate_json(text))
        except ValueError as error:
            raise FieldassistError(f"{path}, line {number}: {first_fault(error)}") from error
    if not dialogues:
        raise FieldassistError(f"{path} holds no dialogues.")
    return dialogues


def write_dialogues(path: Path, dialogues: Iterable[Dialogue]) -> None:
    with replacing(path) as file:
        file.writelines(f"{dialogue.model_dump_json(exclude_defaults=True)}\n".encode() for dialogue in dialogues)
