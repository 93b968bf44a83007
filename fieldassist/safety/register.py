"""The label rows of one country, and which of them may be offered today."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Literal

from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.lexicon import nearest
from fieldassist.knowledge.products import Product, bears, parted, product_mentions, reads_as_name
from fieldassist.knowledge.records import Fact, LabelUse
from fieldassist.knowledge.schema import BANNED, REGISTER_DATE, entity, is_advice, name_of
from fieldassist.safety.bans import Bans
from fieldassist.safety.calendar import Calendar
from fieldassist.settings import Settings
from fieldassist.text import name_key, words

Standing = Literal["authorised", "withdrawn", "expired", "banned"]
OLD_AFTER = 180  # days
MOST_SIMILAR = 8


class Register:
    def __init__(
        self, knowledge: Knowledge, settings: Settings, is_word: Callable[[str], bool], latest_date: Path | None = None
    ) -> None:
        self._graph, self.lexicon, self._is_word = knowledge.graph, knowledge.lexicon, is_word
        banned = [name_of(fact.subject) for fact in self._graph.facts_into(BANNED, "is a")]
        self.bans = Bans([*banned, *settings.banned_actives], self.lexicon)
        self._countries = self._graph.label_countries() if self.lexicon.keys("product") else []
        own = [country for country in self._countries if name_key(country) == name_key(settings.country)]
        if not settings.country and len(self._countries) == 1:
            own = self._countries
        self.exists = bool(own)
        self.country = own[0] if own else settings.country
        dates = self._graph.facts_of(entity("register", self.country), REGISTER_DATE) if own else []
        self._dates = {fact.source: name_of(fact.object) for fact in dates}
        passed = max([knowledge.manifest.built, *map(date.fromisoformat, self._dates.values())])
        self.calendar = Calendar(passed, latest_date if own else None)
        self.today()
        self._rows = functools.lru_cache(64)(self._read_rows)

    def today(self) -> date:
        return self.calendar.today()

    def uses(self, crop: str, problem: str = "", products: Sequence[str] = ()) -> list[LabelUse]:
        """The rows that may be offered on this crop; for this problem and these products or actives, if given."""
        target = name_of(problem)
        if products:
            rows = [use for product in products for use in self.rows(product, crop)]
        else:
            rows = self._dated(self._graph.label_uses(self.country, crop, target)) if self.exists else []
        return self.offered(use for use in rows if crop and (not target or target in use.targets))

    def rows(self, product: str, crop: str = "") -> list[LabelUse]:
        """Of any standing. `product` is a name, a registration or an active."""
        return [use for use in self._rows(product) if crop in ("", use.crop)]

    def row(self, use_id: str) -> LabelUse | None:
        return next((use for use in self._dated(self._graph.label_use(use_id)) if use.country == self.country), None)

    def search(self, typed: str, limit: int = 20) -> list[Product]:
        """Of any standing: those with a name, registration or active that starts so. Withdrawn ones come last."""
        key = name_key(parted(typed)[0])
        return self._graph.products(self.country, key, limit) if key and self.exists else []

    def similar(self, typed: str) -> list[str]:
        """What a name that matches nothing may have meant. Products match exactly or are confirmed."""
        key, keys = name_key(typed), self.lexicon.keys("product") + self.lexicon.keys("active")
        longer_or_shorter = [other for other in keys if other.startswith(key) or key.startswith(other)]
        close = nearest(key, keys, 1 + (len(key) > 7)) + sorted(longer_or_shorter, key=len)
        found = (
            name for other in close if len(other) > 3 for name in self.lexicon.lookup(other, ["product", "active"])
        )
        names = list(dict.fromkeys(name_of(name.entity) for name in found))[:MOST_SIMILAR]
        return [name for name in names if self.rows(name)]

    def offered_names(self) -> set[str]:
        """The keys of all names of the products that may be offered."""
        rows = self.offered(self._graph.product_outlines(self.country)) if self.exists else []
        return {name_key(name) for use in rows for name in (use.product, *use.other_names.split(";"))}

    def offered(self, uses: Iterable[LabelUse]) -> list[LabelUse]:
        return [use for use in uses if self.standing(use) == "authorised"]

    def standing(self, use: LabelUse, on: date | None = None) -> Standing:
        """Today, or `on` the day of a past spray. A clock that is surely wrong leaves no last day safe."""
        if self.bans.covers(use):
            return "banned"
        if use.withdrawn:
            return "withdrawn"
        if last := use.last_day_of_use:
            expired = on > last if on else self.today() > last or self.calendar.clock_is_behind()
            return "expired" if expired else "authorised"
        return "authorised"

    def objection(self, use: LabelUse, on: date | None = None) -> str:
        """Why the row may not be used. Blank if it may."""
        product, standing = Product.of(use), self.standing(use, on)
        where = f"{use.crop and f' for {use.crop}'} in {use.country}"
        if standing == "banned":
            return f"{product} is banned by your organisation."
        if standing == "withdrawn":
            return f"{product} is withdrawn{where}.{use.last_day and f' Its last day of use: {use.last_day}.'}"
        if standing == "expired" and use.last_day >= (on or self.today()).isoformat():
            return f"{product} may have expired{where}: its last day of use is {use.last_day}, and the clock is wrong."
        return f"{product} has expired{where}: its last day of use was {use.last_day}." * (standing == "expired")

    def is_banned(self, product: str) -> bool:
        """A product's name stands for what is in it."""
        own = [use for use in self.rows(product) if bears(use, product)]
        return self.bans.named_in(product) or (bool(own) and all(map(self.bans.covers, own)))

    def allows(self, fact: Fact) -> bool:
        return self.permits(fact.full_text, advice=is_advice(fact.relation))

    def permits(self, text: str, *, advice: bool = True) -> bool:
        """No text may name a banned active or its product, and no advice a product that may not be offered."""
        if self.bans.named_in(text):
            return False
        found = words(text) if self._countries else []
        for mention in product_mentions(self.lexicon, found, ["product"]):
            if reads_as_name(text, found, mention, self._is_word):
                rows = self._graph.label_rows(name_key(name_of(mention.entities[0])))
                own = [use for use in rows if use.country == self.country]
                if any(map(self.bans.covers, rows)) or (own and advice and not self.offered(own)):
                    return False
        return True

    def notices(self, uses: Sequence[LabelUse] = ()) -> list[str]:
        """On the age of these rows' register, or of the whole, and on the clock."""
        if not self.exists:
            return []
        notes, today = [], self.today()
        oldest = min([use.dated for use in uses] or self._dates.values(), default="")
        if not oldest:
            notes.append("This register's date is not stated, so it may be out of date. Check the label.")
        elif (days := (today - date.fromisoformat(oldest)).days) > OLD_AFTER:
            age = f"{days // 365} years" if days >= 730 else f"{days * 12 // 365} months"
            notes.append(f"This register is {age} old ({oldest}). Uses may have changed since: check the label.")
        if self.calendar.clock_is_behind():
            mend = f" If the clock is right, delete {self.calendar.file}." if self.calendar.file else ""
            notes.append(
                f"This laptop's clock says {self.calendar.clock()}, but {today} has come already. "
                f"Until it is set, no use that has a last day is offered.{mend}"
            )
        return notes

    def no_row(self, crop: str, problem: str = "", products: Sequence[str] = ()) -> str:
        about = [" or ".join(products) or "use", problem and f"against {name_of(problem)}", crop and f"on {crop}"]
        unset = not self.country and self._countries
        reason = "No country is set in settings.toml, so no label row applies" if unset else "No label row is on record"
        missing = f"{reason} for {' '.join(filter(None, about))}{self.country and f' in {self.country}'}."
        if not products and self.exists and self._graph.label_uses(self.country, crop, name_of(problem)):
            missing = missing.replace("is on record", "that may be offered is on record")
        return f"{missing} I give no rate or interval without one: read the label."

    def _read_rows(self, product: str) -> list[LabelUse]:
        name, registration = parted(product)
        actives = [found.entity for found in self.lexicon.lookup(name_key(name), ["active"])]
        aliases = {name_key(alias) for active in actives for alias in self.lexicon.names(active)}
        keys = sorted(filter(None, {name_key(registration or name), *aliases}))
        rows = self._graph.label_rows(*keys) if keys and self.exists else []
        return self._dated(
            use
            for use in rows
            if use.country == self.country
            and (bears(use, product) or not aliases.isdisjoint(map(name_key, use.active_names)))
        )

    def _dated(self, uses: Iterable[LabelUse]) -> list[LabelUse]:
        return [replace(use, dated=self._dates.get(use.source, "")) for use in uses]
