"""Shows an answer's events in a terminal."""

from collections.abc import Iterable
from pathlib import Path

from rich.live import Live
from rich.table import Table
from rich.text import Text

from fieldassist.answer import Answer, Done, Event, Facts, Sentence
from fieldassist.cli.console import err, out, say
from fieldassist.text import one_line

_STYLES = {"title": "bold", "notice": "italic", "question": "bold cyan"}


def show_stream(events: Iterable[Event], *, preview: bool) -> Answer:
    """The facts appear at once, and give way to checked sentences as those arrive."""
    with Live(console=out, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False) as live:
        for event in events:
            if isinstance(event, Facts) and preview and event.facts:
                lines = ["Facts found; checking and wording them…"]
                lines += [f"  {fact.text}{'' if fact.reviewed else ' (not reviewed)'}" for fact in event.facts]
                if out.is_terminal:
                    live.update(Text("\n".join(lines), "dim"), refresh=True)
                else:
                    say("\n".join(lines))
            elif isinstance(event, Sentence):
                if event.citations and out.is_terminal:
                    live.update(Text("…", "dim"))
                _show_sentence(event)
            elif isinstance(event, Done):
                answer = event.answer
    return answer


def _show_sentence(sentence: Sentence) -> None:
    if not out.is_terminal:
        print(sentence, flush=True)
        return
    if sentence.heading:
        out.print(sentence.heading, style="bold green")
    text = Text(sentence.text, _STYLES.get(sentence.kind, "")).append(sentence.marks, "cyan")
    text.highlight_regex(r"Caution:.*?(?= \[\d[\d, ]*\]$)", "yellow")
    row = Table.grid()
    row.add_row(Text(sentence.bullet), text)
    out.print(row)


def show_sources(answer: Answer) -> None:
    by_source: dict[str, list[str]] = {}
    for number, fact in enumerate(answer.facts, start=1):
        by_source.setdefault(fact.source + ("" if fact.reviewed else " (not reviewed)"), []).append(str(number))
    if by_source:
        lines = [f"[{', '.join(numbers)}] {source}" for source, numbers in by_source.items()]
        out.print("\n".join(["", f"Sources ({answer.snapshot}):", *lines]), style="dim", soft_wrap=True)


def show_regions(answer: Answer) -> None:
    for photo in answer.photos:
        for left, top, right, bottom in photo.regions:
            row = ("top", "middle", "bottom")[min(2, int(1.5 * (top + bottom)))]
            column = (" left", "", " right")[min(2, int(1.5 * (left + right)))]
            place = "the whole photo" if right - left == bottom - top == 1 else f"the {row}{column}"
            out.print(f"What decided in {one_line(Path(photo.path).name)}: {place}.", style="dim", soft_wrap=True)


def save_marked(answer: Answer, folder: Path | None) -> None:
    if folder:
        from fieldassist.photos.marking import marked

        folder.mkdir(parents=True, exist_ok=True)
        for number, photo in enumerate(answer.photos, start=1):
            marked(photo).save(file := folder / f"{Path(photo.path).stem}-marked-{number}.jpg", quality=90)
            say(f"Wrote {file}.")


def show_explanation(answer: Answer) -> None:
    out.print(
        f"\nIntent: {answer.intent}. Crop: {answer.crop or 'none'}. Provider: {answer.provider}.",
        soft_wrap=True,
    )
    out.print(
        "Time in ms: " + ", ".join(f"{stage} {ms:.0f}" for stage, ms in answer.timings_ms.items()),
        soft_wrap=True,
    )
    for path in sorted(answer.paths, key=lambda path: (not path.kept, -path.score)):
        gain = "not probed" if path.entropy_gain is None else f"{path.entropy_gain:+.2f}"
        figures = f"score {path.score:.2f}, similarity {path.similarity:.2f}, entropy gain {gain}"
        verdict = f"{'kept' if path.kept else 'dropped'}: {path.reason} ({figures})"
        out.print(verdict, style="green" if path.kept else "dim", soft_wrap=True)
        out.print(f"    {path.text}", soft_wrap=True)


def ask_for_reply() -> str:
    try:
        return err.input("\nYour reply (Enter to stop): ").strip()
    except EOFError:
        return ""
