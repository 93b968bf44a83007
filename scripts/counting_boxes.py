"""Turns the reference photos' boxes into COCO JSON: CROP_train.json to teach from, and CROP_test.json, held out.

python scripts/counting_boxes.py ../shared/data/photos OUT
"""

import argparse
import hashlib
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

SETS = {"apple": "count_apples", "tomato": "count_ripeness_tomato"}
HELD_OUT = 2 / 5
LEAVES_A_CLASS = 2  # taught as showing no fruit
WITH_TOMATOES = "tomato_leaf_mosaic_virus_31.jpg"  # the one of those that does show some
Row = dict[str, Any]


def shuffled(names: Iterable[str]) -> list[str]:
    return sorted(set(names), key=lambda name: hashlib.sha256(name.encode()).hexdigest())


def leaves(photos: Path, start: int, stop: int) -> list[Path]:
    """These places of each PlantDoc class, in a fixed order."""
    return [
        folder / name
        for folder in sorted((photos / "plantdoc" / "train").iterdir())
        for name in shuffled(file.name for file in folder.iterdir())[start:stop]
    ]


def coco(rows: Sequence[Row]) -> Row:
    labels = sorted({box["label"] for row in rows for box in row["boxes"]})
    boxes = [(at, box) for at, row in enumerate(rows) for box in row["boxes"]]
    return {
        "images": [
            {"id": at} | {key: row[key] for key in ("file_name", "width", "height", "source_photo")}
            for at, row in enumerate(rows)
        ],
        "categories": [{"id": at, "name": label} for at, label in enumerate(labels)],
        "annotations": [
            {"id": number, "image_id": at, "category_id": labels.index(box["label"]), "bbox": box["xywh"]}
            for number, (at, box) in enumerate(boxes)
        ],
    }


def _without_fruit(path: Path) -> Row:
    with Image.open(path) as image:
        width, height = image.size
    return {"file_name": str(path), "width": width, "height": height, "source_photo": path.stem, "boxes": []}


def write_sets(photos: Path, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    empty = [_without_fruit(path.resolve()) for path in leaves(photos, 0, LEAVES_A_CLASS) if path.name != WITH_TOMATOES]
    for crop, name in SETS.items():
        rows = list(map(json.loads, (photos / name / "labels.jsonl").read_text("utf-8").splitlines()))
        for row in rows:
            row["file_name"] = str((photos / name / row["file"]).resolve())
            row.setdefault("source_photo", Path(row["file"]).stem)
        sources = shuffled(row["source_photo"] for row in rows)
        held = sources[: int(HELD_OUT * len(sources))]
        train, test = ([row for row in rows if (row["source_photo"] in held) == side] for side in (False, True))
        for part, chosen in {"train": train + empty, "test": test}.items():
            (out / f"{crop}_{part}.json").write_text(json.dumps(coco(chosen)), "utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("out", type=Path)
    write_sets(**vars(parser.parse_args()))
