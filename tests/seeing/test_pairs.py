"""Vision to Verified Knowledge: the pairs, their check, and the command."""

import json
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from fieldassist.cli.main import commands
from fieldassist.errors import InstallError
from fieldassist.knowledge.schema import is_advice, name_of
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.seeing.viewer import Viewer
from fieldassist_export.tuning.chats import read_dialogues
from fieldassist_export.vlm import samples
from kg_snapshot.pairs import captioning, making, review
from kg_snapshot.pairs.checking import objection
from kg_snapshot.pairs.writing import Labelled, facts_on, pairs_of
from kg_snapshot.rows import SourceError

RUST = Subject("bean", "bean rust")
CAPTION = "A green leaf has brown spots."


def anything(_):
    return True


def drawn(path, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples.drawn(seed, (64, 64)).save(path)
    return path


@pytest.fixture
def by_kind(knowledge, tmp_path):
    photo = Labelled(tmp_path, RUST, "pods", {"green": 5, "yellow": 2})
    return {pair.kind: pair for pair in reversed(list(pairs_of(photo, CAPTION, knowledge, random.Random(0))))}


def test_five_kinds_each_traceable(by_kind, knowledge):
    assert set(by_kind) == {"identity", "reasoning", "health", "cultivation", "count"}
    assert by_kind.pop("count").answer == "I count 7: 5 green and 2 yellow."
    assert by_kind["reasoning"].answer.startswith(f"{CAPTION} This looks like bean rust. A typical sign: ")
    for pair in by_kind.values():
        (fact,) = pair.facts
        assert pair.answer.endswith(fact.text)
        assert objection(pair, knowledge, anything) == ""


@given(st.data())
def test_kept_pairs_hold_for_their_crop_and_never_advise(knowledge, data):
    crop = data.draw(st.sampled_from(["bean", "tomato", "rice", "mango", "potato", "sweet potato"]))
    problem = data.draw(st.sampled_from([HEALTHY, *map(name_of, knowledge.problems(crop))]))
    pairs = pairs_of(Labelled(None, Subject(crop, problem)), "A leaf.", knowledge, random.Random(problem))
    kept = [pair for pair in pairs if not objection(pair, knowledge, anything)]
    assert kept
    assert all(fact.crop in ("", crop) and not is_advice(fact.relation) for pair in kept for fact in pair.facts)


def test_the_check_drops_what_is_not_borne_out(by_kind, knowledge):
    health, count = by_kind["health"], by_kind["count"]
    of_mango = facts_on(knowledge, Subject("mango", "anthracnose"))[1]
    foreign = next(fact for fact in of_mango if fact.relation == "symptom")
    spray = next(fact for fact in facts_on(knowledge, RUST)[1] if fact.relation == "treated with")
    broken = [
        (replace(health, answer=health.answer.replace("fungus", "virus")), "own words"),
        (replace(health, answer=health.answer.replace("like bean rust", "like anthracnose")), "not labelled"),
        (replace(health, answer=f"{health.answer} Spray with sulphur."), "Spray"),
        (replace(health, answer=foreign.text, facts=[foreign]), "does not hold"),
        (replace(health, answer=spray.full_text, facts=[spray]), "advice"),
        (replace(count, answer="I count 8: 5 green and 2 yellow."), "boxes"),
        (replace(count, answer="I count 7: 2 green and 5 yellow."), "boxes"),
    ]
    for pair, reason in broken:
        assert reason in objection(pair, knowledge, anything)
    assert objection(health, knowledge, lambda _: False)


def test_a_caption_against_the_label_and_a_photo_with_two_labels(knowledge, tmp_path):
    sick, twin, copy = drawn(tmp_path / "a.png", 1), drawn(tmp_path / "b.png"), drawn(tmp_path / "c.png")
    photos = [Labelled(sick, RUST), Labelled(twin, RUST), Labelled(copy, Subject("bean", HEALTHY))]
    made = making.make_pairs(photos, dict.fromkeys((sick, twin, copy), "A healthy leaf."), knowledge, anything, 0)
    assert [(pair.photo.path, pair.kind) for pair in made.kept] == [
        (sick, kind) for kind in ("identity", "health", "cultivation")
    ]
    assert made.dropped[-1][1] == "The same photo is labelled bean rust on bean and healthy bean."


def test_the_review_page_keeps_text_as_text(knowledge, tmp_path):
    photos = [Labelled(drawn(tmp_path / "a&b.png"), RUST, "<b>pods", {"<i>": 1, "x": 2})]
    made = making.make_pairs(photos, {photos[0].path: "<script>alert()</script>"}, knowledge, anything, 0)
    page = review.review_page(made, photos, 5, 0)
    assert not any(markup in page for markup in ("<script", "<b>", "<i>", "a&b"))
    assert all(fact.id in page for pair in made.kept for fact in pair.facts)
    assert all(text in page for text in ("data:image/jpeg", "Dropped.", "Not reviewed"))


def test_the_models_captions_are_written_once(tiny_pack, assistant, tmp_path, monkeypatch):
    photos = [drawn(tmp_path / "a.png")]
    monkeypatch.setattr(Viewer, "reply", lambda *_: (text for text in ("a green leaf", "It strays.")))
    assert captioning.model_captions(photos, tiny_pack, tmp_path) == {photos[0]: "A green leaf."}
    monkeypatch.delattr(Viewer, "reply")
    assert captioning.model_captions(photos, tiny_pack, tmp_path) == {photos[0]: "A green leaf."}
    monkeypatch.setattr(tiny_pack, "has", lambda _: False)
    with pytest.raises(InstallError, match="setup --vlm"):
        captioning.model_captions(photos, tiny_pack, tmp_path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [("gone.png,A leaf", "no photo"), ("a.png,One\na.png,Two", "another caption"), ("a.png," + "a " * 300, "500")],
    ids=["missing", "twice", "long"],
)
def test_bad_captions_are_reported_by_row(tmp_path, rows, message):
    drawn(tmp_path / "a.png")
    (table := tmp_path / "captions.csv").write_text(f"photo,caption\n{rows}\n")
    with pytest.raises(SourceError, match=rf"row \d: .*{message}"):
        captioning.read_captions(table)


def test_the_command_writes_what_training_reads(home, tmp_path):
    names = ["photos/rust/1.png", "photos/healthy/2.png", "pods.png"]
    for seed, name in enumerate(names):
        drawn(tmp_path / name, seed)
    (tmp_path / "photos/rust/broken.jpg").write_bytes(b"no photo")
    (tmp_path / "captions.csv").write_text("photo,caption\n" + "".join(f"{name},a green leaf\n" for name in names))
    coco = {
        "images": [{"id": 1, "file_name": "pods.png", "width": 64, "height": 64}],
        "categories": [{"id": 1, "name": "pod"}],
        "annotations": [{"image_id": 1, "category_id": 1, "bbox": [at, 0, 9, 9]} for at in (0, 20, 40)],
    }
    (tmp_path / "boxes.json").write_text(json.dumps(coco))
    files = {"captions": "captions.csv", "boxes": "boxes.json", "out": "pairs"}
    arguments = ["snapshot", "pairs", str(tmp_path / "photos"), "--crop=beans", "--things=pods"]
    arguments += [f"--{option}={tmp_path / name}" for option, name in files.items()]
    done = CliRunner().invoke(commands(), arguments, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    assert "Left out" in done.stderr
    dialogues = read_dialogues(tmp_path / "pairs" / making.TRAIN)
    assert {dialogue.images[0] for dialogue in dialogues} == {f"../{name}" for name in names}
    assert [dialogue.messages[1].text for dialogue in dialogues if dialogue.kind == "count"] == ["I count 3."]
    assert len({dialogue.kind for dialogue in dialogues}) == 5
    assert (tmp_path / "pairs" / making.REVIEW).read_text("utf-8").count("<img") == 3
    assert "already holds pairs" in str(CliRunner().invoke(commands(), arguments).exception)
