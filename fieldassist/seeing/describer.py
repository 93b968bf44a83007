"""A visual question in a conversation: which photos it is about, and what the classifier lets the model say of them."""

import functools
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field

from PIL import Image

from fieldassist.answer import PhotoFinding
from fieldassist.answering.outline import Line, notice
from fieldassist.knowledge.base import Knowledge
from fieldassist.models.pack import Pack
from fieldassist.models.vlm import PART, Turn
from fieldassist.photos.files import open_photo
from fieldassist.photos.quality import TIPS
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.seeing.guard import Guard
from fieldassist.seeing.questions import is_visual
from fieldassist.seeing.seer import look
from fieldassist.seeing.viewer import Viewer
from fieldassist.text import one_line
from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.photo_ranking import by_photos, is_sure
from fieldassist.understanding.request import Request, Topic

NOT_INSTALLED = (
    "To say what a photo shows, I need the vision-language model, which is not installed. "
    "Add it with `fieldassist setup --vlm`. Without it, I can still tell what is wrong with the plant."
)
SKIPPED = "To say what a photo shows, I need the language model. Ask again without facts-only."
_NO_PLANT = "no plant"  # as judged for close-ups of leaves, so such a photo is still described


@dataclass
class _Viewing:
    sightings: Sequence[Sighting] = ()
    images: list[Image.Image] = field(default_factory=list)
    turns: list[Turn] = field(default_factory=list)
    after: Request | None = None  # any other answer replaces the conversation's last request


class Describer:
    """It holds the photos of the last visual question, as the viewer holds their encoding."""

    def __init__(self, knowledge: Knowledge, pack: Pack) -> None:
        self._knowledge = knowledge
        self._pack = pack
        self._viewing = _Viewing()

    @functools.cached_property
    def viewer(self) -> Viewer:
        return Viewer(self._pack.verified(PART))

    def is_asked(self, question: str, crop: str, conversation: Conversation | None) -> bool:
        """`conversation` is None where the question brings its own photos."""
        last = conversation.last if conversation else None
        if last and crop and last.topics[0].crop not in ("", crop):
            return False
        following = last is not None and last is self._viewing.after
        return is_visual(question, Guard(self._knowledge, Subject()), following=following)

    def lines(
        self, question: str, conversation: Conversation, recogniser: Recogniser, *, facts_only: bool
    ) -> Generator[Line]:
        if facts_only or not self._pack.has(PART):
            yield notice(SKIPPED if self._pack.has(PART) else NOT_INSTALLED)
            return
        sightings = conversation.sightings
        if sightings is not self._viewing.sightings:
            paths = [sighting.path for sighting in sightings if sighting.flaw in (None, _NO_PLANT)]
            self._viewing = _Viewing(sightings, [open_photo(path).image for path in paths])
        viewing = self._viewing
        viewing.after = conversation.last
        for sighting in sightings:
            if sighting.flaw:
                yield notice(f"{one_line(sighting.path.name)} {TIPS[sighting.flaw]}.")
        if viewing.images:
            topic = conversation.last.topics[0] if conversation.last else Topic()
            guard = Guard(self._knowledge, _finding(recogniser, sightings, topic))
            yield from look(self.viewer, guard, viewing.images, question, viewing.turns)


def photo_findings(sightings: Sequence[Sighting]) -> list[PhotoFinding]:
    return [PhotoFinding(path=str(sighting.path), flaw=sighting.flaw) for sighting in sightings]


def _finding(recogniser: Recogniser, sightings: Sequence[Sighting], topic: Topic) -> Subject:
    """No problem may be named unless the classifier is sure of it, and the talk has not settled on another."""
    usable = [sighting for sighting in sightings if not sighting.flaw]
    if not usable or (topic.crop and Subject(topic.crop, HEALTHY) not in recogniser.index):
        return Subject(topic.crop)
    ranking = by_photos(recogniser, usable, topic.crop)
    agreed = is_sure(recogniser, ranking) and topic.problem_name in ("", ranking.leader.problem)
    return ranking.leader if agreed else Subject(topic.crop or ranking.leader.crop)
