"""Which questions ask only what a photo looks like."""

import regex

from fieldassist.safety.pesticides import names_pesticide
from fieldassist.seeing.guard import Guard, describes
from fieldassist.text import mostly_latin, words

_PARTS = (
    r"(?:lea(?:f|ves|flets?)|foliage|plants?|seedlings?|trees?|stems?|stalks?|branch(?:es)?|roots?|tubers?|fruits?|pods?"
    r"|flowers?|buds?|veins?|edges?|margins?|tips?|undersides?|spots?|marks?|patch(?:es)?|holes?|lesions?|streaks?"
    r"|stripes?|pustules?|powder|webs?|webbing|insects?|eggs?|soil|ground|weeds?|background|colou?rs?)"
)
_PHOTO = r"(?:photo(?:graph)?|picture|pic|image|shot)s?"
_THIS = r"(?:this|these|that|those|it|they|the|my|our)"
# The classifier, the counter and the graph answer these, however they are put.
_NOT_OURS = regex.compile(
    r"\b(?:diseas\w*|diagnos\w*|problems?|issues?|wrong|caus\w+|why|pests?|infect\w*|infest\w*|sick|ill|(?:un)?health\w*"
    r"|deficien\w+|lack\w*|disorders?|attack\w*|eating|ailing|affect\w*|symptoms?|identify|species|means?|normal|okay"
    r"|ok|serious|danger\w*|worr\w+|fung\w+|vir(?:us\w*|al)|bacteri\w+|dying"
    r"|(?:what|which) (?:kind of |type of |sort of )?(?:crop|plant|tree|weed|insect|bug|variety)(?! parts?)"
    r"|treat\w*|control\w*|cur(?:e|es|ed|ing)|manag\w+|prevent\w*|spray\w*|appl(?:y|ied|ying|ication)|us(?:e|ed|ing)"
    r"|fix|save|stop|kill\w*|rid|remov\w+|prun\w+|should|must|need\w*|recommend\w*|advi[cs]e|remed\w+|solution|help"
    r"|products?|chemicals?|medicine|fertili[sz]\w+|irrigat\w+|(?:to|i|we) (?:do|water|plant|sow|put|give)|harvest\w*"
    r"|(?:un)?ripe\w*|pick|eat|edible|safe\w*|dos(?:e|es|age)|rates?|intervals?|when"
    r"|how (?:much|many|often|long|to|do i|can i)"
    r"|count\w*|number|percent\w*|suggest|good|bad|spread\w*|surviv\w+|is it (?:in|on|from)|does it(?! look| have))\b"
)
_STAGE = regex.compile(
    rf"\b(?:stage|phase)(?: of \w+)? (?:is|are|has|have) {_THIS}\b|\b(?:stage|phase) of (?:growth of )?{_THIS}\b"
    r"|^(?:and )?(?:what (?:is |s |about )?|which )?(?:the |its |their )?(?:growth |growing )?stage(?: of growth)?$"
    rf"|\bhow (?:mature|far along|developed) (?:is|are) {_THIS}\b"
)
_OPEN = regex.compile(
    r"\bwhat (?:else )?(?:(?:(?:do|can|did) )?(?:you|u) (?:see|notice|observe|make out)|(?:is|s) visible|can be seen)\b"
    rf"|\banything (?:else |unusual |odd )?in {_THIS} {_PHOTO}\b"
    rf"|\bwhat (?:else )?(?:is|s) (?:shown )?in {_THIS} {_PHOTO}\b|\bwhat (?:does|do) {_THIS} {_PHOTO} show"
)
_SEEING = regex.compile(
    rf"\b(?:describe|caption|description of)(?:$| (?:{_THIS}|what|{_PARTS}|{_PHOTO})\b)"
    r"|\b(?:do|can|could) (?:you|u) (?:see|spot)\b"
    rf"|\b(?:what|which) (?:(?:is|are|s) the )?(?:colou?r|shape|texture|pattern)s? (?:is|are|of|do|does) {_THIS}\b"
)
# These are visual only where every word describes: "Are the edges curled?"
_OPENING = regex.compile(
    r"^(?:and |so )?(?:(?:is|are|do|does|has|have|any|where|which|how (?:big|large|dense))\b.*"
    rf"\b(?:{_PARTS}|flowering|fruiting|wilt(?:ed|ing)|curled|visible)\b"
    rf"|what (?:is|s|are) (?:in the (?:back|fore)ground|behind)|(?:what|how) (?:do|does) {_THIS} {_PARTS} look)"
)
_FOLLOWING = regex.compile(
    rf"^(?:(?:and|what about|how about)\b.*\b{_PARTS}\b|anything else|what else|(?:tell me )?more$"
    r"|(?:is|are) (?:it|they)\b|where\b.*\b(?:it|they|exactly)$|what colou?r$)"
)
_ASKING = frozenset("how what you me my our please anything exactly tell".split())


def _plain(question: str) -> str:
    return " ".join(word.text for word in words(question))


def is_visual(question: str, guard: Guard, *, following: bool = False) -> bool:
    """Never one that asks for a diagnosis, treatment, rate or count. `following`: the last question was visual."""
    text, said = _plain(question), words(question)
    if not mostly_latin(question) or _NOT_OURS.search(text) or names_pesticide(question) or guard.diagnoses(said):
        return False
    if any(pattern.search(text) for pattern in (_STAGE, _OPEN, _SEEING)):
        return True
    named = guard.crop_words(said)
    plain = all(describes(word) or word.text in _ASKING or at in named for at, word in enumerate(said))
    return plain and bool(_OPENING.search(text) or (following and _FOLLOWING.search(text)))


def worded(question: str) -> str:
    """As the model is asked it. Left alone, a small model says "Green", or that the stage is not specified."""
    if _STAGE.search(_plain(question)):
        return f"{question}\nOptions: seedling, vegetative, flowering, fruiting."
    return f"{question} Describe in detail." if _OPEN.search(_plain(question)) else question
