"""Answers with photos: the photo names the problem, and the graph gives the advice."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from fieldassist.answer import PhotoFinding
from fieldassist.answering.outline import Outline, notice
from fieldassist.answering.photo_wording import PhotoWording
from fieldassist.answering.router import Router
from fieldassist.errors import PhotoError
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.schema import name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.pack import Pack
from fieldassist.models.vision import VisionTower
from fieldassist.photos import MOST_PHOTOS
from fieldassist.photos.files import open_photo
from fieldassist.photos.quality import TIPS
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.regions import deciding_regions
from fieldassist.photos.sighting import Sighting, sight
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.text import one_line
from fieldassist.understanding.photo_ranking import by_photos, with_words
from fieldassist.understanding.problems import ProblemResolver
from fieldassist.understanding.request import ABOUT_A_PROBLEM, Request

_POINTING = ("diagnose", "other", "followup")
_SHOWING = frozenset("this these it here see photo photos picture pictures image".split())
_EATING = frozenset("eat edible poisonous toxic consume fodder".split())


class Examiner:
    def __init__(
        self,
        snapshot: Snapshot,
        pack: Pack,
        knowledge: Knowledge,
        resolver: ProblemResolver,
        router: Router,
        contact: str,
    ) -> None:
        snapshot.require_photos()
        self.recogniser = Recogniser.of(snapshot)
        self._pack = pack
        self._resolver = resolver
        self._router = router
        self._wording = PhotoWording(knowledge, self.recogniser, router, contact)

    @functools.cached_property
    def tower(self) -> VisionTower:
        return VisionTower.best(self._pack)

    def sight(self, paths: Sequence[str | Path]) -> list[Sighting]:
        if len(paths := list(dict.fromkeys(map(Path, paths)))) > MOST_PHOTOS:
            raise PhotoError(f"That is {len(paths)} photos. Give at most {MOST_PHOTOS}, all of one plant.")
        with ThreadPoolExecutor(2) as decoders:
            photos = list(decoders.map(open_photo, paths))  # all first, so that a broken one is refused at once
        sightings = [sight(self.tower, photo) for photo in photos]
        return [replace(sighting, flaw=self.recogniser.flaw(sighting)) for sighting in sightings]

    def outline(self, request: Request, sightings: Sequence[Sighting], current_crop: str) -> tuple[Request, Outline]:
        """The request as it was taken, and its outline."""
        usable, crop = [sighting for sighting in sightings if not sighting.flaw], request.topics[0].crop
        leader = None
        if request.topics[0].problem == HEALTHY and not request.reading.tagged("problem"):  # picked from the options
            outline = self._wording.agreed_healthy(crop)
        elif request.doubt or (crop and Subject(crop, HEALTHY) not in self.recogniser.index):
            request = replace(request, intent="diagnose") if self._points_at_photo(request) else request
            outline = self._router.outline(request, current_crop)
        elif not usable:
            said_enough = request.signs or request.topics[0].problem or not self._points_at_photo(request)
            outline = self._router.outline(request, current_crop) if said_enough else Outline("unknown", [])
        else:
            request, outline, leader = self._with_photos(request, usable, current_crop)
        outline.blocks[:0] = [
            notice(f"I cannot tell from {one_line(sighting.path.name)}: it {TIPS[sighting.flaw]}.")
            for sighting in sightings
            if sighting.flaw
        ]
        if _EATING.intersection(word.text for word in request.reading.words):
            outline.blocks.insert(
                0, notice("A photo cannot tell whether a plant is safe to eat or to feed to animals.")
            )
        outline.photos = [self._finding(sighting, leader) for sighting in sightings]
        return request, outline

    def _with_photos(
        self, request: Request, sightings: Sequence[Sighting], current_crop: str
    ) -> tuple[Request, Outline, Subject]:
        seen = by_photos(self.recogniser, sightings, request.topics[0].crop)
        named = self._named(request, seen.leader.crop)
        asks_of_named = named and request.intent != "diagnose" and request.topics[0].crop
        if asks_of_named or not self._points_at_photo(request):
            outline = self._router.outline(request, current_crop)
            outline.blocks[:0] = self._wording.aside(seen, named)
            return request, outline, seen.leader
        ranking = with_words(seen, request, named, self._router.diagnostician.diagnoser)
        outline = self._wording.outline(request, ranking, named)
        outline.blocks[:0] = [*map(notice, request.notes), *self._wording.of_several_crops(sightings)]
        return replace(request, intent="diagnose"), outline, ranking.leader

    def _points_at_photo(self, request: Request) -> bool:
        """Whether the question wants to know what the photo shows, or advice on that."""
        if request.products:
            return False
        unspecific = request.intent in ("crop_facts", "list") and (
            not request.detail or any(word.text in _SHOWING for word in request.reading.words)
        )
        return unspecific or request.intent in (*_POINTING, *ABOUT_A_PROBLEM)

    def _named(self, request: Request, crop: str) -> list[Subject]:
        meanings = [self._resolver.resolve(topic.problem, crop) for topic in request.topics if topic.problem]
        return [Subject(crop, name_of(meaning.problems[0])) for meaning in meanings if meaning.certain]

    def _finding(self, sighting: Sighting, leader: Subject | None) -> PhotoFinding:
        regions = deciding_regions(self.recogniser, sighting, leader) if leader and not sighting.flaw else []
        return PhotoFinding(path=str(sighting.path), flaw=sighting.flaw, tiles=len(sighting.boxes) - 1, regions=regions)
