"""The main screen: the conversation, the prompt, and the keys that act on them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.message import Message
from textual.screen import Screen

from fieldassist.app.content import KeyLine, plain, turn_page
from fieldassist.app.desk import Asked, Desk
from fieldassist.app.dialogs import CropChoice, Help, Sources
from fieldassist.app.evidence import EvidencePane
from fieldassist.app.history import History
from fieldassist.app.jobs import Failed, Job
from fieldassist.app.keys import BOUND
from fieldassist.app.prompt import Prompt
from fieldassist.app.replies import Replies
from fieldassist.app.speech import VoiceBar
from fieldassist.app.status import StatusLine
from fieldassist.app.themes import SHADE, SUNLIGHT
from fieldassist.app.thread import Thread
from fieldassist.app.tray import PhotoTray
from fieldassist.app.turn import Citing, Turn
from fieldassist.app.welcome import Welcome

if TYPE_CHECKING:
    from fieldassist.app.journal.clerk import Clerk
    from fieldassist.catalogue import Catalogue
    from fieldassist.understanding.conversation import Conversation


class Console(Screen[None]):
    AUTO_FOCUS = "Prompt"
    BINDINGS: ClassVar[list[BindingType]] = BOUND

    def __init__(self, desk: Desk, history: History) -> None:
        super().__init__()
        self._desk, self._history = desk, history
        self._conversation: Conversation | None = None
        self._version = ""
        self.thread, self.welcome, self.evidence = Thread(), Welcome(), EvidencePane()
        self.replies, self.voice, self.tray = Replies(), VoiceBar(desk), PhotoTray()
        self.prompt = Prompt(lambda: history.now.questions, self._complete)
        self.status = StatusLine(desk, facts_only=history.now.facts_only)

    def compose(self) -> ComposeResult:
        with Horizontal():
            with self.thread:
                yield self.welcome
            yield self.evidence
        yield from (self.replies, self.voice, self.tray, self.prompt, self.status, KeyLine())

    def on_mount(self) -> None:
        self._apply_choices()
        if self._history.fault:
            self.thread.remark(self._history.fault, "fault")
        self.call_after_refresh(self.status.start)
        self.call_after_refresh(self.voice.check)

    def on_key(self, event: events.Key) -> None:
        """Typing reaches the prompt from any pane."""
        if event.is_printable and event.character:
            self.set_focus(self.prompt)
            self.prompt.post_message(events.Key(event.key, event.character))

    def on_paste(self, event: events.Paste) -> None:
        """So does a dropped photo."""
        self.set_focus(self.prompt)
        self.prompt.take_paste(event.text)

    def on_prompt_dropped(self, message: Prompt.Dropped) -> None:
        self.tray.add(message.photos)

    async def on_prompt_sent(self, message: Prompt.Sent) -> None:
        if question := message.text.strip():
            if question not in self.prompt.replies.values() and len(question) > 1:  # a reply means nothing later
                self._remember(asked=question)
            await self._ask(question)
        elif self.voice.listening:
            self.action_listen()
        elif self.tray.photos:
            await self._ask("")

    async def on_prompt_replied(self, message: Prompt.Replied) -> None:
        await self._ask(message.label)

    async def on_welcome_chosen(self, message: Welcome.Chosen) -> None:
        self._remember(asked=message.question)
        await self._ask(message.question)

    def on_turn_ended(self, message: Turn.Ended) -> None:
        turn = message.turn
        if turn is not self.thread.latest:
            return
        self._conversation = turn.conversation
        if turn is self.thread.picked:
            self.evidence.show(turn.answer)
        self._offer(turn)
        if turn.answer and self._history.now.read_aloud and not self.voice.listening:
            self.voice.toggle_reading(turn.answer)
        if turn.answer and turn.answer.snapshot not in (None, self._version):
            self.status.load()

    def on_citing_cited(self, message: Citing.Cited) -> None:
        turns = [node for node in message.source.ancestors if isinstance(node, Turn)]
        self._open_sources(turns[0] if turns else self.thread.latest, message.number)

    def on_thread_scrolled(self, message: Thread.Scrolled) -> None:
        self.prompt.border_subtitle = "PgDn: the answer goes on" if message.more and self.thread.latest else ""

    def on_voice_bar_transcribed(self, message: VoiceBar.Transcribed) -> None:
        self.prompt.fill(f"{self.prompt.value} {message.text}")
        self.prompt.focus()

    def on_voice_bar_microphone(self, message: VoiceBar.Microphone) -> None:
        self.status.microphone = message.state

    def on_status_line_loaded(self, message: StatusLine.Loaded) -> None:
        version = message.catalogue.status.version
        if message.news or self._version not in ("", version):
            self.thread.announce(version, message.news, same_version=version == self._version)
        self._version = version
        self._suggest()
        self.voice.check()
        from fieldassist.app.browser import Browser

        for screen in self.app.screen_stack:
            if isinstance(screen, Browser):
                screen.reload(message.catalogue)

    def on_status_line_trouble(self, message: StatusLine.Trouble) -> None:
        self.thread.remark(message.reason, "fault")

    def on_failed(self, message: Failed) -> None:
        self.notify(plain(f"The history was not saved. {message.reason}").plain, severity="warning", markup=False)

    def action_cancel(self) -> None:
        """The most pressing thing first."""
        self.prompt.focus()
        latest = self.thread.latest
        if self.voice.listening or not (latest and latest.running):
            if not (self.voice.dismiss() or self.tray.drop_last()):
                self._offer(None)
        else:
            latest.cancel()

    def action_listen(self) -> None:
        self.voice.toggle_listening(self._history.now.crop)

    def action_read_aloud(self) -> None:
        if (turn := self._finished_turn()) and turn.answer:
            self.voice.toggle_reading(turn.answer)

    def action_help(self) -> None:
        self.app.push_screen(Help())

    def action_sources(self) -> None:
        self._open_sources(self.thread.picked, 1)

    def action_choose_crop(self) -> None:
        if catalogue := self._catalogue():
            self.app.push_screen(CropChoice(catalogue, self._history.now.crop), self._set_crop)

    def action_browse(self) -> None:
        if catalogue := self._catalogue():
            from fieldassist.app.browser import Browser

            self.app.push_screen(Browser(self._desk, catalogue, self._history.now.crop), self._set_crop)

    def action_add_photo(self) -> None:
        from fieldassist.app.picker import PhotoPicker

        def chosen(photos: list[Path] | None) -> None:
            if photos:
                self._remember(photo_folder=str(photos[-1].parent))
                self.tray.add(photos)

        self.app.push_screen(PhotoPicker(self._history.now.photo_folder), chosen)

    def action_view_photos(self) -> None:
        from fieldassist.app.viewer import view_photos

        view_photos(self, self._desk.home, self.tray.photos, self.thread.picked)

    def action_save(self) -> None:
        if turn := self._finished_turn():
            self._clerk().save(turn)

    def action_mark_wrong(self) -> None:
        if turn := self._finished_turn():
            self._clerk().mark_wrong(turn)

    def action_journal(self) -> None:
        from fieldassist.app.journal.screen import JournalScreen

        self.app.push_screen(JournalScreen(self._clerk()))

    def action_tank(self) -> None:
        from fieldassist.app.tank import tank_form

        self.voice.dismiss()
        self.app.push_screen(tank_form(self._desk, self._history.now.crop))

    def action_switch(self, choice: str) -> None:
        self._remember(**{choice: not getattr(self._history.now, choice)})

    def action_update(self) -> None:
        self.status.sync(asked_for=True)

    def action_page(self, step: int) -> None:
        turn_page(self.evidence if self.evidence.has_focus else self.thread, step)

    def action_pick(self, step: int) -> None:
        if turn := self.thread.step(step):
            self.evidence.show(turn.answer)

    async def action_start_over(self) -> None:
        self._conversation = None
        self.voice.dismiss()
        self.tray.take()
        await self.thread.clear()
        self._offer(None)
        self.evidence.show(None)
        self.welcome.display = True
        self._suggest()

    async def _ask(self, question: str) -> None:
        self.app.clear_notifications()  # they would cover the answer's first lines
        self.voice.dismiss()
        self._offer(None)
        self.prompt.focus()
        self.welcome.display = False
        self.evidence.show(None)
        asked = Asked(question, self.tray.take(), self._history.now.crop, self._history.now.facts_only)
        before = self.thread.latest.exchange if self.thread.latest and self._conversation else []
        await self.thread.add(Turn(asked, self._desk, self._conversation, before))

    def _finished_turn(self) -> Turn | None:
        if self.thread.picked and self.thread.picked.answer:
            return self.thread.picked
        self.notify("There is no finished answer yet.")
        return None

    def _clerk(self) -> "Clerk":
        from fieldassist.app.journal.clerk import Clerk

        self.voice.dismiss()  # listening holds the knowledge
        return Clerk(self, self._desk, self._history, self._remember)

    def _offer(self, turn: Turn | None) -> None:
        self.prompt.replies = self.replies.offer(turn.answer if turn else None)
        self.thread.query(Turn).remove_class("offered")
        if turn and self.replies.display:
            turn.add_class("offered")

    def _open_sources(self, turn: Turn | None, number: int) -> None:
        if turn and turn.answer and turn.answer.facts:
            self.app.push_screen(Sources(turn.answer, number))
        else:
            self.notify("Sources open for a finished answer that cites facts.")

    def _catalogue(self) -> "Catalogue | None":
        if not self.status.catalogue:
            self.notify("The knowledge is not loaded yet.")
        return self.status.catalogue

    def _complete(self, typed: str) -> str:
        return self.status.catalogue.complete(typed, self._history.now.crop) if self.status.catalogue else ""

    def _suggest(self) -> None:
        if self.status.catalogue and self.welcome.display:
            self.welcome.suggest(self._desk, self._history.now.crop, self._history.now.questions)

    def _set_crop(self, crop: str | None) -> None:
        if crop is not None and crop != self._history.now.crop:
            self._conversation = None  # or "how do I treat it?" would still mean the other crop
            if self.thread.latest:
                self.thread.latest.cancel()
                self.thread.latest.conversation = None
            self._offer(None)
            self._remember(crop=crop)
            self._suggest()

    def _remember(self, **change: Any) -> None:
        def work(_: Job) -> list[Message]:
            self._history.save()
            return []

        self._history.change(**change)
        self._apply_choices()
        Job(self, work)

    def _apply_choices(self) -> None:
        choices = self._history.now
        self.app.theme = (SUNLIGHT if choices.sunlight else SHADE).name
        self.evidence.display, self.status.facts_only = choices.evidence, choices.facts_only
        modes = [" · facts only"] * choices.facts_only + [" · reading aloud"] * choices.read_aloud
        self.prompt.border_title = plain(f"Crop: {choices.crop or 'not set'}{''.join(modes)}")
