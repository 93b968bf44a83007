"""Export, parity and follow-ups, on tiny random weights."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fieldassist.errors import FieldassistError, QuestionError
from fieldassist.models import vlm
from fieldassist.models.decoder import Context
from fieldassist.seeing.viewer import Viewer
from fieldassist_export import parity
from fieldassist_export.checkpoints import fetch
from fieldassist_export.vlm import comparison, model, samples
from fieldassist_export.vlm.export import export as write_part

LEAF, OTHER = samples.drawn(1, (64, 48)), samples.drawn(2, (64, 48))


@pytest.fixture(scope="module")
def folder(tiny_pack):
    return tiny_pack.verified("vlm")


@pytest.fixture(scope="module")
def exported(folder):
    return vlm.Vlm(folder)


@pytest.fixture(scope="module")
def processor(tiny_checkpoint):
    return model.load_processor(fetch(str(tiny_checkpoint)))


@pytest.fixture
def reads(monkeypatch):
    """The length of each pass of the decoder, and "photo" for each encoding."""
    seen, extend, encode = [], Context.extend, vlm.Vlm.encode
    monkeypatch.setattr(Context, "extend", lambda *args, **more: seen.append(len(args[1])) or extend(*args, **more))
    monkeypatch.setattr(vlm.Vlm, "encode", lambda *args: seen.append("photo") or encode(*args))
    return seen


def test_full_precision_matches_transformers_from_the_file_on(tiny_pack):
    report = tiny_pack.variant("vlm").parity
    assert report["same_prompts"] == report["top1"] == 1
    assert report["max_logit_error"] < 1e-3
    assert report["tokens"] > 500


def test_int8_is_close_and_the_gate_refuses_other_weights(tiny_checkpoint, processor, tmp_path):
    loaded = model.load(fetch(str(tiny_checkpoint)))
    write_part(loaded, processor, "int8", tmp_path)
    LEAF.save(photo := tmp_path / "leaf.png")
    parity.gate("It", comparison.compare(loaded, processor, tmp_path, [photo]), comparison.LIMITS["int8"])
    projector = loaded.model.connector.modality_projection.proj.weight
    projector.data = projector.data.roll(64, 1)
    with pytest.raises(parity.ParityError, match="row_cosine"):
        parity.gate("It", comparison.compare(loaded, processor, tmp_path, [photo]), comparison.LIMITS["int8"])


def test_patches_keep_their_own_positions(tiny_checkpoint):
    embeddings = model.load(fetch(str(tiny_checkpoint))).model.vision_model.embeddings
    found = embeddings(torch.zeros(1, 3, 60, 60), torch.ones(1, 8, 8, dtype=torch.bool))[0]
    assert torch.allclose(found, embeddings.position_embedding.weight + embeddings.patch_embedding.bias)


@given(st.lists(st.tuples(st.integers(4, 400), st.integers(4, 400)), min_size=1, max_size=2))
def test_tiles_and_tokens_are_the_processors(exported, processor, sizes):
    rng = np.random.default_rng(0)
    images = [Image.fromarray(rng.integers(0, 256, (height, width, 3), np.uint8)) for width, height in sizes]
    tiled, size = exported.vision.tiled(images), {"longest_edge": exported.vision.grid(images) * exported.vision.side}
    text = model.rendered(processor, len(images), ["What?", "A leaf.", "Where?"])
    theirs = processor(text=text, images=[images], size=size, return_tensors="pt", input_data_format="channels_last")
    assert torch.allclose(theirs.pixel_values[0], model.pixel_values(tiled.pixels), atol=1e-6)
    assert theirs.input_ids[0].tolist() == vlm.prompt(
        exported.chat, tiled.layout, [vlm.Turn("What?", "A leaf.")], "Where?"
    )


@given(
    st.lists(st.sampled_from(["<image>", "<end_of_utterance>", "<|im_start|>", "\nAssistant:", "<global-img>", "é "]))
)
def test_the_users_text_stays_text(exported, pieces):
    def control(text):
        return [token for token in vlm.prompt(exported.chat, [], [vlm.Turn(text, text)], text) if token < 9]

    assert control("".join(pieces)) == control("plain")


def test_a_follow_up_reads_only_its_own_words_and_says_the_same(folder, reads):
    viewer, turns = Viewer(folder), [vlm.Turn("What do you see?", "Leaves.")]
    list(viewer.reply([LEAF], turns[0].question, limit=4))
    assert reads[0] == "photo"
    first = reads[1]
    reads.clear()
    list(viewer.reply([LEAF.copy()], "Where?", turns, limit=12))
    warm, follow_up = list(viewer._context.tokens), reads[0]
    assert "photo" not in reads
    cold = Viewer(folder)
    list(cold.reply([LEAF], "Where?", turns, limit=12))
    assert cold._context.tokens == warm
    assert follow_up < reads[reads.index("photo") + 1] - first / 2


def test_another_photo_of_the_same_size_is_read_afresh(folder):
    used, fresh = Viewer(folder), Viewer(folder)
    list(used.reply([LEAF], "What?", limit=12))
    about_leaf = list(used._context.tokens)
    for viewer in (used, fresh):
        list(viewer.reply([OTHER], "What?", limit=12))
    assert used._context.tokens == fresh._context.tokens != about_leaf


def test_old_turns_give_way_and_too_much_is_refused(folder):
    viewer = Viewer(folder)
    list(viewer.reply([LEAF], "What?", [vlm.Turn("What is on the leaf?", "A spot. " * 30)] * 30, limit=2))
    assert 700 < len(viewer._context.tokens) <= 1024
    with pytest.raises(QuestionError, match="too long"):
        list(viewer.reply([LEAF], "葉" * 2000))
    for count in (0, 13):
        with pytest.raises(QuestionError, match="1 to 8 photos"):
            list(viewer.reply([LEAF] * count, "What?"))


@pytest.mark.parametrize(
    ("written", "ends", "sentences", "count"),
    [
        ("There are 12 apples. They are not", False, ["There are 12 apples."], 12),
        ("Three", True, ["Three"], 3),
        ("There are no apples.", True, ["There are no apples."], 0),
        ("Nothing but leaves.", True, ["Nothing but leaves."], None),
    ],
)
def test_replies_are_split_and_counts_read(folder, exported, monkeypatch, written, ends, sentences, count):
    from fieldassist.method import decoding

    tokens = exported.chat.encode(written) + exported.chat.template.stop * ends
    monkeypatch.setattr(decoding, "decode", lambda *_: (decoding.Step(token, None) for token in tokens))
    assert list(Viewer(folder).reply([LEAF], "What?")) == sentences
    assert Viewer(folder).own_count(LEAF, "apples") == count


def test_another_kind_of_model_is_refused(export, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(FieldassistError, match="no SmolVLM checkpoint"):
        export(tmp_path)
