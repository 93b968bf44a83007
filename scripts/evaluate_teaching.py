"""Teaches iBean from 20 photos a class through the commands, and asks about photos that no fitting has seen.

python scripts/evaluate_teaching.py FOLDER_OF_PHOTO_SETS
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from figures import share

from fieldassist import Assistant
from fieldassist.home import Current, Home
from fieldassist.knowledge.snapshot import Snapshot

SHOTS = 20
NAMES = {"bean_rust": "bean rust", "angular_leaf_spot": "angular leaf spot", "healthy": "healthy"}


def taught_anew(photos: Path, seed: int, work: Path) -> Home:
    """The new file bears the name of the starter's own bean photos, and so takes their place."""
    for folder in NAMES:
        (work / "photos" / folder).mkdir(parents=True)
        for path in random.Random(seed).sample(sorted((photos / folder).iterdir()), SHOTS):
            shutil.copy(path, work / "photos" / folder)
    for command in ("teach photos --crop bean --out ibean.photos", "build ibean.photos --out farm.snapshot"):
        run = [sys.executable, "-m", "fieldassist", "snapshot", *command.split()]
        subprocess.run(run, cwd=work, check=True, capture_output=True, env=os.environ)
    installed, version = Home.locate(), Snapshot(work / "farm.snapshot").manifest.id
    home = Home(work / "home", installed.models)
    home.snapshot_file(version).parent.mkdir(parents=True)
    shutil.move(work / "farm.snapshot", home.snapshot_file(version))
    home.make_current(Current(pack=installed.current().pack, snapshot=version))
    return home


def validate(name: str, assistant: Assistant, photos: Path) -> None:
    answers = [
        (assistant.ask(photos=[path], facts_only=True), ("bean", NAMES[path.parent.name]))
        for path in sorted(photos.glob("*/*"))
    ]
    right = [[(first.crop, first.name) for first in answer.candidates[:1]] == [truth] for answer, truth in answers]
    sure = [answer.status == "answered" for answer, _ in answers]
    right_where_sure = [hit for hit, said in zip(right, sure, strict=True) if said]
    print(f"{name}: top-1 {share(right)}; sure {share(sure)}; right where sure {share(right_where_sure)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    root, starter = options.photos.resolve(), Assistant()
    others = [*root.glob("not_plants/*.jpg"), root / "phone/canon_hdr_YES.jpg", *root.glob("phone/*.HEIC")]
    print("No plant, turned down:", share(starter.ask(photos=[path]).photos[0].flaw for path in others))
    validate("The starter", starter, root / "ibean/val")
    for seed in range(options.draws):
        with tempfile.TemporaryDirectory() as work:
            assistant = Assistant(taught_anew(root / "ibean/train", seed, Path(work)))
            validate(f"{SHOTS} photos a class, draw {seed}", assistant, root / "ibean/val")
            assistant.close()


if __name__ == "__main__":
    main()
