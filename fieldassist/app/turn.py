"""One question and its answer, drawn as the events arrive."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.message import Message
from textual.widget import Widget
from textual.widgets import Static

from fieldassist.answer import Answer, Candidate, Done, Event, Evidence, Facts, PhotoFinding, Sentence, Understood
from fieldassist.app.content import CAUTION, FAINT, Hanging, advice, bar, plain, review
from fieldassist.app.desk import Asked, Desk
from fieldassist.app.jobs import Failed, Job
from fieldassist.text import capitalised

if TYPE_CHECKING:
    from fieldassist.understanding.conversation import Conversation

MOST_BEFORE = 8
RANK_BAR = 16
LEAST_RANKED = 0.01


def cited(sentence: Sentence) -> Content:
    """Its citation marks open their fact when clicked."""
    marks = (Content.styled(f"[{number}]", f"@click=cite({number})") for number in sentence.citations)
    return advice(sentence.text) + " " * bool(sentence.citations) + Content("").join(marks)


def _ranking(candidates: Sequence[Candidate]) -> Iterator[Widget]:
    """Equal scores are a list to choose from, or problems that were named: no ranking.

    Only the answer's words may call a plant healthy: its score is high also where no disease of the crop was taught.
    """
    if len({candidate.score for candidate in candidates}) > 1 and candidates[0].name != "healthy":
        for candidate in (each for each in candidates if each.score >= LEAST_RANKED and each.name != "healthy"):
            lead = bar(candidate.score, RANK_BAR) + f" {min(candidate.score, 0.99):4.0%} "
            yield Hanging(lead, plain(capitalised(candidate.name)), "rank")


def marked_photos(answer: Answer) -> list[PhotoFinding]:
    """Where it could not tell, no part decided."""
    return [
        photo.model_copy(update={"regions": []}) if answer.status == "unknown" else photo for photo in answer.photos
    ]


class Citing(Static):
    """Holds text from `cited`."""

    @dataclass
    class Cited(Message):
        number: int
        source: Widget

    def action_cite(self, number: int) -> None:
        self.post_message(self.Cited(number, self))


class Turn(VerticalGroup):
    @dataclass
    class Arrived(Message, bubble=False):
        event: Event
        conversation: "Conversation"

    @dataclass
    class Ended(Message):
        turn: "Turn"

    def __init__(self, asked: Asked, desk: Desk, earlier: "Conversation | None", before: Sequence[Answer]) -> None:
        super().__init__()
        self.question = asked.question or "What is this?"
        self.photos = asked.photos
        self.before = list(before)[-MOST_BEFORE:]  # the answers that this one may follow on from
        self.answer: Answer | None = None
        self.conversation = earlier  # as the next question should find it
        self.running = True
        self._remarks: list[str] = []
        self._ranks: list[Widget] = []
        self._asked = Static(plain(self.question), classes="asked")
        self._marks = Static(classes="marks")
        self._progress = Static(plain("Thinking… Esc cancels.", FAINT), classes="progress")
        self._preview = VerticalGroup(classes="preview")
        self._job: Job | None = None

        def work(job: Job) -> Iterator[Message]:
            conversation = desk.follow(earlier)
            for event in desk.answer(asked, conversation, job.stop):
                yield self.Arrived(event, conversation)
                if isinstance(event, Done) and event.answer.status == "unknown":
                    from fieldassist.journal import whole_exchange

                    desk.journal.log_unanswered(whole_exchange([*self.before, event.answer]))

        self._work: Callable[[Job], Iterator[Message]] = work

    def compose(self) -> ComposeResult:
        yield from (self._asked, self._marks, self._progress, self._preview)

    @property
    def exchange(self) -> list[Answer]:
        return [*self.before, self.answer] if self.answer else self.before

    def remark(self, text: str = "") -> None:
        """Under the question: its photos, and what became of the answer."""
        self._remarks += filter(None, [text])
        lines = [plain(remark, "$success") for remark in self._remarks]
        if self.photos:
            line = plain(f"Photo{'s' * (len(self.photos) > 1)}: {', '.join(path.name for path in self.photos)}", FAINT)
            found = marked_photos(self.answer) if self.answer else []
            if any(photo.regions or photo.points for photo in found):
                where = "where it counted" if any(photo.points for photo in found) else "what decided"
                line += Content.assemble((" · ", FAINT), (f"Ctrl+G shows {where}", "$accent"))
            lines.insert(0, line)
        self._marks.update(Content("\n").join(lines))
        self._marks.display = bool(lines)

    def on_mount(self) -> None:
        self.remark()
        if self.running:
            self._job = Job(self, self._work)

    def on_unmount(self) -> None:
        if self._job:
            self._job.stop.set()

    def cancel(self) -> None:
        if self.running:
            shown = bool(self.query(".sentence"))
            self._break_off("Cancelled." + " This answer is incomplete: warnings may be missing." * shown, "notice")

    def on_failed(self, message: Failed) -> None:
        if self.running:
            self._break_off(message.reason, "fault")

    def on_turn_arrived(self, message: Arrived) -> None:
        if not self.running:
            return
        match message.event:
            case Understood(intent, _, candidates):
                self.set_class(intent == "exposure", "emergency")
                self._ranks = list(_ranking(candidates)) if intent == "diagnose" else []
            case Facts(facts) if facts:
                # Said at the top as well, since a long answer's own notice is below the fold.
                self._flag_review(facts)
                self._progress.update(plain("Facts found; checking and wording them… Esc cancels.", FAINT))
                self._preview.mount_all(Hanging(Content("· "), advice(fact.text)) for fact in facts)
            case Sentence() as sentence:
                self._add(sentence)
            case Done(answer):
                self.answer, self.conversation = answer, message.conversation
                self._flag_review(answer.facts)
                self.remark()
                self._end()

    def _add(self, sentence: Sentence) -> None:
        if sentence.citations:
            self._preview.display = False
            self._progress.update(plain("Writing… Esc cancels.", FAINT))
        widgets: list[Widget] = [Static(plain(sentence.heading), classes="heading")] if sentence.heading else []
        content, lead = cited(sentence), Content("• " * bool(sentence.bullet))
        if sentence.kind == "option":  # its number leads it
            cut = content.plain.find(" ") + 1
            content, lead = content[cut:], content[:cut].stylize("bold $accent")
        text = Citing(content, classes=f"sentence {sentence.kind}")
        widgets.append(Hanging(lead, text) if lead else text)
        if sentence.kind == "title":
            widgets, self._ranks = widgets + self._ranks, []
        self.mount_all(widgets, before=self._progress)

    def _flag_review(self, facts: Sequence[Evidence]) -> None:
        flag = Content.assemble("  ", ("(facts ", CAUTION), review(facts), (")", CAUTION))
        self._asked.update(plain(self.question) + ("" if all(fact.reviewed for fact in facts) else flag))

    def _break_off(self, reason: str, kind: str) -> None:
        self.on_unmount()
        if not self.query(".sentence"):
            self._flag_review([])
        self.mount(Static(plain(reason), classes=kind))
        self._end()

    def _end(self) -> None:
        self.running = False
        self._progress.remove()
        self._preview.remove()
        self.post_message(self.Ended(self))
