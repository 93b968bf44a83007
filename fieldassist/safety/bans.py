"""The actives that IT has banned, under all of their names."""

import functools
from collections import defaultdict
from collections.abc import Iterable

from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.records import LabelUse
from fieldassist.text import base_forms, name_key


class Bans:
    def __init__(self, banned: Iterable[str], lexicon: Lexicon) -> None:
        self._names: dict[str, set[tuple[str, ...]]] = defaultdict(set)  # each name's words, by the first
        for active in filter(name_key, banned):
            known = [name.entity for name in lexicon.lookup(name_key(active), ["active"])]
            for forms in map(base_forms, [active, *(alias for found in known for alias in lexicon.names(found))]):
                self._names[forms[0]].add(tuple(forms))
        self.named_in = functools.lru_cache(4096)(self._named_in)

    def covers(self, use: LabelUse) -> bool:
        return any(map(self.named_in, (use.actives, use.product, use.other_names)))

    def _named_in(self, text: str) -> bool:
        forms = tuple(base_forms(text)) if self._names else ()
        return any(
            forms[at : at + len(name)] == name for at, form in enumerate(forms) for name in self._names.get(form, ())
        )
