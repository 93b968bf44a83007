"""Tuning in one stage, merging, and the gate against the trained model, on tiny random weights."""

import json

import pytest
from safetensors.torch import load_file

from fieldassist.errors import FieldassistError
from fieldassist.photos.files import open_photo
from fieldassist.seeing.viewer import Viewer
from fieldassist_export.tuning import loop
from fieldassist_export.vlm import samples, training

ANSWERS = {"green.png": "Green leaves.", "red.png": "Red spots."}
QUESTION = "What is it?"
SHAPE = training.Shape(vision_rank=2, rank=8)


def line(photo, *turns):
    roles = ["user", "assistant"] * len(turns)
    messages = [{"role": role, "content": text} for role, text in zip(roles, turns, strict=False)]
    return json.dumps({"messages": messages, "images": [photo] if photo else []}) + "\n"


@pytest.fixture
def data(tmp_path):
    leaf = samples.drawn(0, (60, 60))
    leaf.save(tmp_path / "green.png")
    leaf.resize((120, 50)).point(lambda value: 255 - value).save(tmp_path / "red.png")  # three tiles
    lines = [line(photo, QUESTION, answer, "Sure?", "Yes.") for photo, answer in ANSWERS.items()]
    (tmp_path / "train.jsonl").write_text("".join(lines))
    return tmp_path / "train.jsonl"


def test_the_export_says_what_was_taught_of_each_photo(tiny_checkpoint, export, data, tmp_path):
    out, settings = tmp_path / "eyes", loop.Settings(learning_rate=1e-2, epochs=60, batch=2)
    record = training.train(data, str(tiny_checkpoint), out, settings, SHAPE)
    assert record.losses[-1] < record.losses[0] / 2
    assert not (out / "activations").exists()
    learnt = {name: weight for name, weight in load_file(out / loop.WEIGHTS).items() if "lora_B" in name}
    assert all(weight.any() for weight in learnt.values())
    for part, rank in {"vision_model.encoder.layers.1": 2, "connector": 8, "text_model.layers.0": 8}.items():
        assert {weight.shape[1] for name, weight in learnt.items() if part in name} == {rank}
    assert not any("vision_model.encoder.layers.0" in name for name in learnt)

    pack = export(out)
    assert pack.variant("vlm").source.endswith("+ eyes")
    viewer = Viewer(pack.verified("vlm"))
    for photo, answer in ANSWERS.items():
        assert list(viewer.reply([open_photo(tmp_path / photo).image], QUESTION)) == [answer]


def test_the_cache_saves_passes_and_changes_no_weight(tiny_checkpoint, data, tmp_path, monkeypatch):
    passes, pixel_values = [], training.pixel_values
    monkeypatch.setattr(training, "pixel_values", lambda tiles: passes.append(1) or pixel_values(tiles))
    settings = loop.Settings(epochs=3, batch=1)
    training.train(data, str(tiny_checkpoint), tmp_path / "cached", settings, SHAPE)
    assert len(passes) == 2
    monkeypatch.setattr(training, "CACHE_BYTES", 0)
    training.train(data, str(tiny_checkpoint), tmp_path / "plain", settings, SHAPE)
    assert len(passes) == 2 + 6
    assert (tmp_path / "cached" / loop.WEIGHTS).read_bytes() == (tmp_path / "plain" / loop.WEIGHTS).read_bytes()


def test_a_changed_photo_is_another_run(tiny_checkpoint, data, tmp_path):
    arguments = data, str(tiny_checkpoint), tmp_path / "eyes", loop.Settings(), SHAPE
    training.train(*arguments)
    samples.drawn(5, (60, 60)).save(tmp_path / "green.png")
    with pytest.raises(FieldassistError, match="another model, data or settings"):
        training.train(*arguments)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (line("", "What?", "A leaf."), "must have images"),
        (line("gone.png", "What?", "A leaf."), "no photo at"),
        (line("train.jsonl", "What?", "A leaf."), "not a JPEG"),
        (line("red.png", "What?", "A leaf. " * 600), "longer"),
    ],
    ids=["no image", "missing", "no photo", "long"],
)
def test_bad_data_stops_the_run_at_its_start(tiny_checkpoint, data, tmp_path, bad, message):
    data.write_text(data.read_text() + bad)
    with pytest.raises(FieldassistError, match=message):
        training.train(data, str(tiny_checkpoint), tmp_path / "eyes", loop.Settings(), SHAPE)
    assert not (tmp_path / "eyes").exists()
