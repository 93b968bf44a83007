"""Tokenising for the decoder, in its own chat template."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel
from tokenizers import Tokenizer


class ChatTemplate(BaseModel):
    """The tokens that the checkpoint's template puts around the turns, rendered once at export."""

    before_system: list[int]
    before_first_user: list[int]
    before_past_reply: list[int]
    before_next_user: list[int]
    before_reply: list[int]
    stop: list[int]


class Chat:
    """The packed tokenizer knows no control tokens, so no text can open or close a turn."""

    def __init__(self, folder: Path) -> None:
        self.template = ChatTemplate.model_validate_json((folder / "chat.json").read_bytes())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def opening(self, system: str, examples: Sequence[tuple[str, str]] = ()) -> list[int]:
        """Everything before the words of the user's last turn."""
        template = self.template
        tokens = template.before_system + self.encode(system) + template.before_first_user
        for request, reply in examples:
            tokens += self.encode(request) + template.before_past_reply
            tokens += self.encode(reply) + template.before_next_user
        return tokens
