"""Rates and intervals reach the reader only from label rows, printed here. Bans are kept here too."""

from collections import defaultdict
from collections.abc import Sequence

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.records import Fact, LabelUse
from fieldassist.knowledge.schema import BANNED, entity, name_of
from fieldassist.settings import Settings
from fieldassist.text import base_forms, name_key

NOT_STATED = "not stated"


def label_text(use: LabelUse) -> str:
    identity = ", ".join(filter(None, [use.registration and f"registration {use.registration}", use.actives]))
    return (
        f"{use.product}{f' ({identity})' if identity else ''} against {use.target} on {use.crop}, {use.country}. "
        f"Rate: {use.rate or NOT_STATED}. Pre-harvest interval: {use.pre_harvest_interval or NOT_STATED}. "
        f"Re-entry interval: {use.re_entry_interval or NOT_STATED}. Conditions: {use.conditions or NOT_STATED}."
    )


class Register:
    def __init__(self, knowledge: Knowledge, settings: Settings) -> None:
        self._knowledge = knowledge
        self.country = settings.country
        lexicon = knowledge.lexicon
        banned = [name_of(fact.subject) for fact in knowledge.graph.facts_into(BANNED, "is a")]
        banned += filter(name_key, settings.banned_actives)
        known = [name.entity for active in banned for name in lexicon.lookup(name_key(active), ["active"])]
        self._banned: dict[str, set[tuple[str, ...]]] = defaultdict(set)  # each name's words, by the first
        self._ban([*banned, *(alias for active in known for alias in lexicon.names(active))])
        if self._banned:  # a product's name stands for what is in it
            self._ban([product for product, actives in knowledge.graph.product_actives() if self.is_banned(actives)])

    def _ban(self, names: Sequence[str]) -> None:
        for forms in filter(None, map(base_forms, names)):
            self._banned[forms[0]].add(tuple(forms))

    def is_banned(self, text: str) -> bool:
        forms = tuple(base_forms(text)) if self._banned else ()
        return any(
            forms[at : at + len(name)] == name for at, form in enumerate(forms) for name in self._banned.get(form, ())
        )

    def allows(self, fact: Fact) -> bool:
        return not self.is_banned(fact.full_text)

    def uses(self, crop: str, problem: str = "", products: Sequence[str] = ()) -> list[LabelUse]:
        """For this country and crop; for this problem and these products or actives, where they are given."""
        wanted = set(map(name_key, products))
        return [
            use
            for use in self._knowledge.graph.label_uses(crop)
            if name_key(use.country) == name_key(self.country)
            and problem in ("", entity("problem", use.target))
            and (not wanted or wanted & set(map(name_key, [use.product, *use.actives.split(";")])))
            and not self.is_banned(f"{use.product}; {use.actives}")
        ]

    def no_row(self, crop: str, problem: str = "", products: Sequence[str] = ()) -> str:
        use = " ".join(filter(None, [" or ".join(products), problem and f"against {name_of(problem)}", f"on {crop}"]))
        where = f" in {self.country}" if self.country else ""
        unset = not self.country and self._knowledge.graph.label_uses(crop)
        reason = "No country is set in settings.toml, so no label row applies" if unset else "No label row is on record"
        missing = f"{reason} for {'' if products else 'use '}{use}{where}."
        return f"{missing} I give no rate or interval without one: read the label."
