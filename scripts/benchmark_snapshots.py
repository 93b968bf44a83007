"""Build time, install time, size, memory and retrieval time of snapshots, by their size. Linux or macOS.

    python scripts/benchmark_snapshots.py starter 247000 1000000
    python scripts/benchmark_snapshots.py register --data ../shared/data

A number is the starter plus renamed copies of it, up to that many facts. `register` is the starter plus the French
register as label rows. Each stage runs in a process of its own. Above the starter's size the first build takes random
vectors in place of the encoder's, whose time follows from the starter's row: it is the same for every sentence.
"""

import argparse
import csv
import gzip
import itertools
import multiprocessing
import resource
import shutil
import statistics
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from fieldassist import Assistant
from fieldassist.answering.retrieval import candidate_paths
from fieldassist.catalogue import Catalogue
from fieldassist.home import Current, Home
from fieldassist.knowledge.cache import fill_cache
from fieldassist.knowledge.changes import changes
from fieldassist.knowledge.schema import RELATIONS, SENTENCE_KINDS, kind_of, name_of
from fieldassist.knowledge.snapshot import MANIFEST, Snapshot
from fieldassist.models.encoder import Encoder
from fieldassist.models.pack import Pack
from kg_snapshot.build import write_snapshot
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

Figures = dict[str, Any]
FACT_HEADER = ("crop", "subject", "relation", "object", "text", "part", "caution", "source")
# E-Phy's headers, and Ekylibre's for the same cells.
USE_HEADER = {
    "numero AMM": "product_id",
    "nom produit": "name",
    "Substances actives": "",
    "identifiant usage": "ephy_usage_phrase",
    "etat usage": "state",
    "dose retenue": "dose_quantity",
    "dose retenue unite": "dose_unit_name",
    "delai avant recolte jour": "pre_harvest_delay",
    "nombre max d'application": "applications_count",
    "stade cultural min (BBCH)": "development_stage_min",
    "stade cultural max (BBCH)": "development_stage_max",
    "date fin utilisation": "",
    "condition emploi": "usage_conditions",
    "ZNT aquatique (en m)": "untreated_buffer_aquatic",
    "ZNT arthropodes non cibles (en m)": "untreated_buffer_arthropod",
    "ZNT plantes non cibles (en m)": "untreated_buffer_plants",
}
LABEL_QUESTIONS = (
    "How do I control weeds in wheat?",
    "What can I spray for downy mildew on grapes?",
    "Can I use Costar WG on tomato?",
    "Can I use sulphur on grapes?",
    "Is Rogor Plus still allowed?",
    "Can I use Zorbex on maize?",
    "How much Costar WG for a 15 litre knapsack on cabbage at 400 L/ha?",
)
QUESTIONS = (
    "How do I control late blight in potato?",
    "What are the symptoms of blast in rice?",
    "My tomato leaves have brown spots with rings",
    "Which diseases of maize are spread by insects?",
    "How do I prevent anthracnose on mango?",
)


def copies(facts: int) -> Iterator[Sequence[str]]:
    """Each copy has crops, problems and sentences of its own, and shares the groups and carriers, as hubs."""
    starter = compile_sources([STARTER]).facts
    own = [fact for fact in starter if fact.crop and kind_of(fact.subject) == "problem"]
    tags = ("z" + "".join(letter * 2 for letter in letters) for letters in itertools.product("bcdfgkmnpt", repeat=3))
    rows = ((fact, tag) for tag in tags for fact in own)
    for fact, tag in itertools.islice(rows, facts - len(starter)):
        crop, kind, target = f"{fact.crop} {tag}", RELATIONS[fact.relation].object, name_of(fact.object)
        if kind == "crop":
            yield "", crop, "is a", "crop", "", "", "", fact.source
        text = "" if kind in (*SENTENCE_KINDS, "crop", "group") else f"{fact.text} ({tag})"
        target += f" {tag}" if kind in (*SENTENCE_KINDS, "crop", "organism") else ""
        yield crop, f"{name_of(fact.subject)} {tag}", fact.relation, target, text, fact.part, fact.caution, fact.source


def register(data: Path) -> Iterator[Sequence[str]]:
    """Ekylibre's copy of all uses, in the shape of the export. For scale only: it has filled in blank intervals."""

    def table(name: str) -> list[dict[str, str]]:
        with gzip.open(data / "knowledge" / "registers" / f"ekylibre_{name}.csv.gz", "rt", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    names = {product["id"]: product["name"] for product in table("products")}
    for use in table("usages"):
        use["name"], use["pre_harvest_delay"] = names[use["product_id"]], use["pre_harvest_delay"].strip("PD")
        use["state"] = "Retrait" if use["state"] == "withdrawn" else "Autorisé"
        if use["ephy_usage_phrase"]:
            yield [use.get(column, "") for column in USE_HEADER.values()]


def write_table(path: Path, header: Sequence[str], rows: Iterator[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(itertools.chain([header], rows))


def prepare(work: Path, size: str, data: Path) -> Figures:
    shutil.copytree(STARTER, work / "starter")
    if size == "register":
        write_table(work / "register.csv", list(USE_HEADER), register(data))
        for name in ("produits_utf8.csv", "substance_active_utf8.csv"):
            shutil.copyfile(data / "knowledge" / "registers" / name, work / name)
    elif size != "starter":
        write_table(work / "copies.csv", FACT_HEADER, copies(int(size)))
    return {}


def built(work: Path, name: str, *, stand_in: bool) -> int:
    """Returns how many sentences were encoded."""
    home, random = Home.locate(), np.random.default_rng(0)
    encoded: list[int] = []

    def track(batches: Sequence[list[str]]) -> Sequence[list[str]]:
        encoded.extend(map(len, batches))
        return batches

    def noise(encoder: Encoder, texts: Sequence[str]) -> Any:
        return random.standard_normal((len(texts), encoder.config.width), np.float32) / 20

    tables = compile_sources([work / "starter", *sorted(work.glob("*.csv"))])
    pack = Pack.installed(home)
    reuse = [work / "first.snapshot", *[home.snapshot_file(home.current().snapshot)] * stand_in]
    with mock.patch.object(Encoder, "embed", noise) if stand_in else nullcontext():
        write_snapshot(tables, pack, work / f"{name}.snapshot", "benchmark", track, reuse)
    return sum(encoded)


def build(work: Path) -> Figures:
    encoded = built(work, "first", stand_in=any(work.glob("*.csv")))
    snapshot = Snapshot(work / "first.snapshot")
    return {"facts": snapshot.manifest.facts, "new sentences": encoded, "MB": snapshot.path.stat().st_size / 1e6}


def rebuild(work: Path) -> Figures:
    """After a sign is put in before the first one of a problem, which renumbers the others."""
    table = work / "starter" / "crops" / "potato.tsv"
    sign = "potato\tlate blight\tsymptom\t"
    edited = table.read_text(encoding="utf-8").replace(
        sign, f"{sign}The field smells of decay.\t\t\t\tnotes\n{sign}", 1
    )
    table.write_text(edited, encoding="utf-8")
    encoded = built(work, "second", stand_in=False)
    with zipfile.ZipFile(work / "first.snapshot") as old, zipfile.ZipFile(work / "second.snapshot") as new:
        kept, sizes = {*old.namelist()} - {MANIFEST}, {entry.filename: entry.compress_size for entry in new.infolist()}
    changed, total = sum(size for name, size in sizes.items() if name not in kept), sum(sizes.values())
    return {"encoded": encoded, "% changed": 100 * changed / total, "largest part %": 100 * max(sizes.values()) / total}


def install(work: Path) -> Figures:
    own, snapshot = Home.locate(), Snapshot(work / "first.snapshot")
    home = Home(work / "home", own.models)
    shutil.rmtree(home.root, ignore_errors=True)
    snapshot.verify()
    home.snapshot_file(snapshot.manifest.id).parent.mkdir(parents=True)
    shutil.copyfile(snapshot.path, home.snapshot_file(snapshot.manifest.id))
    folder = fill_cache(home.cache, snapshot)
    home.make_current(Current(pack=own.current().pack, snapshot=snapshot.manifest.id))
    return {"cache MB": sum(path.stat().st_size for path in folder.iterdir()) / 1e6}


def answer(work: Path) -> Figures:
    """Whole answers from the facts. The first one loads everything."""
    assistant = Assistant(Home(work / "home", Home.locate().models))
    first, *others = (assistant.ask(question, facts_only=True).timings_ms["total"] for question in QUESTIONS * 5)
    return {"first ms": first, "median ms": statistics.median(others), "slowest ms": max(others)}


def retrieve(work: Path) -> Figures:
    """The paths and vectors of 300 problems, by turns from this snapshot and the installed starter."""
    own = Home.locate()
    graphs = {
        "paths": Assistant(Home(work / "home", own.models)).parts.knowledge,
        "starter": Assistant(own).parts.knowledge,
    }
    crops = [path.stem.replace("_", " ") for path in sorted(STARTER.glob("crops/*.tsv"))]
    cases = [(problem, crop) for crop in crops for problem in sorted(graphs["starter"].problems(crop))[:7]][:300]
    times: dict[str, list[float]] = {name: [] for name in graphs}
    for (problem, crop), (name, knowledge) in itertools.product(cases, graphs.items()):
        began = time.perf_counter()
        knowledge.vectors([path.end.full_text for path in candidate_paths(knowledge, problem, crop, "control")])
        times[name].append(1000 * (time.perf_counter() - began))
    medians = {f"{name} ms": statistics.median(taken) for name, taken in times.items()}
    return medians | {f"{name} p95 ms": statistics.quantiles(taken, n=20)[-1] for name, taken in times.items()}


def labels(work: Path) -> Figures:
    """Questions on products, each asked once, so that no cache helps."""
    assistant = Assistant(Home(work / "home", Home.locate().models))
    assistant.ask(QUESTIONS[1], facts_only=True)
    times = [assistant.ask(question, facts_only=True).timings_ms["total"] for question in LABEL_QUESTIONS]
    began = time.perf_counter()
    Catalogue(assistant)
    return {"median ms": statistics.median(times), "slowest ms": max(times), "catalogue s": time.perf_counter() - began}


def diff(work: Path) -> Figures:
    """After the rebuild's one edit, and against the starter, which shares no label row."""
    own, figures = Home.locate(), {}
    for name, other in {"edit": work / "second.snapshot", "whole": own.snapshot_file(own.current().snapshot)}.items():
        began = time.perf_counter()
        figures[f"{name} lines"] = float(len(changes(Snapshot(other), Snapshot(work / "first.snapshot"))))
        figures[f"{name} s"] = time.perf_counter() - began
    return figures


STAGES = {stage.__name__: stage for stage in (build, rebuild, install, answer, retrieve, labels, diff)}


def timed(stage: Callable[..., Figures], *arguments: object) -> Figures:
    began = time.perf_counter()
    figures = stage(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"s": time.perf_counter() - began, "peak MB": peak / 1e6, **figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sizes", nargs="+", help="starter, register, or a number of facts")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--keep", type=Path, help="work in this folder and keep it, so that stages can run apart")
    parser.add_argument("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for size in options.sizes:
            if not (work := Path(options.keep or scratch, size)).exists():
                pool.submit(prepare, work, size, options.data).result()
            for name in options.stages:
                figures = pool.submit(timed, STAGES[name], work).result()
                shown = (f"{key} {round(value, 2):,}" for key, value in figures.items())
                print(f"{size:>8} {name:8} {'; '.join(shown)}", flush=True)


if __name__ == "__main__":
    main()
