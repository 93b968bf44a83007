"""The headless core: a question in, a stream of events out."""

import functools
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from fieldassist.answer import Answer, Done, Event, Facts, Understood
from fieldassist.answering.outline import Enquiry, Line, Outline, notice, refusal
from fieldassist.answering.router import Router
from fieldassist.answering.transcript import Transcript, evidence
from fieldassist.answering.writer import Selection, select, write
from fieldassist.errors import InstallError
from fieldassist.home import Current, Home
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.method.filtering import with_entropy
from fieldassist.models.classifier import Classifier
from fieldassist.models.encoder import Encoder
from fieldassist.models.engine_building import use_engines
from fieldassist.models.pack import Pack
from fieldassist.models.placement import Contexts, best_contexts, contexts_after
from fieldassist.models.sessions import CPU, GpuFailure, new_notices
from fieldassist.safety.exposure import emergency_advice, is_exposure
from fieldassist.settings import Settings, read_settings
from fieldassist.tank import Mix, Order, calculate
from fieldassist.text import mostly_latin, one_line
from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.counts import NEEDS_PHOTO, about_photos, count_question
from fieldassist.understanding.interpreter import Interpreter
from fieldassist.understanding.photo_context import context_of_photos, leaves_photos
from fieldassist.understanding.reading import LONGEST_QUESTION, cleaned
from fieldassist.understanding.request import Request

if TYPE_CHECKING:
    from fieldassist.answering.counting import Reckoner
    from fieldassist.answering.photographs import Examiner
    from fieldassist.seeing.describer import Describer

BARE_PHOTO_QUESTION = "What is wrong with this plant?"


class Parts(NamedTuple):
    current: Current
    settings: Settings
    pack: Pack
    snapshot: Snapshot
    knowledge: Knowledge
    interpreter: Interpreter
    router: Router


class _Stopwatch:
    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._stages: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._stages[name] = self._stages.get(name, 0) + time.perf_counter() - start

    def milliseconds(self) -> dict[str, float]:
        stages = self._stages | {"total": time.perf_counter() - self._start}
        return {name: round(1000 * seconds, 1) for name, seconds in stages.items()}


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
        photos: Sequence[str | Path] = (),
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
        photos: Sequence[str | Path] = (),
        facts_only: bool = False,
        conversation: Conversation | None = None,
    ) -> Generator[Event, None, None]:
        """`Understood`, `Facts`, each `Sentence`, then `Done`. Close the generator to cancel."""
        watch, conversation = _Stopwatch(), conversation or Conversation()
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
        if (photos or conversation.sightings) and self.describer.is_asked(
            text, request.topics[0].crop, None if photos else conversation
        ):
            if photos:
                self._open_diagnosis(photos, request.topics[0].crop, conversation, watch)
            yield from self._described(question, conversation, facts_only, watch)
            return
        request, outline = self._outline(text, request, photos, conversation, bool(current_crop), watch)
        with watch.stage("retrieve"):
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
        self.__dict__.pop("examiner", None)
        self.__dict__.pop("describer", None)
        self.__dict__.pop("reckoner", None)
        self._lease.close()

    @property
    def settings(self) -> Settings:
        return read_settings(self.home.settings_file)

    @functools.cached_property
    def parts(self) -> Parts:
        current = self.home.current()
        self._lease.close()
        self._lease = self.home.lease(current)  # so that a sync's clean-up leaves these files alone
        settings = self.settings
        with_bans = settings.model_copy(update={"banned_actives": [*settings.banned_actives, *current.banned_actives]})
        pack = Pack(self.home.pack_folder(current.pack), self.home.stamps)
        snapshot = Snapshot(self.home.snapshot_file(current.snapshot))
        snapshot.require_encoders(pack)
        use_engines(self.home, pack)
        knowledge = Knowledge(snapshot, self.home.cache, Encoder(pack.verified("encoder")))
        interpreter = Interpreter(knowledge, Classifier(pack.verified("classifier")))
        return Parts(
            current,
            settings,
            pack,
            snapshot,
            knowledge,
            interpreter,
            Router(knowledge, interpreter.resolver, with_bans, self.home.latest_date),
        )

    @functools.cached_property
    def contexts(self) -> Contexts:
        return best_contexts(self.parts.pack)

    @functools.cached_property
    def examiner(self) -> "Examiner":
        from fieldassist.answering.photographs import Examiner  # with Pillow, which other questions need not wait for

        parts = self.parts
        return Examiner(
            parts.snapshot,
            parts.pack,
            parts.knowledge,
            parts.interpreter.resolver,
            parts.router,
            parts.settings.adviser,
        )

    @functools.cached_property
    def reckoner(self) -> "Reckoner":
        from fieldassist.answering.counting import Reckoner

        return Reckoner(self.parts.snapshot, self.examiner.tower)

    @functools.cached_property
    def describer(self) -> "Describer":
        from fieldassist.seeing.describer import Describer

        return Describer(self.parts.knowledge, self.parts.pack)

    def _sight(self, photos: Sequence[str | Path], conversation: Conversation, watch: _Stopwatch) -> None:
        with watch.stage("load"):
            examiner = self.examiner
        with watch.stage("look"):
            conversation.sightings = examiner.sight([photos] if isinstance(photos, str) else photos)

    def _open_diagnosis(
        self, photos: Sequence[str | Path], crop: str, conversation: Conversation, watch: _Stopwatch
    ) -> None:
        """After a description of new photos, "how do I treat it?" starts by diagnosing them."""
        self._sight(photos, conversation, watch)
        conversation.last = self.parts.interpreter.interpret(BARE_PHOTO_QUESTION, crop, Conversation())
        conversation.options, conversation.awaiting_reply = {}, True

    def _described(
        self, question: str, conversation: Conversation, facts_only: bool, watch: _Stopwatch
    ) -> Iterator[Event]:
        """A description settles nothing, so a question back that was open stays open."""
        from fieldassist.seeing.describer import photo_findings

        crop, transcript = (conversation.last and conversation.last.topics[0].crop) or None, Transcript()
        yield Understood("visual", crop, [])
        yield Facts([])
        lines = self.describer.lines(cleaned(question), conversation, self.examiner.recogniser, facts_only=facts_only)
        with watch.stage("write"), closing(lines):
            yield from map(transcript.add, lines)
        answer = Answer(
            status="answered" if any(sentence.kind == "seen" for sentence in transcript.sentences) else "unknown",
            question=question,
            answer=transcript.text,
            intent="visual",
            crop=crop,
            photos=photo_findings(conversation.sightings),
            sentences=transcript.sentences,
            provider=CPU,
            snapshot=self.parts.knowledge.manifest.version,
            timings_ms=watch.milliseconds(),
        )
        yield Done(answer)

    def _outline(
        self,
        text: str,
        request: Request,
        photos: Sequence[str | Path],
        conversation: Conversation,
        has_crop: bool,
        watch: _Stopwatch,
    ) -> tuple[Request, Outline]:
        current_crop = request.topics[0].crop if has_crop else ""
        # "What is wrong with it?", after a count, is read as asking for an overview.
        still_looking = conversation.counted and request.intent == "overview" and not request.reading.spans
        asked = count_question(text, self.parts.knowledge.lexicon, conversation.counted)
        conversation.counted = asked = asked if asked and (photos or about_photos(asked, conversation)) else None
        if photos:
            self._sight(photos, conversation, watch)
        elif not asked and leaves_photos(request, conversation):
            conversation.sightings = ()
        if asked:
            with watch.stage("count"):
                seen = conversation.sightings
                outline = self.reckoner.outline(asked, request, seen) if seen else refusal(NEEDS_PHOTO)
            return replace(request, intent="count"), outline
        with watch.stage("retrieve"):
            if photos or (conversation.sightings and (request.intent == "diagnose" or still_looking)):
                return self.examiner.outline(request, conversation.sightings, current_crop)
            return request, self.parts.router.outline(request, current_crop)

    def _emergency_settings(self) -> Settings:
        """Not even a damaged settings file may stand before the emergency advice."""
        with suppress(InstallError):
            return self.settings
        return Settings()

    def _lines(
        self, outline: Outline, use_decoder: bool, transcript: Transcript, watch: _Stopwatch
    ) -> Generator[Line, None, None]:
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
        self, enquiry: Enquiry, use_decoder: bool, watch: _Stopwatch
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

    def _worded(self, enquiry: Enquiry, use_decoder: bool, transcript: Transcript, watch: _Stopwatch) -> Iterator[Line]:
        enquiry, selection, lines = self._begun(enquiry, use_decoder, watch)
        transcript.explain(enquiry, selection)
        with watch.stage("write"):
            yield from lines
        if more := enquiry.weighing.crowded_out:
            yield notice(f"{more} more facts fit this question. Ask a narrower one to see them.")
        register, sprays = self.parts.router.register, any(fact.relation == "treated with" for fact in selection.own)
        if sprays and not register.uses(enquiry.crop, enquiry.subject):
            yield notice(register.no_row(enquiry.crop, enquiry.subject))


def _emergency(question: str, settings: Settings, watch: _Stopwatch) -> Iterator[Event]:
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
