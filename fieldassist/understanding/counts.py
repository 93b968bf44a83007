"""Which questions ask for a count, or the ripeness, of what is in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import regex

from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist.text import FUNCTION_WORDS, Word, base_form, base_forms, fold, words
from fieldassist.understanding.request import PLAN_INTENTS

if TYPE_CHECKING:
    from fieldassist.understanding.conversation import Conversation

RIPE, UNRIPE = "ripe", "unripe"
NEEDS_PHOTO = "I need a photo for that. Ask again with one."
_CLAUSE = regex.compile(r"[^.?!,;:]+")
_RIPE = r"ripe(?:ned|ness)?|mature|maturity|ready(?: (?:to|for)(?: be)? (?:pick|harvest|eat)\w*)?|pickable|harvestable"
_RIPENESS = regex.compile(rf"\b(?P<not>(?:not|\w+n t|un|under)(?: yet)? ?|im)?(?:{_RIPE})\b(?! rot)")
_HOW_MANY = regex.compile(
    r"\b(?:how ?many|how much(?= (?:\w+ )?fruit)|(?<=^|the |total |estimate )(?:number|no) of|count|tally)\b"
)
_SHARE = regex.compile(r"\b(?:share|percent|percentage|proportion|fraction|ratio|what part|how much(?= of| is| are))\b")
_ASKING = regex.compile(r"^(?:(?:and|so|ok) )?(?:are|is|do|does|have|has|which|any|how)\b|\b(?:if|whether|ripeness)\b")
_METHOD = regex.compile(r"\bhow (?:do|does|can|to)\b")
_POINTING = regex.compile(r"\b(?:photo|picture|image|pic|here|these|this|you see)s?\b|^(?:please )?count\b")
_ELLIPSIS = regex.compile(r"(?:and|what about|how about)\b")
_SAME_AGAIN = regex.compile(r"\b(?:here|these|this(?: one| photo| picture| tree| plant)?)$")
_SOME_OF_THEM = regex.compile(r"\b(?:ones|total|altogether|red|green)$")
# What the graph is asked to count, what is measured, and what is asked of plants in general: none is in a photo.
_NOT_SEEN = frozenset(
    base_forms(
        """disease pest problem disorder virus deficiency variety cultivar crop host kind type species symptom cause
        control way option product pesticide fungicide insecticide herbicide chemical spray application treatment dose
        rate interval litre liter l ml millilitre gallon g gm kg kilo kilogram ounce oz pound lb ton tonne quintal
        bag sachet tank spoon teaspoon tablespoon cup hectare ha acre metre meter cm inch foot feet degree minute hour
        day week month year season time calorie affect attack attacked cover record grow per should must need will
        usually normally typically average expect produce yield bear threshold before after until when why as safe"""
    )
)
_IDLE = FUNCTION_WORDS - {"no", "not"} | frozenset(
    """photo photos picture pictures image images pic shot frame here those one ones see seen find show shows shown
    showing visible look looks looking seem appear tell give know think say like want let please thanks hi hello ok
    now again yet already still just roughly approximately approx exactly estimate estimated rough guess total
    altogether overall together each both out got get left hanging growing tree vine bush branch branches truss
    cluster crate box basket tray bin enough fully whether many check assess judge re m ve d ll u us up
    fruit fruits""".split()
)
_PLACE = regex.compile(
    r"\b(?:on|in) (?:\w+ ){0,2}(?:tree|plant|vine|bush|branch|truss|bunch|cluster|crate|box)(?:e?s)?\b"
)
_WHOLE_PLANTS = regex.compile(r"\b(?:plant|tree|vine|bushe|branche|trusse|cluster|crate|boxe|basket|tray|bin)s\b")


@dataclass(frozen=True)
class CountQuestion:
    how_many: bool = True  # or else only how ripe, or what share
    crops: tuple[str, ...] = ()
    ripeness: tuple[str, ...] = ()  # RIPE, UNRIPE or both
    rest: tuple[str, ...] = ()  # other words for what is to be counted, which a counter has to know
    said: frozenset[str] = frozenset()  # the base form of every word
    points_at_photo: bool = False


def count_question(text: str, lexicon: Lexicon, last: CountQuestion | None = None) -> CountQuestion | None:
    """`last` is the question just before, if it was one of these: "and the green ones?" goes on from it."""
    clauses = [" ".join(word.text for word in words(part)) for part in _CLAUSE.findall(text.replace("%", " percent "))]
    alone = len(clauses) == 1
    asked = [found for clause in clauses if (found := _read(clause, lexicon, alone and "?" in text))]
    if not asked:
        return _going_on(clauses[0], lexicon, last) if last and alone else None
    crops = [crop for one in asked for crop in one.crops] or _crops(words(text), lexicon)[0]  # "My pears. How many?"
    return CountQuestion(
        how_many=any(one.how_many for one in asked),
        crops=tuple(dict.fromkeys(crops)),
        ripeness=tuple(dict.fromkeys(state for one in asked for state in one.ripeness)),
        rest=tuple(dict.fromkeys(word for one in asked for word in one.rest)),
        said=frozenset(base_forms(text)),
        points_at_photo=bool(_POINTING.search(fold(text))),
    )


def about_photos(asked: CountQuestion, conversation: "Conversation") -> bool:
    """For a question that brings no photo: whether it means earlier or missing ones, and not the graph."""
    if conversation.counted and conversation.last:  # but not "how many rusts on maize?"
        return not asked.rest or asked.crops in ((), (conversation.last.topics[0].crop,))
    if conversation.last and conversation.last.intent in PLAN_INTENTS:  # "and how many on tomato?"
        return not asked.rest and bool(asked.ripeness or (asked.points_at_photo and asked.crops))
    if conversation.sightings:
        return asked.points_at_photo or not asked.rest
    return not asked.rest and bool(asked.ripeness or asked.crops)


def _read(clause: str, lexicon: Lexicon, is_question: bool) -> CountQuestion | None:
    counts, shares = _HOW_MANY.search(clause), _SHARE.search(clause)
    if not (counts or shares or _RIPENESS.search(clause)) or _METHOD.search(clause):
        return None
    found = _about(_SHARE.sub("", _HOW_MANY.sub("", clause)), lexicon)
    if not found or counts:
        return found
    if shares:
        fits = bool(found.ripeness or _SOME_OF_THEM.search(clause))
    else:  # "Are ripe tomatoes hit by blight?" has words left over
        fits = not found.rest and bool(is_question or _ASKING.search(clause))
    return replace(found, how_many=False) if fits else None


def _going_on(clause: str, lexicon: Lexicon, last: CountQuestion) -> CountQuestion | None:
    found = _about(clause, lexicon) if _ELLIPSIS.match(clause) else None
    if not found or found.rest[1:]:
        return None
    if found.crops or found.ripeness or _SOME_OF_THEM.search(clause):
        return found
    return last if _SAME_AGAIN.search(clause) and not found.rest else None


def _about(clause: str, lexicon: Lexicon) -> CountQuestion | None:
    clause = regex.sub(r"\bor not\b", "", clause)
    ripeness = tuple(UNRIPE if found["not"] else RIPE for found in _RIPENESS.finditer(clause))
    clause = _RIPENESS.sub("", clause)
    said = words(clause)
    crops, named = _crops(said, lexicon)
    places = [found.span() for found in _PLACE.finditer(clause)]
    others = [word for at, word in enumerate(said) if at not in named or _WHOLE_PLANTS.match(word.text)]
    if any(base_form(word.text) in _NOT_SEEN for word in others):
        return None
    # In "on these trees" the trees are a place, but in "how many apple trees" they are what is asked for.
    rest = [
        word.text
        for word in others
        if not any(word.end == end for _, end in places) and (word.text not in _IDLE or _WHOLE_PLANTS.match(word.text))
    ]
    return CountQuestion(True, tuple(crops), ripeness, tuple(rest), frozenset(base_forms(clause)))


def _crops(said: Sequence[Word], lexicon: Lexicon) -> tuple[list[str], set[int]]:
    """And the words that they take up. In "cherry tomatoes" the last name is the plant, and in "apple scab" none is."""
    found = [one for one in lexicon.scan(said, ["crop", "problem"]) if kind_of(one.entities[0]) == "crop"]
    starts = {one.words.start for one in found}
    crops = [name_of(one.entities[0]) for one in found if one.words.stop not in starts]
    colours = {at for at in starts if said[at].text == "orange" and at + 1 in starts}
    return crops, {at for one in found for at in one.words} - colours
