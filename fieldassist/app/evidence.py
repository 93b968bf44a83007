"""The pane that shows which paths of the graph were kept or dropped for an answer, and why."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from fieldassist.answer import Answer, WeighedPath
from fieldassist.app.content import FAINT, advice, bar, plain

MOST_DROPPED = 40
SCORE_BAR = 10
_WAITING = plain("Once an answer is finished, the facts that were weighed for it appear here.", FAINT)


class EvidencePane(VerticalScroll):
    BORDER_TITLE = "Evidence"
    BORDER_SUBTITLE = "Tab, then ↑ ↓"

    def compose(self) -> ComposeResult:
        yield Static(_WAITING)

    def show(self, answer: Answer | None) -> None:
        blocks = _blocks(answer) if answer else [_WAITING]
        self.query_one(Static).update(Content("\n\n").join(blocks))
        self.scroll_home(animate=False)


def _blocks(answer: Answer) -> Iterator[Content]:
    paths = sorted(answer.paths, key=lambda path: -path.score)
    kept, dropped = [path for path in paths if path.kept], [path for path in paths if not path.kept]
    took = f"{answer.timings_ms.get('total', 0) / 1000:.1f} s"
    counts = f"{len(kept)} kept, {len(dropped)} dropped" if paths else "No paths were weighed"
    yield plain(counts, "bold") + "\n" + plain(f"{answer.intent}, {answer.crop or 'no crop'}, {took}", FAINT)
    numbers = {fact.id: number for number, fact in enumerate(answer.facts, start=1)}
    for path in kept + dropped[:MOST_DROPPED]:
        yield _path(path, [numbers[fact] for fact in path.facts if fact in numbers])
    if len(dropped) > MOST_DROPPED:
        yield plain(f"And {len(dropped) - MOST_DROPPED} more dropped, with lower scores.", FAINT)
    for candidate in answer.candidates:
        if candidate.matched:
            head = bar(candidate.score, SCORE_BAR) + f" {candidate.score:.2f} " + plain(candidate.name, "bold")
            yield Content("\n").join([head, *(plain(f"Fits: {sign}") for sign in candidate.matched)])


def _path(path: WeighedPath, citations: list[int]) -> Content:
    style = "$primary" if path.kept else FAINT
    verdict = "kept " + "".join(f"[{number}]" for number in citations) if path.kept else "dropped"
    lines = [bar(path.score, SCORE_BAR, style) + " " + plain(f"{path.score:.2f} {verdict}", f"bold {style}")]
    measures = ""
    if path.text:  # one that names a banned active has neither text nor scores
        lines.append(advice(path.text) if path.kept else plain(path.text, FAINT))
        gain = "" if path.entropy_gain is None else f", entropy gain {path.entropy_gain:+.2f}"
        measures = f"; similarity {path.similarity:.2f}{gain}"
    return Content("\n").join([*lines, plain(path.reason + measures, f"italic {FAINT}")])
