"""Makes label uses of the rows of label tables."""

import regex

from fieldassist.knowledge.lexicon import nearest
from fieldassist.knowledge.records import LabelUse
from fieldassist.knowledge.schema import name_of
from fieldassist.text import fold
from kg_snapshot.entities import Entities
from kg_snapshot.facts import stable_id
from kg_snapshot.layouts import MEASURED
from kg_snapshot.quantities import doubt_about
from kg_snapshot.rows import Fault, Row, RowError
from kg_snapshot.wide import names

_NUMBERS = regex.compile(r"\d+")
_AS_TYPED = {
    regex.sub("[ -]", "_", column): column for column in ("source", "registration", "actives", *MEASURED, "conditions")
}


class Labels:
    def __init__(self, entities: Entities) -> None:
        self.by_id: dict[str, LabelUse] = {}
        self.rows: dict[str, Row] = {}
        self.doubts: list[Fault] = []
        self._entities = entities
        self._countries: dict[str, str] = {}

    def add(self, row: Row) -> None:
        """A later source's row replaces an earlier one whole: blank means not stated, so nothing is inherited."""
        entities, crop = self._entities, self._entities.crop(row["crop"])
        if not (target := name_of(entities.find(row["target"], "problem", crop))):
            hint = entities.suggestion(row["target"], "problem")
            raise RowError(f'the target "{row["target"]}" is no known problem{hint}')
        product = row["product"]
        use_id = stable_id(product, row["registration"], crop, target, row["country"], row["conditions"])
        earlier = self.rows.get(use_id)
        if row.removes:
            if not (earlier and self.by_id.pop(use_id, None)):
                raise RowError("no earlier source has this product, registration, crop, target, country and conditions")
            return
        doubts = [doubt_about(column, row[column]) for column in MEASURED if row[column]]
        self.doubts += [row.fault(doubt, warning=True) for doubt in doubts if doubt]
        known = name_of(entities.named("product", product, row))
        if _NUMBERS.findall(known) != _NUMBERS.findall(product):  # 1.8 EC and 18 EC
            self.doubts.append(row.fault(f'a question cannot tell "{product}" from "{known}"', warning=True))
        for active in names(row["actives"]):
            entities.named("active", active, row)
        use = LabelUse(
            use_id,
            known if fold(known) == fold(product) else product,
            crop,
            target,
            self._country(row),
            reviewed=row.reviewed,
            **{field: row[column] for field, column in _AS_TYPED.items()},
        )
        if earlier and earlier.layer == row.layer and use_id in self.by_id:
            if any(earlier[column] != row[column] for column in ("actives", *MEASURED)):
                raise RowError(f"{earlier.place} gives other figures for the same product, crop, target and conditions")
            return
        self.by_id[use_id], self.rows[use_id] = use, row

    def _country(self, row: Row) -> str:
        """A laptop shows only its own country's rows, so a slip here would hide one."""
        if (key := fold(row["country"])) not in self._countries:
            for other in nearest(key, list(self._countries), 1):
                message = f'the country "{row["country"]}" is nearly "{self._countries[other]}"'
                self.doubts.append(row.fault(message, warning=True))
        return self._countries.setdefault(key, row["country"])
