"""`fieldassist ask`."""

import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from fieldassist import Answer, Assistant, Conversation
from fieldassist.cli import display
from fieldassist.cli.batch import answer_batch
from fieldassist.cli.console import out, print_json
from fieldassist.cli.journal import Severity, keep_answers
from fieldassist.voice import Heard, Voice


def ask(
    question: Annotated[list[str] | None, typer.Argument(help="The question.", metavar="QUESTION")] = None,
    crop: Annotated[str | None, typer.Option(help="The crop, where the question names none.")] = None,
    photos: Annotated[list[Path] | None, typer.Option("--photo", help="A photo of the plant; may be repeated.")] = None,
    mark: Annotated[
        Path | None,
        typer.Option(
            help="Save here each photo, marked where it decided or counted.", metavar="FOLDER", file_okay=False
        ),
    ] = None,
    audio: Annotated[Path | None, typer.Option(help="The question, spoken: a WAV, FLAC or Ogg file.")] = None,
    speak: Annotated[bool, typer.Option("--speak", help="Also read the answer aloud.")] = False,
    facts_only: Annotated[bool, typer.Option("--facts-only", help="Quote facts; skip the language model.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show why each path was kept or dropped.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the answer as JSON.")] = False,
    batch: Annotated[typer.FileBinaryRead | None, typer.Option(help="Answer a JSON Lines file; - reads stdin.")] = None,
    save: Annotated[str | None, typer.Option(help="Save the answer in the journal.", metavar="FIELD")] = None,
    severity: Annotated[Severity | None, typer.Option(help="With --save: how bad it is.")] = None,
    note: Annotated[str, typer.Option(help="With --save: a note of your own.", show_default=False)] = "",
) -> None:
    """Answer a question from the knowledge graph, offline.

    \b
    fieldassist ask "How do I control late blight in potato?"
    fieldassist ask --crop wheat "yellow stripes of powder along the leaves"
    fieldassist ask --photo leaf.jpg --photo underside.jpg "what is this?"
    fieldassist ask --audio question.ogg --speak
    fieldassist ask --batch questions.jsonl --facts-only
    """
    assistant, text = Assistant(), " ".join(question or [])
    if sum(map(bool, (text, audio, batch))) > 1:
        raise typer.BadParameter("give one of a question, --audio and --batch, not both")
    if batch and photos:
        raise typer.BadParameter('in a batch, each line names its own "photos"')
    if mark and not photos:
        raise typer.BadParameter("--mark goes with --photo")
    if batch and speak:
        raise typer.BadParameter("--speak reads one answer, not a batch")
    if batch and save is not None:
        raise typer.BadParameter("--save keeps one answer, not a batch")
    if (severity or note) and save is None:
        raise typer.BadParameter("--severity and --note go with --save FIELD")
    voice = Voice(assistant)
    heard = voice.transcribe(audio, crop) if audio else Heard(text)
    if batch:
        for answer in answer_batch(assistant, batch, crop, facts_only=facts_only):
            print_json(answer.to_json(explain=explain))
    elif as_json:
        answer = heard.shown_in(assistant.ask(heard.text, crop=crop, photos=photos or (), facts_only=facts_only))
        print_json(answer.to_json(explain=explain))
        display.save_marked(answer, mark)
        keep_answers([answer], save, severity, note)
        if speak:
            voice.speak(answer.answer, threading.Event())
    else:
        conversation, text = Conversation(), heard.text
        answers: list[Answer] = []
        if audio:
            out.print("\n".join([f"Heard: {text}", *map(str, heard.corrections), ""]), style="italic", soft_wrap=True)
        while True:
            events = assistant.stream(
                text,
                crop=crop,
                photos=() if answers else photos or (),
                facts_only=facts_only,
                conversation=conversation,
            )
            answer = display.show_stream(events, preview=not facts_only)
            answers.append(answer)
            display.show_sources(answer)
            display.show_regions(answer)
            display.save_marked(answer, mark)
            if explain:
                display.show_explanation(answer)
            if speak:
                voice.speak(answer.answer, threading.Event())
            at_keyboard = sys.stdin.isatty() and sys.stdout.isatty()
            if not (at_keyboard and conversation.awaiting_reply and (text := display.ask_for_reply())):
                break
        keep_answers(answers, save, severity, note)
