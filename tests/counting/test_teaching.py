"""Teaching, end to end, on painted discs. A stand-in tower reads their colours, so that it takes seconds."""

import json

import numpy as np
import pytest
from PIL import Image, ImageDraw

from fieldassist.errors import FieldassistError
from fieldassist.models.vision import WIDTH, Features
from fieldassist.photos.counter import Counter
from fieldassist.photos.counting import Survey
from fieldassist.photos.density import forward
from kg_snapshot.photos import counters, descent
from kg_snapshot.photos.coco import BoxesError, read_boxes
from kg_snapshot.photos.counters import Brief, teach_counter
from kg_snapshot.photos.descent import Lesson, gradients, untrained
from kg_snapshot.photos.shots import shots

SIDE = 480
BRIEF = Brief("0" * 64, "tomato", "tomatoes", ["red"])


class Colours:
    """Each patch's features are its 4 by 4 pixels."""

    def encode(self, views):
        small = np.array([Image.fromarray(view).reduce(4) for view in views], np.float32) / 255
        patches = small.reshape(-1, 14, 4, 14, 4, 3).swapaxes(2, 3).reshape(-1, 196, 1, 48)
        return Features(np.full((len(views), WIDTH), WIDTH**-0.5, np.float32), patches)

    def embed(self, texts):
        return np.full((len(texts), WIDTH), WIDTH**-0.5, np.float32)


def painted(seed, count):
    rng = np.random.default_rng(seed)
    grass = rng.integers(100, 256, (SIDE // 3, SIDE // 3, 3), np.uint8) * np.uint8([0, 1, 0])
    image, boxes = Image.fromarray(grass).resize((SIDE, SIDE), Image.Resampling.NEAREST), []
    for cell in rng.permutation(25)[:count]:
        x, y = np.array(divmod(cell, 5)) * 96 + rng.integers(5, 40, 2)
        label = int(rng.integers(2))
        ImageDraw.Draw(image).ellipse((x, y, x + 44, y + 44), ("blue", "red")[label])
        boxes.append((label, [int(x), int(y), 44, 44]))
    return image, boxes


@pytest.fixture(scope="module")
def coco(tmp_path_factory):
    folder, images, annotations = tmp_path_factory.mktemp("boxes"), [], []
    for at in range(24):
        image, boxes = painted(at, at % 12)
        image.save(folder / f"{at}.jpg", quality=95)
        images.append({"id": at, "file_name": f"{at}.jpg", "width": SIDE, "height": SIDE})
        annotations += [{"image_id": at, "category_id": label, "bbox": box} for label, box in boxes]
    categories = [{"id": 0, "name": "blue"}, {"id": 1, "name": "red"}]
    (folder / "boxes.json").write_text(
        json.dumps({"images": images, "categories": categories, "annotations": annotations})
    )
    return folder / "boxes.json"


@pytest.fixture(scope="module")
def counter(coco):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(descent, "STEPS", 700)
        patch.setattr(descent, "RATE", 0.01)
        patch.setattr(counters, "HELD_BYTES", 5e6)  # so that later photos are streamed
        return teach_counter(read_boxes(coco), BRIEF, Colours(), Colours())


def test_it_beats_guessing_on_photos_that_it_had_not_seen(counter):
    counted, boxed = np.array(counter.header.counted), np.array(counter.header.boxed)
    assert len(boxed) == 22
    assert np.abs(counted - boxed).mean() < np.abs(boxed - boxed.mean(axis=0)).mean() / 2


def test_each_dot_lies_on_a_thing_of_its_label(counter):
    image, boxes = painted(100, 6)
    tally = Survey(Colours(), image).tally(counter)
    assert tally.counts == pytest.approx(np.bincount([label for label, _ in boxes]), abs=1)
    assert len(tally.points) == sum(tally.counts)
    hit = {
        at
        for point in tally.points
        for at, (label, (x, y, width, height)) in enumerate(boxes)
        if counter.header.labels[label] == point.label
        and 0 < point.x * SIDE - x < width
        and 0 < point.y * SIDE - y < height
    }
    assert len(hit) >= 5


def test_a_photo_with_none_gives_none(counter):
    assert Survey(Colours(), painted(101, 0)[0]).tally(counter).counts == [0, 0]


def test_a_counter_for_another_tower_is_refused_when_read(counter):
    with pytest.raises(FieldassistError, match="is damaged"):
        Counter.from_bytes(counter.to_bytes(), "discs.counter")


def test_every_shot_keeps_its_boxes_on_the_things():
    image, boxes = painted(7, 9)
    table = np.float32([[x / SIDE, y / SIDE, (x + w) / SIDE, (y + h) / SIDE, label] for label, (x, y, w, h) in boxes])
    for shot in shots(image, table, (2, 3), np.random.default_rng(0)):
        assert len(shot.boxes)
        for left, top, right, bottom, label in shot.boxes:
            red, _, blue = shot.image.getpixel(
                ((left + right) / 2 * shot.image.width, (top + bottom) / 2 * shot.image.height)
            )
            assert (red - blue) * (2 * label - 1) > 50


def test_the_gradients_are_those_of_the_loss():
    rng = np.random.default_rng(0)
    lesson = Lesson.of(rng.normal(size=(5, 6, 8)), np.float32([[0.1, 0.2, 0.5, 0.7, 1], [0.6, 0, 1, 0.3, 0]]), 2)
    assert lesson.mass.sum(axis=0) == pytest.approx([1, 1], abs=1e-4)
    head = untrained(8, 2, rng)

    def loss(weights):
        logs, mass = forward(weights, lesson.patches.astype(np.float32)).logs.astype(np.float64), lesson.mass
        poisson = (np.exp(logs[:, :2]) - mass * logs[:, :2]).sum()
        return (poisson + (mass.sum(axis=1) * logs[:, 2] ** 2 / 2 - lesson.log_widths * logs[:, 2]).sum()) / 6**0.5

    for layer, slope in gradients(head, lesson).items():
        step = 1e-3 * slope / np.linalg.norm(slope)
        change = loss(head | {layer: head[layer] + step}) - loss(head | {layer: head[layer] - step})
        assert change == pytest.approx(2 * (slope * step).sum(), rel=0.05), layer


def test_cuts_of_one_photo_share_a_fold(coco):
    photos = read_boxes(coco)
    folds = counters._folds([*photos, *reversed(photos)])
    assert folds == folds[::-1]
    assert set(folds) == set(range(counters.FOLDS))


@pytest.mark.parametrize(
    ("kept", "ripe", "message"),
    [(10, [], "boxes on 20 different photos"), (24, ["pink"], "are blue and red"), (24, ["red", "blue"], "is unripe")],
)
def test_what_cannot_be_taught_is_refused_before_any_photo_is_read(coco, kept, ripe, message):
    with pytest.raises(BoxesError, match=message):
        teach_counter(read_boxes(coco)[:kept], Brief("0" * 64, "tomato", "tomatoes", ripe), None, None)


def test_boxes_drawn_on_a_photo_lying_on_its_side_are_refused(coco):
    stated = json.loads(coco.read_text())
    for image in stated["images"]:
        image["width"] *= 1.5
    (turned := coco.with_name("turned.json")).write_text(json.dumps(stated))
    with pytest.raises(BoxesError, match="has another shape"):
        teach_counter(read_boxes(turned), BRIEF, Colours(), Colours())
