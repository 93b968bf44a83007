"""Cross-validates photo diagnosis on PlantDoc, beside the starter's other photo classes.

python scripts/evaluate_photos.py FOLDER_OF_PHOTO_SETS [--mosaics 60]
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from figures import share
from photo_folds import NEAR_COPY, as_sighting, with_classes_left_out
from PIL import Image
from teach_starter import PLANTDOC_NAMES

from fieldassist import Assistant
from fieldassist.photos.examples import Examples
from fieldassist.photos.files import Photo, open_photo
from fieldassist.photos.index import Index
from fieldassist.photos.quality import flaw_of
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.regions import deciding_regions
from fieldassist.photos.sighting import sight
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.photos.tiles import view
from fieldassist.understanding.photo_ranking import by_photos, is_sure
from kg_snapshot.photos.fitting import Rows, cross_validation, duplicate_groups, folds_of
from kg_snapshot.photos.folders import Naming, labelled_photos
from kg_snapshot.photos.teaching import Summaries

Outcomes = Iterator[tuple[str, bool]]


class Trial:
    def __init__(self, root: Path, seed: int) -> None:
        self.assistant = Assistant()
        parts = self.assistant.parts
        naming, self.index, self.seed = Naming.of(parts.snapshot), Index.of(parts.snapshot), seed
        labelled = labelled_photos([root / "plantdoc/train"], naming, renamed=PLANTDOC_NAMES)
        self.plantdoc = len(labelled)
        labelled |= labelled_photos([root / "ibean/train"], naming, "bean")
        labelled |= labelled_photos([root / "blackgram/train"], naming, "black gram")
        self.paths, self.subjects = list(labelled), list(labelled.values())
        cached, summaries, self.flawed = Summaries(parts.pack, self.assistant.home.cache), [], []
        for photo in map(open_photo, self.paths):
            summaries.append(cached.of(photo))
            self.flawed.append(bool(flaw_of(photo.image, view(photo.image))))
        self.summaries = np.stack(summaries)
        self.examples = Examples("", "", self.subjects, self.summaries, [0] * len(self.paths))
        groups = duplicate_groups(self.summaries, NEAR_COPY)
        with (root / "plantdoc/near_duplicates.tsv").open(encoding="utf-8") as listed:
            for pair in csv.DictReader(listed, delimiter="\t"):
                first, second = (groups[self.paths.index(root / "plantdoc" / pair[end])] for end in "ab")
                groups[groups == second] = first
        self.folds = folds_of(groups, seed)
        self.recognisers = list(cross_validation(self.examples, self.index, self.folds))

    def taught(self) -> Outcomes:
        for recogniser, rows in self.recognisers:
            for row in rows[rows < self.plantdoc]:
                for given, ranked, sure in self._answers(recogniser, row):
                    truth = self.subjects[row]
                    yield f"{given}: top-1", ranked[:1] == [truth]
                    yield f"{given}: top-3", truth in ranked[:3]
                    yield f"{given}: sure, of all", sure
                    if sure:
                        yield f"{given}: right where sure", ranked[0] == truth
                    if recogniser.taught_as(truth.crop) == {True, False}:
                        yield f"{given}: sure, of crops taught both ways", sure
                    if truth.problem != HEALTHY:
                        healthy_first = bool(ranked) and ranked[0].problem == HEALTHY
                        yield f"{given}: diseased, with healthy ranked first", healthy_first
                        yield f"{given}: diseased, called healthy", healthy_first and sure

    def untaught(self) -> Outcomes:
        for recogniser, rows in with_classes_left_out(self.examples, self.index, self.folds, self.seed):
            for row in rows[rows < self.plantdoc]:
                if (truth := self.subjects[row]) not in recogniser.classes:
                    for given, ranked, sure in self._answers(recogniser, row):
                        yield f"{given}: class left out, sure of another", sure
                        if recogniser.taught_as(truth.crop) == {True, False}:
                            yield f"{given}: the same, where its crop is taught both ways", sure
                        if truth.problem != HEALTHY:
                            yield f"{given}: disease left out, called healthy", sure and ranked[0].problem == HEALTHY

    def by_captions(self) -> Outcomes:
        recogniser = Recogniser(self.index, None)
        for row in range(0, self.plantdoc, 3):
            ranked = list(by_photos(recogniser, [as_sighting(self.summaries[row])], self.subjects[row].crop).chances)
            yield "no photos taught, crop given: top-1", ranked[0] == self.subjects[row]
            yield "no photos taught, crop given: top-3", self.subjects[row] in ranked[:3]

    def mosaics(self, count: int) -> Outcomes:
        """Twelve held-out leaves of one crop, which do not line up with the tiles. In every second, one is diseased."""
        rng, tower = np.random.default_rng(self.seed), self.assistant.looking.examiner.tower
        for number in range(count):
            recogniser, rows = self.recognisers[number % len(self.recognisers)]
            crop = str(rng.choice(["apple", "grape", "pepper", "tomato", "bean"]))
            own = [row for row in rows if self.subjects[row].crop == crop]
            leaves = rng.choice([row for row in own if self.subjects[row].problem == HEALTHY], 12)
            if diseased := number % 2 == 0:
                leaves[place := int(rng.integers(12))] = rng.choice(
                    [r for r in own if self.subjects[r].problem != HEALTHY]
                )
            photo = Photo(Path(), self._mosaic(leaves))
            for name, sighting in (("thumbnail alone", sight(tower, photo, 1)), ("with tiles", sight(tower, photo))):
                ranking = by_photos(recogniser, [sighting], crop)
                healthy = ranking.leader.problem == HEALTHY
                if not diseased:
                    yield f"{name}: all healthy, healthy first", healthy
                    continue
                yield f"{name}: one diseased, its disease first", ranking.leader == self.subjects[leaves[place]]
                yield f"{name}: one diseased, called healthy", healthy and is_sure(recogniser, ranking)
                for left, top, right, bottom in deciding_regions(recogniser, sighting, ranking.leader):
                    yield (
                        f"{name}: region on that leaf",
                        4 * int(1.5 * (top + bottom)) + int(2 * (left + right)) == place,
                    )

    def _mosaic(self, rows: Rows) -> Image.Image:
        image = Image.new("RGB", (1024, 768))
        for place, row in enumerate(rows):
            image.paste(open_photo(self.paths[row]).image, (256 * (place % 4), 256 * (place // 4)))
        return image

    def _answers(self, recogniser: Recogniser, row: int) -> Iterator[tuple[str, Sequence[Subject], bool]]:
        sighting = as_sighting(self.summaries[row])
        for given, crop in (("crop not given", ""), ("crop given", self.subjects[row].crop)):
            if self.flawed[row] or recogniser.flaw(sighting):
                yield given, [], False
            else:
                ranking = by_photos(recogniser, [sighting], crop)
                yield given, [one for one in ranking.chances if one.problem], is_sure(recogniser, ranking)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seed", type=int, default=7, help="of the folds")
    parser.add_argument("--mosaics", type=int, default=0)
    options = parser.parse_args()
    trial = Trial(options.photos, options.seed)
    for outcomes in (trial.taught(), trial.untaught(), trial.by_captions(), trial.mosaics(options.mosaics)):
        tallies = defaultdict(list)
        for name, outcome in outcomes:
            tallies[name].append(outcome)
        for name, tally in sorted(tallies.items()):
            print(f"{name}: {share(tally)}")


if __name__ == "__main__":
    main()
