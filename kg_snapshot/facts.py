"""Makes facts of triples, and lays later sources over earlier ones."""

import base64
import hashlib
from collections import Counter, defaultdict
from dataclasses import replace

import regex

from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import RELATIONS, SENTENCE_KINDS, entity, kind_of, name_of
from fieldassist.safety.pesticides import label_figure_in
from fieldassist.text import capitalised, fold, name_key
from kg_snapshot.entities import Entities, relation_of
from kg_snapshot.quantities import Units, is_quantity
from kg_snapshot.rows import EVERY, Row, RowError

# Later siblings share the last rank, so that a row put among thousands does not renumber them all.
LAST_RANK = 255
NO_CAUTION = "none"
_DOSE = regex.compile(r"\bdos(?:e|age|is)|\b(?:application|spray|use) rate|^rate$")


def stable_id(*parts: str) -> str:
    digest = hashlib.sha256(fold("\t".join(parts)).encode()).digest()
    return base64.b32encode(digest[:10])[:12].decode().lower()


class Facts:
    def __init__(self, entities: Entities) -> None:
        self.by_id: dict[str, Fact] = {}
        self.rows: dict[str, Row] = {}
        self.removed: list[Fact] = []
        self._entities = entities
        self._units = Units()
        self._order: dict[str, int] = {}
        self._earlier: dict[str, list[Fact]] = {}

    def begin_layer(self) -> None:
        """What stands now is what the next source can correct or remove."""
        self._earlier = defaultdict(list)
        for fact in self.by_id.values():
            self._earlier[fact.subject].append(fact)

    def add(self, row: Row) -> None:
        fact = self._fact(row)
        if fact.crop and kind_of(fact.subject) == "problem" and fact.relation != "affects":
            host = entity("crop", fact.crop)
            if (implied := stable_id(fact.crop, fact.subject, "affects", host)) not in self.by_id:
                wording = _wording(fact.subject, "affects", host)
                self._put(
                    Fact(
                        implied, fact.subject, "affects", host, wording, fact.source, fact.crop, reviewed=fact.reviewed
                    ),
                    row,
                )
        if row["implied"] and fact.id in self.by_id:
            return
        replaced = self._named_by(row, row["replaces"]) if row["replaces"] else []
        if fact.low is not None:  # a local figure stands in for the general one
            siblings = self._siblings(fact.subject, fact.crop, fact.relation)
            replaced += [old for old in siblings if old.low is not None and self.rows[old.id].layer < row.layer]
        twin = self.rows.get(fact.id)
        if twin and twin.layer == row.layer and twin["caution"] and row["caution"] not in ("", twin["caution"]):
            raise RowError(f"{twin.place} gives the same fact another caution; put both in one row")
        for old in [*replaced, *([self.by_id[fact.id]] if fact.id in self.by_id else [])]:
            fact = _succeeding(fact, old)
            self._order.setdefault(fact.id, self._order[old.id])
            self.by_id.pop(old.id, None)
        self._put(replace(fact, caution="") if fold(fact.caution) == NO_CAUTION else fact, row)

    def remove(self, row: Row) -> None:
        for fact in self._named_by(row, row["object"]):
            gone = [fact]
            if fact.relation == "affects":  # the problem leaves that crop, with all that is said of it there
                others = (one for facts in self._earlier.values() for one in facts if one.crop == fact.crop)
                gone += [one for one in others if fact.subject in (one.subject, one.object)]
            self.removed += [one for one in gone if self.by_id.pop(one.id, None)]

    def ranked(self) -> list[Fact]:
        seen: Counter[tuple[str, str, str]] = Counter()
        facts = sorted(self.by_id.values(), key=lambda fact: self._order[fact.id])
        for index, fact in enumerate(facts):
            siblings = fact.crop, fact.subject, fact.relation
            if rank := min(seen[siblings], LAST_RANK):
                facts[index] = self.by_id[fact.id] = replace(fact, rank=rank)
            seen[siblings] += 1
        return facts

    def _put(self, fact: Fact, row: Row) -> None:
        self.by_id[fact.id], self.rows[fact.id] = fact, row
        self._order.setdefault(fact.id, len(self._order))

    def _siblings(self, subject: str, crop: str, relation: str) -> list[Fact]:
        return [
            fact for fact in self._earlier.get(subject, ()) if fact.crop == crop and relation in (EVERY, fact.relation)
        ]

    def _named_by(self, row: Row, wanted: str) -> list[Fact]:
        """The earlier facts of the row's crop, subject and relation that have this object, text or id."""
        relation, crop = relation_of(row), self._entities.crop(row["crop"])
        if relation == "affects" and wanted != EVERY:
            crop = name_of(self._entities.find(wanted, "crop")) or crop
        if row["subject"] == EVERY and crop:
            subjects = list(self._earlier)
        else:
            subjects = self._entities.bearers(row["subject"], crop)
        siblings = [fact for subject in subjects for fact in self._siblings(subject, crop, relation)]
        bearers = self._entities.bearers(wanted, crop)
        found = [
            fact
            for fact in siblings
            if wanted.lower() in (EVERY, fact.id)
            or fact.object in bearers
            or _sentence_key(wanted) in (_sentence_key(name_of(fact.object)), _sentence_key(fact.text))
        ]
        if not found:
            there = "; ".join(f'{fact.id} "{name_of(fact.object)}"' for fact in siblings[:8])
            hint = f"there are: {there}" if there else "check the crop, the subject and the relation"
            raise RowError(f'no earlier source has "{wanted}" to {"remove" if row.removes else "replace"}; {hint}')
        return found

    def _fact(self, row: Row) -> Fact:
        relation, crop, subject = relation_of(row), self._entities.crop(row["crop"]), self._entities.subject(row)
        if EVERY in (relation, row["object"]):
            raise RowError(f"{EVERY} stands only in a row whose action is remove")
        target = self._object(row, relation, crop)
        if relation == "affects":
            if crop and crop != name_of(target):
                raise RowError(f"the row holds for {crop}, but says that the problem affects {name_of(target)}")
            crop = name_of(target)
        text = row["text"] or _wording(subject, relation, target)
        measure = kind_of(target) == "quantity"
        dosed = kind_of(subject) in ("problem", "product", "active") or _DOSE.search(relation)
        feeding = relation in ("fertiliser", "seed rate") or (measure and not row["text"] and not dosed)
        # The object of advice is shown too, where a query lists it.
        shown = f"{text} {row['caution']}" + f" {row['object']}" * (bool(row["text"]) and not measure)
        if figure := label_figure_in(shown, feeding=feeding, spraying=relation == "treated with"):
            raise RowError(
                f'"{figure}" looks like a pesticide rate or interval; those belong in a label table '
                "(and rates of seed or nutrients under the relations seed rate and fertiliser)"
            )
        low, high, unit = self._units.read(relation, name_of(target)) if measure else (None, None, "")
        about = row["source"], crop, row["part"].lower(), row["caution"], row.reviewed
        return Fact(
            stable_id(crop, subject, relation, target), subject, relation, target, text, *about, 0, low, high, unit
        )

    def _object(self, row: Row, relation: str, crop: str) -> str:
        name, entities = row["object"], self._entities
        if relation not in RELATIONS:
            if is_quantity(name):
                return entity("quantity", name)
            if name.endswith((".", "。")):
                return entity("note", name)
            return entities.find(name, crop=crop) or entities.named("thing", name, row)
        kind = RELATIONS[relation].object
        if kind in (*SENTENCE_KINDS, "quantity"):
            return entity(kind, name)
        if not name_key(name):
            raise RowError(f'"{name}" is no name')
        if kind == "crop":
            return entity("crop", entities.crop(name))
        return (kind == "carrier" and entities.find(name, "problem")) or entities.named(kind, name, row, crop)


def _succeeding(new: Fact, old: Fact) -> Fact:
    """A blank never drops a caution. Its author did not see that caution, so cannot have reviewed it."""
    if old.caution and not new.caution:
        new = replace(new, caution=old.caution, reviewed=new.reviewed and old.reviewed)
    return replace(new, part=new.part or old.part)


def _sentence_key(sentence: str) -> str:
    return fold(sentence).rstrip(".。")


def _wording(subject: str, relation: str, target: str) -> str:
    own = "{object}" if kind_of(target) == "note" else "{subject}, {relation}: {object}."
    wording = RELATIONS[relation].wording if relation in RELATIONS else own
    return wording.format(subject=capitalised(name_of(subject)), relation=relation, object=name_of(target))
