"""Makes label uses of the rows of label tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date

import regex

from fieldassist.knowledge.lexicon import nearest
from fieldassist.knowledge.products import same_name
from fieldassist.knowledge.records import Fact, LabelUse, items
from fieldassist.knowledge.schema import REGISTER_DATE, entity, name_of
from fieldassist.safety.calendar import TIME_ZONES
from fieldassist.text import fold, name_key
from kg_snapshot.entities import Entities
from kg_snapshot.facts import stable_id
from kg_snapshot.layouts import AS_TYPED, MEASURED
from kg_snapshot.quantities import doubt_about, doubts_of
from kg_snapshot.registers.names import RegisterNames
from kg_snapshot.rows import EVERY, Fault, Row, RowError
from kg_snapshot.wide import names

_WITHDRAWN = {"": False, "authorised": False, "authorized": False, "withdrawn": True}
SHORTEST_NUMBER = 5  # a shorter registration could be any number in a question


class Labels:
    def __init__(self, entities: Entities, register_names: RegisterNames) -> None:
        self.by_id: dict[str, LabelUse] = {}
        self.rows: dict[str, Row] = {}
        self.doubts: list[Fault] = []
        self._entities, self._names = entities, register_names
        self._countries: dict[str, str] = {}
        self._dates: dict[tuple[str, str], str] = {}  # by country and source
        self._named: set[tuple[str, ...]] = set()

    def add(self, row: Row) -> None:
        """A later source's row replaces an earlier one whole: blank means not stated, so nothing is inherited."""
        if (status := fold(row["status"])) not in _WITHDRAWN:
            raise RowError(f'status must be authorised, withdrawn or blank, not "{row["status"]}"')
        known = name_of(self._entities.find(row["product"], "product"))
        use = LabelUse(
            id="",
            product=known if fold(known) == fold(row["product"]) else row["product"],
            crop="",
            target="",
            country=self._country(row),
            withdrawn=_WITHDRAWN[status],
            last_day=_day(row["last day of use"], "last day of use"),
            reviewed=row.reviewed,
            **{regex.sub("[ -]", "_", column): row[column] for column in AS_TYPED},
        )
        uses = list(self._on_each_crop(use, row))
        if row.removes:
            if not all(self.by_id.pop(_id(one), None) for one in uses):
                raise RowError(
                    "no earlier source has this product, registration, crop, target, country, stages and conditions"
                )
            return
        doubts = [*(doubt_about(column, row[column]) for column in MEASURED if row[column]), *doubts_of(use)]
        if known and not same_name(known, use.product):
            doubts.append(f'a question cannot tell "{use.product}" from "{known}"')
        self.doubts += [row.fault(doubt, warning=True) for doubt in doubts if doubt]
        self.add_date(use, row["register date"])
        for one in uses:
            self.put(one, row)

    def put(self, use: LabelUse, row: Row, *, apart: bool = False) -> None:
        """With `apart`, a source may give one use several times, with other figures or another status."""
        use = replace(use, id=_id(use))
        while (earlier := self.by_id.get(use.id)) and self.rows[use.id].layer == row.layer:
            if earlier == replace(use, source=earlier.source, reviewed=earlier.reviewed):
                return
            if not apart:
                place = self.rows[use.id].place
                raise RowError(f"{place} gives other figures for the same product, crop, target and conditions")
            use = replace(use, id=stable_id(use.id))
        self.by_id[use.id], self.rows[use.id] = use, row
        if (identity := (use.product, use.registration, use.other_names, use.actives)) not in self._named:
            self._named.add(identity)
            number = [use.registration] * (len(name_key(use.registration)) >= SHORTEST_NUMBER)
            for name in filter(name_key, [use.product, *items(use.other_names), *number]):
                self._entities.named("product", name, row)
            for active in filter(name_key, use.active_names):
                self._entities.named("active", active, row)

    def add_aliases(self, active: str, aliases: Sequence[str]) -> None:
        if found := self._entities.find(active, "active"):
            self._entities.add_free_aliases(found, aliases)

    def add_date(self, use: LabelUse, day: str) -> None:
        """A source is as old as its oldest row."""
        if day := _day(day, "register date"):
            if date.fromisoformat(day) > date.today() + TIME_ZONES:  # laptops would take their clocks to be wrong
                raise RowError(f"the register date {day} has not come yet")
            key = use.country, use.source
            self._dates[key] = min(day, self._dates.get(key, day))

    def uses(self) -> list[LabelUse]:
        """A product that is withdrawn as a whole takes all of its uses along."""
        gone = {_identity(use): use for use in self.by_id.values() if use.withdrawn and not (use.crop or use.listed_as)}
        return [
            replace(use, withdrawn=True, last_day=whole.last_day or use.last_day)
            if (whole := gone.get(_identity(use))) and not use.withdrawn
            else use
            for use in self.by_id.values()
        ]

    def failed_withdrawals(self) -> Iterator[Fault]:
        """A withdrawal that misses its row by a word would leave the use on offer."""
        in_force = {
            (*_identity(use), use.crop, target): use
            for use in self.by_id.values()
            if not use.withdrawn
            for target in use.targets
        }
        for use in self.by_id.values():
            others = (in_force.get((*_identity(use), use.crop, target)) for target in use.targets * use.withdrawn)
            if (other := next(filter(None, others), None)) and self.rows[other.id].layer != self.rows[use.id].layer:
                yield self.rows[use.id].fault(
                    f"{self.rows[other.id].place} still offers this use; to withdraw that row, give its target, "
                    f"stages and conditions, or write {EVERY} as crop and target to withdraw the product"
                )

    def date_facts(self) -> list[Fact]:
        return [
            Fact(
                stable_id(country, REGISTER_DATE, source),
                entity("register", country),
                REGISTER_DATE,
                entity("date", day),
                f"The register for {country} is dated {day}.",
                source,
            )
            for (country, source), day in self._dates.items()
        ]

    def _on_each_crop(self, use: LabelUse, row: Row) -> Iterator[LabelUse]:
        if EVERY in (row["crop"], row["target"]):
            if not (use.withdrawn and row["crop"] == row["target"]):
                raise RowError(f"{EVERY} withdraws a whole product: write it as both crop and target, with that status")
            yield use
            return
        mapped = self._names.crops(row["crop"])
        for crop in [self._entities.crop(row["crop"])] if mapped is None else mapped:
            targets = [target for name in names(row["target"]) for target in self._targets(name, crop)]
            renamed = mapped is not None or any(
                self._names.targets(name, crop) is not None for name in names(row["target"])
            )
            listed_as = f"{row['crop']}: {row['target']}" * renamed
            yield replace(use, crop=crop, target="; ".join(dict.fromkeys(targets)), listed_as=listed_as)
        if mapped == []:
            yield replace(use, listed_as=f"{row['crop']}: {row['target']}")

    def _targets(self, name: str, crop: str) -> list[str]:
        if (mapped := self._names.targets(name, crop)) is not None:
            return mapped
        if not (target := name_of(self._entities.find(name, "problem", crop))):
            raise RowError(f'the target "{name}" is no known problem{self._entities.suggestion(name, "problem")}')
        return [target]

    def _country(self, row: Row) -> str:
        """A laptop shows only its own country's rows, so a slip here would hide one."""
        if (key := fold(row["country"])) not in self._countries:
            for other in nearest(key, list(self._countries), 1):
                message = f'the country "{row["country"]}" is nearly "{self._countries[other]}"'
                self.doubts.append(row.fault(message, warning=True))
        return self._countries.setdefault(key, row["country"])


def _identity(use: LabelUse) -> tuple[str, str]:
    return use.country, use.registration or fold(use.product)


def _id(use: LabelUse) -> str:
    about = (use.crop, use.target, use.country, use.conditions, use.growth_stages, use.listed_as)
    return stable_id(use.product, use.registration, *about)


def _day(cell: str, column: str) -> str:
    """Only the ISO form: 03/04/2026 is another day in another country."""
    try:
        return cell and date.fromisoformat(cell.removesuffix(" 00:00:00")).isoformat()
    except ValueError:
        raise RowError(f'the {column} "{cell}" is no date; write it as 2026-12-31') from None
