"""Shows against an HTTP server on loopback that a laptop answers from the whole old or the whole new release.

    python scripts/stress_sync.py kills --rounds 200
    python scripts/stress_sync.py twice --rounds 20
    unshare -rm python scripts/stress_sync.py full-disk --rounds 20      (Linux: it mounts a small tmpfs)
    python scripts/stress_sync.py transfer --facts 250000

It takes the models of the home that is set up, and changes nothing there. Not for Windows.
"""

import argparse
import itertools
import multiprocessing
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from loopback import Server

from fieldassist import Assistant, FieldassistError
from fieldassist.files import write_atomically, write_document
from fieldassist.home import Current, Home
from fieldassist.knowledge.records import Tables
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.encoder import Encoder
from fieldassist.models.pack import MANIFEST, Pack, PackManifest, packed_files
from fieldassist.sync import sync
from fieldassist.sync.keyring import trust_key
from fieldassist.sync.signatures import public_key
from kg_snapshot.build import write_snapshot
from kg_snapshot.publishing.folder import editing
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

QUESTIONS = ("How do I control late blight in potato?", "What are the symptoms of early blight in potato?")
FULL = 28
# Forked from a process that has imported all, so that no kill is wasted on Python's start.
processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload(["__main__", "fieldassist.sync"])


class Seen(NamedTuple):
    current: Current
    answers: list[tuple[str | None, str]]  # the snapshot's version, and the text


def light_pack(original: Pack, folder: Path, extra: bytes = b"") -> Pack:
    """Without the decoder. `extra` makes it another pack, with a file to download."""
    parts = {name: original.manifest.parts[name] for name in ("encoder", "classifier")}
    folder.mkdir(parents=True)
    for part in parts.values():
        (folder / part["cpu"].folder).symlink_to(original.folder / part["cpu"].folder)
    if extra:
        write_atomically(folder / "extra" / "deep" / "weights.bin", extra)
        update = {"folder": "extra", "files": packed_files(folder / "extra")}
        parts["extra"] = {"cpu": parts["encoder"]["cpu"].model_copy(update=update)}
    write_document(folder / MANIFEST, PackManifest(parts=parts))
    return Pack(folder)


class Fleet:
    """IT's folder behind a server, and a laptop."""

    def __init__(self, work: Path, laptops: Path, server: Server) -> None:
        self.work, self.server, self.key = work, server, Ed25519PrivateKey.generate()
        own = Home.locate()
        self.pack = Pack(own.pack_folder(own.current().pack))
        self._reuse = [own.snapshot_file(own.current().snapshot)]
        self.home = Home(laptops / "home", laptops / "home" / "models")
        self._saved = laptops / "saved"
        self.outcomes: dict[str, Seen] = {}
        trust_key(self.home, public_key(self.key))

    def publish(self, tables: Tables, pack: Pack | None = None) -> Snapshot:
        snapshot = write_snapshot(tables, self.pack, self.work / "farm.snapshot", "farm", reuse=self._reuse)
        with editing(self.server.folder, [public_key(self.key)], create=True) as published:
            published.publish(snapshot, "stable", pack, self.key)
        return snapshot

    def prepare_update(self) -> float:
        """The new release changes the models and the facts on blights. Returns the seconds that its sync takes."""
        tables = compile_sources([STARTER / "groups.tsv", STARTER / "crops" / "potato.tsv"])
        self.publish(tables, light_pack(self.pack, self.work / "old"))
        sync(self.home, self.server.url)
        self.outcomes["old"] = self._observe()
        shutil.copytree(self.home.root, self._saved, copy_function=_link_models)
        facts = [
            replace(fact, text=f"{fact.text} Revised.") if "blight" in fact.subject else fact for fact in tables.facts
        ]
        self.publish(replace(tables, facts=facts), light_pack(self.pack, self.work / "new", os.urandom(2**22)))
        process = self.start_sync()
        start = time.perf_counter()
        process.join()
        seconds = time.perf_counter() - start
        self.outcomes["new"] = self._observe()
        assert process.exitcode == 0 and self.outcomes["old"].answers[0][1] != self.outcomes["new"].answers[0][1]
        return seconds

    def reset(self) -> None:
        shutil.rmtree(self.home.root)
        shutil.copytree(self._saved, self.home.root, copy_function=_link_models)

    def start_sync(self) -> BaseProcess:
        started = processes.Event()
        process = processes.Process(target=_sync, args=(self.home, self.server.url, started))
        process.start()
        started.wait()
        return process

    def outcome(self) -> str:
        """`old` or `new`, by a newly started assistant. Anything else ends the proof."""
        seen = self._observe()
        for name, expected in self.outcomes.items():
            if seen == expected:
                return name
        raise AssertionError(f"neither the old nor the new release: {seen}")

    def finish(self) -> None:
        sync(self.home, self.server.url)
        assert self.outcome() == "new"
        assert not [*self.home.root.rglob("*.tmp"), *self.home.cache.glob("downloads")]

    def _observe(self) -> Seen:
        with closing(Assistant(self.home)) as assistant:
            answers = [assistant.ask(question, facts_only=True) for question in QUESTIONS]
            current = assistant.parts.current
        Snapshot(self.home.snapshot_file(current.snapshot)).verify()
        Pack.installed(self.home, current).verify()
        assert all(answer.status == "answered" for answer in answers)
        return Seen(current, [(answer.snapshot, answer.answer) for answer in answers])


def _link_models(source: str, copy: str) -> None:
    (os.link if "/models/" in source else shutil.copy2)(source, copy)


def _sync(home: Home, url: str, started: Any) -> None:
    os.setsid()  # so that a kill, like a power cut, takes the process that builds the graph too
    started.set()
    try:
        sync(home, url)
    except FieldassistError as error:
        sys.exit(FULL if "disk is full" in str(error) else str(error))


def kills(fleet: Fleet, rounds: int, chance: random.Random) -> Counter[str]:
    """A sync that ends before its kill is not counted. Half the kills strike what earlier kills left."""
    seconds, tally, killed = fleet.prepare_update(), Counter[str](), 0
    fleet.reset()
    while killed < rounds:
        process = fleet.start_sync()
        process.join(seconds * chance.random() ** 2)  # the early stages are short
        with suppress(ProcessLookupError):
            assert process.pid
            os.killpg(process.pid, signal.SIGKILL)
        process.join()
        assert process.exitcode in (0, -9)
        if process.exitcode:
            killed += 1
            tally[f"killed while {_stage(fleet.home)}: {fleet.outcome()}"] += 1
            if killed % 20 == 0 or killed == rounds:
                fleet.finish()
                tally["then completed"] += 1
                print(f"{killed} kills: {dict(tally)}", file=sys.stderr, flush=True)
        if fleet.home.current() == fleet.outcomes["new"].current or chance.random() < 0.5:
            fleet.reset()
    return tally


def _stage(home: Home) -> str:
    """How far the syncs on this home have come."""
    marks = {"switching": "cache/graphs/*/checksums", "building the cache": "snapshots/*.snapshot"}
    marks |= {"assembling the snapshot": f"models/*/{MANIFEST}"}
    return next((stage for stage, mark in marks.items() if len(list(home.root.glob(mark))) > 1), "fetching models")


def twice(fleet: Fleet, rounds: int, chance: random.Random) -> Counter[str]:
    """An app that is already running asks all the while."""
    seconds, tally = fleet.prepare_update(), Counter[str]()
    expected = {seen.answers[0]: name for name, seen in fleet.outcomes.items()}
    for _ in range(rounds):
        fleet.reset()
        with closing(Assistant(fleet.home)) as app:
            app.ask(QUESTIONS[0], facts_only=True)
            first = fleet.start_sync()
            first.join(chance.choice([0, chance.uniform(0, seconds / 2)]))
            second = fleet.start_sync()
            while first.is_alive() or second.is_alive():
                answer = app.ask(QUESTIONS[0], facts_only=True)
                tally[f"answers meanwhile: {expected[answer.snapshot, answer.answer]}"] += 1
                time.sleep(0.02)
        assert (first.exitcode, second.exitcode, fleet.outcome()) == (0, 0, "new")
        tally["both succeeded"] += 1
    return tally


def full_disk(fleet: Fleet, rounds: int, chance: random.Random) -> Counter[str]:
    """From no free space to enough. Each answer is asked for with the disk filled to the last byte."""
    fleet.prepare_update()
    tally, filler = Counter[str](), fleet.home.root.with_name("filler")

    def leave(free: int) -> None:
        filler.unlink(missing_ok=True)
        with filler.open("wb") as file:
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(filler).free - free)

    for free in np.linspace(0, 16 * 2**20, rounds).astype(int).tolist():
        filler.unlink(missing_ok=True)
        fleet.reset()
        leave(free)
        (process := fleet.start_sync()).join()
        leave(0)
        outcome = fleet.outcome()
        assert (process.exitcode, outcome) in ((FULL, "old"), (0, "new")), (free, process.exitcode, outcome)
        tally["said that the disk is full: old" if process.exitcode else "fitted: new"] += 1
        filler.unlink()
        fleet.finish()
    return tally


def transfer(fleet: Fleet, facts: int, rounds: int, chance: random.Random) -> None:
    """Beyond the starter, facts are renamed copies of it, with random vectors of the same size."""
    starter = compile_sources([STARTER])
    copies = (
        replace(fact, id=f"{fact.id}{n}", subject=f"{fact.subject} {n}", text=f"{fact.text} ({n})")
        for n in itertools.count()
        for fact in starter.facts
    )
    rows = [*starter.facts, *itertools.islice(copies, max(0, facts - len(starter.facts)))]

    def noise(encoder: Encoder, texts: Sequence[str]) -> Any:
        return np.random.default_rng(chance.getrandbits(32)).normal(0, 0.05, (len(texts), encoder.config.width))

    with mock.patch.object(Encoder, "embed", noise) if len(rows) > len(starter.facts) else nullcontext():
        size = (
            fleet.publish(replace(starter, facts=rows), light_pack(fleet.pack, fleet.work / "pack")).path.stat().st_size
        )
    sync(fleet.home, fleet.server.url)
    for index in chance.sample([n for n, fact in enumerate(rows) if fact.relation == "symptom"], rounds):
        rows[index] = replace(rows[index], text=f"{rows[index].text} Revised.")
        fleet.publish(replace(starter, facts=rows))
        fleet.server.sent = 0
        assert sync(fleet.home, fleet.server.url).changed
        sent = fleet.server.sent
        print(
            f"{len(rows)} facts, {size / 1e6:.1f} MB: one row sent {sent / 1e3:.0f} kB = {sent / size:.2%}", flush=True
        )


@contextmanager
def small_disk(folder: Path) -> Iterator[None]:
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=256m", "tmpfs", folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def main() -> None:
    proofs = {"kills": kills, "twice": twice, "full-disk": full_disk}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("proof", choices=[*proofs, "transfer"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--facts", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch, "published")) as server:
        (laptops := Path(scratch, "laptops")).mkdir()
        with small_disk(laptops) if options.proof == "full-disk" else nullcontext():
            fleet = Fleet(Path(scratch), laptops, server)
            if options.proof == "transfer":
                transfer(fleet, options.facts, options.rounds, chance)
            else:
                for outcome, count in sorted(proofs[options.proof](fleet, options.rounds, chance).items()):
                    print(f"{count:5} {outcome}")


if __name__ == "__main__":
    main()
