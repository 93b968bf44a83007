"""Recognises questions for the tank calculator by rules, and carries an order through the replies to it."""

from collections.abc import Iterable
from dataclasses import astuple, replace

import regex

from fieldassist.measures.numbers import NUMBER, plain
from fieldassist.measures.units import local_units
from fieldassist.models.classifier import Reading
from fieldassist.tank import Order
from fieldassist.text import fold, listed
from fieldassist.understanding.measuring import CONTAINERS, PRODUCT, Measures, measures_in
from fieldassist.understanding.products import asks_about_mixing, is_unit
from fieldassist.understanding.request import Request, Topic

LONGEST = 100  # words. A longer text tells a story, and its numbers are not an order
SHORT_REPLY = 8
_HINT = regex.compile(
    r"\d|\b(?:tank|knap|back ?pack|pump|sprayer|drum|lit(?:re|er)|gal(?:lon)?s?\b|acre|hectare|bigha|kanal|square)"
)
_CONTAINER = regex.compile(rf"\b(?!spray\b(?! (?:tank|pump))|load|fill|boom|drone){CONTAINERS}")
_QUANTITY = regex.compile(r"\b(?:how (?:much|many)|dos(?:e|age)|quantity|amount|rate|dilut\w+|calculat\w+|kitn[ai])\b")
_PESTICIDE = regex.compile(r"icide|\b(?:chemical|product|label|medicine|dawa\w*|concentrate)\b")
_ELSE = regex.compile(
    r"\b(?:costs?|price|subsid\w+|buy|irrigat\w+|fish\w*|diesel|petrol|fuel|milk|cows?|cattle|goats?|sheep|poultry"
    r"|urea|dap|npk|fertili[sz]er|manure|seeds?|yield|clean\w*|wash\w*|rins\w+)\b"
)
_OWN_QUESTION = regex.compile(r"^(?!(?:and )?(?:what|how) about)(?:how|what|which|why|when|can|is|are|do|does|my)\b")
_MEASURED = ("rate", "tank", "area", "water", "local_area")


def measured(reading: Reading, products: Iterable[range]) -> Measures:
    text = reading.text
    if len(reading.words) > LONGEST or not _HINT.search(text.lower()):
        return Measures({}, [])
    for stretch in sorted(filter(None, products), key=lambda stretch: -stretch.start):
        text = text[: reading.words[stretch[0]].start] + PRODUCT + text[reading.words[stretch[-1]].end :]
    return measures_in(text)


def tank_request(request: Request, measures: Measures, last: Request | None) -> Request | None:
    """None where the question is not for the calculator, nor a reply or a follow-up to one that was."""
    if request.intent == "exposure":
        return None
    reading, topic = request.reading, request.topics[0]
    notes = (*request.notes, *[f"I did not use: {listed(measures.unused)}." for _ in measures.unused[:1]])
    whole = _is_for_tank(reading, measures, len(request.products), last)
    if last and last.order and not (whole and request.products):
        order = _replied(last, reading, measures)
        short = len(reading.words) <= SHORT_REPLY and (request.intent == "followup" or last.topics[0].asked)
        only_names = short and not _OWN_QUESTION.search(fold(reading.text)) and (request.products or str(topic))
        if whole or only_names or (order and not _ELSE.search(fold(reading.text)) and request.intent != "diagnose"):
            return _carried_on(
                last, replace(request, notes=notes if measures.fields else request.notes), order or last.order
            )
    if not whole:
        return None
    doubt = None if request.doubt and is_unit(request.doubt.typed) else request.doubt
    request = replace(request, intent="tank", order=Order(**measures.fields), notes=notes, doubt=doubt)
    if last and last.products and not request.products:
        request = replace(request, products=last.products[:1] if len(last.products) == 1 else ())
    if last and last.topics[0].crop and not str(topic) and request.products in ((), last.products):
        request = replace(request, topics=last.topics[:1])
    return request


def _carried_on(last: Request, request: Request, order: Order) -> Request:
    """What was settled for one product or crop does not hold for the next."""
    earlier, named = last.topics[0], request.topics[0]
    crop, products = named.crop or earlier.crop, request.products[:1] or last.products
    same_crop, same_product = earlier.crop in ("", crop), last.products in ((), products)
    problem = named.problem or earlier.problem * same_crop
    if not (same_crop and same_product and earlier.problem in ("", problem)):
        kept = last.order and order.rate != last.order.rate
        order = replace(order, rate=order.rate if kept else "", row="", form=order.form * same_product)
    return replace(last.about(Topic(crop, problem)), order=order, products=products, notes=request.notes)


def _is_for_tank(reading: Reading, measures: Measures, products: int, last: Request | None) -> bool:
    """`products` counts those named. One from the question before will do, too."""
    text, fields = fold(reading.text), measures.fields
    if not _HINT.search(text) or len(reading.words) > LONGEST or products > 1 or (not products and _ELSE.search(text)):
        return False
    container, quantity = bool(_CONTAINER.search(text)), bool(_QUANTITY.search(text))
    if asks_about_mixing(text) and not (quantity or "rate" in fields):
        return False
    if products or _PESTICIDE.search(text):
        sized = "tank" in fields or "water" in fields
        return (sized and (bool(products) or quantity)) or (
            quantity and (container or ("area" in fields and products > 0))
        )
    if "rate" in fields:
        return "tank" in fields or (quantity and (container or "area" in fields))
    return quantity and ((container and "tank" in fields) or bool(last and last.products and (container or fields)))


def _replied(last: Request, reading: Reading, measures: Measures) -> Order | None:
    """The last order with the reply in it, or None if the reply holds no measure."""
    assert last.order
    asked, fields = last.topics[0].asked, dict(measures.fields)
    if asked in _MEASURED and len(reading.words) <= SHORT_REPLY:
        if asked == "local_area" and (fields or reading.text[:1].isdigit() or measures.unused):
            fields = {asked: reading.text}
        elif asked not in fields and len(fields) == 1 and _fits(asked, *fields):
            fields = {asked: fields.popitem()[1]}
        elif not fields and (measures.unused or regex.fullmatch(NUMBER, plain(reading.text))):
            fields = {asked: reading.text}
    if "local_area" not in fields and local_units(*fields.values()) - local_units(*astuple(last.order)):
        fields["local_area"] = ""  # it was another unit's size
    return replace(last.order, **fields) if fields else None


def _fits(asked: str, taken_for: str) -> bool:
    """On its own "20 L/ha" may be taken for a rate and "200 L" for a tank, but they answer the question on water."""
    return {asked, taken_for} == {"rate", "water"} or (asked, taken_for) == ("water", "tank")
