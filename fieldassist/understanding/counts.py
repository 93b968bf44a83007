"""Which questions ask for a count, or the ripeness, of what is in a photo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import regex

from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.schema import name_of
from fieldassist.text import FUNCTION_WORDS, Word, base_form, base_forms, fold, words

RIPE, UNRIPE = "ripe", "unripe"
_CLAUSE = regex.compile(r"[^.?!,;:]+")
_RIPE = r"ripe(?:ned|ness)?|mature|maturity|ready(?: (?:to|for)(?: be)? (?:pick|harvest|eat)\w*)?|pickable|harvestable"
_RIPENESS = regex.compile(rf"\b(?P<not>(?:not|t|un|under)(?: yet)? ?|im)?(?:{_RIPE})\b(?! rot)")
_HOW_MANY = regex.compile(r"\b(?:how ?many|how much(?= (?:\w+ )?fruit)|number of|no of|count(?:ing)?|tally)\b")
_SHARE = regex.compile(
    r"\b(?:what|which|the) (?:share|percent|percentage|proportion|fraction|part|ratio)\b|\bhow much of\b"
)
_ASKING = regex.compile(
    r"^(?:(?:and|so|but|ok|please) )*(?:are|is|do|does|have|has|which|any|how (?:un)?ripe)\b|\b(?:if|whether)\b"
)
_POINTING = regex.compile(
    r"\b(?:photo|picture|image|pic|here|these|this|do you see|can you see)s?\b|^(?:please )?count\b"
)
# What the graph is asked to count, what is measured, and what is asked of plants in general: none is in a photo.
_NOT_SEEN = frozenset(
    base_forms(
        """disease pest problem disorder virus deficiency variety cultivar crop host kind type species symptom cause
        control way option product pesticide fungicide insecticide herbicide chemical spray application treatment dose
        rate interval litre liter l ml millilitre gallon gram g gm kg kilo kilogram ounce oz pound lb ton tonne quintal
        bag sachet tank spoon teaspoon tablespoon cup hectare ha acre metre meter cm inch foot feet degree minute hour
        day week month year season time calorie stage affect attack per should must need will would usually normally
        typically average expect produce yield bear threshold before after until when why as safe"""
    )
)
_METHOD = regex.compile(r"\bhow (?:do|does|can|to)\b|\bwhat is (?:wrong|eating|causing)\b")
_IDLE = FUNCTION_WORDS - {"no", "not"} | frozenset(
    """photo photos picture pictures image images pic shot frame here those one ones see seen spot find show shows shown
    showing visible look looks looking seem appear tell give know think say like want let please thanks hi hello ok
    now again yet already still just roughly approximately approx exactly estimate estimated rough guess total
    altogether overall together each both out got get left hanging growing tree plant vine bush branch branches truss
    bunch cluster crate box basket tray bin enough fully whether many check assess judge re m ve d ll u us up""".split()
)
_ANY_FRUIT = ("fruit", "thing")
_ELLIPSIS = regex.compile(r"^(?:and|what about|how about)\b")


@dataclass(frozen=True)
class CountQuestion:
    how_many: bool = True  # or else only how ripe
    crops: tuple[str, ...] = ()
    ripeness: tuple[str, ...] = ()  # RIPE, UNRIPE or both
    rest: tuple[str, ...] = ()  # other words for what is to be counted, which a counter has to know
    points_at_photo: bool = False


def count_question(text: str, lexicon: Lexicon, last: CountQuestion | None = None) -> CountQuestion | None:
    """`last` is the question just before, if it was one of these: "and the green ones?" goes on from it."""
    clauses = [
        " ".join(word.text for word in words(clause)) for clause in _CLAUSE.findall(text.replace("%", " percent "))
    ]
    asked = [found for clause in clauses if (found := _read(clause, lexicon, "?" in text and len(clauses) == 1))]
    if not asked and last and len(clauses) == 1 and _ELLIPSIS.match(clauses[0]):
        further = _about(clauses[0], lexicon)
        if (
            further
            and not further.rest[1:]
            and (further.ripeness or further.crops or regex.search(_GOING_ON, clauses[0]))
        ):
            asked = [further if further.crops or further.rest or further.ripeness or "photo" not in text else last]
    if not asked:
        return None
    # "These are my pears. How many?"
    crops = [crop for one in asked for crop in one.crops] or _crops(words(text), lexicon)[0]
    return CountQuestion(
        how_many=any(one.how_many for one in asked),
        crops=tuple(dict.fromkeys(crops)),
        ripeness=tuple(dict.fromkeys(state for one in asked for state in one.ripeness)),
        rest=tuple(dict.fromkeys(word for one in asked for word in one.rest)),
        points_at_photo=bool(_POINTING.search(fold(text))),
    )


_GOING_ON = r"\b(?:ones|total|altogether|here|this (?:one|photo|picture))$"


def _read(clause: str, lexicon: Lexicon, whole_question: bool) -> CountQuestion | None:
    if _METHOD.search(clause):
        return None
    if _HOW_MANY.search(clause):
        return _about(_HOW_MANY.sub("", clause), lexicon)
    found = _about(_SHARE.sub("", clause), lexicon)
    if not found:
        return None
    if _SHARE.search(clause) and (found.ripeness or found.crops or _COLOUR.search(clause)):
        return replace(found, how_many=False)
    asking = whole_question or _ASKING.search(clause) or "ripeness" in clause
    return replace(found, how_many=False) if found.ripeness and asking and not found.rest else None


_COLOUR = regex.compile(r"\b(?:red|green)$")


def _about(clause: str, lexicon: Lexicon) -> CountQuestion | None:
    ripeness = tuple(UNRIPE if found["not"] else RIPE for found in _RIPENESS.finditer(clause))
    said = words(regex.sub(r"\bor not\b|\b(?:are|is)n\b", "", _RIPENESS.sub("", clause)))
    crops, named = _crops(said, lexicon)
    others = [word.text for at, word in enumerate(said) if at not in named]
    if any(base_form(word) in _NOT_SEEN for word in others):
        return None
    rest = [word for word in others if word not in _IDLE and base_form(word) not in _ANY_FRUIT]
    return CountQuestion(True, tuple(crops), ripeness, tuple(rest))


def _crops(said: Sequence[Word], lexicon: Lexicon) -> tuple[list[str], set[int]]:
    """In "cherry tomatoes" the last name is the plant, and in "apple scab" none is."""
    found = [one for one in lexicon.scan(said, ["crop", "problem"]) if one.entities[0].startswith("crop:")]
    starts = {one.words.start for one in found}
    crops = [name_of(one.entities[0]) for one in found if one.words.stop not in starts]
    return crops, {at for one in found for at in one.words}
