"""Every name in a snapshot, and finding those names in a question."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import kind_of, name_of
from fieldassist.text import FUNCTION_WORDS, Word, base_form, base_forms, name_key

LONGEST_NAME = 14  # words, or characters in a script without spaces


class Mention(NamedTuple):
    words: range
    names: tuple[Name, ...]

    @property
    def entities(self) -> list[str]:
        return list(dict.fromkeys(name.entity for name in self.names))


class Lexicon:
    def __init__(self, names: Iterable[Name], keys: Iterable[str] = ()) -> None:
        """`keys` are the names' own, where they have been worked out before."""
        self._by_key: dict[str, list[Name]] = defaultdict(list)
        self._by_entity: dict[str, list[Name]] = defaultdict(list)
        self._keys_by_kind: dict[str, dict[str, None]] = defaultdict(dict)
        for name, known in zip_longest(names, keys):
            key = known or name_key(name.name)
            self._by_key[key].append(name)
            self._by_entity[name.entity].append(name)
            self._keys_by_kind[kind_of(name.entity)][key] = None

    def lookup(self, key: str, kinds: Collection[str] = ()) -> list[Name]:
        return [name for name in self._by_key.get(key, ()) if not kinds or kind_of(name.entity) in kinds]

    def keys(self, kind: str) -> list[str]:
        return list(self._keys_by_kind.get(kind, ()))

    def entities(self, kind: str) -> list[str]:
        return sorted(entity for entity in self._by_entity if kind_of(entity) == kind)

    def names(self, entity: str, crop: str = "") -> list[str]:
        """Its own name first, then the aliases that hold on this crop."""
        aliases = [name.name for name in self._by_entity.get(entity, ()) if name.crop in ("", crop)]
        return list(dict.fromkeys([name_of(entity), *aliases]))

    def all_names(self, kind: str) -> list[str]:
        return [name.name for entity in self.entities(kind) for name in self._by_entity[entity]]

    def scan(self, words: Sequence[Word], kinds: Collection[str] = (), skip: Collection[int] = ()) -> list[Mention]:
        """From the left, the longest name at each word. No name starts at a word in `skip`."""
        found, start = [], 0
        while start < len(words):
            ends = range(min(len(words), start + LONGEST_NAME), start, -1) if start not in skip else ()
            for end in ends:
                if names := self._spelt_by(words[start:end], kinds):
                    found.append(Mention(range(start, end), tuple(names)))
                    start = end - 1
                    break
            start += 1
        return found

    def _spelt_by(self, words: Sequence[Word], kinds: Collection[str]) -> list[Name]:
        forms = [base_form(word.text) for word in words]
        names = self.lookup("".join(forms), kinds)
        if names and any(word.text in FUNCTION_WORDS for word in words):  # "be an" is no bean
            return [name for name in names if len(forms) > 1 and base_forms(name.name) == forms]
        return names


def nearest(key: str, choices: Sequence[str], edits: int) -> list[str]:
    """The choices that are the fewest edits away, within the limit."""
    close = process.extract(key, choices, scorer=OSA.distance, score_cutoff=edits, limit=None)
    return [choice for choice, distance, _ in close if distance == close[0][1]]
