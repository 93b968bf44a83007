"""Snapshots: reproducible, cheap to change, and faithful to their text."""

import zipfile
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fieldassist.knowledge import graph
from fieldassist.knowledge.base import Knowledge
from fieldassist.knowledge.cache import cache_folder
from fieldassist.knowledge.changes import changes
from fieldassist.knowledge.records import Fact, LabelUse, Tables
from fieldassist.knowledge.snapshot import MANIFEST
from fieldassist.models.encoder import Encoder
from fieldassist.text import one_line
from kg_snapshot.facts import LAST_RANK, stable_id
from kg_snapshot.parts import LARGEST_PART, cut

HEADER = "crop|subject|relation|object|reviewed|action|replaces|source\n"
HOSTILE = [
    'say "no"',
    "it's",
    "C:\\new\\",
    '\\"',
    "\\N",
    "NULL",
    "x'}) DETACH DELETE x //",
    "$crop {object} `id`",
    "=1+1, [red]a[/red]",
    "根腐病 🌱",
]


class Counting:
    def __init__(self):
        self.sentences = []

    def __call__(self, batches):
        self.sentences += [sentence for batch in batches for sentence in batch]
        return batches


def test_ids_do_not_change_between_releases():
    fact = (
        "sorghum",
        "problem:birds",
        "prevented by",
        "control:Sow at the same time as neighbours and harvest promptly.",
    )
    assert stable_id(*fact) == "j3xwll77r4zv"


def test_a_rebuild_encodes_what_changed_and_equals_a_fresh_build(author, build, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1800000000")
    first = build(author.compile(author.base), "first", iter)
    edited, counting = author.over_base(f"{HEADER}potato|late blight|symptom|It smells.||||ours"), Counting()
    rebuilt = build(edited, "second", counting, [first.path]).path
    assert counting.sentences == ["It smells."]
    content = rebuilt.read_bytes()
    rebuilt.write_bytes(b"damaged")
    assert build(replace(edited, facts=edited.facts[::-1]), "second", iter).path.read_bytes() == content


def test_vectors_of_another_encoder_are_not_reused(author, build, pack, monkeypatch):
    tables, counting = author.compile(author.base), Counting()
    stored = len(build(tables, "farm", iter).vectors())
    monkeypatch.setattr(pack.variant("encoder"), "weights", "0" * 64)
    build(tables, "farm", counting)
    assert len(counting.sentences) == stored > 0


@given(st.integers(0, 2**32), st.integers(0, 20_000))
def test_an_inserted_row_moves_only_the_nearest_cuts(seed, at):
    hashes = np.random.default_rng(seed).integers(0, 2**63, 20_001).astype(np.uint64)
    before, after = (
        [rows[part].tobytes() for part in cut(rows, np.full(len(rows), LARGEST_PART // 100))]
        for rows in (np.delete(hashes, at), hashes)
    )
    assert b"".join(after) == hashes.tobytes()
    assert max(map(len, after)) <= 100 * 8
    assert sum(map(len, set(after) - set(before))) <= 201 * 8


def test_a_row_put_before_thousands_of_siblings_changes_little(build):
    def snapshot(name, numbers):
        facts = [
            Fact(
                key := stable_id(str(number)),
                "crop:rice",
                "note",
                f"note:{key * 25}",
                key * 25,
                "s",
                rank=min(rank, LAST_RANK),
            )
            for rank, number in enumerate(numbers)
        ]
        with zipfile.ZipFile(build(Tables(facts, [], []), name).path) as archive:
            return {entry.filename: entry.compress_size for entry in archive.infolist()}

    old, new = snapshot("old", range(1, 80_000)), snapshot("new", range(80_000))
    assert sum(size for name, size in new.items() if name == MANIFEST or name not in old) < 0.02 * sum(new.values())


def test_hostile_text_survives_from_source_to_graph(author, build, pack):
    quoted = ['"' + text.replace('"', '""') + '"' for text in HOSTILE]
    facts = "".join(f"potato,rot,symptom,{text},{text},{text}\n" for text in quoted)
    labels = "".join(f"P{number},potato,rot,Kenya,{text},s\n" for number, text in enumerate(quoted))
    tables = author.compile(
        author.file(f"crop,subject,relation,object,caution,source\n{facts}"),
        author.file(f"product,crop,target,country,conditions,source\n{labels}", "labels.csv"),
    )
    knowledge = Knowledge(build(tables, "hostile"), author.folder / "José's cache", Encoder(pack.verified("encoder")))
    with closing(knowledge.graph):
        found = knowledge.graph.facts_of("problem:rot", "symptom")
        assert [(fact.text, fact.caution, fact.source) for fact in found] == [(text,) * 3 for text in HOSTILE]
        assert [use.conditions for use in knowledge.graph.label_uses("Kenya", "potato")] == HOSTILE


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sets(st.text("\"'\\,;{}[]$`Nné根 ", min_size=1).map(one_line).filter(bool), min_size=20))
def test_any_line_of_text_survives_the_graph(tmp_path_factory, texts):
    facts = [Fact(text, f"thing:{text}", text, f"note:{text}", text, text, text, text, text) for text in texts]
    path = tmp_path_factory.mktemp("graph") / "graph.kuzu"
    graph.create(path, facts, [LabelUse(*[text] * 12) for text in texts])
    with closing(graph.Graph(path)) as opened:
        for fact in facts:
            assert opened.facts(fact.subject, fact.crop) == opened.facts_into(fact.object, fact.relation) == [fact]
            assert opened.label_uses(fact.text, fact.crop) == [LabelUse(*[fact.text] * 12)]


@pytest.mark.parametrize("name", ["vectors.bin", "index.npy", "graph.kuzu"])
def test_a_damaged_cache_gives_the_same_vectors_and_facts(author, build, pack, name):
    snapshot, encoder = build(author.compile(author.base), "farm", iter), Encoder(pack.verified("encoder"))

    def read():
        knowledge = Knowledge(snapshot, author.folder, encoder)
        with closing(knowledge.graph):
            facts = knowledge.graph.facts("problem:late blight", "potato")
            return facts, knowledge.vectors([fact.full_text for fact in facts])

    facts, vectors = read()
    path = cache_folder(author.folder, snapshot) / name
    path.write_bytes(b"\x3c" * path.stat().st_size)
    again = read()
    assert again[0] == facts
    np.testing.assert_allclose(again[1], vectors, atol=1e-3)


def test_changes_are_what_a_technician_would_see(author, build):
    def labels(rate):
        return author.table(f"product|crop|target|country|rate|source\nX|potato|late blight|Kenya|{rate}|s", "x.tsv")

    rows = """potato|late blight|symptom|Dark patches spread on leaves.||remove||ours
        potato|early blight|symptom|Brown spots have dark rings.|||Brown spots have rings.|base
        potato|early blight|managed by|Mulch.||||ours
        tomato|early blight|symptom|Low leaves turn yellow.|yes|||base
        |tomato|alias|tamatar||||ours
        |zineb|is a|banned active||||ours"""
    old = build(author.compile(author.base, labels("2 kg/ha")), "old")
    new = build(author.compile(author.base, labels("1 kg/ha"), author.table(HEADER + rows)), "new")
    assert changes(old, old) == []
    assert changes(old, new) == [
        "Banned: zineb.",
        "Label changed: X against late blight on potato, Kenya: rate 1 kg/ha (was 2 kg/ha).",
        "Added: early blight on potato, managed by: Mulch.",
        'Changed: early blight on potato, symptom: Brown spots have dark rings. (was "Brown spots have rings.")',
        "Removed: late blight on potato, symptom: Dark patches spread on leaves.",
        "Changed: early blight on tomato, symptom: Low leaves turn yellow. (now reviewed)",
        'Name added: "tamatar" for tomato.',
    ]
    assert changes(new, old)[0] == "No longer banned: zineb."
