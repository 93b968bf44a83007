"""Turns source rows into a snapshot's tables, and finds every fault on the way."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import regex

from fieldassist.errors import FieldassistError
from fieldassist.knowledge.records import Fact, LabelUse, Name, Tables
from fieldassist.knowledge.schema import RELATIONS, SENTENCE_KINDS, entity, kind_of, name_of
from fieldassist.safety.pesticides import label_figure_in
from fieldassist.text import capitalised, fold
from kg_snapshot.entities import Entities, RowError, declares_kind, relation_of
from kg_snapshot.sources import Fault, Row, read_sources

_NUMBER = r"-?\d+(?:\.\d+)?"
_QUANTITY = regex.compile(rf"({_NUMBER})(?: ?(?:-|–|to) ?({_NUMBER}))? ?((?:[^\d\s,.-]\S*)?)")
_REVIEWED = {"": False, "no": False, "false": False, "yes": True, "true": True}
_MEASURED = ("rate", "pre-harvest interval", "re-entry interval")


class SourceError(FieldassistError):
    def __init__(self, faults: Sequence[Fault]) -> None:
        self.faults = sorted(faults, key=lambda fault: (fault.file, fault.line))
        super().__init__("\n".join([*map(str, self.faults), f"{len(faults)} to mend."]))


def compile_sources(sources: Sequence[Path]) -> Tables:
    """A later row replaces an earlier one of the same crop, subject, relation and object."""
    read = list(read_sources(sources))
    rows = [row for row in read if isinstance(row, Row)]
    compiler = _Compiler()
    faults = [fault for fault in read if isinstance(fault, Fault)]
    faults += compiler.entities.declare([row for row in rows if not row["product"]])
    # Labels last, since their targets must be known problems.
    for row in sorted(rows, key=lambda row: bool(row["product"])):
        try:
            compiler.add(row)
        except RowError as error:
            faults.append(row.fault(str(error)))
    if faults:
        raise SourceError(faults)
    return compiler.tables()


def stable_id(*parts: str) -> str:
    digest = hashlib.sha256(fold("\t".join(parts)).encode()).digest()
    return base64.b32encode(digest)[:12].decode().lower()


class _Compiler:
    def __init__(self) -> None:
        self.entities = Entities()
        self._facts: dict[str, Fact] = {}
        self._labels: dict[str, LabelUse] = {}
        self._units: dict[str, str] = {}

    def add(self, row: Row) -> None:
        if row["product"]:
            self._add_label(row)
        elif relation_of(row) != "alias" and not declares_kind(row):
            self._add_fact(row)

    def tables(self) -> Tables:
        causes = [fact for fact in self._facts.values() if fact.relation == "caused by"]
        latin = [Name(name_of(fact.object), fact.subject, fact.crop) for fact in causes]
        names = list(dict.fromkeys([*self.entities.names, *latin]))
        return Tables(list(_ranked(self._facts.values())), names, list(self._labels.values()))

    def _add_fact(self, row: Row) -> None:
        relation, crop, subject = (
            relation_of(row),
            self.entities.crop(row["crop"]),
            self.entities.subject(row),
        )
        target = self._object(row, relation, crop)
        if relation == "affects":
            crop = name_of(target)
        text = row["text"] or _wording(subject, relation, target)
        feeding = relation in ("fertiliser", "seed rate") or (kind_of(target) == "quantity" and not row["text"])
        if figure := label_figure_in(f"{text} {row['caution']}", feeding=feeding):
            raise RowError(f'"{figure}" looks like a pesticide rate or interval; those belong in a label table')
        fact = Fact(stable_id(crop, subject, relation, target), subject, relation, target, text, row["source"], crop)
        fact = replace(fact, part=row["part"].lower(), caution=row["caution"], reviewed=_reviewed(row))
        if kind_of(target) == "quantity":
            fact = self._with_range(fact)
        if crop and kind_of(subject) == "problem" and relation != "affects":
            host = entity("crop", crop)
            implied = stable_id(crop, subject, "affects", host)
            wording = _wording(subject, "affects", host)
            self._facts.setdefault(
                implied,
                Fact(implied, subject, "affects", host, wording, fact.source, crop, reviewed=fact.reviewed),
            )
        self._facts[fact.id] = fact

    def _object(self, row: Row, relation: str, crop: str) -> str:
        name, entities = row["object"], self.entities
        if relation not in RELATIONS:
            if _QUANTITY.fullmatch(name):
                return entity("quantity", name)
            if regex.match(r"\d+,\d", name):
                raise RowError(f'"{name}" is ambiguous; write numbers as 1500 or 1.5')
            is_sentence = name.endswith((".", "。"))
            return (
                entity("note", name) if is_sentence else entities.find(name, crop=crop) or entities.named("thing", name)
            )
        kind = RELATIONS[relation].object
        if kind in (*SENTENCE_KINDS, "quantity"):
            return entity(kind, name)
        if kind == "crop":
            return entity("crop", entities.crop(name))
        return (kind == "carrier" and entities.find(name, "problem")) or entities.named(kind, name, crop)

    def _with_range(self, fact: Fact) -> Fact:
        if not (found := _QUANTITY.fullmatch(name_of(fact.object))):
            raise RowError(f'"{name_of(fact.object)}" is no number or range, such as 5.5 or "90-120 days"')
        low, high, unit = float(found[1]), float(found[2] or found[1]), found[3]
        if low > high:
            raise RowError(f'the range "{name_of(fact.object)}" runs backwards')
        usual = self._units.setdefault(fact.relation, unit)
        if fold(unit) != fold(usual):
            raise RowError(f'other rows give {fact.relation} in "{usual}", but this one in "{unit}"')
        return replace(fact, low=low, high=high, unit=usual)

    def _add_label(self, row: Row) -> None:
        crop = self.entities.crop(row["crop"])
        if not (target := self.entities.find(row["target"], "problem", crop)):
            raise RowError(f'the target "{row["target"]}" is no known problem')
        for column in _MEASURED:
            if regex.fullmatch(r"[\d\s.,–-]+", row[column]):
                raise RowError(f'the {column} "{row[column]}" has no unit; leave it blank if it is not stated')
        self.entities.named("product", row["product"])
        for active in filter(None, map(str.strip, row["actives"].split(";"))):
            self.entities.named("active", active)
        cells = {regex.sub("[ -]", "_", column): cell for column, cell in row.cells.items() if column}
        cells |= {"crop": crop, "target": name_of(target)}
        cells.pop("reviewed", None)
        identity = ("product", "registration", "crop", "target", "country", "conditions")
        use = LabelUse(stable_id(*(cells.get(column, "") for column in identity)), reviewed=_reviewed(row), **cells)
        if self._labels.setdefault(use.id, use) != use:
            raise RowError("an earlier row gives other figures for the same product, crop, target and conditions")


def _wording(subject: str, relation: str, target: str) -> str:
    own = "{object}" if kind_of(target) == "note" else "{subject}, {relation}: {object}."
    wording = RELATIONS[relation].wording if relation in RELATIONS else own
    return wording.format(subject=capitalised(name_of(subject)), relation=relation, object=name_of(target))


def _reviewed(row: Row) -> bool:
    if row["reviewed"].lower() not in _REVIEWED:
        raise RowError(f'reviewed must be yes, no or blank, not "{row["reviewed"]}"')
    return _REVIEWED[row["reviewed"].lower()]


def _ranked(facts: Iterable[Fact]) -> Iterable[Fact]:
    seen: Counter[tuple[str, str, str]] = Counter()
    for fact in facts:
        siblings = fact.crop, fact.subject, fact.relation
        yield replace(fact, rank=seen[siblings])
        seen[siblings] += 1
