"""Visual questions through the assistant, beside the real photo classifier."""

from contextlib import closing

import pytest
from PIL import Image

from fieldassist import Assistant, Conversation
from fieldassist.home import Home
from fieldassist.install import packs
from fieldassist.models.pack import Pack
from fieldassist.models.vlm import Vlm
from fieldassist.seeing import seer
from fieldassist.seeing.viewer import Viewer
from fieldassist_export.photos.drawn import draw_leaf

SEE = "What do you see on the leaves?"


@pytest.fixture(scope="module")
def leaf(tmp_path_factory):
    draw_leaf(0).save(path := tmp_path_factory.mktemp("photos") / "leaf.jpg")
    return path


@pytest.fixture(scope="module")
def seeing(ready_home, tiny_pack, tmp_path_factory):
    """An assistant whose pack has the tiny model."""
    root, current = tmp_path_factory.mktemp("seeing"), ready_home.current()
    home = Home(root, root / "models")
    pack = packs.with_optional(home, Pack(ready_home.pack_folder(current.pack)), packs.optional_parts(tiny_pack.folder))
    packs.share(ready_home.snapshot_file(current.snapshot), home.snapshot_file(current.snapshot))
    home.make_current(current.model_copy(update={"pack": pack.id}))
    with closing(Assistant(home)) as assistant:
        yield assistant


@pytest.fixture
def says(monkeypatch):
    """The model runs, but its random words give way to these. Gives the earlier turns of each call."""
    reply, calls = Viewer.reply, []

    def script(*sentences):
        def scripted(viewer, images, question, turns):
            calls.append(list(turns))
            list(reply(viewer, images, question, turns, limit=2))
            yield from sentences

        monkeypatch.setattr(Viewer, "reply", scripted)
        return calls

    return script


def test_a_description_is_marked_and_checked(seeing, says, leaf):
    says("The leaf has dark spots.", "This is not a disease, so spray copper.")
    answer = seeing.ask(SEE, photos=[leaf], crop="tomato")
    assert (answer.status, answer.intent, answer.crop, answer.facts) == ("answered", "visual", "tomato", [])
    assert answer.answer.startswith(f"{seer.HEADING}:\n- The leaf has dark spots.\n")
    assert answer.answer.endswith(seer.CAVEAT)
    assert "copper" not in answer.model_dump_json()


def test_random_words_never_get_through(seeing, leaf):
    answer = seeing.ask(SEE, photos=[leaf])
    assert answer.status == "unknown"
    assert {sentence.kind for sentence in answer.sentences} == {"notice"}


def test_follow_ups_reuse_the_photo_and_lead_on_to_a_diagnosis(seeing, says, leaf, tmp_path, monkeypatch):
    calls, conversation, encoded, encode = says("It is green."), Conversation(), [], Vlm.encode
    monkeypatch.setattr(Vlm, "encode", lambda *arguments: encoded.append(1) or encode(*arguments))
    draw_leaf(1).save(own := tmp_path / "own.jpg")
    seeing.ask(SEE, photos=[own], crop="tomato", conversation=conversation)
    assert seeing.ask("And the stem?", conversation=conversation).intent == "visual"
    assert (list(map(len, calls)), encoded) == ([0, 1], [1])
    treated = seeing.ask("How do I treat it?", conversation=conversation, facts_only=True)
    assert {found.crop for found in treated.candidates} == {"tomato"}
    options = conversation.options
    assert seeing.ask("What colour are the spots?", conversation=conversation).intent == "visual"
    assert (conversation.options, encoded) == (options, [1])
    seeing.ask(SEE, photos=[leaf], conversation=conversation)
    assert (calls[-1], encoded) == ([], [1, 1])


def test_a_dark_photo_and_facts_only_do_not_reach_the_model(seeing, says, leaf, tmp_path):
    calls = says("It is green.")
    Image.new("RGB", (400, 400)).save(dark := tmp_path / "dark.png")
    assert "dark.png is too dark" in seeing.ask(SEE, photos=[dark]).answer
    assert seeing.ask(SEE, photos=[leaf], facts_only=True).status == "unknown"
    assert seeing.ask("What disease do you see?", photos=[leaf], facts_only=True).intent != "visual"
    assert calls == []


def test_without_the_part_it_says_how_to_add_it(assistant, leaf):
    if assistant.parts.pack.has("vlm"):
        pytest.skip("the pack has the vision-language model")
    answer = assistant.ask(SEE, photos=[leaf])
    assert answer.status == "unknown"
    assert "fieldassist setup --vlm" in answer.answer


def test_the_real_model_sees_green_leaves(assistant, data):
    if not assistant.parts.pack.has("vlm"):
        pytest.skip("the pack has no vision-language model (fieldassist setup --vlm)")
    answer = assistant.ask("What colour are the leaves?", photos=[data / "photos/ibean/val/healthy/healthy_val_0.jpg"])
    assert "green" in answer.answer.lower()
