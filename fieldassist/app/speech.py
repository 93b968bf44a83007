"""The app's side of voice: a level meter while it listens, what it corrected, and reading aloud."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from textual.content import Content
from textual.message import Message
from textual.widgets import Static

from fieldassist.answer import Answer
from fieldassist.app.content import CAUTION, FAINT, bar, plain
from fieldassist.app.desk import Desk
from fieldassist.app.jobs import Failed, Job

if TYPE_CHECKING:
    from fieldassist.voice import Heard, Level, Partial

METER = 20
LEVELS_END_S = 0.6  # with no level for this long, silence has ended the recording


class VoiceBar(Static):
    @dataclass
    class Sounded(Message, bubble=False):
        event: "Level | Partial | Heard"
        job: Job

    @dataclass
    class Spoken(Message, bubble=False):
        job: Job

    @dataclass
    class Transcribed(Message):
        text: str

    @dataclass
    class Microphone(Message):
        state: str

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._listening: Job | None = None
        self._speaking: Job | None = None
        self._level, self._words = 0.0, ""

    @property
    def listening(self) -> bool:
        return self._listening is not None

    def on_mount(self) -> None:
        self._levels_ended = self.set_interval(LEVELS_END_S, self._show_transcribing, pause=True)

    def on_unmount(self) -> None:
        self._stop_jobs()

    def check(self) -> None:
        """Looks for a microphone and a speech model again, since either may have come or gone."""
        Job(self, lambda _: [self.Microphone("no mic" if self._desk.voice.status() else "mic ready")])

    def toggle_listening(self, crop: str) -> None:
        if self._listening:
            self._listening.stop.set()
            self._show_transcribing()
            return

        def work(job: Job) -> Iterator[Message]:
            return (self.Sounded(event, job) for event in self._desk.listen(crop, job.stop))

        self.dismiss()  # or it would hear itself
        self._listening, self._level, self._words = Job(self, work), 0.0, ""
        self._show(plain("Opening the microphone…", FAINT))

    def toggle_reading(self, answer: Answer) -> None:
        was_reading = self._speaking is not None
        self.dismiss()
        if was_reading:
            return
        text = "\n".join(f"{line.heading}{':' * bool(line.heading)} {line.text}".strip() for line in answer.sentences)

        def work(job: Job) -> Iterator[Message]:
            self._desk.voice.speak(text, job.stop)
            yield self.Spoken(job)

        self._speaking = Job(self, work)
        self._show(plain("Reading aloud. Esc stops.", FAINT))

    def dismiss(self) -> bool:
        """Drops a recording, a reading or a message. Says whether there was one."""
        was_shown, was_listening = self.display, self.listening
        self._stop_jobs()
        self._listening = self._speaking = None
        self.display = False
        self._levels_ended.pause()
        if was_listening:
            self.check()
        return was_shown

    def on_voice_bar_sounded(self, message: Sounded) -> None:
        from fieldassist.voice import Heard, Level

        event = message.event
        if message.job is not self._listening:
            return
        if isinstance(event, Heard):
            self.dismiss()
            notes = [plain(str(correction), CAUTION) for correction in event.corrections]
            self._show(Content("\n").join([*notes, plain("Correct the words if need be, then press Enter.", FAINT)]))
            self.post_message(self.Transcribed(event.text))
        elif not message.job.stop.is_set():
            if isinstance(event, Level):
                self._level = event.value
            else:
                self._words = event.text
            meter = plain("● Listening", "bold $error") + " " + bar(self._level, METER) + " "
            meter += plain("F2 stops, Esc discards", FAINT)
            self._show(meter + ("\n" + plain(self._words) if self._words else ""))
            self.post_message(self.Microphone("listening"))
            self._levels_ended.reset()

    def on_voice_bar_spoken(self, message: Spoken) -> None:
        if message.job is self._speaking:
            self.dismiss()

    def on_failed(self, message: Failed) -> None:
        if message.job in (self._listening, self._speaking):
            self.dismiss()
            if message.reason:
                self._show(plain(message.reason, CAUTION))

    def _show_transcribing(self) -> None:
        if self.listening:
            self._show(plain("Working out the words…", FAINT))

    def _stop_jobs(self) -> None:
        for job in filter(None, (self._listening, self._speaking)):
            job.stop.set()

    def _show(self, content: Content) -> None:
        self.update(content)
        self.display = True
