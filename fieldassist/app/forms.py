"""A form: boxes to fill in, and under them whatever came of it. What was typed stays until the work has succeeded."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, HorizontalGroup, VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from fieldassist.app.content import FAINT, Hanging, plain, refill, say_when_more, turn_page
from fieldassist.app.dialogs import dialog
from fieldassist.app.jobs import Failed, Job
from fieldassist.app.prompt import Completer, Line, key
from fieldassist.errors import FieldassistError

Values = Mapping[str, str]
Names = Mapping[str, Sequence[str]]  # for completion, by the box's name
BACK = "Go back"


@dataclass(frozen=True)
class Ask:
    name: str
    value: str = ""
    hint: str = ""
    wide: bool = False
    hidden: bool = False  # until an outcome asks for it


@dataclass
class Outcome(Message, bubble=False):
    """Choosing an option sends the form again with that option's values, which need not have boxes."""

    say: str = ""
    kind: str = "question"  # or fault, or title
    sections: Mapping[str, Sequence[str]] = field(default_factory=dict)
    options: Mapping[str, Values] = field(default_factory=dict)
    box: str = ""  # the one to fill in next
    default: bool = False  # whether Enter alone takes the first option
    keep: Values = field(default_factory=dict)  # sent again, for as long as only blank boxes are filled in
    done: object = None  # closes the form, which gives this


class Box(Line):
    def __init__(self, ask: Ask) -> None:
        super().__init__(ask.hint)
        self.names: Sequence[str] = []
        self.suggester = Completer(self._rest)
        self.select_on_focus = True
        self.set_reactive(Input.value, ask.value)

    def complete(self) -> None:
        self.value += self._rest(self.value)

    def _rest(self, typed: str) -> str:
        fitting = [name for name in self.names if typed and name[: len(typed)].lower() == typed.lower()]
        best = min(fitting, key=len, default="")[len(typed) :]
        return "" if best[:1].isdigit() and typed[-1].isdigit() else best  # plot 1 may be new, beside plot 12


class Form(ModalScreen[object]):
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back"),
        key("enter", "send"),
        key("tab", "next"),
        key("shift+tab", "step(-1)"),
        key("down", "move(1)"),
        key("up", "move(-1)"),
        key("pagedown", "page(1)"),
        key("pageup", "page(-1)"),
    ]

    @dataclass
    class Named(Message, bubble=False):
        names: Names

    def __init__(
        self,
        title: str,
        verb: str,
        asks: Sequence[Ask],
        work: Callable[[Values, threading.Event], Outcome],
        first: Outcome | None = None,
        names: Callable[[threading.Event], Iterable[Names]] = lambda _: (),
    ) -> None:
        super().__init__()
        self._keys = f"Tab finishes a name and moves on · Enter {verb} · Esc closes"
        self._frame = dialog(title, self._keys)
        self._asks, self._work, self._first, self._names = asks, work, first or Outcome(), names
        self._boxes = {ask.name: Box(ask) for ask in asks}
        self._pane, self._list = VerticalScroll(classes="outcome", can_focus=False), OptionList(classes="brief")
        self._shown, self._sent = self._first, dict[str, str]()
        self._list.can_focus = False  # typing always goes to a box
        self._kept: Values = {}
        self._job: Job | None = None

    def compose(self) -> ComposeResult:
        with self._frame:
            with Container(classes="boxes"):
                for ask in self._asks:
                    label = Static(ask.name.replace("_", " ").capitalize(), classes="lead")
                    row = HorizontalGroup(label, self._boxes[ask.name], classes="wide" * ask.wide)
                    row.display = not ask.hidden
                    yield row
            yield from (self._pane, self._list)

    async def on_mount(self) -> None:
        def work(job: Job) -> Iterator[Message]:
            with suppress(FieldassistError):  # the form works without them
                yield from map(self.Named, self._names(job.stop))

        self._naming = Job(self, work)
        self._sent = self._typed()
        say_when_more(self._pane, self._frame, self._keys)
        await self._show(self._first)

    def on_unmount(self) -> None:
        self._naming.stop.set()

    def on_form_named(self, message: Named) -> None:
        for name in self._boxes.keys() & message.names:
            self._boxes[name].names = message.names[name]

    async def on_input_changed(self) -> None:
        """A mix or a warning must not stay on the screen beside figures that it was not made from."""
        if not self._job and self._stale and self._shown is not self._first:
            await self._show(replace(self._first, box=""))

    async def on_outcome(self, outcome: Outcome) -> None:
        self._job, self._kept = None, outcome.keep
        if outcome.done is not None:
            self.dismiss(outcome.done)
        else:
            await self._show(self._first if self._stale else outcome)

    async def on_failed(self, message: Failed) -> None:
        if message.job is self._job:
            self._job = None
            failure = replace(self._first, say=message.reason, kind="fault", sections={}, box="")
            await self._show(failure if message.reason else self._first)

    async def on_option_list_option_selected(self) -> None:
        await self.action_send()

    async def action_send(self) -> None:
        if self._job:
            return
        await self._caught_up()
        values = self._typed()
        if all(self._sent[name] in ("", value) for name, value in values.items()):
            values |= self._kept
        if self._shown.options:
            if self._list.highlighted is None:
                return
            label, chosen = list(self._shown.options.items())[self._list.highlighted]
            if label == BACK:
                await self._show(self._first)
                return
            values = self._sent | values | dict(chosen)
            for name, box in self._boxes.items():
                box.value = values[name]
        self._sent = values
        self._job = Job(self, lambda job: [self._work(values, job.stop)])
        await self._show(Outcome("Working…", "working"))

    def action_back(self) -> None:
        """Work that has begun is waited for, so that the user always learns whether it was saved."""
        if self._job:
            self._job.stop.set()
        else:
            self.dismiss()

    async def action_next(self) -> None:
        await self._caught_up()
        if isinstance(self.focused, Box):
            self.focused.complete()
        self.action_step(1)

    def action_step(self, step: int) -> None:
        (self.focus_next if step > 0 else self.focus_previous)()

    async def action_move(self, step: int) -> None:
        await self._caught_up()
        if self._shown.options:
            (self._list.action_cursor_down if step > 0 else self._list.action_cursor_up)()
        else:
            self.action_step(step)

    async def _caught_up(self) -> None:
        if isinstance(self.focused, Box):
            await self.focused.caught_up()
        await self.on_input_changed()

    def action_page(self, step: int) -> None:
        turn_page(self._pane, step)

    def _typed(self) -> dict[str, str]:
        return {name: box.value.strip() for name, box in self._boxes.items()}

    @property
    def _stale(self) -> bool:
        return any(self._sent[name].strip() != value for name, value in self._typed().items())

    async def _show(self, outcome: Outcome) -> None:
        self._shown = outcome
        self._list.set_options(map(plain, outcome.options))
        self._list.display, self._list.highlighted = bool(outcome.options), 0 if outcome.default else None
        self._list.border_title = "Choose with ↑ ↓, then Enter" + (", or type" if outcome.box in self._boxes else "")
        box = self._boxes.get(outcome.box)
        if box and isinstance(box.parent, Widget):
            box.parent.display = True
            self.set_focus(box)
        await refill(self._pane, _lines(outcome))


def _lines(outcome: Outcome) -> Iterator[Widget]:
    if outcome.say:
        yield Static(plain(outcome.say, FAINT * (outcome.kind == "working")), classes=outcome.kind)
    for heading, lines in outcome.sections.items():
        if lines:
            yield Static(plain(heading), classes="heading")
            kind = {"Warnings": "notice", "Notes": "notice", "Mix": "title"}.get(heading, "")
            yield from (Hanging(Content("• "), plain(line), kind) for line in lines)
