"""Fills in what a follow-up leaves unsaid."""

from dataclasses import replace

import regex

from fieldassist.understanding.conversation import Conversation
from fieldassist.understanding.request import ABOUT_A_PROBLEM, Request, Topic

_ON_THE_LABEL = regex.compile(
    r"\b(?:pick|harvest|re-?ent|go back|interval|phi\b|rei\b|buffer|dos[ae]|rate\b|how (?:often|many times)"
    r"|spray again)"
)
_POINTING_BACK = frozenset(["it", "its", "them", "they", "this", "that", "these", "those", "same"])


def continued(request: Request, conversation: Conversation, names_crop: bool, names_problem: bool) -> Request:
    last = conversation.last
    points_back = any(word.text in _POINTING_BACK for word in request.reading.words)
    only_names = request.intent == "followup" or (
        conversation.awaiting_reply and request.intent in ("overview", "crop_facts") and names_crop != names_problem
    )
    names_nothing = not (request.products or names_crop or names_problem or request.intent == "exposure")
    if last and last.products and names_nothing and _ON_THE_LABEL.search(request.question.lower()):
        return replace(request, intent="product", topics=last.topics, products=last.products)
    if request.products and request.intent == "followup" and not (names_crop or names_problem):
        return replace(request, intent="product", topics=last.topics if last else request.topics)
    if last is None or (request.intent == "followup" and not (names_crop or names_problem or request.doubt)):
        alone = "overview" if names_problem else "crop_facts" if names_crop else "other"
        return replace(request, intent=alone) if request.intent == "followup" else request
    if only_names:
        crops = [topic.crop for topic in (request if names_crop else last).topics]
        problems = [topic.problem for topic in (request if names_problem else last).topics]
        if names_problem:
            intent = last.intent if last.intent in ABOUT_A_PROBLEM and last.intent != "compare" else "overview"
            last = replace(request, intent=intent, products=last.products)
        elif last.intent == "diagnose":
            problems, last = [""], replace(last, replies=())
        topics = dict.fromkeys(Topic(crop, problem) for crop in crops for problem in problems)
        if request.products:
            last = replace(last, intent="product", products=request.products, question=request.question, order=None)
        return replace(last.about(*topics), doubt=request.doubt, notes=request.notes)
    if request.intent == "diagnose" == last.intent and conversation.awaiting_reply and not names_crop:
        return replace(last.about(*last.topics), signs=last.signs + request.signs, absent=last.absent + request.absent)
    if request.intent in ABOUT_A_PROBLEM and not names_problem and (points_back or not names_crop):
        if last.intent == "diagnose" and conversation.awaiting_reply and not names_crop:
            return last.about(*last.topics)  # there is nothing to treat until it is known what it is
        earlier = last.on_crop(request.topics[0].crop) if names_crop else last
        return replace(request, topics=earlier.topics)
    if request.intent == "compare" and points_back and len(request.topics) == 1 and not names_crop:
        return replace(request, topics=(last.topics[0], Topic(last.topics[0].crop, request.topics[0].problem)))
    return request
