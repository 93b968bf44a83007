"""Shares one `Assistant` among the app's worker threads. Every method here may block, and none knows of widgets.

The core is imported inside the methods, so that the app is on the screen before it loads.
"""

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fieldassist.answer import Event
from fieldassist.errors import FieldassistError, InstallError
from fieldassist.home import Home
from fieldassist.settings import read_settings
from fieldassist.text import name_key

if TYPE_CHECKING:
    from fieldassist.assistant import Assistant
    from fieldassist.catalogue import Catalogue
    from fieldassist.journal import Journal
    from fieldassist.loading import Parts
    from fieldassist.understanding.conversation import Conversation
    from fieldassist.voice import Heard, Level, Partial, Voice


class Asked(NamedTuple):
    question: str
    photos: Sequence[Path]
    crop: str
    facts_only: bool


class Stopped(Exception):
    """The work was cancelled while it waited for its turn."""


@contextmanager
def _holding(lock: threading.Lock, stop: threading.Event) -> Iterator[None]:
    """Cancelled work leaves the queue, or it would use up the threads that an emergency needs."""
    while not lock.acquire(timeout=0.05):
        if stop.is_set():
            raise Stopped
    try:
        yield
    finally:
        lock.release()


class Desk:
    def __init__(self, home: Home, assistant: "Assistant | None" = None, voice: "Voice | None" = None) -> None:
        self.home = home
        self._assistant, self._voice = assistant, voice
        self._catalogued: tuple[Parts, Catalogue] | None = None
        self._making = threading.RLock()
        self._turn = threading.Lock()  # held for a whole answer
        self._graph = threading.Lock()  # held while the graph may be swapped, or is read outside an answer

    @property
    def assistant(self) -> "Assistant":
        from fieldassist.assistant import Assistant

        with self._making:
            self._assistant = self._assistant or Assistant(self.home)
            return self._assistant

    @property
    def voice(self) -> "Voice":
        from fieldassist.voice import Voice

        with self._making:
            self._voice = self._voice or Voice(self.assistant)
            return self._voice

    @property
    def journal(self) -> "Journal":
        from fieldassist.journal import Journal

        return Journal(self.home)

    @contextmanager
    def knowing(self, stop: threading.Event) -> "Iterator[Assistant]":
        """For work that turns on labels and bans, which must be those in force now."""
        with _holding(self._turn, stop), _holding(self._graph, stop):
            with suppress(InstallError):  # whatever needs the knowledge meets it again
                self.assistant.refresh()
            yield self.assistant

    def load(self, stop: threading.Event) -> "Catalogue":
        """Takes up the current snapshot and settings, once any answer under way has ended."""
        with _holding(self._turn, stop), _holding(self._graph, stop):
            self.assistant.refresh()
            return self._catalogue()

    def warm(self, stop: threading.Event, *, facts_only: bool) -> str:
        """Loads the language model, and names the provider that it runs on."""
        with _holding(self._turn, stop):
            if facts_only:
                return self.assistant.parts.knowledge.encoder.provider
            return self.assistant.contexts.writer.decoder.session.provider

    def look_up[Found](self, read: "Callable[[Catalogue], Found]", stop: threading.Event) -> Found:
        with _holding(self._graph, stop):
            return read(self._catalogue())

    def names(self, stop: threading.Event, *, offered_only: bool = False) -> dict[str, list[str]]:
        """For a form's boxes to complete."""
        with _holding(self._graph, stop):
            register = self.assistant.parts.router.register
            products, offered = register.lexicon.all_names("product"), offered_only and register.offered_names()
            problems = register.lexicon.all_names("problem")
            return {
                "product": [name for name in products if offered is False or name_key(name) in offered],
                "crop": register.lexicon.all_names("crop"),
                "problem": problems,
                "target": problems,
            }

    def follow(self, earlier: "Conversation | None") -> "Conversation":
        """A copy, so that a cancelled answer leaves no trace in the conversation."""
        from fieldassist.understanding.conversation import Conversation

        return replace(earlier) if earlier else Conversation()

    def answer(self, asked: Asked, conversation: "Conversation", stop: threading.Event) -> Generator[Event]:
        events = self.assistant.stream(
            asked.question,
            crop=asked.crop or None,
            photos=asked.photos,
            facts_only=asked.facts_only,
            conversation=conversation,
        )
        if self.assistant.is_emergency(asked.question):  # it needs no model, so it waits for none
            yield from events
            return
        with _holding(self._turn, stop), closing(events):
            with _holding(self._graph, stop):
                event: Event | None = next(events)  # the assistant reloads, if it must, before its first event
            while event and not stop.is_set():
                yield event
                event = next(events, None)

    def listen(self, crop: str, stop: threading.Event) -> "Iterator[Level | Partial | Heard]":
        """Names are matched against the graph, which is therefore loaded first and not swapped meanwhile."""
        if reason := self.voice.status():
            raise FieldassistError(reason)
        with _holding(self._graph, stop):
            self._catalogue()
            yield from self.voice.listen(crop or None, stop)

    def has_source(self) -> bool:
        return bool(read_settings(self.home.settings_file).source)

    def _catalogue(self) -> "Catalogue":
        from fieldassist.catalogue import Catalogue

        parts = self.assistant.parts
        if not self._catalogued or self._catalogued[0] is not parts:
            self._catalogued = parts, Catalogue(self.assistant)
        return self._catalogued[1]
