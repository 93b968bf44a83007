"""The products and actives that a question names, and whether it asks about their labels."""

from collections.abc import Callable
from dataclasses import replace

import regex

from fieldassist.knowledge.lexicon import Lexicon, Mention
from fieldassist.knowledge.products import follows_a_verb, is_everyday, product_mentions, same_name
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist.measures.numbers import NUMBER
from fieldassist.measures.units import UNIT
from fieldassist.models.classifier import Reading, overlap
from fieldassist.safety.pesticides import actives_in
from fieldassist.text import FUNCTION_WORDS, fold, name_key
from fieldassist.understanding.measuring import CONTAINERS

SHORT = 12  # words. In a longer text, a name counts only beside talk of labels or amounts
_LABEL_WORDS = regex.compile(
    r"\b(?:use|using|spray\w*|appl\w+|dos\w+|rate|label|interval|phi|rei|re-?ent\w+|harvest\w*|pick\w*|wait\w*|buffer"
    r"|ok|okay|safe|allowed|legal|approved|authori[sz]ed|registered|listed|banned|withdrawn|expired|mix\w*)\b"
)
_MIXING = regex.compile(
    r"\b(?:mix\w*|combin\w+|blend\w*)\b.*\b(?:with|and)\b(?! (?:\S+ ){0,3}water)|\b(?:together|compatib\w+|same tank)\b"
)
_AFTER_A_NAME = regex.compile(
    r" (?:is |still |been )*(?:dos|rate|label|ok|allowed|legal|approved|registered|banned|withdrawn)"
)
_BEFORE_ANOTHER = regex.compile(r"(?:\b(?:with|and|or|plus|than|instead of|use|mix|spray)|[+,&]) ?$")
_SIZE = rf"{NUMBER}[ -]?{UNIT}"
_MEASURE = rf"{_SIZE}|(?:{UNIT}|{CONTAINERS}|water|[\d\s.,-]+)$"
_UNIT = rf"(?i)(?:{NUMBER} ?)?(?:{UNIT}|{CONTAINERS})"
_FORMULATION = r"(?:ec|sc|sl|sp|sg|se|wp|wg|wdg|cs|od|ew|df|dc|fs|ws|zc|gr)\b"
_STRENGTH = rf" ?(?:\d+(?:\.\d+)? ?%? ?)?{_FORMULATION}| \d+(?![\d.,/-]*+ ?(?:{UNIT}|%|[a-z]*s\b))"
_REGISTRATION = regex.compile(r" \(registration [^()]+\)")
_SISTERS = frozenset("gold plus super max extra xtra pro ultra forte duo top star flo".split())


def named_products(lexicon: Lexicon, reading: Reading, is_word: Callable[[str], bool]) -> dict[str, range]:
    """Each with its words. A name that runs on past a known one is kept whole: "Blitex Gold" is not "Blitex"."""
    found: dict[str, range] = {}
    others = {at for name in lexicon.scan(reading.words, ["crop", "problem", "group"]) for at in name.words}
    for mention in product_mentions(lexicon, reading.words, ["product", "active"]):
        if not any(overlap(mention.words, taken) for taken in found.values()) and _meant(reading, mention, is_word):
            stretch = (
                _whole(reading, mention.words, others) if kind_of(mention.entities[0]) == "product" else mention.words
            )
            typed, known = reading.quote(stretch), name_of(mention.entities[0])
            exact = same_name(typed, known) or kind_of(mention.entities[0]) == "active"
            found[known if exact else typed + ")" * ("(registration" in typed)] = stretch
    for span in reading.tagged("product"):
        typed, start = reading.quote(span.words), reading.words[span.words[0]].start
        if others.issuperset(span.words) or any(overlap(span.words, taken) for taken in found.values()):
            continue
        measure = regex.match(_MEASURE, typed.lower()) or (span.words[0] in others and typed.islower())
        if not measure and (not found or _BEFORE_ANOTHER.search(reading.text[:start].lower()) or span.words[0] < 2):
            stretch = _without_measure(reading, span.words)
            found[reading.quote(stretch)] = stretch
    for active in actives_in(reading.text):
        if not any(name_key(active) in name_key(reading.quote(taken)) for taken in found.values()):
            found[active] = range(0)
    return found


def without_false_names(lexicon: Lexicon, reading: Reading, products: dict[str, range]) -> Reading:
    """The classifier knows no register, and may take a product, a unit or a sprayer for a crop or a pest."""
    if not (products or any(word.text.isdigit() for word in reading.words)):
        return reading
    known = [stretch for name, stretch in products.items() if lexicon.lookup(name_key(name), ["product"])]
    spans = [
        span
        for span in reading.spans
        if span.role not in ("crop", "problem", "symptom")
        or not (any(set(span.words) <= set(stretch) for stretch in known) or is_unit(reading.quote(span.words)))
    ]
    return replace(reading, spans=spans)


def _without_measure(reading: Reading, stretch: range) -> range:
    """The classifier may run on from a name into "15 litres"."""
    rests = ((at, reading.text[reading.words[at].start :].lower()) for at in stretch[1:])
    return range(stretch.start, next((at for at, rest in rests if regex.match(_SIZE, rest)), stretch.stop))


def is_unit(typed: str) -> bool:
    """Or a sprayer: a pint is no pine."""
    return bool(regex.fullmatch(_UNIT, typed))


def asks_about_label(text: str) -> bool:
    return bool(_LABEL_WORDS.search(fold(text)))


def asks_about_mixing(text: str) -> bool:
    return bool(_MIXING.search(fold(text)))


def _meant(reading: Reading, mention: Mention, is_word: Callable[[str], bool]) -> bool:
    typed, start = reading.quote(mention.words), reading.words[mention.words[0]].start
    if typed.isdigit():  # a registration, or just a number
        return len(typed) > 5
    if kind_of(mention.entities[0]) == "active" or any(
        mention.words[0] == one.words[0] for one in reading.tagged("product")
    ):
        return True
    if follows_a_verb(reading.text, start):
        return typed.lower() not in ("water", "early", "late")
    if is_everyday(reading.words, mention, is_word):
        return bool(_AFTER_A_NAME.match(reading.text[start + len(typed) :].lower()))
    return (
        len(reading.words) <= SHORT or asks_about_label(reading.text) or bool(regex.search(r"\d|icide", reading.text))
    )


def _whole(reading: Reading, stretch: range, others: set[int]) -> range:
    words, stop = reading.words, stretch.stop
    while stop < len(words) and stop not in others:
        rest, word = reading.text[words[stop - 1].end :], words[stop]
        if found := _REGISTRATION.match(rest) or regex.match(_STRENGTH, rest.lower()):
            stop = sum(later.start < words[stop - 1].end + found.end() for later in words)
        elif rest[0] == " " and word.text not in FUNCTION_WORDS and word.text.isalpha() and _runs_on(reading, stop):
            stop += 1
        else:
            break
    return range(stretch.start, stop)


def _runs_on(reading: Reading, at: int) -> bool:
    word = reading.words[at]
    tagged = any(at in span.words and at - 1 in span.words for span in reading.tagged("product"))
    capital = reading.text[word.start].isupper() and not (reading.text.isupper() or reading.text.istitle())
    return word.text in _SISTERS or ((tagged or capital) and not asks_about_label(word.text))
