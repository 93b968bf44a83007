"""Answers where the problem is in doubt: described signs, and vague names."""

import functools
from collections.abc import Sequence
from dataclasses import replace

from fieldassist.answering.advice import Adviser
from fieldassist.answering.outline import Enquiry, Line, Outline, candidate, notice, quoted
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import name_of
from fieldassist.text import capitalised, listed
from fieldassist.understanding.diagnosis import SURE, Diagnoser, Diagnosis, Ranked, detail_of
from fieldassist.understanding.request import Request, Topic

MOST_CANDIDATES = 5
RIVALS = 3
MOST_OPTIONS = 8
MOST_QUESTIONS = 3
LIKELY_NONE = 0.8
DETAIL_TO_BE_SURE = 4  # content words; a reply counts as three
DETAIL_TO_RULE_OUT = 6


class Diagnostician:
    def __init__(self, knowledge: Knowledge, adviser: Adviser) -> None:
        self._knowledge = knowledge
        self._adviser = adviser
        self.diagnoser = functools.lru_cache(maxsize=16)(functools.partial(Diagnoser, knowledge))

    def diagnose(self, request: Request, topic: Topic, guesses: Sequence[str]) -> Outline:
        crop, diagnoser = topic.crop, self.diagnoser(topic.crop)
        if not diagnoser.problems:
            return Outline("unknown", [notice(f"I have no signs on record for {crop}. {self._adviser.referral}")])
        diagnosis = diagnoser.diagnose(request.signs or [request.question], request.absent, request.replies, guesses)
        leader = diagnosis.ranking[0]
        # The calibration says nothing of a description of a word or two.
        detail = (
            detail_of(request.signs or [request.question]) + sum(seen is not None for _, seen in request.replies) * 3
        )
        if self._knowledge.encoder.config.tuned and leader.probability >= SURE and detail >= DETAIL_TO_BE_SURE:
            outline = self._sure(leader, crop)
        elif diagnosis.none_of_these >= LIKELY_NONE and detail >= DETAIL_TO_RULE_OUT:
            nearest = listed(name_of(ranked.problem) for ranked in diagnosis.ranking[:RIVALS])
            none = f"None of the problems that I know on {crop} fits these signs well; the nearest are {nearest}."
            outline = Outline("unknown", [notice(f"{none} {self._adviser.referral}")], settled=[topic])
        else:
            outline = self._unsure(request.about(topic), diagnosis)
        shown = diagnosis.ranking[:MOST_CANDIDATES] + [
            rank for rank in diagnosis.ranking[MOST_CANDIDATES:] if [rank.problem] == guesses
        ]
        outline.candidates = [
            candidate(self._knowledge, rank.problem, crop, rank.probability, rank.matched) for rank in shown
        ]
        return outline

    def choose(self, request: Request, topic: Topic, problems: Sequence[str]) -> Outline:
        """Ask which of these a vague name means, in the tables' order."""
        crop, knowledge = topic.crop, self._knowledge
        signs = {fact.subject: fact for fact in reversed(knowledge.graph.problem_facts(crop, ["symptom"]))}
        vague = topic.problem_name
        opening = f'On {crop}, "{vague}" may mean:' if vague else f"Problems on record for {crop}:"
        lines: list[Line | Enquiry] = [Line("title", opening)]
        for number, problem in enumerate(problems[:MOST_OPTIONS], start=1):
            lines.append(option(number, name_of(problem), signs.get(problem)))
        if others := problems[MOST_OPTIONS:]:
            lines.append(notice(f"Also: {', '.join(map(name_of, others[:40]))}{', …' * (len(others) > 40)}."))
        asked = "Is it this one?" if len(problems) == 1 else "Which one is it?"
        lines.append(Line("question", f"{asked} If you are not sure, describe what you see."))
        if request.intent == "diagnose":
            request = replace(request, intent="overview", detail="")
        options = {name_of(problem): request.about(Topic(crop, problem)) for problem in problems[:MOST_OPTIONS]}
        found = [candidate(knowledge, problem, crop, 1 / len(problems)) for problem in problems]
        return Outline("clarify", lines, found, options, settled=[topic])

    def _sure(self, leader: Ranked, crop: str) -> Outline:
        outline = self._adviser.about(leader.problem, crop, "control")
        name = name_of(leader.problem)
        opening = [Line("title", f"Most likely {name} on {crop} ({percent(leader.probability)})")]
        opening += [quoted(sign, "Check for these signs") for sign in leader.signs[:2]]
        lookalikes = [
            fact for fact in self._knowledge.graph.facts(leader.problem, crop) if fact.relation == "looks like"
        ]
        opening += [quoted(fact, "Look-alikes") for fact in lookalikes[:1]]
        advice = outline.blocks[1:] if outline.status == "answered" else outline.blocks
        return replace(outline, status="answered", blocks=[*opening, *advice])

    def _unsure(self, request: Request, diagnosis: Diagnosis) -> Outline:
        crop, rivals = request.topics[0].crop, diagnosis.ranking[:RIVALS]
        lines: list[Line | Enquiry] = [Line("title", f"I am not sure what this is on {crop}. The likeliest are:")]
        options = {}
        for number, rival in enumerate(rivals, start=1):
            lines.append(option(number, f"{name_of(rival.problem)} ({percent(rival.probability)})", rival.signs[0]))
            settled = request.about(Topic(crop, rival.problem))
            options[name_of(rival.problem)] = replace(settled, intent="control", detail="")
        lines += telling_apart(self._knowledge, crop, {rival.problem for rival in rivals})
        if diagnosis.none_of_these >= rivals[-1].probability:
            lines.append(notice(f"It may be none of these ({percent(diagnosis.none_of_these)})."))
        if (sign := diagnosis.telling_sign) and len(request.replies) < MOST_QUESTIONS:
            lines.append(Line("question", f'Do you see this? "{sign.text}" (yes, no or not sure)', [sign]))
            for reply, seen in (("yes", True), ("no", False), ("not sure", None)):
                options[reply] = replace(request, replies=(*request.replies, (sign.id, seen)))
        else:
            lines.append(
                Line(
                    "question",
                    f"Which fits best? If none clearly does, do not spray yet. {self._adviser.referral}",
                )
            )
        return Outline("clarify", lines, options=options, settled=list(request.topics))


def telling_apart(knowledge: Knowledge, crop: str, problems: set[str]) -> list[Line]:
    contrasts: dict[frozenset[str], Fact] = {}
    for fact in knowledge.graph.problem_facts(crop, ["looks like"]):
        if {fact.subject, fact.object} <= problems:
            contrasts.setdefault(frozenset((fact.subject, fact.object)), fact)
    return [quoted(fact, "Telling them apart") for fact in contrasts.values()]


def option(number: int, name: str, sign: Fact | None) -> Line:
    return Line(
        "option",
        f"{number}. {capitalised(name)}{f': {sign.full_text}' if sign else ''}",
        [sign] if sign else [],
    )


def percent(probability: float) -> str:
    return f"{min(probability, 0.99):.0%}" if probability >= 0.005 else "under 1%"
