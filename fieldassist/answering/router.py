"""Decides how a request is met: with facts, with one question back, or with an honest refusal."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from fieldassist.answering.advice import Adviser
from fieldassist.answering.diagnosing import Diagnostician
from fieldassist.answering.outline import Line, Outline, merged, notice, refusal
from fieldassist.answering.queries import answer_query
from fieldassist.answering.retrieval import INTENTS
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.schema import entity, name_of
from fieldassist.safety.register import Register
from fieldassist.settings import Settings
from fieldassist.text import base_forms, capitalised, listed, name_key
from fieldassist.understanding.planner import KIND_WORDS, Planner
from fieldassist.understanding.problems import ProblemResolver
from fieldassist.understanding.relations import Unplannable
from fieldassist.understanding.request import CROP_INTENTS, PLAN_INTENTS, PROBLEM_INTENTS, Request, Topic

MOST_TOPICS = 4
MOST_CROP_OPTIONS = 8
# The topic, and whom to ask where the usual adviser is not the one.
_OUT_OF_SCOPE = {
    "weather": ("weather forecasts", "your weather service"),
    "market": ("prices and markets", "your market office"),
    "schemes": ("subsidies, loans and insurance", "your agriculture office or bank"),
    "livestock": ("livestock and fish", "a vet or livestock officer"),
    "machinery": ("machinery", "your dealer"),
    "contacts": ("contacts, offices and training", "your agriculture office"),
    "cultivation": ("general cultivation, such as irrigation, spacing and storage", ""),
    "other": ("that topic", ""),
}
_REGIONAL = {
    "fertiliser": "fertiliser rates",
    "seed_rate": "seed rates",
    "sowing": "sowing dates",
    "varieties": "varieties",
}


class Router:
    def __init__(
        self, knowledge: Knowledge, resolver: ProblemResolver, settings: Settings, latest_date: Path | None = None
    ) -> None:
        self.register = Register(knowledge, settings, resolver.is_word, latest_date)
        self._knowledge = knowledge
        self._resolver = resolver
        self._contact = settings.adviser
        self._adviser = Adviser(knowledge, self.register, settings.adviser)
        self.diagnostician = Diagnostician(knowledge, self._adviser)
        self._planner = Planner(knowledge)

    def outline(self, request: Request, current_crop: str = "") -> Outline:
        if request.intent in _OUT_OF_SCOPE and not request.variety:
            topic, whom = _OUT_OF_SCOPE[request.intent]
            return refusal(
                f"I do not cover {topic}: I answer on crop pests, diseases and disorders. Ask {whom or self._contact}."
            )
        if request.intent in _REGIONAL and not self._has_regional(request.intent):
            return self._no_regional(request.intent, "")
        if request.intent in PLAN_INTENTS:
            outline = self._query(request, current_crop)
        elif request.doubt and not request.topics[0].crop:
            typed, crops = request.doubt.typed, request.doubt.crops
            lead = f'I do not know the crop "{typed}".' if typed else "Which crop is this on?"
            return self._ask_crop(request, crops, f"{lead} Is it {listed(crops[:MOST_CROP_OPTIONS], 'or')}?")
        else:
            outline = self._topics(request)
        outline.blocks[:0] = map(notice, request.notes)
        return outline

    def _topics(self, request: Request) -> Outline:
        topics, skipped = request.topics[:MOST_TOPICS], request.topics[MOST_TOPICS:]
        crop = topics[0].crop
        if request.intent == "tank":  # one tank at a time
            topics, skipped = request.topics[:1], request.topics[1:]
        if request.intent == "diagnose":  # several guesses at one sick plant
            topics = tuple({topic.crop: topic for topic in reversed(topics)}.values())[::-1]
        if request.intent == "compare" and len(topics) > 1 and all(topic.crop == crop for topic in topics):
            if not crop:
                shared = set.intersection(*(set(self._resolver.hosts(topic.problem)) for topic in topics))
                return self._on_one_of(request, sorted(shared))
            meanings = [self._resolver.resolve(topic.problem, crop) for topic in topics]
            if all(meaning.certain for meaning in meanings):
                outline = self._adviser.compare([meaning.problems[0] for meaning in meanings], crop)
                outline.blocks[:0] = [notice(meaning.note) for meaning in meanings if meaning.note]
                return outline
        outlines: list[Outline] = []
        for topic in topics:
            outline = self._topic(request, topic)
            outline.settled = outline.settled or [topic]
            if all(outline.settled != other.settled for other in outlines):  # two names for one problem
                outlines.append(outline)
        names = list(map(str, skipped))
        if names := names + ([request.doubt.typed] if request.doubt else []):
            outlines.append(refusal(f"Skipped: {listed(names)}. Ask about each on its own."))
        return merged(outlines)

    def _topic(self, request: Request, topic: Topic) -> Outline:
        crop, phrase = topic.crop, topic.problem
        if request.intent == "tank" or (request.products and request.intent == "product"):
            return self._from_labels(request, topic)
        if request.variety and not phrase and request.intent in (*CROP_INTENTS, "overview", *_OUT_OF_SCOPE):
            return self._adviser.about(request.variety, crop, "crop_facts", request)
        if request.intent in PROBLEM_INTENTS and (problem := self._resolver.hostless(phrase, crop)):
            return self._adviser.about(problem, "", request.intent, request)
        if not crop:
            return self._without_crop(request, phrase)
        if not self._knowledge.covers(crop):
            return refusal(
                f"I do not cover {crop}, and another crop's facts may be wrong for it. {self._adviser.referral}"
            )
        if request.intent in CROP_INTENTS or (request.intent == "overview" and not phrase):
            return self._about_crop(request, crop)
        if request.intent == "diagnose" and (request.signs or (not phrase and not request.reading.spans)):
            meanings = [
                self._resolver.resolve(other.problem, crop)
                for other in request.topics
                if other.problem and other.crop == crop
            ]
            return self.diagnostician.diagnose(
                request, topic, [found for meaning in meanings for found in meaning.problems]
            )
        if request.products and not phrase:
            return self._adviser.labels.products(request, crop, "")
        meaning = self._resolver.resolve(phrase, crop) if phrase else None
        problems = list(meaning.problems if meaning else self._knowledge.problems(crop))
        if not problems:
            missing = f'"{topic.problem_name}"' if phrase else "any problem"
            kin = listed(map(name_of, others[:6])) if (others := self._resolver.relatives(phrase, crop)) else ""
            known = kin and f" Of that kind I know {kin}."
            return refusal(
                f"I have no record of {missing} on {crop}.{known} Describe what you see, or ask {self._contact}."
            )
        if not (meaning and meaning.certain):
            return self.diagnostician.choose(request, topic, problems)
        if request.products:
            outline = self._adviser.labels.products(request, crop, problems[0])
        else:
            intent = "symptoms" if request.intent == "diagnose" else request.intent
            outline = self._adviser.about(problems[0], crop, intent, request)
        outline.blocks[:0] = [notice(meaning.note)] * bool(meaning.note)
        return outline

    def _from_labels(self, request: Request, topic: Topic) -> Outline:
        """The problem is asked about only where it could change the answer: where the product is listed on the crop."""
        answer = self._adviser.labels.tank if request.intent == "tank" else self._adviser.labels.products
        crop, phrase = topic.crop, topic.problem
        if not (crop and phrase):
            return answer(request, crop, phrase if request.intent == "tank" else "")
        meaning, uses = self._resolver.resolve(phrase, crop), self.register.uses(crop, "", request.products)
        if meaning.certain:
            outline = answer(request, crop, meaning.problems[0])
            outline.blocks[:0] = [notice(meaning.note)] * bool(meaning.note)
            return outline
        if not uses:
            return answer(request, crop, "")
        if meaning.problems and not any(phrase == use.listed_as for use in uses):
            options = {name_of(one): request.about(Topic(crop, one)) for one in meaning.problems[:MOST_CROP_OPTIONS]}
            asked = Line("question", f'By "{topic.problem_name}", do you mean {listed(options, "or")}?')
            return Outline("clarify", [asked], options=options, settled=[topic])
        if request.intent == "tank":
            return answer(request, crop, phrase)
        outline = answer(request, crop, "")
        unknown = f'I have no record of "{topic.problem_name}" on {crop}, so I cannot say that any row is for it.'
        return replace(outline, status="unknown", blocks=[notice(unknown), *outline.blocks])

    def _without_crop(self, request: Request, phrase: str) -> Outline:
        if request.products and not self.register.exists:
            return self._adviser.labels.products(request, "", "")
        if phrase and request.intent != "diagnose" and not self._resolver.is_known(phrase):
            return refusal(
                f'I have no record of "{phrase}". Name the crop and describe what you see, or ask {self._contact}.'
            )
        return self._on_one_of(request.about(Topic("", phrase)), self._resolver.hosts(phrase) if phrase else [])

    def _on_one_of(self, request: Request, crops: list[str]) -> Outline:
        if len(crops) != 1 or request.intent == "diagnose":
            known = crops if 1 < len(crops) <= MOST_CROP_OPTIONS else []
            return self._ask_crop(
                request, known, "Which crop is this on?" + (f" I know it on {listed(known)}." if known else "")
            )
        outline = self._topics(request.on_crop(crops[0]))
        outline.blocks.insert(
            0, notice(f"You named no crop. I know this only on {crops[0]}; it may not hold for others.")
        )
        return outline

    def _ask_crop(self, request: Request, crops: Sequence[str], text: str) -> Outline:
        options = {crop: request.on_crop(crop) for crop in crops[:MOST_CROP_OPTIONS]}
        return Outline("clarify", [Line("question", text)], options=options, settled=list(request.topics))

    def _about_crop(self, request: Request, crop: str) -> Outline:
        intent = request.intent if request.intent in INTENTS and request.intent != "overview" else "crop_facts"
        outline = self._adviser.about(entity("crop", crop), crop, intent, request)
        if outline.status == "unknown" and intent == "crop_facts" and (problems := self._knowledge.problems(crop)):
            return self.diagnostician.choose(replace(request, intent="overview"), Topic(crop), list(problems))
        return self._no_regional(intent, crop) if outline.status == "unknown" and intent in _REGIONAL else outline

    def _has_regional(self, intent: str) -> bool:
        if intent == "varieties":
            return bool(self._knowledge.lexicon.keys("variety"))
        return self._knowledge.graph.has_relation(INTENTS[intent][1][0])

    def _no_regional(self, intent: str, crop: str) -> Outline:
        missing = f"{capitalised(_REGIONAL[intent])} are regional, and I have none{crop and f' for {crop}'}."
        return refusal(f"{missing} {self._adviser.referral}")

    def _query(self, request: Request, current_crop: str) -> Outline:
        if not self._has_regional("varieties") and any(
            KIND_WORDS.get(form) == "variety" for form in base_forms(request.question)
        ):
            return self._no_regional("varieties", "")
        if (doubt := request.doubt) and doubt.typed and not self._knowledge.lexicon.lookup(name_key(doubt.typed)):
            return refusal(f'I do not know the crop "{doubt.typed}". Did you mean {listed(doubt.crops, "or")}?')
        for topic in request.topics:
            is_crop = self._knowledge.lexicon.lookup(name_key(topic.crop), ["crop"])
            if is_crop and not self._knowledge.covers(topic.crop):
                return self._topic(replace(request, variety=""), topic)
        try:
            return answer_query(self._knowledge, self._planner.parse(request.reading, request.intent, current_crop))
        except Unplannable as unlinked:
            missing = f'I cannot match "{unlinked}" to anything on record, so any list would be wrong.'
            return refusal(f"{missing} {self._adviser.referral}")
