"""The one place that speaks Cypher to Kùzu. Values always travel as parameters."""

import csv
import functools
import itertools
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any, cast

import kuzu

from fieldassist.files import native_path
from fieldassist.knowledge.plans import Match, Plan
from fieldassist.knowledge.products import Product, search_keys
from fieldassist.knowledge.records import Fact, LabelUse
from fieldassist.knowledge.schema import RELATIONS, entity, kind_of

HUB_LIMIT = 64
_COLUMN_TYPES: dict[Any, str] = {str: "STRING", bool: "BOOLEAN", int: "INT64", float | None: "DOUBLE"}
_BOUNDS = {
    "lt": "{f}.low < {v}",
    "le": "{f}.low <= {v}",
    "gt": "{f}.high > {v}",
    "ge": "{f}.high >= {v}",
    "eq": "{f}.low <= {v} AND {f}.high >= {v}",
}


def _database(path: Path, *, read_only: bool, size: int) -> kuzu.Database:
    # By default Kùzu maps 8 TB and takes most of the memory. A COPY or a join fails where the pool is too small for it.
    pool = 2**28 + size if read_only else 2**30 + 5 * size
    return kuzu.Database(str(native_path(path)), read_only=read_only, buffer_pool_size=pool, max_db_size=2**35)


def create(path: Path, facts: Iterable[Fact], labels: Iterable[LabelUse]) -> None:
    fact_row, label_row = (attrgetter(*(field.name for field in fields(kind))) for kind in (Fact, LabelUse))
    # A join reads the edges of whole blocks of nodes, so each crop's entities are stored together.
    ends: dict[str, str] = {}

    def edges() -> Iterator[Sequence[object]]:
        for fact in facts:
            ends.setdefault(fact.subject, fact.crop)
            ends.setdefault(fact.object, "" if kind_of(fact.object) == "crop" else fact.crop)
            yield fact.subject, fact.object, *fact_row(fact)

    with tempfile.TemporaryDirectory() as scratch:
        edge_file = _written(Path(scratch, "facts.csv"), edges())
        nodes = ((end, kind_of(end)) for end in sorted(ends, key=ends.__getitem__))
        files = {
            "Entity": _written(Path(scratch, "entities.csv"), nodes),
            "Fact": edge_file,
            "LabelUse": _written(Path(scratch, "labels.csv"), ((*label_row(use), search_keys(use)) for use in labels)),
        }
        ends.clear()
        size = max(file.stat().st_size for file in files.values())
        with _database(path, read_only=False, size=size) as database, kuzu.Connection(database) as connection:
            connection.execute("CREATE NODE TABLE Entity(id STRING, kind STRING, PRIMARY KEY(id))")
            connection.execute(f"CREATE REL TABLE Fact(FROM Entity TO Entity, {_columns(Fact)})")
            connection.execute(f"CREATE NODE TABLE LabelUse({_columns(LabelUse)}, search_keys STRING, PRIMARY KEY(id))")
            for table, file in files.items():
                # COPY takes no parameter.
                literal = native_path(file).as_posix().replace("\\", "\\\\").replace("'", "\\'")
                connection.execute(f"""COPY {table} FROM '{literal}' (header=false, auto_detect=false, escape='"')""")


def _columns(record: Any) -> str:
    return ", ".join(f"`{field.name}` {_COLUMN_TYPES[field.type]}" for field in fields(record))


def _written(path: Path, rows: Iterable[Sequence[object]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
    return path


def _present(row: dict[str, Any]) -> dict[str, Any]:
    """Kùzu stores a blank as NULL, and adds keys of its own."""
    return {key: value for key, value in row.items() if value is not None and not key.startswith("_")}


def _holds(fact: str) -> str:
    return f"({fact}.crop IS NULL OR {fact}.crop = $crop)"


class Graph:
    def __init__(self, path: Path) -> None:
        self._database = _database(path, read_only=True, size=path.stat().st_size)
        # These read a whole table, which never changes.
        self._far_ends = functools.cache(self._read_far_ends)
        self.has_relation = functools.cache(self._has_relation)
        self.label_uses = functools.lru_cache(8)(self._label_uses)
        self.label_rows = functools.lru_cache(64)(self._label_rows)
        self.attributes = functools.cache(self._attributes)

    def close(self) -> None:
        self._database.close()

    def facts(self, subject: str, crop: str) -> list[Fact]:
        """What holds for the subject on this crop, or on any."""
        query = f"MATCH (:Entity {{id: $subject}})-[f:Fact]->() WHERE {_holds('f')} RETURN f"
        return self._facts(f"{query} ORDER BY f.rank, f.id LIMIT {4 * HUB_LIMIT}", subject=subject, crop=crop)

    def facts_of(self, subject: str, relation: str) -> list[Fact]:
        query = "MATCH (:Entity {id: $subject})-[f:Fact]->() WHERE f.relation = $relation RETURN f"
        return self._facts(query, subject=subject, relation=relation)

    def facts_into(self, target: str, relation: str, kind: str = "") -> list[Fact]:
        """With `kind`, only from subjects of that kind."""
        query = """MATCH ()-[f:Fact]->(:Entity {id: $target})
            WHERE f.relation = $relation AND left(f.subject, size($kind)) = $kind RETURN f"""
        return self._facts(query, target=target, relation=relation, kind=kind and f"{kind}:")

    def onward(self, subject: str, crop: str, via: Sequence[str], then: Sequence[str]) -> list[tuple[Fact, Fact]]:
        """Paths of two hops, each hop holding for this crop. A hop at a time: look-ups by key do not slow with size."""
        query = (
            f"MATCH (:Entity {{id: $subject}})-[f:Fact]->() WHERE f.relation IN $relations AND {_holds('f')} RETURN f"
        )
        kinds = {RELATIONS[relation].subject if relation in RELATIONS else "thing" for relation in then}
        paths = [
            (first, second)
            for first in self._facts(query, subject=subject, crop=crop, relations=list(via))[:HUB_LIMIT]
            if first.object != subject and kinds & {"thing", kind_of(first.object)}
            for second in self._facts(query, subject=first.object, crop=crop, relations=list(then))
        ]
        return sorted(paths, key=lambda path: (path[1].rank, path[1].id))[:HUB_LIMIT]

    def problem_facts(self, crop: str, relations: Sequence[str]) -> list[Fact]:
        """These relations of every problem of the crop."""
        return self._facts(
            f"""MATCH (:Entity {{id: $host}})<-[a:Fact]-(p:Entity) WHERE a.relation = 'affects'
            WITH DISTINCT p MATCH (p)-[f:Fact]->() WHERE f.relation IN $relations AND {_holds("f")} RETURN f""",
            host=entity("crop", crop),
            crop=crop,
            relations=list(relations),
        )

    def _label_uses(self, country: str, crop: str, target: str = "") -> list[LabelUse]:
        """All that are not withdrawn."""
        test = "u.crop = $crop AND NOT u.withdrawn AND u.country = $country"
        if not target:
            return self._uses(test, country=country, crop=crop)
        uses = self._uses(f"{test} AND contains(u.target, $target)", country=country, crop=crop, target=target)
        return [use for use in uses if target in use.targets]

    def _label_rows(self, *keys: str) -> list[LabelUse]:
        """Those with a name, registration or active that has one of these keys."""
        test = " OR ".join(f"contains(u.search_keys, $key{n})" for n in range(len(keys)))
        return self._uses(test, **{f"key{n}": f"|{key}|" for n, key in enumerate(keys)})

    def label_use(self, use_id: str) -> list[LabelUse]:
        return self._uses("u.id = $id", id=use_id)

    def label_countries(self) -> list[str]:
        return sorted(country for (country,) in self._rows("MATCH (u:LabelUse) RETURN DISTINCT u.country", {}))

    def products(self, country: str, start: str, limit: int) -> list[Product]:
        query = f"""MATCH (u:LabelUse) WHERE contains(u.search_keys, $start) AND u.country = $country
            RETURN u.product AS name, u.registration AS number, u.actives, min(u.withdrawn) AS withdrawn
            ORDER BY withdrawn, name, number LIMIT {int(limit)}"""
        rows = self._rows(query, {"start": f"|{start}", "country": country})
        return [Product(*(cell or "" for cell in row[:3])) for row in rows]

    def product_outlines(self, country: str) -> list[LabelUse]:
        """Of the rows that are not withdrawn, only what names a product or can bar it."""
        query = """MATCH (u:LabelUse) WHERE NOT u.withdrawn AND u.country = $country
            RETURN DISTINCT u.product, u.other_names, u.actives, u.last_day"""
        return [
            LabelUse(
                "", name, "", "", country, "", other_names=others or "", actives=actives or "", last_day=last or ""
            )
            for name, others, actives, last in self._rows(query, {"country": country})
        ]

    def _uses(self, test: str, **parameters: object) -> list[LabelUse]:
        columns = ", ".join(f"u.`{field.name}`" for field in fields(LabelUse))
        rows = self._rows(f"MATCH (u:LabelUse) WHERE {test} RETURN {columns}", parameters)
        filled: list[list[Any]] = [["" if cell is None else cell for cell in row] for row in rows]
        uses = (LabelUse(*row) for row in filled)
        return sorted(uses, key=attrgetter("product", "registration", "crop", "target", "id"))

    def connections(self, kind: str, others: Sequence[str]) -> list[tuple[str, bool]]:
        """The relations between entities of this kind and any of the others, and whether they point inward."""
        return self._relations(kind, set(map(kind_of, others)), set(others))

    def relations_between(self, kind: str, other_kinds: Sequence[str]) -> list[tuple[str, bool]]:
        return self._relations(kind, set(other_kinds))

    def _relations(self, kind: str, kinds: set[str], others: set[str] | None = None) -> list[tuple[str, bool]]:
        found = {
            (inward, relation)
            for inward, other_kind in itertools.product((False, True), kinds)
            for (near_kind, relation), ends in self._far_ends(other_kind, inward).items()
            if near_kind == kind and (others is None or not others.isdisjoint(ends))
        }
        return [(relation, inward) for inward, relation in sorted(found)]

    def _read_far_ends(self, kind: str, inward: bool) -> dict[tuple[str, str], set[str]]:
        """The entities of this kind, by the kind and the relation that lead to them."""
        arrow, near = ("-[f:Fact]->", "object") if inward else ("<-[f:Fact]-", "subject")
        query = f"""MATCH (o:Entity){arrow}() WHERE o.kind = $kind
            RETURN DISTINCT split_part(f.{near}, ':', 1), f.relation, o.id"""
        ends = defaultdict(set)
        for near_kind, relation, end in self._rows(query, {"kind": kind}):
            ends[near_kind, relation].add(end)
        return ends

    def _has_relation(self, relation: str) -> bool:
        return bool(self._rows("MATCH ()-[f:Fact]->() WHERE f.relation = $name RETURN 1 LIMIT 1", {"name": relation}))

    def _attributes(self, kind: str) -> dict[str, str]:
        """The numeric relations of this kind, with their units."""
        query = """MATCH (x:Entity)-[f:Fact]->() WHERE x.kind = $kind AND f.low IS NOT NULL
            RETURN DISTINCT f.relation AS relation, f.unit ORDER BY relation"""
        return {relation: unit or "" for relation, unit in self._rows(query, {"kind": kind})}

    def execute(self, plan: Plan) -> list[Match]:
        query, parameters = compile_plan(plan)
        found: dict[str, Match] = {}
        for target, *facts in self._rows(query, parameters):
            found.setdefault(target, Match(target, tuple(Fact(**_present(fact)) for fact in facts)))
        matches = list(found.values())
        if not plan.ranked_by or len(matches) <= plan.top:
            return matches
        value = attrgetter("low" if plan.operation == "lowest" else "high")
        cut = value(matches[plan.top - 1].facts[-1])
        return matches[: plan.top] + [tie for tie in matches[plan.top :] if value(tie.facts[-1]) == cut]

    def _facts(self, query: str, **parameters: object) -> list[Fact]:
        return sorted((Fact(**_present(fact)) for (fact,) in self._rows(query, parameters)), key=attrgetter("order"))

    def _rows(self, query: str, parameters: dict[str, Any]) -> list[list[Any]]:
        # A connection keeps every statement that it has prepared, so a lasting one would grow with each question.
        with (
            kuzu.Connection(self._database, num_threads=1) as connection,
            cast(kuzu.QueryResult, connection.execute(query, parameters)) as result,
        ):
            return cast(list[list[Any]], result.get_all())


def compile_plan(plan: Plan) -> tuple[str, dict[str, Any]]:
    """The query's text depends on the plan's shape alone."""
    parameters: dict[str, Any] = {"kind": plan.kind}
    clauses = ["MATCH (x:Entity) WHERE x.kind = $kind"]
    exclusions: list[str] = []
    facts: list[str] = []

    def match(relation: str, test: str, value: object = None, *, inward: bool = False, negated: bool = False) -> None:
        n = len(facts) + len(exclusions)
        parameters[f"r{n}"] = relation
        tests = [f"f{n}.relation = $r{n}", test.format(f=f"f{n}", o=f"o{n}", v=f"$v{n}")]
        if value is not None:
            parameters[f"v{n}"] = value
        if plan.crop:
            parameters["crop"] = plan.crop
            tests.append(_holds(f"f{n}"))
        arrow = f"<-[f{n}:Fact]-" if inward else f"-[f{n}:Fact]->"
        clause = f"MATCH (x){arrow}(o{n}:Entity) WHERE {' AND '.join(tests)}"
        if negated:
            exclusions.append(f"NOT EXISTS {{ {clause} }}")
        else:
            clauses.append(clause)
            facts.append(f"f{n}")

    for link in plan.links:
        # One entity is looked up by its key. A list is tested on the edges, which are fewer than all entities.
        listed = "{f}.subject IN {v}" if link.inward else "{f}.object IN {v}"
        test, value = ("{o}.id = {v}", link.entities[0]) if len(link.entities) == 1 else (listed, list(link.entities))
        match(link.relation, test, value, inward=link.inward, negated=link.negated)
    for bound in plan.bounds:
        match(bound.relation, _BOUNDS[bound.comparison], float(bound.value))
    order = ["x.id", *(f"{fact}.id" for fact in facts)]
    if plan.ranked_by:
        match(plan.ranked_by, "{f}.low IS NOT NULL")
        order.insert(0, f"{facts[-1]}.low" if plan.operation == "lowest" else f"{facts[-1]}.high DESC")
    same_crop = [
        f"({a}.crop IS NULL OR {b}.crop IS NULL OR {a}.crop = {b}.crop)"
        for a, b in itertools.combinations(facts if plan.kind == "problem" else [], 2)
    ]
    if same_crop or exclusions:
        clauses.append(f"WITH {', '.join(['x', *facts])} WHERE {' AND '.join(same_crop + exclusions)}")
    clauses.append(f"RETURN {', '.join(['x.id', *facts])} ORDER BY {', '.join(order)}")
    return "\n".join(clauses), parameters
