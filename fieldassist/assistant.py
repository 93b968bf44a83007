"""The headless core: a question in, a stream of events out."""

import functools
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from fieldassist.answer import Answer, Done, Event, Facts, Understood
from fieldassist.answering.outline import Enquiry, Line, Outline, notice
from fieldassist.answering.transcript import Transcript, evidence
from fieldassist.answering.writer import Selection, select, write
from fieldassist.errors import InstallError
from fieldassist.home import Home
from fieldassist.knowledge.records import Fact
from fieldassist.loading import Parts, load_parts
from fieldassist.looking import BARE_PHOTO_QUESTION, Looking, Photos
from fieldassist.method.filtering import with_entropy
from fieldassist.models.placement import Contexts, best_contexts, contexts_after
from fieldassist.models.sessions import CPU, GpuFailure, new_notices
from fieldassist.safety.exposure import emergency_advice, is_exposure
from fieldassist.settings import Settings, read_settings
from fieldassist.stopwatch import Stopwatch
from fieldassist.tank import Mix, Order, calculate
from fieldassist.text import mostly_latin, one_line
from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.photo_context import context_of_photos
from fieldassist.understanding.reading import LONGEST_QUESTION, cleaned


class Assistant:
    """Answers one question at a time. Models load on first use, and stay loaded.

    >>> Assistant().ask("How do I control late blight in potato?").answer  # doctest: +SKIP
    """

    def __init__(self, home: str | Path | Home | None = None) -> None:
        self.home = home if isinstance(home, Home) else Home.locate(home)
        self._lease = ExitStack()

    def ask(
        self,
        question: str = "",
        *,
        crop: str | None = None,
        photos: Photos = (),
        facts_only: bool = False,
        conversation: Conversation | None = None,
    ) -> Answer:
        *_, done = self.stream(question, crop=crop, photos=photos, facts_only=facts_only, conversation=conversation)
        assert isinstance(done, Done)
        return done.answer

    def stream(
        self,
        question: str = "",
        *,
        crop: str | None = None,
        photos: Photos = (),
        facts_only: bool = False,
        conversation: Conversation | None = None,
    ) -> Generator[Event]:
        """`Understood`, `Facts`, each `Sentence`, then `Done`. Close the generator to cancel."""
        watch, conversation = Stopwatch(), conversation or Conversation()
        if self.is_emergency(question):
            yield from _emergency(question, self._emergency_settings(), watch)
            return
        text = BARE_PHOTO_QUESTION if photos and not question.strip(" \n?") else cleaned(question)
        current_crop = one_line(crop or "")[:200]
        with watch.stage("load"):
            self.refresh()
            parts = self.parts
        pack, knowledge, interpreter, router = parts.pack, parts.knowledge, parts.interpreter, parts.router
        with watch.stage("understand"):
            request = interpreter.interpret(
                text, current_crop, context_of_photos(conversation) if photos else conversation
            )
        if request.intent == "exposure":
            yield from _emergency(question, self.settings, watch)
            return
        stated = request.topics[0].crop
        if self.looking.wants_description(text, stated, photos, conversation):
            yield from self.looking.describe(question, stated, photos, conversation, facts_only, watch)
            return
        current_crop = stated if current_crop else ""
        of_photos = self.looking.outline(text, request, current_crop, photos, conversation, watch)
        with watch.stage("retrieve"):
            request, outline = of_photos or (request, router.outline(request, current_crop))
            # A ban covers every fact that names the active, wherever it would be shown.
            blocks = [
                block
                for block in outline.blocks
                if isinstance(block, Enquiry)
                or all(router.register.allows(cited) for cited in block.cites if isinstance(cited, Fact))
            ]
        topics = tuple(outline.settled) or request.topics
        crop = topics[0].crop or outline.crop or None
        use_decoder = (
            not facts_only and mostly_latin(request.question) and any(isinstance(block, Enquiry) for block in blocks)
        )
        if use_decoder:
            pack.verified("decoder")  # fail before anything is shown
        yield Understood(request.intent, crop, outline.candidates)
        likely = (
            record
            for block in blocks
            for record in (select(block).facts if isinstance(block, Enquiry) else block.cites)
        )
        yield Facts(list(map(evidence, dict.fromkeys(likely))))

        transcript = Transcript()
        with closing(self._lines(replace(outline, blocks=blocks), use_decoder, transcript, watch)) as lines:
            yield from map(transcript.add, lines)
        conversation.last, conversation.options = replace(request, topics=topics), outline.options
        conversation.awaiting_reply = outline.status == "clarify" or bool(outline.options)
        answer = Answer(
            status=outline.status,
            question=question,
            answer=transcript.text,
            intent=request.intent,
            crop=crop,
            candidates=outline.candidates,
            count=outline.count,
            options=list(outline.options),
            photos=outline.photos,
            facts=transcript.facts,
            sentences=transcript.sentences,
            paths=transcript.paths,
            provider=self.contexts.provider if use_decoder else knowledge.encoder.provider,
            snapshot=knowledge.manifest.version,
            timings_ms=watch.milliseconds(),
        )
        yield Done(answer)

    def tank(self, order: Order) -> Mix:
        """Raises `Unclear` with a question back, or `TankError` to refuse."""
        self.refresh()
        return calculate(order, self.parts.router.register)

    def is_emergency(self, question: str) -> bool:
        """By rules alone, so it needs no models and may be called while an answer is being written."""
        return is_exposure(one_line(question[: 2 * LONGEST_QUESTION]), self._emergency_settings())

    def refresh(self) -> None:
        """Take up changed settings, or a new snapshot or pack. This runs between two answers, never within one."""
        loaded = self.__dict__.get("parts")
        if loaded and (loaded.current, loaded.settings) != ((current := self.home.current()), self.settings):
            contexts = self.__dict__.get("contexts")
            self.close()
            if contexts and loaded.current.pack == current.pack:
                self.contexts = contexts

    def close(self) -> None:
        if parts := self.__dict__.pop("parts", None):
            parts.knowledge.graph.close()
        self.__dict__.pop("contexts", None)
        self.__dict__.pop("looking", None)
        self._lease.close()

    @property
    def settings(self) -> Settings:
        return read_settings(self.home.settings_file)

    @functools.cached_property
    def parts(self) -> Parts:
        current = self.home.current()
        self._lease.close()
        self._lease = self.home.lease(current)  # so that a sync's clean-up leaves these files alone
        return load_parts(self.home, current, self.settings)

    @functools.cached_property
    def contexts(self) -> Contexts:
        return best_contexts(self.parts.pack)

    @functools.cached_property
    def looking(self) -> Looking:
        return Looking(self.home, self.parts)

    def _emergency_settings(self) -> Settings:
        """Not even a damaged settings file may stand before the emergency advice."""
        with suppress(InstallError):
            return self.settings
        return Settings()

    def _lines(self, outline: Outline, use_decoder: bool, transcript: Transcript, watch: Stopwatch) -> Generator[Line]:
        # The question back comes last, where the reader replies to it.
        asking = [block for block in outline.blocks if isinstance(block, Line) and block.kind == "question"]
        for block in outline.blocks:
            if isinstance(block, Enquiry):
                lines = self._worded(block, use_decoder, transcript, watch)
                yield from (line for line in lines if line.cites or line not in outline.blocks)
            elif block not in asking:
                yield block
        for line in asking:
            transcript.cite(line)
        yield from transcript.review_notice()
        yield from map(notice, new_notices())
        yield from asking

    def _begun(
        self, enquiry: Enquiry, use_decoder: bool, watch: Stopwatch
    ) -> tuple[Enquiry, Selection, Iterable[Line]]:
        """A GPU writes all its lines before any is shown, so that after a failure the next in line can start anew."""
        if not use_decoder:
            return enquiry, (selection := select(enquiry)), write(enquiry.question, selection, None)
        with watch.stage("load"):
            contexts = self.contexts
        try:
            with watch.stage("filter"):
                weighed = replace(enquiry, weighing=with_entropy(enquiry.weighing, contexts.probe, enquiry.question))
            lines = write(enquiry.question, selection := select(weighed), contexts.writer)
            with watch.stage("write"):
                return weighed, selection, lines if contexts.provider == CPU else list(lines)
        except GpuFailure as failure:
            self.contexts = contexts_after(failure, contexts, self.parts.pack)
        return self._begun(enquiry, use_decoder, watch)

    def _worded(self, enquiry: Enquiry, use_decoder: bool, transcript: Transcript, watch: Stopwatch) -> Iterator[Line]:
        enquiry, selection, lines = self._begun(enquiry, use_decoder, watch)
        transcript.explain(enquiry, selection)
        with watch.stage("write"):
            yield from lines
        if more := enquiry.weighing.crowded_out:
            yield notice(f"{more} more facts fit this question. Ask a narrower one to see them.")
        register, sprays = self.parts.router.register, any(fact.relation == "treated with" for fact in selection.own)
        if sprays and not register.uses(enquiry.crop, enquiry.subject):
            yield notice(register.no_row(enquiry.crop, enquiry.subject))


def _emergency(question: str, settings: Settings, watch: Stopwatch) -> Iterator[Event]:
    yield Understood("exposure", None, [])
    transcript = Transcript()
    first, *rest = emergency_advice(settings)
    yield from map(transcript.add, [Line("title", first), *(Line("quoted", step) for step in rest)])
    answer = Answer(
        status="answered",
        question=question,
        answer=transcript.text,
        intent="exposure",
        sentences=transcript.sentences,
        timings_ms=watch.milliseconds(),
    )
    yield Done(answer)
