"""Words a ranking from photos, no surer than it is."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from fieldassist.answer import Candidate
from fieldassist.answering.diagnosing import MOST_CANDIDATES, RIVALS, option, percent, telling_apart
from fieldassist.answering.outline import Enquiry, Line, Outline, candidate, notice, quoted
from fieldassist.answering.router import Router
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import entity
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.text import listed
from fieldassist.understanding.photo_ranking import ANOTHER_CROP, Ranking, by_photos, is_sure
from fieldassist.understanding.request import ABOUT_A_PROBLEM, Request, Topic

WORTH_NAMING = 0.02
WORTH_A_WARNING = 0.15
_LOOK_CLOSER = "Look under the leaves, and at stems, fruit and roots; if you see anything, describe it."


class PhotoWording:
    def __init__(self, knowledge: Knowledge, recogniser: Recogniser, router: Router, contact: str) -> None:
        self._knowledge = knowledge
        self._recogniser = recogniser
        self._router = router
        self._referral = f"Ask {contact}."

    def outline(self, request: Request, ranking: Ranking, named: Sequence[Subject]) -> Outline:
        stated, leader = request.topics[0].crop, ranking.leader
        insisted = [subject for subject in (*named, ranking.described) if subject in ranking.chances and subject]
        against = any(subject != leader for subject in named) or (leader.problem == HEALTHY and request.signs)
        if not stated and ranking.belief.taught_crop < 1 / 3:
            outline = self._unknown_crop(request, ranking)
        elif leader.problem == HEALTHY and False not in self._recogniser.taught_as(leader.crop) and not insisted:
            outline = self._cannot_tell_health(request, ranking)
        elif is_sure(self._recogniser, ranking) and not against:
            outline = self._sure(request, ranking)
        else:
            outline = self._unsure(request, ranking, insisted)
        if ranking.other_crop:
            looks = f"The photo looks more like {ranking.other_crop} than {stated}. I went by your word."
            outline.blocks.insert(0, notice(looks))
        shown = dict.fromkeys([*[one for one in ranking.chances if one.problem][:MOST_CANDIDATES], *insisted])
        outline.candidates = [self._candidate(subject, ranking) for subject in shown]
        return outline

    def aside(self, ranking: Ranking, named: Sequence[Subject]) -> list[Line]:
        """Beside the answer to a question that stands by itself."""
        leader = ranking.leader
        if ranking.other_crop:
            return [notice(f"The photo looks like {ranking.other_crop}. What follows goes by your words.")]
        if leader not in self._recogniser.classes or not (ranking.chances[leader] >= 0.5 and self._nameable(leader)):
            return [notice("I cannot tell from the photo. What follows goes by your words.")]
        chance = percent(ranking.chances[leader])
        if leader in named:
            return [notice(f"The photo fits {leader} ({chance}).")]
        rather = f", not like {listed((one.problem for one in named), 'or')}: check before you spray" if named else ""
        return [notice(f"The photo looks like {leader} ({chance}){rather}. What follows goes by your words.")]

    def of_several_crops(self, sightings: Sequence[Sighting]) -> list[Line]:
        rankings = [by_photos(self._recogniser, [sighting]) for sighting in sightings] if sightings[1:] else []
        crops = dict.fromkeys(one.leader.crop for one in rankings if one.crop_chance >= ANOTHER_CROP)
        if len(crops) < 2:
            return []
        return [notice(f"These photos seem to show {listed(crops)}, but I took them for one plant. Send each apart.")]

    def agreed_healthy(self, crop: str) -> Outline:
        return Outline(
            "answered", [notice(f"With no signs there is nothing to treat. {_LOOK_CLOSER}")], settled=[Topic(crop)]
        )

    def _sure(self, request: Request, ranking: Ranking) -> Outline:
        leader, chance = ranking.leader, percent(ranking.chances[ranking.leader])
        if leader.problem == HEALTHY:
            taught = [one.problem for one in self._recogniser.classes if one.crop == leader.crop and one != leader]
            limit = f"I see none of what I was taught on {leader.crop}: {listed(taught)}. {_LOOK_CLOSER}"
            lines: list[Line | Enquiry] = [Line("title", f"This {leader.crop} looks healthy ({chance})"), notice(limit)]
            return Outline("answered", lines, settled=[Topic(leader.crop)])
        lines = [Line("title", f"Most likely {leader} ({chance})")]
        if not request.topics[0].crop:
            lines.append(notice(f"I took the crop from the photo. If it is not {leader.crop}, name it."))
        if rivals := [one for one, own in ranking.chances.items() if own >= WORTH_NAMING][1:RIVALS]:
            lines.append(
                notice(f"Less likely: {listed(f'{one} ({percent(ranking.chances[one])})' for one in rivals)}.")
            )
        lines += [quoted(sign, "Check for these signs") for sign in self._facts(leader, "symptom")[:2]]
        lines += [quoted(fact, "Look-alikes") for fact in self._facts(leader, "looks like")[:1]]
        return Outline("answered", lines + self._advice(request, leader), settled=[_topic(leader)])

    def _unsure(self, request: Request, ranking: Ranking, insisted: Sequence[Subject]) -> Outline:
        leader, chances = ranking.leader, ranking.chances
        nameable = [one for one in chances if one.problem and self._nameable(one)]
        likely = [one for one in nameable[:RIVALS] if chances[one] >= WORTH_NAMING]
        if len(likely) < 2:
            likely += [one for one in nameable if one.crop == leader.crop][:2]
        rivals = list(dict.fromkeys([*likely, *insisted]))
        lines: list[Line | Enquiry] = [Line("title", "I cannot tell for sure from the photo. The likeliest are:")]
        options = {}
        for number, rival in enumerate(rivals, start=1):
            basis = "" if rival in self._recogniser.classes else "; less sure: I was taught no photos of it"
            signs = [*ranking.matched.get(rival, ()), *self._facts(rival, "symptom")]
            lines.append(option(number, f"{rival} ({percent(chances[rival])}{basis})", signs[0] if signs else None))
            shared = sum(other.problem == rival.problem for other in rivals) > 1
            options[str(rival) if shared else rival.problem] = _asking_about(request, rival)
        for crop in dict.fromkeys(rival.crop for rival in rivals):
            lines += telling_apart(self._knowledge, crop, {_topic(one).problem for one in rivals if one.crop == crop})
        lines += map(notice, self._doubts(ranking, rivals))
        if ranking.clear and leader.problem != HEALTHY and leader in self._recogniser.classes and not insisted[1:]:
            lines.append(Line("title", f"If the signs confirm {leader}:"))
            lines += self._advice(request, leader)
        more = "describe what you see" if request.topics[0].crop else "name the crop, or describe what you see"
        asked = f"Which fits best? You can also {more}. If none clearly fits, do not spray yet. {self._referral}"
        lines.append(Line("question", asked))
        crop = leader.crop if ranking.crop_chance >= 0.5 else ""
        return Outline("clarify", lines, options=options, settled=[Topic(request.topics[0].crop)], crop=crop)

    def _doubts(self, ranking: Ranking, rivals: Sequence[Subject]) -> Iterator[str]:
        leader = ranking.leader
        if ranking.described and ranking.described != leader:
            yield f"Your description alone points to {ranking.described.problem}."
        if self._recogniser.taught_as(leader.crop) == {False}:
            yield f"I was taught no healthy {leader.crop}, so a photo alone never makes me sure of it."
        if leader in self._recogniser.classes and (untaught := 1 - ranking.belief.taught) >= WORTH_A_WARNING:
            other = ranking.likeliest_untaught
            such = f", such as {other}" if other and other.problem and other not in rivals else ""
            yield f"It may be something that I was taught no photos of ({percent(untaught)}){such}."

    def _unknown_crop(self, request: Request, ranking: Ranking) -> Outline:
        crops = list(dict.fromkeys(subject.crop for subject in ranking.chances))[:RIVALS]
        lines: list[Line | Enquiry] = [
            notice("I cannot tell from the photo: it looks like no crop that I was taught photos of."),
            Line("question", f"Which crop is it? My guesses are {listed(crops)}. Say also what you see."),
        ]
        options = {crop: replace(request.on_crop(crop), intent="diagnose") for crop in crops}
        return Outline("clarify", lines, options=options, settled=[Topic()])

    def _cannot_tell_health(self, request: Request, ranking: Ranking) -> Outline:
        crop, stated = ranking.leader.crop, request.topics[0].crop
        seen = "" if stated else f"This looks like {crop} ({percent(ranking.crop_chance)}). "
        untaught = f"{seen}I was taught no photos of diseased {crop}, so I cannot tell from a photo whether it is sick."
        asked = (
            f"What do you see on it{'' if stated else ', and which crop is it'}? Describe any spots, curling or pests."
        )
        return Outline("clarify", [notice(untaught), Line("question", asked)], settled=[Topic(stated)], crop=crop)

    def _nameable(self, subject: Subject) -> bool:
        return subject.problem != HEALTHY or self._recogniser.taught_as(subject.crop) == {True, False}

    def _advice(self, request: Request, subject: Subject) -> list[Line | Enquiry]:
        outline = self._router.outline(_asking_about(request, subject))
        return outline.blocks[1:] if outline.status == "answered" else outline.blocks

    def _facts(self, subject: Subject, relation: str) -> list[Fact]:
        """Those of the leaf first, since that is what was taught."""
        facts = self._knowledge.graph.facts(_topic(subject).problem, subject.crop)
        return sorted((fact for fact in facts if fact.relation == relation), key=lambda fact: fact.part != "leaf")

    def _candidate(self, subject: Subject, ranking: Ranking) -> Candidate:
        problem, matched = entity("problem", subject.problem), ranking.matched.get(subject, ())
        chance = min(ranking.chances[subject], 1 if self._nameable(subject) else 0.5)  # with no rival, it is a toss-up
        found = candidate(self._knowledge, problem, subject.crop, chance, matched)
        return found.model_copy(update={"taught": subject in self._recogniser.classes})


def _topic(subject: Subject) -> Topic:
    return Topic(subject.crop, HEALTHY if subject.problem == HEALTHY else entity("problem", subject.problem))


def _asking_about(request: Request, subject: Subject) -> Request:
    """The user's own question, such as how it spreads, now that "it" has a name. Else its control."""
    if subject.problem == HEALTHY:
        return replace(request.about(_topic(subject)), intent="diagnose")
    own = request.intent in ABOUT_A_PROBLEM and request.intent not in ("overview", "compare", "symptoms", "cause")
    question = request.question if own else f"How do I control {subject}?"
    return replace(
        request.about(_topic(subject)), intent=request.intent if own else "control", detail="", question=question
    )
