"""The first screen: what the app is for, and questions to try."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.message import Message
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from fieldassist.app.content import plain
from fieldassist.app.desk import Desk
from fieldassist.app.jobs import Job

MOST_RECENT = 3


class Welcome(VerticalGroup):
    @dataclass
    class Found(Message, bubble=False):
        examples: list[str]
        recent: Sequence[str]
        job: Job

    @dataclass
    class Chosen(Message):
        question: str

    def __init__(self) -> None:
        super().__init__()
        self._job: Job | None = None
        self._questions: list[str] = []

    def compose(self) -> ComposeResult:
        yield Static("[b $primary]fieldassist[/]  Crop pests, diseases and disorders, offline.", classes="banner")
        yield Static("Type a question and press [b]Enter[/], or press [b]F2[/] and speak.")
        yield Static("Drop a photo on this window, or choose one with [b]Ctrl+O[/].")
        yield Static("[b]F1[/] lists the keys, [b]Ctrl+P[/] the commands. [b]Ctrl+Q[/] quits.")
        yield Static("If someone is exposed to a pesticide, call the emergency number first.", classes="notice")
        yield OptionList()

    def on_mount(self) -> None:
        self.query_one(OptionList).display = False

    def suggest(self, desk: Desk, crop: str, earlier: Sequence[str]) -> None:
        def work(job: Job) -> Iterator[Message]:
            examples = desk.look_up(lambda catalogue: catalogue.examples(crop), job.stop)
            yield self.Found(examples, [old for old in reversed(earlier) if old not in examples][:MOST_RECENT], job)

        self._job = Job(self, work)

    def on_welcome_found(self, message: Found) -> None:
        if message.job is not self._job:
            return
        options, self._questions = self.query_one(OptionList), []
        options.clear_options()
        for title, questions in (("Try one: ↓ then Enter", message.examples), ("Asked before", message.recent)):
            if questions:
                options.add_option(Option("\n" + plain(title, "bold $primary"), disabled=True))
                options.add_options(Option("  " + plain(question)) for question in questions)
                self._questions += ["", *questions]
        options.display, options.highlighted = bool(self._questions), 1

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.post_message(self.Chosen(self._questions[message.option_index]))
