"""Faults that no single row shows: names that lead nowhere, and names that are nearly the same."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import regex
from rapidfuzz.distance import OSA

from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import BANNED, RELATIONS, entity, kind_of, name_of
from fieldassist.text import base_forms, fold, name_key
from kg_snapshot.entities import ALIAS, DISTINCT, Entities, relation_of
from kg_snapshot.facts import Facts
from kg_snapshot.labels import Labels
from kg_snapshot.registers.ephy_tables import TABLE
from kg_snapshot.rows import Fault, Row
from kg_snapshot.sources import STARTER

SHORTEST_CHECKED = 5  # in shorter names, and in scripts without letters, one change makes another word
MOST_COMPARED = 100
_BAN = regex.compile(r"\b(?:ban|ban+ed|prohibited)\b")
_LETTERS = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}]+")


class Audit:
    def __init__(self, entities: Entities, facts: Facts, labels: Labels) -> None:
        self._entities, self._facts, self._labels = entities, facts, labels
        self._hosts = defaultdict(set)
        for fact in facts.by_id.values():
            if fact.relation == "affects":
                self._hosts[fact.subject].add(fact.crop)
        origins = {row.origin for row in entities.first_rows.values()}
        own = {origin for origin in origins if not origin.file.is_relative_to(STARTER)}
        self._new = {found: row for found, row in entities.first_rows.items() if row.origin in own and not row[TABLE]}

    def dangling(self) -> Iterator[Fault]:
        subjects = {fact.subject for fact in self._facts.by_id.values()}
        objects = {fact.object for fact in self._facts.by_id.values()}
        removed = {fact.subject for fact in self._facts.removed}
        for found, row in self._new.items():
            name, kind = name_of(found), kind_of(found)
            if kind not in ("problem", "thing") or found in self._hosts or found in removed:
                continue
            if found in subjects:
                if kind == "problem":
                    yield row.fault(f'"{name}" affects no crop, so no question reaches it; name its crop', warning=True)
            elif (kind == "problem" and found in objects) or (relation_of(row) == ALIAS and found not in objects):
                hint = self._entities.suggestion(name, "problem") or self._entities.suggestion(name, "crop")
                yield row.fault(
                    f'no row describes "{name}"{hint}; correct it, or add a row such as: {name}, affects, CROP'
                )
        for use in self._labels.by_id.values():
            for target in use.targets:
                if use.crop not in self._hosts.get(entity("problem", target), ()):
                    message = f"no row says that {target} affects {use.crop}, so a question about it will not find this"
                    yield self._labels.rows[use.id].fault(message, warning=True)

    def near_duplicates(self, distinctions: Sequence[Row]) -> Iterator[Fault]:
        """A fault where a slip would hide the row from a crop or problem that an earlier source has, else a warning."""
        apart = {frozenset([name_key(row["subject"]), name_key(row["object"])]) for row in distinctions}
        first_rows, worst = self._entities.first_rows, dict[str, tuple[bool, str]]()
        for new, old in self._near_pairs():
            hosts = self._hosts.get(new, set()) & self._hosts.get(old.entity, set())
            pairs = {frozenset(map(name_key, (name_of(new), one))) for one in (old.name, name_of(old.entity))}
            if not pairs & apart and (not old.crop or old.crop in hosts):
                covered = first_rows[old.entity].layer < first_rows[new].layer
                found = covered and bool(hosts or kind_of(new) == "crop"), old.name
                worst[new] = max(found, worst.get(new, found))
        for new, (harmful, other) in worst.items():
            name = name_of(new)
            message = (
                f'"{name}" is nearly "{other}"; correct it or, if they differ, add the row: {name}, {DISTINCT}, {other}'
            )
            yield first_rows[new].fault(message, warning=not harmful)

    def _near_pairs(self) -> Iterator[tuple[str, Name]]:
        """Each new entity, with the names near its own that belong to entities before it."""
        kinds = set(map(kind_of, self._new)) - {"thing", "product"}  # sister products differ by one letter
        first_rows = self._entities.first_rows
        places = {found: (row.layer, row.line, found) for found, row in first_rows.items()}
        alike: dict[int, list[Name]] = defaultdict(list)
        for name in sorted(
            (name for name in self._entities.names if name.entity in places), key=lambda name: places[name.entity]
        ):
            if (kind := kind_of(name.entity)) in kinds:
                shelves = [alike[hash((kind, shape))] for shape in _shapes(name.name)]
                if name.entity in self._new and name.name == name_of(name.entity):
                    others = {
                        other for shelf in shelves for other in shelf[:MOST_COMPARED] if other.entity != name.entity
                    }
                    yield from ((name.entity, other) for other in others if _is_near(name.name, other.name))
                for shelf in shelves:
                    shelf.append(name)

    def failed_bans(self) -> Iterator[Fault]:
        for found, row in self._new.items():
            if kind_of(found) == "group" and (_BAN.search(fold(found)) or _is_near(name_of(found), name_of(BANNED))):
                yield row.fault(f'"{name_of(found)}" bans nothing; a ban is written: ACTIVE, is a, {name_of(BANNED)}')

    def doubtful_relations(self) -> Iterator[Fault]:
        """IT's own relations take any object, so a slip in one would pass unseen."""
        firsts: dict[tuple[str, bool], Row] = {}
        for fact in self._facts.by_id.values():
            if fact.relation not in RELATIONS:
                firsts.setdefault((fact.relation, fact.low is not None), self._facts.rows[fact.id])
        for (relation, numeric), row in firsts.items():
            for core in (*RELATIONS, ALIAS):
                if _is_near(relation, core):
                    yield row.fault(f'the relation "{relation}" is nearly "{core}"; correct it, or choose another name')
            if not numeric and (relation, True) in firsts:
                message = f'other rows give {relation} as a number, so comparisons will miss "{row["object"]}"'
                yield row.fault(message, warning=True)


def _word_set(name: str) -> str:
    return " ".join(sorted(form for form in base_forms(name) if form != "disease"))


def _shapes(name: str) -> set[str]:
    """Near names share one of these, so no name is compared with all the others."""
    key = name_key(name)
    checked = SHORTEST_CHECKED <= len(key) <= 60 and _LETTERS.fullmatch(key)
    return {key, _word_set(name), *(key[:at] + key[at + 1 :] for at in range(1, len(key)))} if checked else set()


def _is_near(name: str, other: str) -> bool:
    """One slip after the first letter ("brown rot" is no "crown rot"), or the same words in another order."""
    key, other_key = name_key(name), name_key(other)
    slip = key[:1] == other_key[:1] and OSA.distance(key, other_key) == 1
    return max(len(key), len(other_key)) >= SHORTEST_CHECKED and (slip or _word_set(name) == _word_set(other))
