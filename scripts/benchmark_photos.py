"""Photo to ranking, beside transformers in FP32: parity on real photos, and speed at equal tiles.

python scripts/benchmark_photos.py --parity FOLDER_OF_PHOTOS --time SMALL.jpg LARGE.jpg
"""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from figures import share
from PIL import Image, ImageOps
from transformers import SiglipImageProcessorPil, SiglipVisionModel

from fieldassist import Assistant
from fieldassist.answering.photographs import Examiner
from fieldassist.photos.files import open_photo
from fieldassist.photos.sighting import sight
from fieldassist.understanding.photo_ranking import by_photos
from fieldassist_export.checkpoints import Checkpoint, fetch
from fieldassist_export.photos.calibration import SIGLIP
from fieldassist_export.photos.export import least_cosine, original_summaries

ROUNDS = 7


def parity(examiner: Examiner, model: Any, checkpoint: Checkpoint, paths: list[Path]) -> None:
    theirs = original_summaries(model, checkpoint, paths)
    ours = np.concatenate([sight(examiner.tower, open_photo(path), budget=1).summaries for path in paths])
    best = [examiner.recogniser.read(summaries).classes.argmax(axis=1) for summaries in (ours, theirs)]
    print(f"Least cosine {least_cosine(theirs, ours):.4f}; same top class {share(best[0] == best[1])}")


@torch.inference_mode()
def race(examiner: Examiner, model: Any, checkpoint: Checkpoint, path: Path) -> None:
    processor, boxes = SiglipImageProcessorPil.from_pretrained(checkpoint.folder), examiner.sight([path])[0].boxes
    probe = torch.nn.Linear(model.config.hidden_size, len(examiner.recogniser.classes))

    def plainly() -> object:
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        views = [image.crop(tuple(np.multiply(box, 2 * image.size))) for box in boxes]
        return probe(model(**processor(views, return_tensors="pt")).pooler_output).mean(dim=0).argsort()

    runs: list[Callable[[], object]] = [lambda: by_photos(examiner.recogniser, examiner.sight([path])), plainly]
    times = [[_milliseconds(run) for run in runs] for _ in range(ROUNDS + 1)][1:]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    print(f"{path.name}, {len(boxes)} views: {ours:.0f} ms, transformers {theirs:.0f} ms, {theirs / ours:.1f}x")


def _milliseconds(run: Callable[[], object]) -> float:
    time.sleep(0.2)  # until the other's threads have stopped spinning
    start = time.perf_counter()
    run()
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parity", type=Path, nargs="*", default=[], help="folders of JPEG photos")
    parser.add_argument("--photos", type=int, default=400, help="how many of them to draw")
    parser.add_argument("--time", type=Path, nargs="*", default=[])
    options = parser.parse_args()
    examiner, checkpoint = Assistant().looking.examiner, fetch(SIGLIP)
    model = SiglipVisionModel.from_pretrained(checkpoint.folder).eval()
    if paths := sorted(path for folder in options.parity for path in folder.rglob("*.jpg")):
        parity(examiner, model, checkpoint, random.Random(2).sample(paths, min(len(paths), options.photos)))
    for path in options.time:
        race(examiner, model, checkpoint, path)


if __name__ == "__main__":
    main()
