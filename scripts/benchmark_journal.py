"""Times a journal of many made-up records, or fills a real disk under one.

python scripts/benchmark_journal.py --records 100000
unshare -rm python scripts/benchmark_journal.py --full-disk      (Linux: it mounts a small tmpfs)
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from figures import row
from PIL import Image
from stress_sync import small_disk

from fieldassist import journal as api
from fieldassist.journal import Feedback, Journal, JournalError, Observation, Query, Spray, rows
from fieldassist.journal.records import Record, SavedAnswer, SavedLabel, SavedLine, SavedSource
from fieldassist.journal.times import now

FIELDS, YEARS = 200, 10
CROPS = "potato tomato maize rice wheat cabbage grape cotton".split()
PROBLEMS = "late blight,early blight,leaf rust,stem borer,aphids,whitefly,downy mildew,bacterial wilt".split(",")
WORDS = "lower upper leaves edge patch after rain wet dry spreading few many rows gate ditch shade young old".split()
chance = random.Random(0)


def words(count: int) -> str:
    return " ".join(chance.choices(WORDS, k=count))


def made_up(kind: str) -> Record:
    """Each answer and label row is about as long as a real one."""
    crop, problem, field = chance.choice(CROPS), chance.choice(PROBLEMS), f"Plot {chance.randrange(FIELDS)}"
    when = now() - timedelta(days=chance.uniform(0, 365 * YEARS))
    if kind == "spray":
        product, week = chance.randrange(60), timedelta(days=7)
        label = SavedLabel(
            id="u", text=words(80), source="register", snapshot="s", row={"all": words(100)}, most_applications=4
        ).model_copy(update={"groups": [f"FRAC {product % 9}"], "between": week, "pre_harvest": week, "re_entry": week})
        return Spray(field=field, when=when, crop=crop, target=problem, product=f"Product {product}", label=label)
    answer = SavedAnswer(
        question=f"How do I control {problem} in {crop}?",
        status="answered",
        problems=[(problem, 1)],
        lines=[SavedLine(kind="quoted", text=words(18), citations=[number]) for number in range(1, 9)],
        sources=[SavedSource(id=f"{number:012}", source=words(4), reviewed=False) for number in range(8)],
    )
    if kind == "unanswered":
        return Feedback(kind="unanswered", when=when, crop=crop, answer=answer)
    note = f"{words(10)} tag{chance.randrange(20_000)}x"
    return Observation(field=field, when=when, crop=crop, problem=problem, note=note, answer=answer)


def noise(path: Path, side: int) -> Path:
    Image.frombytes("RGB", (side, side), chance.randbytes(3 * side**2)).save(path, quality=90)
    return path


def timed(name: str, work: Callable[[], object], runs: int = 20) -> None:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    row(name, f"{statistics.median(times):,.1f}", f"{max(times):,.1f}", runs)


def speed(journal: Journal, records: int, scratch: Path) -> None:
    if not journal.database.version():
        with journal.database.writing() as connection:
            for kind in chance.choices(["observation", "spray", "unanswered"], [5, 4, 1], k=records):
                rows.new_version(connection, made_up(kind), None)
    print(f"{journal.database.path.stat().st_size / 1e6:.0f} MB")
    photos = [noise(scratch / f"{number}.jpg", 1900) for number in range(5)]
    command = [sys.executable, "-m", "fieldassist", "journal", "search", "blight"]
    environment = os.environ | {"FIELDASSIST_HOME": str(journal.home.root)}

    def spray() -> None:
        record = made_up("spray")
        assert isinstance(record, Spray)
        journal.record_spray(record, journal.warnings(record))

    row("Milliseconds", "Median", "Worst", "Runs")
    timed("Save an observation", lambda: journal.observe("Plot 1", note=words(10)))
    timed("Save one with a 3 MB photo", lambda: journal.observe("Plot 1", photos=[photos.pop()]), len(photos))
    timed("Check a spray and save it", spray)
    timed("Correct an entry", lambda: journal.correct(chance.randint(1, records), note=words(10)))
    timed("List the newest 200", lambda: journal.search("", 200))
    timed("Search for a rare word", lambda: journal.search(f"tag{chance.randrange(20_000)}x", 200))
    timed("Search for two common words", lambda: journal.search("blight potato", 200))
    timed("Search for one letter", lambda: journal.search("p", 200))
    timed("One field's re-entry and harvest", lambda: journal.standing("Plot 7"))
    timed(f"All {FIELDS} fields'", journal.fields)
    timed(
        "The whole `journal search` command", lambda: subprocess.run(command, env=environment, capture_output=True), 3
    )
    timed("Export all to CSV", lambda: api.export_csv(journal, scratch), 1)
    timed("Back up, and check the copy", lambda: api.back_up(journal, scratch / "backup.sqlite"), 1)
    timed("Restore to a new laptop", lambda: api.restore(Journal(scratch / "new"), scratch / "backup.sqlite"), 1)


def full_disk(scratch: Path) -> None:
    (disk := scratch / "disk").mkdir()
    with small_disk(disk):
        journal, refused = Journal(disk), 0
        saved = [journal.observe("North", note="first")]
        for _ in range(40):
            photo = noise(scratch / "leaf.jpg", 400)
            with (filler := disk / "filler").open("wb", buffering=0) as file, suppress(OSError):
                while True:
                    file.write(bytes(2**20))
            assert shutil.disk_usage(disk).free == 0 and list(journal.all(Query())) == saved
            os.truncate(filler, filler.stat().st_size - chance.randrange(400_000))
            try:
                saved.append(journal.observe("North", photos=[photo]))
            except JournalError as error:
                assert "disk is full" in str(error), error
                refused += 1
            assert api.check(journal.database) == len(saved)
    print(f"{refused} refused, {len(saved) - 1} saved, none lost or damaged, and always readable with no byte free")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder for the made-up journal, which a later run reuses")
    parser.add_argument("--full-disk", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.full_disk:
            full_disk(Path(scratch))
        else:
            speed(Journal(options.keep or scratch), options.records, Path(scratch))


if __name__ == "__main__":
    main()
