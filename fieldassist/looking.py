"""The three ways to look at photos: diagnose, count and describe. Each loads when it is first needed."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from fieldassist.answer import Answer, Done, Event, Facts, Understood
from fieldassist.answering.outline import Outline, refusal
from fieldassist.answering.transcript import Transcript
from fieldassist.home import Home
from fieldassist.loading import Parts
from fieldassist.models.sessions import CPU
from fieldassist.models.stock import optional_packs
from fieldassist.stopwatch import Stopwatch
from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.counts import NEEDS_PHOTO, about_photos, count_question
from fieldassist.understanding.photo_context import asks_of_unnamed, leaves_photos
from fieldassist.understanding.reading import cleaned
from fieldassist.understanding.request import Request

if TYPE_CHECKING:  # they bring Pillow, which a question without photos need not wait for
    from fieldassist.answering.counting import Reckoner
    from fieldassist.answering.photographs import Examiner
    from fieldassist.seeing.describer import Describer

BARE_PHOTO_QUESTION = "What is wrong with this plant?"
Photos = Sequence[str | Path]


class Looking:
    def __init__(self, home: Home, parts: Parts) -> None:
        self._home = home
        self._parts = parts

    @functools.cached_property
    def examiner(self) -> "Examiner":
        from fieldassist.answering.photographs import Examiner

        parts = self._parts
        resolver, contact = parts.interpreter.resolver, parts.settings.adviser
        return Examiner(parts.snapshot, parts.pack, parts.knowledge, resolver, parts.router, contact)

    @functools.cached_property
    def reckoner(self) -> "Reckoner":
        from fieldassist.answering.counting import Reckoner

        return Reckoner(self._parts.snapshot, self.examiner.tower)

    @functools.cached_property
    def describer(self) -> "Describer":
        from fieldassist.models.vlm import PART
        from fieldassist.seeing.describer import Describer

        return Describer(self._parts.knowledge, optional_packs(self._home).get(PART, self._parts.pack))

    def wants_description(self, text: str, crop: str, photos: Photos, conversation: Conversation) -> bool:
        earlier = None if photos else conversation
        return bool(photos or conversation.sightings) and self.describer.is_asked(text, crop, earlier)

    def describe(
        self, question: str, crop: str, photos: Photos, conversation: Conversation, facts_only: bool, watch: Stopwatch
    ) -> Iterator[Event]:
        """A description settles nothing, so a question back that was open stays open."""
        from fieldassist.seeing.describer import photo_findings

        if photos:  # so that "how do I treat it?" then starts by diagnosing them
            self._sight(photos, conversation, watch)
            conversation.last = self._parts.interpreter.interpret(BARE_PHOTO_QUESTION, crop, Conversation())
            conversation.options, conversation.awaiting_reply = {}, True
        settled, transcript = (conversation.last and conversation.last.topics[0].crop) or None, Transcript()
        yield Understood("visual", settled, [])
        yield Facts([])
        lines = self.describer.lines(cleaned(question), conversation, self.examiner.recogniser, facts_only=facts_only)
        with watch.stage("write"), closing(lines):
            yield from map(transcript.add, lines)
        answer = Answer(
            status="answered" if any(sentence.kind == "seen" for sentence in transcript.sentences) else "unknown",
            question=question,
            answer=transcript.text,
            intent="visual",
            crop=settled,
            photos=photo_findings(conversation.sightings),
            sentences=transcript.sentences,
            provider=CPU,
            snapshot=self._parts.knowledge.manifest.version,
            timings_ms=watch.milliseconds(),
        )
        yield Done(answer)

    def outline(
        self,
        text: str,
        request: Request,
        current_crop: str,
        photos: Photos,
        conversation: Conversation,
        watch: Stopwatch,
    ) -> tuple[Request, Outline] | None:
        """A count or a diagnosis, of these photos or the last ones. None if the question is not about them."""
        asked = count_question(text, self._parts.knowledge.lexicon, conversation.counted)
        conversation.counted = asked = asked if asked and (photos or about_photos(asked, conversation)) else None
        if photos:
            self._sight(photos, conversation, watch)
        elif not asked and leaves_photos(request, conversation):
            conversation.sightings = ()
        seen = conversation.sightings
        if asked:
            with watch.stage("count"):
                outline = self.reckoner.outline(asked, request, seen) if seen else refusal(NEEDS_PHOTO)
            return replace(request, intent="count"), outline
        if photos or (seen and (request.intent == "diagnose" or asks_of_unnamed(request))):
            with watch.stage("retrieve"):
                return self.examiner.outline(request, seen, current_crop)
        return None

    def _sight(self, photos: Photos, conversation: Conversation, watch: Stopwatch) -> None:
        with watch.stage("load"):
            examiner = self.examiner
        with watch.stage("look"):
            conversation.sightings = examiner.sight([photos] if isinstance(photos, str | Path) else photos)
