"""Screens that open over the conversation: help, an answer's sources, and the choice of crop."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from fieldassist.answer import Answer, Evidence
from fieldassist.app.content import FAINT, Hanging, advice, plain, review
from fieldassist.app.keys import EXPLAINED
from fieldassist.app.prompt import Line

if TYPE_CHECKING:
    from fieldassist.catalogue import Catalogue, Entry


def dialog(title: str, keys: str) -> Vertical:
    frame = Vertical(classes="dialog")
    frame.border_title, frame.border_subtitle = plain(title), plain(keys)
    return frame


class Help(ModalScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,f1", "dismiss")]

    def compose(self) -> ComposeResult:
        with dialog("Help", "Esc closes"), VerticalScroll():
            yield Static("Name a problem and a crop, or describe what you see on the plant.")
            yield Static("Rates and intervals come only from label rows. Always read the label.", classes="notice")
            for keys, meaning in EXPLAINED.items():
                yield Hanging(Content.styled(f"{keys:12}", "bold $accent"), plain(meaning))


class Sources(ModalScreen[None]):
    """One cited fact in full, under a list of them all. A digit jumps to its fact."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,f6", "dismiss"),
        *(Binding(str(number), f"jump({number})") for number in range(1, 10)),
    ]

    def __init__(self, answer: Answer, number: int = 1) -> None:
        super().__init__()
        self._answer, self._first = answer, number

    def compose(self) -> ComposeResult:
        with dialog("Sources", "↑ ↓ or a number · Esc closes"):
            facts = enumerate(self._answer.facts, start=1)
            yield OptionList(*(plain(f"[{number}] {fact.text}") for number, fact in facts), classes="brief")
            with VerticalScroll(classes="detail"):
                yield Static()

    def on_mount(self) -> None:
        self.action_jump(self._first)

    def action_jump(self, number: int) -> None:
        if number <= len(self._answer.facts):
            self.query_one(OptionList).highlighted = number - 1

    def on_option_list_option_highlighted(self, message: OptionList.OptionHighlighted) -> None:
        self.query_one(".detail Static", Static).update(self._detail(self._answer.facts[message.option_index]))

    def _detail(self, fact: Evidence) -> Content:
        fields = {
            "Source": plain(fact.source),
            "Status": review([fact]),
            "About": plain(" · ".join(dict.fromkeys(filter(None, [fact.subject, fact.crop, fact.relation])))),
            "Fact": plain(f"{fact.id} in {self._answer.snapshot}"),
        }
        rows = (Content.styled(f"{name:8}", FAINT) + value for name, value in fields.items())
        return Content("\n").join([advice(fact.text), Content(""), *rows])


def entry_row(entry: "Entry", typed: str) -> Content:
    """With the alias by which it was found."""
    found = entry.matching(typed.strip())
    return plain(entry.name if found in ("", entry.name) else f"{entry.name} ({found})")


class CropChoice(ModalScreen[str]):
    """Gives the crop's name, or a blank for none."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,f3", "dismiss"),
        Binding("up", "move('cursor_up')"),
        Binding("down", "move('cursor_down')"),
        Binding("pageup", "move('page_up')"),
        Binding("pagedown", "move('page_down')"),
    ]

    def __init__(self, catalogue: "Catalogue", current: str) -> None:
        super().__init__()
        self._catalogue, self._current = catalogue, current
        self._names: Sequence[str] = []

    def compose(self) -> ComposeResult:
        with dialog("Current crop", "Enter sets · Esc closes"):
            yield Line("Type a crop's name")
            yield OptionList(classes="brief")

    def on_mount(self) -> None:
        self.query_one(OptionList).can_focus = False
        self._list("")

    def on_input_changed(self, message: Input.Changed) -> None:
        self._list(message.value)

    async def action_move(self, action: str) -> None:
        await self.query_one(OptionList).run_action(action)

    def on_input_submitted(self) -> None:
        self.query_one(OptionList).action_select()

    def on_option_list_option_selected(self, message: OptionList.OptionSelected) -> None:
        self.dismiss(self._names[message.option_index])

    def _list(self, typed: str) -> None:
        """Crops that are known by name alone are found too, or "pear" would offer only pearl millet."""
        from fieldassist.catalogue import search

        searching = bool(typed.strip())
        crops = search(self._catalogue.known_crops, typed) if searching else self._catalogue.crops
        self._names = [""] * (not searching) + [crop.name for crop in crops]
        rows = [plain("No crop: I name it in each question")] * (not searching)
        rows += [entry_row(crop, typed) + " - no problems on record" * (not crop.problems) for crop in crops]
        options = self.query_one(OptionList).set_options(rows)
        options.highlighted = self._names.index(self._current) if not searching and self._current in self._names else 0
