"""Boxes in COCO JSON, and the `.counter` file."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.errors import FieldassistError
from fieldassist.photos.counter import Counter
from fieldassist.photos.counting import whole_numbers
from fieldassist.photos.density import MOST_TILES, finest, tiling
from kg_snapshot.photos.coco import BoxesError, read_boxes
from kg_snapshot.photos.counters import checked_counters
from kg_snapshot.sources import STARTER

APPLE, TOMATO = (STARTER / "photos" / f"{crop}.counter" for crop in ("apple", "tomato"))


@pytest.fixture(scope="module")
def tomato():
    return Counter.from_bytes(TOMATO.read_bytes(), "tomato")


@pytest.fixture
def coco(tmp_path):
    def write(name="a.jpg", **changes):
        (tmp_path / "a.jpg").touch()
        stated = {
            "images": [{"id": 1, "file_name": name, "width": 200, "height": 100}],
            "categories": [{"id": 7, "name": "red"}, {"id": 8, "name": "flower"}],
            "annotations": [{"image_id": 1, "category_id": 7, "bbox": [150, 10, 60, 40], "iscrowd": 0} | changes],
        }
        (tmp_path / "boxes.json").write_text(json.dumps(stated), "utf-8-sig")
        return tmp_path / "boxes.json"

    return write


def test_boxes_become_fractions_within_the_photo(coco):
    (photo,) = read_boxes(coco())
    assert photo.boxes == [("red", (0.75, 0.1, 1, 0.5))]
    assert read_boxes(coco(category_id=8), ignore=["flower"])[0].boxes == []


def test_altered_copies_share_their_source(coco, tmp_path):
    (tmp_path / "train").mkdir()
    (tmp_path / "train" / "b_jpg.rf.0f3a.jpg").touch()
    assert read_boxes(coco("train\\b_jpg.rf.0f3a.jpg"))[0].source == "train/b_jpg"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"image_id": 2}, "annotation 1: its image_id"),
        ({"category_id": 2}, "annotation 1: its category_id"),
        ({"iscrowd": 1}, "marks a crowd"),
        ({"bbox": [300, 0, 20, 20]}, "outside its photo"),
        ({"bbox": [0.1, 0.1, 0.2, 0.2]}, "in pixels"),
        ({"bbox": [1, 2, 3]}, "is not COCO JSON"),
        ({"bbox": [1, 2, 3, float("nan")]}, "is not COCO JSON"),
        ({"name": "gone.jpg"}, "--images"),
    ],
)
def test_bad_boxes_are_refused(coco, changes, message):
    with pytest.raises(BoxesError, match=message):
        read_boxes(coco(**changes))


def test_a_counter_is_stored_exactly(tomato):
    assert tomato.to_bytes() == TOMATO.read_bytes()


def test_a_damaged_counter_is_refused(tomato):
    broken = [
        TOMATO.read_bytes()[:-100],
        replace(tomato, typical=tomato.typical * np.nan).to_bytes(),
        replace(tomato, captions=tomato.captions[1:]).to_bytes(),
        replace(tomato, header=tomato.header.model_copy(update={"ripe": ["pink"]})).to_bytes(),
    ]
    for content in broken:
        with pytest.raises(FieldassistError, match=r"x\.counter is damaged"):
            Counter.from_bytes(content, "x.counter")


def test_a_snapshot_takes_only_counters_that_fit_it(tomato, tmp_path):
    weights, own = tomato.header.weights, tmp_path / "farm.counter"
    own.write_bytes(replace(tomato, header=tomato.header.model_copy(update={"note": "Ours."})).to_bytes())
    assert list(checked_counters([APPLE, TOMATO, own], weights, {"tomato"})) == [own.read_bytes()]
    with pytest.raises(FieldassistError, match="other weights"):
        checked_counters([own], "0" * 64, {"tomato"})
    with pytest.raises(FieldassistError, match="tables do not hold"):
        checked_counters([own], weights, {"apple"})


@pytest.mark.parametrize("labels", [["red"], ["green"], ["green", "red"]])
def test_ranges_hold_nine_in_ten_of_the_cross_validated_photos(tomato, labels):
    header = tomato.header
    ranges = [header.ranged(counts, labels) for counts in header.counted]
    truths = header.totals(header.boxed, labels)
    assert np.mean([low <= truth <= high for (_, low, high), truth in zip(ranges, truths, strict=True)]) >= 0.9


@given(st.lists(st.floats(0, 500, width=32), min_size=1, max_size=8))
def test_rounded_counts_add_up(amounts):
    counts = whole_numbers(np.float32(amounts))
    assert abs(sum(counts) - sum(amounts)) <= 0.501
    assert np.abs(np.subtract(counts, amounts)).max() <= 1


@given(st.tuples(st.integers(1, 20000), st.integers(1, 20000)))
def test_no_photo_takes_more_tiles_than_the_limit(size):
    assert 1 <= np.prod(tiling(size, finest(size))) <= MOST_TILES
