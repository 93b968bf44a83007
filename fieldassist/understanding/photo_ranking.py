"""Joins what photos show with what the user says, and decides how sure the result is."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace

from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import name_of
from fieldassist.photos.recogniser import Belief, Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.understanding.diagnosis import GUESS_ODDS, Diagnoser
from fieldassist.understanding.request import Request

SURE = 0.7
SURE_OF_HEALTH = 0.8  # a missed disease costs more than a second look
ANOTHER_CROP = 0.7
CLEAR_WORDS = 0.5
HEALTHY_DESPITE_SIGNS = 0.1
UNSEEN_IN_PHOTO = 0.05  # the trouble that is described may lie outside the frame
CROPS_WEIGHED = 3


@dataclass
class Ranking:
    chances: dict[Subject, float]  # best first
    belief: Belief  # by the photos alone
    likeliest_untaught: Subject | None
    other_crop: str = ""  # what the photo looks like, if not the crop that was stated
    described: Subject | None = None  # what the words alone point to
    matched: dict[Subject, Sequence[Fact]] = field(default_factory=dict)

    @property
    def leader(self) -> Subject:
        return next(iter(self.chances))

    @property
    def crop_chance(self) -> float:
        return self.belief.of_crop(self.leader.crop)

    @property
    def clear(self) -> bool:
        """The leader is far ahead, and nothing that was said speaks against it."""
        bar = SURE_OF_HEALTH if self.leader.problem == HEALTHY else SURE
        return self.chances[self.leader] >= bar and not self.other_crop and self.described in (None, self.leader)


def by_photos(recogniser: Recogniser, sightings: Sequence[Sighting], crop: str = "") -> Ranking:
    """Subjects known only by their captions are ranked only where no taught class is likely to fit."""
    belief, other_crop = recogniser.believe(sightings, crop), ""
    untaught = next((one for one in belief.chances if one not in recogniser.classes and one.problem != HEALTHY), None)
    if crop:
        free = recogniser.believe(sightings)
        seen = next(iter(free.chances)).crop
        other_crop = seen if seen != crop and free.of_crop(seen) >= ANOTHER_CROP else ""
    chances = {
        one: chance for one, chance in belief.chances.items() if one in recogniser.classes or belief.taught < 0.5
    }
    return Ranking(chances, belief, untaught, other_crop)


def is_sure(recogniser: Recogniser, ranking: Ranking) -> bool:
    leader = ranking.leader
    return ranking.clear and leader in recogniser.classes and recogniser.taught_as(leader.crop) == {True, False}


def with_words(
    seen: Ranking, request: Request, guesses: Collection[Subject], diagnoser: Callable[[str], Diagnoser]
) -> Ranking:
    """Words move chances between a crop's problems, not between crops."""
    if not (request.signs or request.absent or guesses):
        return seen
    belief = seen.belief
    ranking = replace(seen, chances=dict(belief.chances), matched={})
    crops = list(dict.fromkeys(subject.crop for subject in belief.chances))[:CROPS_WEIGHED]
    for crop in crops:
        odds = _odds(ranking, request, crop, diagnoser(crop), leading=crop == crops[0]) if request.signs else {}
        own, total = [subject for subject in belief.chances if subject.crop == crop], belief.of_crop(crop)
        weighed = {
            subject: (belief.chances[subject] + UNSEEN_IN_PHOTO * total / len(own))
            * odds.get(subject, 1)
            * (GUESS_ODDS if subject in guesses else 1)
            for subject in own
        }
        scale = total / sum(weighed.values())
        ranking.chances |= {subject: scale * weight for subject, weight in weighed.items()}
    ranking.chances = dict(sorted(ranking.chances.items(), key=lambda item: -item[1]))
    return ranking


def _odds(
    ranking: Ranking, request: Request, crop: str, diagnoser: Diagnoser, *, leading: bool
) -> dict[Subject, float]:
    """How much likelier the description makes each problem. One that fits none changes nothing."""
    if not diagnoser.problems:
        return {}
    diagnosis = diagnoser.diagnose(request.signs, request.absent, request.replies)
    found = {Subject(crop, name_of(ranked.problem)): ranked for ranked in diagnosis.ranking}
    ranking.matched |= {subject: ranked.matched for subject, ranked in found.items()}
    if leading and diagnosis.ranking[0].probability >= CLEAR_WORDS:
        ranking.described = next(iter(found))
    odds = {subject: ranked.probability * len(found) + diagnosis.none_of_these for subject, ranked in found.items()}
    return odds | {Subject(crop, HEALTHY): HEALTHY_DESPITE_SIGNS * min(odds.values())}
