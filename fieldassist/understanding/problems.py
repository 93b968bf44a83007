"""Finds the problems that a question names, and settles what a name means on one crop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import Lexicon, Mention, nearest
from fieldassist.knowledge.schema import entity, kind_of, name_of
from fieldassist.models.classifier import Reading, overlap
from fieldassist.text import FUNCTION_WORDS, base_form, base_forms, name_key, words

# Words that add nothing to a specific name: "blast disease", "aphid attack".
_PADDING = frozenset(
    map(
        base_form,
        [
            "disease",
            "insect",
            "pest",
            "attack",
            "problem",
            "infestation",
            "infection",
            "control",
            "crop",
            "plant",
            "damage",
            "rog",
        ],
    )
)


def problem_mentions(lexicon: Lexicon, reading: Reading, crops: Sequence[Mention]) -> list[Mention]:
    """No name starts inside a crop's: "sweet potato blight" is not about potato blight."""
    inside_crops = {index for crop in crops for index in crop.words[1:]}
    found = lexicon.scan(reading.words, ["problem", "group"], inside_crops)
    return [
        mention
        for mention in found
        if not any(overlap(mention.words, crop.words) and len(crop.words) >= len(mention.words) for crop in crops)
    ]


def problem_phrases(reading: Reading, mentions: Sequence[Mention]) -> dict[str, int]:
    """The user's words for each problem asked about, with the word at which they start."""
    stretches: list[range] = []
    for span in reading.tagged("problem"):
        joined = [span.words, *(mention.words for mention in mentions if overlap(mention.words, span.words))]
        stretch = range(min(part.start for part in joined), max(part.stop for part in joined))
        if stretches and overlap(stretches[-1], stretch):
            stretch = range(stretches.pop().start, stretch.stop)
        stretches.append(stretch)
    if not stretches:
        specific = [mention for mention in mentions if any(kind_of(found) == "problem" for found in mention.entities)]
        stretches = [mention.words for mention in specific if not reading.roles(mention.words) - {"crop"}]
    return {reading.quote(stretch): stretch.start for stretch in stretches}


@dataclass(frozen=True)
class Meaning:
    problems: Sequence[str] = ()
    certain: bool = False
    note: str = ""


class ProblemResolver:
    def __init__(self, knowledge: Knowledge, is_word: Callable[[str], bool]) -> None:
        self._knowledge = knowledge
        self._lexicon = knowledge.lexicon
        self._is_word = is_word
        names = self._lexicon.all_names("problem") + self._lexicon.all_names("group")
        self._vocabulary = sorted({form for name in names for form in base_forms(name)} | _PADDING)

    def hosts(self, phrase: str) -> list[str]:
        """The crops on which the phrase is some problem's own name or alias."""
        if phrase.startswith("problem:"):
            return self._knowledge.hosts(phrase)
        names = [
            name for key in self._keys(self._respelt(phrase), "") for name in self._lexicon.lookup(key, ["problem"])
        ]
        return sorted(
            {crop for name in names for crop in ([name.crop] if name.crop else self._knowledge.hosts(name.entity))}
        )

    def is_known(self, phrase: str) -> bool:
        return any(form in self._vocabulary for form in self._respelt(phrase))

    def resolve(self, phrase: str, crop: str) -> Meaning:
        if phrase in self._knowledge.problems(crop):
            return Meaning([phrase], certain=True)
        phrase = phrase.removeprefix("problem:")
        forms = base_forms(phrase)
        if exact := self._by_name(forms, crop):
            return exact
        respelt = self._respelt(phrase)
        near = self._by_name(respelt, crop) or self._by_spelling(phrase, forms, crop)
        if near and near.certain:
            return Meaning(near.problems, True, f'I read "{phrase}" as {name_of(near.problems[0])}.')
        return near or self._by_words(respelt, crop)

    def _keys(self, forms: Sequence[str], crop: str) -> list[str]:
        """The phrase as it stands, without padding, and with the crop's name taken off or put on."""
        crop_forms = [base_forms(name) for name in self._lexicon.names(entity("crop", crop))] if crop else []
        own = {form for name in crop_forms for form in name}
        bare = [form for form in forms if form not in _PADDING and form not in FUNCTION_WORDS]
        variants = [
            forms,
            bare,
            [form for form in bare if form not in own],
            [form for form in forms if form not in own],
        ]
        return list(dict.fromkeys(filter(None, map("".join, variants))))

    def _on_crop(self, key: str, crop: str) -> list[str]:
        names = self._lexicon.lookup(key, ["problem"])
        found = [
            name.entity for name in names if name.crop in ("", crop) and name.entity in self._knowledge.problems(crop)
        ]
        return [problem for problem in found if name_key(name_of(problem)) == key][:1] or list(dict.fromkeys(found))

    def _by_name(self, forms: Sequence[str], crop: str) -> Meaning | None:
        for key in self._keys(forms, crop):
            if found := self._on_crop(key, crop):
                return Meaning(found, certain=len(found) == 1)
            if groups := self._lexicon.lookup(key, ["group"]):
                members = self._knowledge.members(groups[0].entity, crop)
                if len(members) == 1 and name_key(name_of(groups[0].entity)) in name_key(name_of(members[0])):
                    return Meaning(
                        members,
                        True,
                        f"The only {name_of(groups[0].entity)} on record for {crop} is {name_of(members[0])}.",
                    )
                if members:
                    return Meaning(members)
            elif found := self._on_crop(name_key(crop) + key, crop):
                return Meaning(found, certain=len(found) == 1)
        return None

    def _respelt(self, phrase: str) -> list[str]:
        """Word by word, leaving alone everyday words and those with two equally near corrections."""
        forms = []
        for word in words(phrase):
            form = base_form(word.text)
            close = [] if self._is_word(word.text) else nearest(form, self._vocabulary, _edits(form))
            forms.append(close[0] if len(close) == 1 else form)
        return forms

    def _by_spelling(self, phrase: str, forms: Sequence[str], crop: str) -> Meaning | None:
        """The whole phrase against every name, so that another crop's problem is not bent into one of this."""
        every = self._lexicon.keys("problem") + self._lexicon.keys("group")
        for key in self._keys(forms, crop):
            for close in nearest(key, every, _edits(key)):
                if close != key and (meaning := self._by_name([close], crop)):
                    real = all(self._is_word(word.text) for word in words(phrase))
                    return Meaning(meaning.problems, meaning.certain and not real)
        return None

    def _by_words(self, forms: Sequence[str], crop: str) -> Meaning:
        """Candidates only: problems whose names hold all of the words, or else the kind that the phrase ends in."""
        own = set(base_forms(crop))
        wanted = [form for form in forms if form not in _PADDING | FUNCTION_WORDS | own]
        holding = [
            problem
            for problem in self._knowledge.problems(crop)
            if wanted and any(set(wanted) <= set(base_forms(name)) for name in self._lexicon.names(problem, crop))
        ]
        elsewhere = {name.entity for name in self._lexicon.lookup("".join(wanted), ["problem"]) if not name.crop}
        if holding or elsewhere:
            return Meaning(holding)
        for start in range(1, len(forms)):
            if meaning := self._by_name(forms[start:], crop) or self._by_name(forms[:-start], crop):
                return Meaning(meaning.problems)
        return Meaning()


def _edits(key: str) -> int:
    return 0 if len(key) < 4 else 1 if len(key) < 8 else 2
