"""Spots a person or animal exposed to a pesticide. It needs no model and no snapshot, and leans to alarm."""

import functools

import regex

from fieldassist.safety.pesticides import actives_in
from fieldassist.settings import Settings
from fieldassist.text import fold, mentions

_CHEMICAL = r"""(?:\w{3,}[cs]ides?|pesti\w+|spra[yi]\w*|chemi\w+|poison\w*|baits?|pellets?|granules?|concentrate
    |weed\ ?killer|(?:bug|rat|slug|ant|insect)\ killer|fumig\w+|fumes?|vapou?rs?|mist|drift|fog\w*|dust(?:ing|ed)?
    |(?:treated|dressed|coated|pink|red|blue)\ (?:\w+\ )?(?:seeds?|grain|wheat|maize|field|crop|grass)|seed\ (?:treat|dress)\w+
    |knapsack|nozzle|tank|drums?|jugs?|containers?|bottles?|sachets?|packets?|tablets?|powder|dawai?|medicine|dip
    |roundup|gramoxone|celphos|sulph?ur|copper|bordeaux|mixing|mixture|the\ (?:stuff|product|mix|liquid|solution))"""
_OTHERS = r"""(?:he|she|him|someone|somebody|anyone|person|people|man|men|woman|women|child|children|kids?|bab(?:y|ies)
    |toddler|boys?|girls?|sons?|daughters?|grand\w+|wife|husband|brother|sister|father|mother|dad|mum|mom|uncle|aunt
    |nephew|niece|cousin|friend|neighbou?rs?|colleague|workers?|labou?rers?|helper|farm\ ?hand|operator|driver|pickers?
    |crew|family|dogs?|pupp(?:y|ies)|pups?|cats?|kittens?|pets?|cows?|cattle|cal(?:f|ves)|heifers?|bulls?|bullocks?
    |ox|oxen|buff?alo\w*|goats?|sheep|lambs?|ewes?|pigs?|piglets?|horses?|pony|mare|donkey|camel|hens?|chickens?
    |chicks?|ducks?|geese|poultry|fish|livestock|animals?)"""
_ANYONE = rf"(?:{_OTHERS}|i|we|me|us|myself|farmer)"
_PESTS = r"(?:rats?|mice|mouse|rodents?|slugs?|snails?|\w*worms?|larvae?|caterpillars?|insects?|pests?|birds?|beetles?|plants?|crops?|weeds?)"
_NEAR = rf"(?:\W+(?!{_PESTS}\b)\w+){{0,6}}?\W+"
_INTAKE = r"""(?:swallow\w*|dr[au]nk|drink\w*|ate|eaten|eating|lick\w*|chew\w*|sipp?\w*|gulp\w*|tasted|ingest\w*|consumed
    |inhal\w*|breath(?:ed|ing)|graz(?:ed|ing)|peck\w*|nibbl\w*|suck(?:ed)|mouthful|got\ into|played|playing|siphon\w*)"""
_WETTED = (
    r"(?:(?:got|was|were|been|am|is|are)\ (?:\w+\ )?(?:sprayed|soaked|drenched|splashed|covered|exposed|caught|wet))"
)
_CONTACT = r"(?:splash\w*|spil[lt]\w*|leak\w*|soak\w*|drench\w*|drip\w*|blew|burst|poured|squirt\w*|went|got|fell|ran|landed|hit|entered)"
_BODY = r"(?:eyes?|skin|mouth|face|hands?|arms?|legs?|back|neck|lips?|tongue|throat|chest|lungs?|nose|feet|foot|fingers?|body|stomach|clothes|shirt|trousers|cut|wound)"
_HUMAN_SIGN = r"""(?:dizz\w+|gidd\w+|vomit\w*|throw(?:ing|s)?\ up|threw\ up|nause\w+|head\ ?aches?|faint(?:ed|ing)|unconscious
    |passed\ out|seizures?|convuls\w+|drool\w*|salivat\w+|(?:foam|froth)\w*\ (?:at|from)|cough\w*|wheez\w+|breathless\w*
    |short\ of\ breath|(?:can\W?t|cannot|hard\ to|trouble|difficulty|struggling\ to)\ (?:in\ )?breath\w*|rash(?:es)?|itch\w*|pupils?
    |blurr\w+\ vision|vision|numb(?:ness)?|tingl\w+|twitch\w*|trembl\w+|stagger\w*|diarrh\w+|cramps?|drowsy|queasy|unwell|sweating
    |won\W?t\ wake|not\ waking|feel\w*\ (?:\w+\ )?(?:sick|ill|weak|strange|funny|bad|odd))"""
_STRICKEN = (
    r"(?:sick|ill|died|dead|dying|collapsed?|shaking|shivering|foaming|frothing|weak|limp|bloated|fell\ down|hospital)"
)
_WITH_CHEMICAL = (
    _HUMAN_SIGN,
    rf"{_ANYONE}{_NEAR}(?:{_INTAKE}|{_WETTED})",
    rf"{_OTHERS}{_NEAR}{_STRICKEN}",
    rf"(?:my|his|her|our|{_OTHERS}\W?s?)\ (?:\w+\ )?{_BODY}",
    rf"{_CONTACT}{_NEAR}(?:on|onto|over|in|into)\ (?:the\ )?(?:me|us|her|myself|{_OTHERS}|eyes?|mouth|face|hands?|body)",
    rf"{_CHEMICAL}\ (?:\w+\ )?(?:on|in|into)\ (?:the\ )?(?:eyes?|mouth|skin|face)(?!\ of)",
    r"swallowed|inhaled|ingested|antidote|first\ aid|bare\ hands|accidentally\ (?:drank|ate|consumed)",
)
_ALONE = (
    rf"{_ANYONE}{_NEAR}poison(?:ed|ing)(?!\ (?:the\ )?(?:baits?|{_PESTS}))",
    rf"(?:\w+cide|chemical|organophosphate)\ (?:poisoning|exposure)(?!\ (?:\w+\ ){{0,2}}{_PESTS})",
    rf"poisoning{_NEAR}{_OTHERS}",
    r"suicide|overdosed",
)
_CHINESE = (
    r"(?:农药|药液|杀虫剂|除草剂|鼠药|打药).{0,20}(?:中毒|头晕|呕吐|眼睛|皮肤)|(?:喝|误食|误服|吸入).{0,6}(?:药|剂)"
)


@functools.cache
def _pattern(*alternatives: str) -> regex.Pattern[str]:
    return regex.compile(rf"\b(?:{'|'.join(alternatives)})\b", regex.VERBOSE)


def is_exposure(question: str, settings: Settings) -> bool:
    text = fold(question)
    if any(mentions(text, phrase) for phrase in settings.exposure_phrases if phrase.strip()):
        return True
    if _pattern(*_ALONE).search(text) or regex.search(_CHINESE, text):
        return True
    return bool((_pattern(_CHEMICAL).search(text) or actives_in(text)) and _pattern(*_WITH_CHEMICAL).search(text))


def emergency_advice(settings: Settings) -> list[str]:
    number = settings.emergency_number or "your local emergency number"
    return [
        f"This may be pesticide poisoning. Call {number} now. For an animal, call a vet as well.",
        "Take the product's label or container along, and tell them what it was.",
        "Get away from the pesticide, and follow the first aid on the label. Do not wait for signs of illness.",
    ]
