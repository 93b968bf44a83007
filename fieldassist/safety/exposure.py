"""Spots a person or animal exposed to a pesticide. It needs no pack and no snapshot, and leans to alarm."""

import functools
import json
import math
from importlib.resources import files
from itertools import combinations, pairwise

import regex

from fieldassist.safety.pesticides import actives_in
from fieldassist.settings import Settings
from fieldassist.text import fold, mentions, stem, words

REACH = 90  # characters
PASSAGE_WORDS = 36


def _any(alternatives: str) -> str:
    """Patterns apart by white space, in which _ stands for a space."""
    return f"(?:{'|'.join(alternatives.split())})".replace("_", " ")


_CHEMICAL = _any(r"""
    \w{3,}icides? \w+tisides? pesti\w+ insecti[cs]\w+ weed[ie]\w+ spra[yi]\w* chemi\w+ poison\w* baits? pellets?
    granules? concentrate \w*kill(?:er|ing_liquid) fumig\w+ fumes? vapou?rs? gas mist\w* drift\w* fogg\w+ plane drone
    dust(?:ing|ed)? (?:treat|dress|coat)(?:ed|ment|ing) (?:pink|red|blue)_(?:seeds?|grain) knapsack nozzle hose tanks?
    drums? jugs? cans containers? bottles? sachets? packets? tablets? (?:ant|insect|rat|bug|\w+ing)_powder dawa\w*
    medicine dip dipp\w+ drench\w+ roundup gramoxone celphos furadan rogor thimet sulph?ur copper bordeaux mixing
    mixture (?:the|that|some|\w+ing)_(?:stuff|product|mix|liquid|solution|powder)
""")
_OTHERS = _any(r"""
    he she him someone somebody anyone person people man men woman women child children kids? bab(?:y|ies) toddler
    boys? girls? lad sons? daughters? grand\w+ wife husband brother sister father mother dad papa mum mom uncle aunt
    nephew niece cousin friend mate neighbou?rs? colleague workers? labou?r(?:ers?)? helper farm_?hand operator driver
    applicator trainee pickers? crew family dogs? pupp(?:y|ies) pups? cats? kittens? pets? cows? cattle cal(?:f|ves)
    heifers? bulls? bullocks? ox oxen buff?alo\w* goats? sheep lambs? ewes? pigs? piglets? horses? pony mare donkey
    camel hens? chickens? chicks? ducks? geese poultry fish livestock animals?
""")
_ANYONE = rf"(?:{_OTHERS}|i|we|me|us|myself|farmer)"
_PESTS = _any(r"""
    rats? mice mouse rodents? slugs? snails? \w*worms? larvae? caterpillars? insects? pests? birds? beetles? aphids?
    \w*fly \w*flies borers? plants? crops? weeds? leaf leaves seedlings?
""")
_NEAR = rf"(?:\W+(?!{_PESTS}\b)\w+){{0,12}}?\W+"
_INTAKE = _any(r"""
    swal+ow\w* dr[au]nk drink\w* ate eaten eating lick\w* chew\w* sipp?\w* gulp\w* tasted ingest\w* consumed inhal\w*
    breath\w* graz\w+ peck\w* nibbl\w* sucked mouthful got_into play(?:ed|ing) mistook cooked fed touched
    took_(?:the|some) made_\w+_from broke_into
    (?:got|was|were|been|am|is|are)_(?:\w+_)?(?:sprayed|soaked|drenched|splashed|covered|exposed|caught|wet)
""")
_CONTACT = _any(r"""
    splash\w* spil[lt]\w* leak\w* soak\w* drench\w* drip\w* blew burst poured squirt\w* went got fell ran landed hit
""")
_BODY = _any(r"""
    eyes? skin mouth face hands? (?:fore)?arms? legs? back neck lips? tongue throat chest lungs? nose feet foot fingers?
    body stomach belly lap head paws? clothes shirt trousers cut wound
""")
# Plants show none of these.
_ILLNESS = _any(r"""
    dizz\w+ gidd\w+ vomit\w* thr[eo]w\w*_up nause\w+ head_?aches? faint(?:ed|ing) unconscious passed_out seizures? fits
    convuls\w+ drool\w* salivat\w+ (?:foam|froth)\w*_(?:at|from) cough\w* wheez\w+ breathless\w* breathe? breathing
    rash(?:es)? itch\w* pupils? vision numb(?:ness)? tingl\w+ trembl\w+ stagger(?:ing|s) diarrh\w+ loose_motions?
    cramps? drowsy queasy unwell sweating (?:won\W?t|not)_wak\w+ woke_up sensation tongue throat chest lungs? lips
    (?:fore)?arms nosebleed heart_(?:is_)?(?:racing|pounding) stomach_?(?:ache|pain) pain hospital doctor vet
    feel\w*_(?:\w+_)?(?:sick|ill|weak|strange|funny|bad|odd|faint|tight|light) swal+owed inhaled ingested sip
    knocked_(?:\w+_){1,2}(?:down|out)
    siphon\w* first_aid bare_hands eyes?_(?:\w+_)?(?:burn|sting|red|water|irritat|swollen)\w*
""")
_STRICKEN = _any(r"""
    sick ill died dead dying collapsed? shak\w+ shiver\w+ twitch\w+ foaming frothing weak limp bloated
    (?:fell|went)_down floating off_(?:their|his|her|its)_f\w+ confused blister\w* can\W?t_stand crying
""")
_NEAR_CHEMICAL = (
    rf"{_ANYONE}{_NEAR}{_INTAKE}",
    rf"{_OTHERS}{_NEAR}{_STRICKEN}",
    rf"(?:my|his|her|our|both|whole|{_OTHERS}\W?s?) (?:\w+ )?{_BODY}",
    rf"{_CONTACT}{_NEAR}(?:on|onto|over|in|into) (?:the |my )?(?:me|us|her|{_OTHERS}|eyes?|mouth|face|hands?|body)",
    rf"{_CHEMICAL} (?:\w+ )?(?:on|in|into) (?:the )?(?:eyes?|mouth|skin|face)(?! of)",
    r"accidentally (?:drank|ate|consumed)|by mistake.{0,20}(?:drank|ate)|thought.{0,30} was (?:sugar|water|milk|juice)",
)
_ALONE = (
    rf"{_ANYONE}{_NEAR}poison(?:ed|ing)(?! (?:the )?(?:baits?|{_PESTS}))",
    rf"(?:\w+cide|chemical|organophosphate) (?:poisoning|exposure)(?! (?:\w+ ){{0,2}}{_PESTS})",
    rf"poisoning{_NEAR}{_OTHERS}",
    r"(?:drank|drunk|swal+owed|inhaled|ingested) (?:\w+ ){0,3}(?:\w+[cs]ide|poison)|suicide|overdosed",
)
_KINDS = {
    "#person": _OTHERS,
    "#pest": _PESTS,
    "#intake": _INTAKE,
    "#contact": _CONTACT,
    "#body": _BODY,
    "#illness": _ILLNESS,
    "#stricken": _STRICKEN,
}
_CHINESE = r"(?:农药|药液|杀虫剂|除草剂|鼠药|打药).{0,20}(?:中毒|头晕|呕吐|眼睛|皮肤)|(?:喝|误食|误服|吸入).{0,6}[药剂]"


@functools.cache
def _pattern(*alternatives: str) -> regex.Pattern[str]:
    return regex.compile(rf"\b(?:{'|'.join(alternatives)})\b")


def is_exposure(question: str, settings: Settings) -> bool:
    text = fold(question)
    if any(mentions(text, phrase) for phrase in settings.exposure_phrases if phrase.strip()):
        return True
    if _pattern(*_ALONE).search(text) or regex.search(_CHINESE, text):
        return True
    if _names_chemical(text) and _pattern(_ILLNESS).search(text):
        return True
    scores = [sum(_weights().get(cue, 0) for cue in {"#bias", *cues(passage)}) for passage in passages(text)]
    if max(scores) > math.log(len(scores)):  # of many passages, one scores high by chance
        return True
    # A long story holds "my hands" and "spray" by chance, so weaker cues must stand near the chemical.
    found = _pattern(*_NEAR_CHEMICAL).finditer(text)
    return any(_names_chemical(text[max(0, cue.start() - REACH) : cue.end() + REACH]) for cue in found)


def passages(text: str) -> list[str]:
    """Overlapping, and no longer than the questions that the weights were fitted on."""
    said = text.split()
    return [
        " ".join(said[at : at + PASSAGE_WORDS])
        for at in range(0, max(1, len(said) - PASSAGE_WORDS // 2), PASSAGE_WORDS // 2)
    ]


def cues(text: str) -> set[str]:
    """Its words, pairs of words and kinds of word, each of which has a fitted weight."""
    text = fold(text)
    stems = [stem(word.text) for word in words(text)]
    kinds = [name for name, pattern in _KINDS.items() if _pattern(pattern).search(text)]
    kinds += ["#chemical"] * _names_chemical(text)
    return {*stems, *map(" ".join, pairwise(stems)), *kinds, *map(" ".join, combinations(kinds, 2))}


@functools.cache
def _weights() -> dict[str, float]:
    """From `scripts/fit_exposure.py`. The rules alone miss over half of the wordings that they were not written for."""
    return dict(json.loads(files("fieldassist.safety").joinpath("exposure_weights.json").read_bytes()))


def _names_chemical(text: str) -> bool:
    return bool(_pattern(_CHEMICAL).search(text) or actives_in(text))


def emergency_advice(settings: Settings) -> list[str]:
    number = settings.emergency_number or "your local emergency number"
    return [
        f"This may be pesticide poisoning. Call {number} now. For an animal, call a vet as well.",
        "Take the product's label or container along, and tell them what it was.",
        "Get away from the pesticide, and follow the first aid on the label. Do not wait for signs of illness.",
    ]
