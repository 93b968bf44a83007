"""JSON Lines in, one answer a line out. One bad line does not end a batch."""

from collections import defaultdict
from collections.abc import Iterator
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from fieldassist import Answer, Assistant, Conversation, QuestionError
from fieldassist.errors import first_fault
from fieldassist.voice import Heard, Voice, VoiceError

LONGEST_LINE = 2**20


class BatchLine(BaseModel):
    question: str = ""
    crop: str | None = None
    photos: list[str] | None = None
    audio: str | None = None
    conversation: str | int | None = None  # lines that share one follow on from each other


def answer_batch(assistant: Assistant, file: BinaryIO, crop: str | None, *, facts_only: bool) -> Iterator[Answer]:
    conversations: dict[str | int, Conversation] = defaultdict(Conversation)
    voice = Voice(assistant)
    for number, content in enumerate(_lines(file), start=1):
        if not content.strip():
            continue
        line = BatchLine()
        try:
            if len(content) > LONGEST_LINE:
                raise QuestionError(f"It is longer than {LONGEST_LINE} bytes.")
            line = BatchLine.model_validate_json(content.decode("utf-8-sig"))
            if line.audio and line.question.strip():
                raise QuestionError("Give a question or audio, not both.")
            heard = voice.transcribe(line.audio, line.crop or crop) if line.audio else Heard(line.question)
            conversation = None if line.conversation is None else conversations[line.conversation]
            answer = assistant.ask(
                heard.text,
                crop=line.crop or crop,
                photos=line.photos or (),
                facts_only=facts_only,
                conversation=conversation,
            )
            yield heard.shown_in(answer)
        except UnicodeDecodeError:
            yield Answer(status="error", question="", answer=f"Line {number}: it is not UTF-8. Save the file as UTF-8.")
        except (QuestionError, VoiceError, ValidationError) as error:
            reason = first_fault(error) if isinstance(error, ValidationError) else error
            yield Answer(status="error", question=line.question, answer=f"Line {number}: {reason}")


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """An overlong line is cut, and its rest passed over, so that it is never held whole."""
    while content := file.readline(LONGEST_LINE + 1):
        yield content
        while content and not content.endswith(b"\n"):
            content = file.readline(LONGEST_LINE)
