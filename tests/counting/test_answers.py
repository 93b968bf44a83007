"""The starter's counters, with the real tower, on photos that they were not taught."""

import json

import pytest
from PIL import Image

from fieldassist import Conversation
from fieldassist.cli.counting import plural


@pytest.fixture(scope="module")
def boxed(data):
    """A held-out photo of each set, and its boxes."""
    names = {"count_apples": "DSC_1101_17kv4r27k_14.jpg", "count_ripeness_tomato": "0025.jpg"}
    return [
        (data / "photos" / folder / row["file"], row["boxes"])
        for folder, name in names.items()
        for row in map(json.loads, (data / "photos" / folder / "labels.jsonl").read_text("utf-8").splitlines())
        if row["file"].endswith(name)
    ]


def test_a_count_and_its_picture(cli, home, boxed, tmp_path):
    (photo, boxes), _ = boxed
    answer = json.loads(cli("ask", "--photo", photo, "--json", "--mark", tmp_path / "out", "How many apples?").stdout)
    assert (answer["status"], answer["crop"]) == ("answered", "apple")
    assert answer["count"] == len(answer["photos"][0]["points"]) == pytest.approx(len(boxes), abs=2)
    assert answer["answer"].startswith(f"Apples: about {answer['count']} (likely ")
    assert len(list((tmp_path / "out").iterdir())) == 1


def test_follow_ups_use_the_photo_without_encoding_it_again(assistant, boxed, monkeypatch):
    (_, (photo, boxes)), conversation = boxed, Conversation()
    ripe = assistant.ask("how many are ripe?", photos=[photo], conversation=conversation)
    assert ripe.crop == "tomato"
    assert ripe.count == pytest.approx(sum(box["label"] == "red" for box in boxes), abs=3)
    monkeypatch.setattr(assistant.looking.examiner.tower, "encode", None)

    def ask(question):
        return assistant.ask(question, conversation=conversation, facts_only=True)

    total = ask("and in total?").count
    assert ask("and the green ones?").count == total - ripe.count
    share = ask("what share is ripe?")
    assert share.count is None
    assert f"about {ripe.count} of {total}" in share.answer
    for question, missing in [("how many are rotten?", '"rotten"'), ("how many pears?", "photos of pear")]:
        refused = ask(question)
        assert (refused.status, refused.count) == ("unknown", None)
        assert missing in refused.answer
    assert ask("How many diseases affect rice?").facts


def test_several_photos_add_up_and_another_crops_is_set_aside(assistant, boxed, tmp_path):
    (apples, _), (tomatoes, _) = boxed
    (again := tmp_path / "again.jpg").write_bytes(apples.read_bytes())
    conversation = Conversation()
    answer = assistant.ask("count the apples", photos=[apples, tomatoes, again], conversation=conversation)
    assert [photo.flaw for photo in answer.photos] == [None, "other thing", None]
    assert answer.count == 2 * len(answer.photos[0].points) > 0
    assert "0025.jpg: it looks more like tomatoes than apples" in answer.answer
    assert (
        "not taught to tell whether apples are ripe"
        in assistant.ask("are they ripe?", conversation=conversation).answer
    )


def test_leaves_give_none_and_darkness_no_count(assistant, data, tmp_path):
    leaf = min((data / "photos" / "ibean" / "val").rglob("*.jpg"))
    assert assistant.ask("how many apples?", photos=[leaf]).count == 0
    Image.new("RGB", (400, 400)).save(dark := tmp_path / "dark.png")
    answer = assistant.ask("how many apples?", photos=[dark])
    assert (answer.status, answer.count) == ("unknown", None)
    assert "too dark" in answer.answer


def test_without_a_photo_it_asks_for_one(assistant):
    assert "I need a photo" in assistant.ask("How many apples?").answer


def test_teaching_refuses_an_unknown_crop_and_writes_nothing(cli, home, tmp_path):
    (boxes := tmp_path / "boxes.json").write_text('{"images": [], "categories": [], "annotations": []}')
    for crop, message in [("triffid", 'no crop "triffid"'), ("mango", "boxes on 20 different photos")]:
        done = cli("snapshot", "teach-count", boxes, "--crop", crop, "--out", tmp_path / "new.counter")
        assert done.returncode == 1
        assert message in done.stderr
    assert not (tmp_path / "new.counter").exists()


def test_the_default_name_is_the_crops_plural():
    crops = ["apple", "tomato", "mango", "cherry", "peach", "avocado"]
    assert list(map(plural, crops)) == ["apples", "tomatoes", "mangoes", "cherries", "peaches", "avocados"]
