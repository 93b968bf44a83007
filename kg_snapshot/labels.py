"""Makes label uses of the rows of label tables."""

from fieldassist.knowledge.records import LabelUse
from fieldassist.knowledge.schema import name_of
from kg_snapshot.entities import Entities
from kg_snapshot.facts import stable_id
from kg_snapshot.layouts import MEASURED
from kg_snapshot.quantities import doubt_about
from kg_snapshot.rows import Fault, Row, RowError
from kg_snapshot.wide import names


class Labels:
    def __init__(self, entities: Entities) -> None:
        self.by_id: dict[str, LabelUse] = {}
        self.rows: dict[str, Row] = {}
        self.doubts: list[Fault] = []
        self._entities = entities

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
        entities.named("product", product, row)
        for active in names(row["actives"]):
            entities.named("active", active, row)
        stated = (row[column] for column in ("country", "source", "registration", "actives", *MEASURED, "conditions"))
        country, source, registration, actives, rate, harvest, entry, conditions = stated
        use = LabelUse(
            use_id, product, crop, target, country, source, registration, actives, rate, harvest, entry, conditions,
            row.reviewed,
        )  # fmt: skip
        if earlier and earlier.layer == row.layer and use_id in self.by_id:
            if any(earlier[column] != row[column] for column in ("actives", *MEASURED)):
                raise RowError(f"{earlier.place} gives other figures for the same product, crop, target and conditions")
            return
        self.by_id[use_id], self.rows[use_id] = use, row
