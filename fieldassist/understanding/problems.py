"""Finds the problems that a question names, and settles what a name means on one crop."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import regex

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Lexicon, Mention, nearest
from fieldassist.knowledge.schema import entity, kind_of, name_of
from fieldassist.models.classifier import Reading, overlap
from fieldassist.text import FUNCTION_WORDS, base_form, base_forms, name_key, words
from fieldassist.understanding.request import PROBLEM_INTENTS
from fieldassist.understanding.spelling import Speller, allowed_edits, uninflected

# Words that add nothing to a specific name: "blast disease", "aphid attack".
_PADDING = frozenset(
    map(
        base_form,
        "disease insect pest attack problem infestation infection control crop plant damage rog".split(),
    )
)
_SHORTAGE = frozenset(base_forms("shortage short lack lacking low starved deficient deficit hunger"))
_PARTS = frozenset(base_forms("fruit leaf stem tuber"))
_MODIFIERS = ("early", "late", "flower", "fruit", "leaf", "stem", "root", "powdery", "downy", "yellow", "brown")
_STAGES = frozenset(base_forms("egg larva larvae pupa pupae grub nymph adult spore"))
_TARGETS = {"herbicide": "weeds", "herbicides": "weeds", "weedicide": "weeds", "weedicides": "weeds"}


def problem_mentions(lexicon: Lexicon, reading: Reading, crops: Sequence[Mention]) -> list[Mention]:
    """No name starts inside a crop's: "sweet potato blight" is not about potato blight."""
    inside_crops = {index for crop in crops for index in crop.words[1:]}
    found = lexicon.scan(reading.words, ["problem", "group"], inside_crops)
    return [
        mention
        for mention in found
        if not any(overlap(mention.words, crop.words) and len(crop.words) >= len(mention.words) for crop in crops)
    ]


def problem_phrases(reading: Reading, mentions: Sequence[Mention], crops: Sequence[Mention]) -> dict[str, int]:
    """The user's words for each problem asked about, with the word at which they start."""
    in_crops = {at for crop in crops for at in crop.words}
    stretches: list[range] = []
    for span in reading.tagged("problem"):
        joined = [span.words, *(mention.words for mention in mentions if overlap(mention.words, span.words))]
        stretch = range(min(part.start for part in joined), max(part.stop for part in joined))
        between = [word.text for word in reading.words[stretches[-1].stop : stretch.start]] if stretches else []
        shares_head = between in (["and"], ["or"]) and not any(overlap(one.words, stretches[-1]) for one in mentions)
        if stretches and (
            overlap(stretches[-1], stretch) or (shares_head and reading.quote(stretches[-1]).lower() in _MODIFIERS)
        ):
            stretch = range(stretches.pop().start, stretch.stop)
        if not in_crops.issuperset(stretch) and (len(reading.quote(stretch)) > 2 or len(joined) > 1):
            stretches.append(stretch)
    if not stretches:
        stretches = [
            mention.words
            for mention in mentions
            if not reading.roles(mention.words) - {"crop", "target", "thing"}
            and (reading.intent in PROBLEM_INTENTS or "problem" in map(kind_of, mention.entities))
        ]
    if not stretches and reading.intent in PROBLEM_INTENTS and len({found.entities[0] for found in mentions}) == 1:
        stretches = [found.words for found in mentions[:1] if "mention" in reading.roles(found.words)]
    if not stretches and reading.intent == "product":
        return {_TARGETS[word.text]: at for at, word in enumerate(reading.words) if word.text in _TARGETS}
    return {phrase: stretch.start for stretch in stretches for phrase in _coordinated(reading, stretch, mentions)}


def _coordinated(reading: Reading, stretch: range, mentions: Sequence[Mention]) -> list[str]:
    """Two names in one: "early and late blight"."""
    parts = regex.split(r"(?i)\s+(?:and|or)\s+|\s*[&/+,]\s*", reading.quote(stretch))
    if len(parts) == 1 or any(mention.words == stretch for mention in mentions):
        return [reading.quote(stretch)]
    named = {name_key(reading.quote(mention.words)) for mention in mentions}
    head = parts[-1].split()[1:][-1:]
    return [part if name_key(part) in named or " " in part else " ".join([part, *head]) for part in parts if part]


@dataclass(frozen=True)
class Meaning:
    problems: Sequence[str] = ()
    certain: bool = False
    note: str = ""


class ProblemResolver:
    def __init__(self, knowledge: Knowledge, is_word: Callable[[str], bool]) -> None:
        self._knowledge = knowledge
        self._lexicon = knowledge.lexicon
        self.is_word = is_word

    @functools.cached_property
    def _speller(self) -> Speller:
        names = self._lexicon.all_names("problem") + self._lexicon.all_names("group")
        return Speller({form for name in set(names) for form in base_forms(name)} | _PADDING, self.is_word)

    def hosts(self, phrase: str) -> list[str]:
        """The crops on which the phrase is some problem's own name or alias. None for a vague name."""
        if phrase.startswith("problem:"):
            return self._knowledge.hosts(phrase)
        keys = self._keys(self._speller.respelt(phrase), "")
        names = [name for key in keys for name in self._lexicon.lookup(key, ["problem", "group"])]
        if any(kind_of(name.entity) == "group" for name in names):
            return []
        return sorted({crop for name in names for crop in ([name.crop] if name.crop else self.hosts(name.entity))})

    def hostless(self, phrase: str, crop: str) -> str:
        """A problem of exactly this name that no table ties to a crop, unless another crop is named."""
        names = self._lexicon.lookup(name_key(phrase.removeprefix("problem:")), ["problem"])
        found = [name.entity for name in names if not self._knowledge.hosts(name.entity)]
        return found[0] if len(found) == 1 and name_key(name_of(found[0])).startswith(name_key(crop)) else ""

    def is_known(self, phrase: str) -> bool:
        return not self._speller.vocabulary.isdisjoint(self._speller.respelt(phrase))

    def resolve(self, phrase: str, crop: str) -> Meaning:
        if phrase in self._knowledge.problems(crop):
            return Meaning([phrase], certain=True)
        phrase = phrase.removeprefix("problem:")
        forms = base_forms(phrase)
        if exact := self._by_name(forms, crop):
            return exact
        attempts = filter(None, self._attempts(phrase, forms, crop))
        meaning = next(attempts)
        # A later way may confirm the first one's only candidate, but never put another in its place.
        confirmed = (other.certain and other.problems == meaning.problems for other in attempts)
        if meaning.certain or (len(meaning.problems) == 1 and any(confirmed)):
            return Meaning(meaning.problems, True, f'I read "{phrase}" as {name_of(meaning.problems[0])}.')
        return meaning

    def _attempts(self, phrase: str, forms: Sequence[str], crop: str) -> Iterator[Meaning | None]:
        respelt = self._speller.respelt(phrase)
        yield self._by_name(respelt, crop) or self._by_name([uninflected(form) for form in respelt], crop)
        yield self._by_spelling(phrase, forms, crop)
        yield self._by_alias_elsewhere(respelt, crop)
        yield self._by_two_parts(respelt, crop)
        yield self._by_words(respelt, crop)

    def relatives(self, phrase: str, crop: str) -> Sequence[str]:
        """The crop's problems of the kind that the phrase ends in."""
        return (self._by_name(self._speller.respelt(phrase)[-1:], crop) or Meaning()).problems

    def _keys(self, forms: Sequence[str], crop: str) -> list[str]:
        """The phrase as it stands, without padding, and without the crop's name."""
        names = self._lexicon.names(entity("crop", crop)) if crop else []
        whole = [own for own in map(base_forms, names) if list(forms[: len(own)]) == own]
        uncropped = forms[max(map(len, whole), default=0) :]
        variants = [forms, _bare(forms), uncropped, _bare(uncropped)]
        if _SHORTAGE.intersection(forms):  # "short of boron"
            variants.append([*(form for form in _bare(uncropped) if form not in _SHORTAGE), "deficiency"])
        return list(dict.fromkeys(filter(None, map("".join, variants))))

    def _on_crop(self, key: str, crop: str) -> list[str]:
        """A problem's own name comes before another's alias."""
        names, problems = self._lexicon.lookup(key, ["problem"]), self._knowledge.problems(crop)
        found = list(
            dict.fromkeys(name.entity for name in names if name.crop in ("", crop) and name.entity in problems)
        )
        return [problem for problem in found if name_key(name_of(problem)) == key] or found

    def _by_name(self, forms: Sequence[str], crop: str) -> Meaning | None:
        for key in self._keys(forms, crop):
            groups = [name.entity for name in self._lexicon.lookup(key, ["group"])]
            if found := self._on_crop(key, crop) or ([] if groups else self._on_crop(name_key(crop) + key, crop)):
                return Meaning(found, certain=len(found) == 1)
            if members := groups and self._knowledge.members(groups[0], crop):
                kind, only = name_of(groups[0]), name_of(members[0])
                if len(members) == 1 and name_key(kind) in name_key(only):
                    return Meaning(members, True, f"The only {kind} on record for {crop} is {only}.")
                return Meaning(members)
        return None

    def _by_spelling(self, phrase: str, forms: Sequence[str], crop: str) -> Meaning | None:
        """The whole phrase against every name, so that another crop's problem is not bent into one of this."""
        every = self._lexicon.keys("problem") + self._lexicon.keys("group")
        for key in self._keys(forms, crop):
            for close in nearest(key, every, allowed_edits(key)):
                if close != key and (meaning := self._by_name([close], crop)):
                    real = all(self.is_word(word.text) for word in words(phrase))
                    return Meaning(meaning.problems, meaning.certain and not (real and len(key) < 9))
        return None

    def _by_alias_elsewhere(self, forms: Sequence[str], crop: str) -> Meaning | None:
        """A name that several crops give to one problem, such as "jassids", is that problem's on any crop."""
        names = self._lexicon.lookup("".join(_bare(forms)), ["problem", "group"])
        meant = {name.entity for name in names}
        if len(meant) == 1 and meant <= self._knowledge.problems(crop).keys():
            return Meaning(list(meant), certain=len({name.crop for name in names}) > 2)
        return None

    def _by_two_parts(self, forms: Sequence[str], crop: str) -> Meaning | None:
        """A name beside its own kind, stage or other name: "cutworm larvae", "botrytis grey mould".

        Any other word may make it another problem, as "false" does to smut.
        """
        for cut in range(1, len(forms)):
            for name, rest in ((forms[:cut], forms[cut:]), (forms[cut:], forms[:cut])):
                found, groups = self._on_crop("".join(name), crop), self._lexicon.lookup("".join(rest), ["group"])
                kin = self._knowledge.members(groups[0].entity, crop) if groups else self._holding(rest, crop)
                on_part = name[0] == forms[0] and _PARTS.issuperset(rest)  # but "root aphid" is another aphid
                if len(found) == 1 and (found[0] in kin or _STAGES.issuperset(rest) or on_part):
                    return Meaning(found, certain=True)
        return None

    def _holding(self, forms: Sequence[str], crop: str) -> list[str]:
        """The crop's problems that have a name with all of these words."""
        return [
            problem
            for problem in self._knowledge.problems(crop)
            if forms and any(set(forms) <= set(base_forms(name)) for name in self._lexicon.names(problem, crop))
        ]

    def _by_words(self, forms: Sequence[str], crop: str) -> Meaning:
        """Problems whose names hold all of the words, or else candidates from a part of the phrase."""
        wanted = [form for form in _bare(forms) if form not in base_forms(crop)]
        holding = self._holding(wanted, crop)
        elsewhere = [name for name in self._lexicon.lookup("".join(wanted), ["problem"]) if not name.crop]
        if holding or elsewhere:
            # A genus, such as Ascochyta, is as good as a name; a colour is not.
            latin = len(wanted) == 1 and len(wanted[0]) > 6 and not self.is_word(wanted[0])
            return Meaning(holding, certain=len(holding) == 1 and latin and not elsewhere)
        for cut in range(1, len(forms)):
            if meaning := self._by_name(forms[cut:], crop) or self._by_name(forms[:-cut], crop):
                return Meaning(meaning.problems)
        return Meaning()


def _bare(forms: Sequence[str]) -> list[str]:
    return [form for form in forms if form not in _PADDING and form not in FUNCTION_WORDS]
