"""Turns sources into a snapshot's tables, and finds every fault on the way."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from fieldassist.knowledge.records import Fact, Name, Tables
from fieldassist.knowledge.schema import RELATIONS, entity, name_of
from kg_snapshot.audit import Audit
from kg_snapshot.entities import ALIAS, DISTINCT, Entities, declares_kind, each, relation_of
from kg_snapshot.facts import Facts
from kg_snapshot.labels import Labels
from kg_snapshot.layouts import NAMES
from kg_snapshot.mapping import Mapping
from kg_snapshot.registers import ephy
from kg_snapshot.registers.ephy_tables import TABLE
from kg_snapshot.registers.names import RegisterNames
from kg_snapshot.rows import Fault, Origin, Row, SourceError, in_order
from kg_snapshot.sources import read_sources, read_table

_UNSPACED_NAME = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{2,}")


def compile_sources(sources: Sequence[Path], mappings: Sequence[Mapping] = ()) -> Tables:
    """Each source is laid over those before it. Raises a SourceError that holds every fault."""
    return compile_with_warnings(sources, mappings)[0]


def compile_with_warnings(sources: Sequence[Path], mappings: Sequence[Mapping] = ()) -> tuple[Tables, list[Fault]]:
    read = list(read_sources(sources, mappings))
    faults = [fault for fault in read if isinstance(fault, Fault)]
    every = [row for row in read if isinstance(row, Row)]
    rows = [row for row in every if not (row[TABLE] or row["register name"])]
    entities = Entities()
    facts = Facts(entities)
    faults += entities.declare(rows)
    triples = [row for row in rows if not row["product"]]
    for _, layer in itertools.groupby(triples, lambda row: row.layer):
        facts.begin_layer()
        stated = [row for row in layer if relation_of(row) not in (ALIAS, DISTINCT)]
        faults += each((row for row in stated if row.removes), facts.remove)
        # The core's relations first, since they tell the kind of each name that IT's own ones use.
        added = [row for row in stated if not (row.removes or declares_kind(row))]
        faults += each(sorted(added, key=lambda row: relation_of(row) not in RELATIONS), facts.add)
    names = RegisterNames(entities, facts.by_id.values())
    labels = Labels(entities, names)
    faults += _add_registers(every, names, labels)
    audit = Audit(entities, facts, labels)
    faults += [*labels.doubts, *audit.dangling(), *audit.failed_bans(), *audit.doubtful_relations()]
    faults += audit.near_duplicates([row for row in triples if relation_of(row) == DISTINCT])
    if not (faults or facts.by_id or labels.by_id):
        faults += [Fault(Origin(source), 0, "this holds no facts") for source in sources]
    if not all(fault.warning for fault in faults):
        raise SourceError(faults)
    ranked = facts.ranked()
    return Tables(ranked + labels.date_facts(), _names(entities, ranked, facts.removed), labels.uses()), in_order(
        faults
    )


def _add_registers(rows: Sequence[Row], names: RegisterNames, labels: Labels) -> Iterator[Fault]:
    """E-Phy's tables count as one source, which any label table is laid over."""
    french = [row for row in rows if row[TABLE]]
    for row in read_table(ephy.NAMES, NAMES) if french else ():
        assert isinstance(row, Row)
        names.add(row, built_in=True)
    yield from each((row for row in rows if row["register name"]), names.add)
    if french:
        yield from ephy.Ephy(french, names, labels).add_all()
    uses = [row for row in rows if row["product"] and not row[TABLE]]
    yield from each(sorted(uses, key=lambda row: (row.layer, not row.removes)), labels.add)
    yield from labels.failed_withdrawals()


def _names(entities: Entities, facts: Sequence[Fact], removed: Sequence[Fact]) -> list[Name]:
    hosted = {(fact.subject, fact.crop) for fact in facts if fact.relation == "affects"}
    gone = {(fact.subject, fact.crop) for fact in removed if fact.relation == "affects"} - hosted
    if gone:
        mentioned = {end for fact in facts for end in (fact.subject, fact.object)}
        gone |= {(problem, "") for problem, _ in gone if problem not in mentioned}
    stated = [name for name in entities.names if (name.entity, name.crop) not in gone]
    latin = [Name(name_of(fact.object), fact.subject, fact.crop) for fact in facts if fact.relation == "caused by"]
    return list(dict.fromkeys([*stated, *latin, *_without_crop(stated, sorted(hosted), entities)]))


def _without_crop(names: Sequence[Name], hosted: Sequence[tuple[str, str]], entities: Entities) -> Iterator[Name]:
    """草莓根腐病 is 根腐病 on 草莓. In a script with spaces, the reader of a question drops the crop's word itself."""
    spellings = defaultdict(list)
    for name in names:
        spellings[name.entity].append(name.name)
    on_crop = set(hosted)
    for problem, crop in hosted:
        for prefix in spellings[entity("crop", crop)]:
            rest = name_of(problem).removeprefix(prefix)
            if rest != name_of(problem) and _UNSPACED_NAME.match(prefix[-1] + rest) and len(rest) > 1:
                bearer = entities.find(rest, "problem", crop)
                if (bearer, crop) not in on_crop:
                    yield Name(rest, problem, crop)
