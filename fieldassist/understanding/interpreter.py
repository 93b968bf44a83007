"""Turns a question, the current crop and the conversation so far into a request."""

import itertools
from dataclasses import replace

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist.models.classifier import Classifier, Reading
from fieldassist.text import (
    base_form,
    listed,
    mostly_latin,
    name_key,
    one_line,
    words,
)
from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.crops import SHORT_QUESTION, CropFinder, CropFinding
from fieldassist.understanding.detail import question_detail
from fieldassist.understanding.diagnosis import described
from fieldassist.understanding.followups import continued
from fieldassist.understanding.planner import KIND_WORDS
from fieldassist.understanding.problems import ProblemResolver, problem_mentions, problem_phrases
from fieldassist.understanding.products import asks_about_label, is_unit, named_products, without_false_names
from fieldassist.understanding.reading import NEAR_ENOUGH, Reader
from fieldassist.understanding.request import ABOUT_A_PROBLEM, PROBLEM_INTENTS, Doubt, Request, Topic
from fieldassist.understanding.tanks import measured, tank_request

SURE = 0.8
_DESCRIBING = ("symptoms", "cause", "conditions", "spread")
_GIVING_WAY = (
    "other",
    "cultivation",
    "fertiliser",
    "sowing",
    "crop_facts",
    "weather",
    "market",
    "schemes",
    "machinery",
)


class Interpreter:
    def __init__(self, knowledge: Knowledge, classifier: Classifier) -> None:
        self._knowledge = knowledge
        self._reader = Reader(classifier, knowledge.encoder)
        self.crops = CropFinder(knowledge.lexicon, classifier.pieces.is_word)
        self.resolver = ProblemResolver(knowledge, classifier.pieces.is_word)

    def interpret(self, text: str, current_crop: str, conversation: Conversation) -> Request:
        if chosen := conversation.chosen(text):
            return chosen
        lexicon = self._knowledge.lexicon
        reading = self.read(text)
        products = named_products(lexicon, reading, self.resolver.is_word)
        reading = without_false_names(lexicon, reading, products)
        crop_names = lexicon.scan(reading.words, ["crop"])
        problem_names = problem_mentions(lexicon, reading, crop_names)
        named = self.crops.find(reading, crop_names, problem_names)
        phrases = problem_phrases(reading, problem_names, crop_names)
        varieties = [
            found for found in lexicon.scan(reading.words, ["variety"]) if not reading.roles(found.words) & {"symptom"}
        ]
        signs, absent = described(reading)
        intent = self._intent(reading, phrases, named)
        whole_signs = [found for found in problem_names if signs == (reading.quote(found.words),) and not absent]
        # "Blight in potato" names a kind and describes nothing. "Black spots" describes, though it is an alias too.
        kinds = [found for found in whole_signs if "group" in map(kind_of, found.entities)]
        if intent == "diagnose" and kinds and not phrases:
            intent, phrases, signs = "overview", {signs[0]: kinds[0].words.start}, ()
        own = [found for found in whole_signs if _is_own_name(reading.quote(found.words), found.entities)]
        # A problem's own name may describe it too, as "glassy tip" does.
        if intent == "diagnose" and own and not phrases and reading.intents.get(intent, 1) < SURE:
            intent, phrases, signs = _likeliest(reading), {signs[0]: own[0].words.start}, ()
        request = Request(
            question=text,
            intent=intent,
            reading=reading,
            topics=_paired(named.crops, phrases),
            detail=question_detail(
                reading, [*crop_names, *(name for name in problem_names if reading.roles(name.words))]
            ),
            signs=signs,
            absent=absent,
            products=tuple(products),
            variety=varieties[0].entities[0] if varieties else "",
            doubt=named.doubt,
            notes=tuple(named.notes),
        )
        if phrases and intent in _DESCRIBING and reading.intents.get(intent, 0) > SURE:  # only mentioned
            request = replace(request, products=())
        if self._is_about_label(request):
            request = replace(request, intent="product")
        tank = tank_request(request, measured(reading, products.values()), conversation.last)
        request = tank or continued(request, conversation, bool(named.crops), bool(phrases))
        if request.topics[0].crop or request.doubt:
            return request
        return self._with_implied_crop(request, named, one_line(current_crop), conversation)

    def read(self, text: str) -> Reading:
        return self._reader.read(text, self._without_names)

    def _is_about_label(self, request: Request) -> bool:
        if not request.products or request.intent == "exposure":
            return False
        known = any(self._knowledge.lexicon.lookup(name_key(name), ["product"]) for name in request.products)
        if known and request.intent not in ("diagnose", "followup"):
            return request.intent != "market" or asks_about_label(request.question)
        return request.intent in ("control", "prevent") or (known and asks_about_label(request.question))

    def _intent(self, reading: Reading, phrases: dict[str, int], named: CropFinding) -> str:
        """A problem's own name on its own crop is in scope, however oddly it is asked about."""
        intent = reading.intent
        if intent in _GIVING_WAY and any(
            self.resolver.resolve(phrase, crop).certain for phrase in phrases for crop in named.crops
        ):
            return _likeliest(reading)
        if intent in ("varieties", "other", "cultivation") and self._knowledge.lexicon.keys("variety"):
            kinds = {KIND_WORDS.get(base_form(word.text)) for word in reading.words}
            return "list" if intent == "varieties" or "variety" in kinds else intent
        if intent in ("overview", "diagnose") and not (phrases or named.crops or mostly_latin(reading.text)):
            return intent if reading.intents[intent] > NEAR_ENOUGH else "other"
        if intent == "other" and any(map(self._knowledge.problems, named.crops)) and reading.tagged("symptom"):
            return "diagnose"
        if intent in ABOUT_A_PROBLEM and not phrases and reading.tagged("symptom"):
            return "diagnose"
        return intent

    def _with_implied_crop(
        self, request: Request, named: CropFinding, current: str, conversation: Conversation
    ) -> Request:
        earlier = conversation.last.topics[0].crop if conversation.last else ""
        given = self.crops.named(current) if current else CropFinding({earlier: 0} if earlier else {})
        crop, problem = next(iter(given.crops), ""), request.topics[0].problem
        hosts = self.resolver.hosts(problem) if named.embedded else []
        fits_embedded = hosts and self.resolver.resolve(problem, named.embedded[0]).problems
        if named.embedded and crop not in hosts and (fits_embedded or not hosts):
            # "Rice blast" is asked of rice, but "cucumber mosaic virus" may be asked of the current crop.
            outright = any(
                name_key(request.reading.quote(span.words))
                in map(name_key, self._knowledge.lexicon.names(f"crop:{named.embedded[0]}"))
                for span in request.reading.tagged("crop")
            )
            if crop and crop != named.embedded[0] and not outright:
                crop, given = "", CropFinding(doubt=Doubt("", (crop, named.embedded[0])))
            else:
                crop, given = named.embedded[0], CropFinding()
        elif not crop and not given.doubt and len(set(named.mentioned)) == 1 and request.intent != "followup":
            crop = named.mentioned[0]
            given.notes += [f"I take this to be about {crop}."] * (request.intent != "diagnose")
        elif crop and request.intent != "diagnose" and (others := sorted(set(named.mentioned) - {crop})):
            given.notes.append(f"I take this to be about {crop}, not {listed(others, 'or')}.")
        if request.intent != "diagnose" or not crop:
            suspected = self.crops.suspected(request.reading) if len(request.reading.words) <= SHORT_QUESTION else None
            if suspected and crop not in suspected.crops and not (request.order and is_unit(suspected.typed)):
                crop, given = "", CropFinding(doubt=suspected)
        return replace(request.on_crop(crop), doubt=given.doubt, notes=(*request.notes, *given.notes))

    def _without_names(self, text: str) -> str:
        found = words(text)
        named = {
            index for mention in self._knowledge.lexicon.scan(found, ["crop", "problem"]) for index in mention.words
        }
        dropped = {at for index in named for at in range(found[index].start, found[index].end)}
        return "".join(character for at, character in enumerate(text) if at not in dropped)


def _is_own_name(typed: str, entities: list[str]) -> bool:
    return any(name_key(typed) == name_key(name_of(entity)) for entity in entities)


def _likeliest(reading: Reading) -> str:
    return max(PROBLEM_INTENTS, key=lambda intent: reading.intents.get(intent, 0))


def _paired(crops: dict[str, int], phrases: dict[str, int]) -> tuple[Topic, ...]:
    """Each run of problems goes with the run of crops beside it: "blast in rice, aphids and rust in wheat"."""
    if not crops or not phrases:
        return tuple(Topic(crop, phrase) for crop in crops or [""] for phrase in phrases or [""])
    named = sorted(
        [(at, True, name) for name, at in crops.items()] + [(at, False, name) for name, at in phrases.items()]
    )
    runs = [
        (is_crop, [name for *_, name in run]) for is_crop, run in itertools.groupby(named, key=lambda item: item[1])
    ]
    topics = []
    for index in range(0, len(runs), 2):
        pair = dict(runs[min(index, len(runs) - 2) :][:2])
        topics += [Topic(crop, phrase) for crop in pair[True] for phrase in pair[False]]
    return tuple(dict.fromkeys(topics))
