"""The question back and its replies, kept beside the prompt so that nobody answers it unseen."""

from textual.app import ComposeResult
from textual.containers import VerticalGroup
from textual.content import Content
from textual.widgets import Static

from fieldassist.answer import Answer
from fieldassist.app.content import FAINT, plain
from fieldassist.app.prompt import Prompt
from fieldassist.app.turn import Citing, cited


class Replies(VerticalGroup):
    def __init__(self) -> None:
        super().__init__()
        self._question, self._keys = Citing(classes="question"), _Keys()

    def compose(self) -> ComposeResult:
        yield from (self._question, self._keys)

    def offer(self, answer: Answer | None) -> dict[str, str]:
        """Gives the replies by key. Digits match the answer's own numbering; letters would start a typed question."""
        self._keys.labels = dict(zip("123456789", answer.options if answer else [], strict=False))
        # Where the reply may be a figure, the 1 of "1.5 L/ha" must not pick the first option.
        figures = answer and (answer.intent == "tank" or any(option[:1].isdigit() for option in answer.options))
        self._keys.numbered = not figures
        asked = [sentence for sentence in (answer.sentences if answer else []) if sentence.kind == "question"]
        self._question.update(Content("\n").join(map(cited, asked)))
        self._keys.refresh(layout=True)
        self._question.display, self.display = bool(asked), bool(self._keys.labels)
        return self._keys.labels if self._keys.numbered else {}


class _Keys(Static):
    """Wraps between replies, never between a key and its label."""

    def __init__(self) -> None:
        super().__init__()
        self.labels: dict[str, str] = {}
        self.numbered = True

    def render(self) -> Content:
        rows = [] if self.numbered else [plain("Type or click:", FAINT)]
        for key, label in self.labels.items():
            reply = Content.styled(f" {key} ", "bold $background on $accent") + " " if self.numbered else Content("• ")
            reply += plain(label).stylize(f"@click=reply('{key}')")
            if rows and rows[-1].cell_length + 2 + reply.cell_length <= self.screen.size.width - 2:
                rows[-1] += "  " + reply
            else:
                rows.append(reply)
        return Content("\n").join(rows)

    def action_reply(self, key: str) -> None:
        self.post_message(Prompt.Replied(self.labels[key]))
