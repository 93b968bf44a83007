"""Answers with photos. The project holds no photos of leaves, so a taught example stands in for the tower's view."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance

from fieldassist import Conversation, PhotoError
from fieldassist.answering import photographs
from fieldassist.photos.examples import Examples
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist_export.photos.drawn import draw_leaf
from kg_snapshot.sources import STARTER

RUST, GOOD_BEAN = Subject("bean", "bean rust"), Subject("bean", HEALTHY)


@pytest.fixture(scope="module")
def leaf(tmp_path_factory):
    draw_leaf(1).resize((256, 256)).save(path := tmp_path_factory.mktemp("photos") / "leaf.jpg")
    return path


@pytest.fixture
def ask(assistant, leaf, monkeypatch):
    taught = [Examples.from_bytes(path.read_bytes(), "") for path in (STARTER / "photos").glob("*.photos")]
    recogniser, conversation, real = assistant.looking.examiner.recogniser, Conversation(), photographs.sight

    def ask(question="", showing=None, **options):
        if showing:
            own = np.stack(
                [s for one in taught for who, s in zip(one.subjects, one.summaries, strict=True) if who == showing]
            )
            best = own[recogniser.read(own).clues[:, 2].argmax()].reshape(2, 1, -1)
            patches = best[1][:, None].repeat(196, axis=1)
            monkeypatch.setattr(
                photographs, "sight", lambda *given: replace(real(*given), pooled=best[0], patches=patches)
            )
        photos = [leaf] * bool(showing)
        return assistant.ask(question, photos=photos, facts_only=True, conversation=conversation, **options)

    return ask


def first(answer):
    return Subject(answer.candidates[0].crop, answer.candidates[0].name)


def test_a_sure_photo_gets_signs_to_check_then_cited_advice(ask):
    answer = ask("what is this?", RUST)
    assert (answer.status, answer.crop, first(answer)) == ("answered", "bean", RUST)
    assert answer.answer.index("Check for these signs") < answer.answer.index("Do now")
    assert {fact.crop for fact in answer.facts} == {"bean"} and answer.photos[0].regions
    assert first(ask("how does it spread?")) == RUST


def test_healthy_is_said_only_of_a_crop_taught_both_ways(ask):
    assert "looks healthy" in ask("", GOOD_BEAN).answer
    peach = ask("is it ok?", Subject("peach", HEALTHY))
    assert (peach.status, peach.crop) == ("clarify", "peach") and peach.candidates[0].score <= 0.5
    assert "cannot tell" in peach.answer and "healthy" not in peach.answer.lower()
    assert first(ask("young leaves are thickened, puckered and curled, with red blisters")).problem == "peach leaf curl"


def test_a_crop_taught_only_diseased_is_never_sure(ask):
    answer = ask("", Subject("potato", "late blight"))
    assert answer.status == "clarify" and "no healthy potato" in answer.answer and len(answer.options) > 1
    assert (ask("1").status, first(ask("how do I prevent it?"))) == ("answered", Subject("potato", "late blight"))


@pytest.mark.parametrize("crop", ["tomato", "cowpea"])
def test_the_stated_crop_stands_and_the_doubt_is_said(ask, crop):
    answer = ask("", RUST, crop=crop)
    assert answer.status == "clarify" and f"more like bean than {crop}" in answer.answer
    assert {one.crop for one in (*answer.candidates, *answer.facts)} == {crop}


def test_an_uncovered_crop_is_refused_whatever_the_photo(ask):
    answer = ask("what is wrong with my durian?", RUST)
    assert answer.status == "unknown" and not answer.facts and not answer.candidates


def test_a_named_problem_is_answered_and_the_photo_only_warns(ask):
    answer = ask("How do I control anthracnose on bean?", RUST)
    assert first(answer).problem == "anthracnose" and "looks like bean rust" in answer.answer
    guess = ask("is this anthracnose?", RUST)
    assert guess.status == "clarify" and {"bean rust", "anthracnose"} <= set(guess.options)


def test_described_signs_outweigh_a_healthy_leaf(ask):
    answer = ask("the pods have round sunken dark cankers with pink ooze", GOOD_BEAN, crop="bean")
    assert answer.status == "clarify" and first(answer).problem == "anthracnose"
    assert answer.candidates[0].taught is False and "less sure" in answer.answer


def test_a_photo_does_not_linger_and_a_new_one_starts_afresh(ask):
    ask("How do I control late blight in potato?")
    assert ask("", RUST).crop == "bean"
    corrected = ask("no, it is cowpea")
    assert corrected.crop == "cowpea" and corrected.photos
    other = ask("yellow stripes of powder along the leaves of my wheat")
    assert other.crop == "wheat" and not other.photos


def test_it_is_what_the_photo_shows_until_a_problem_is_settled(ask):
    assert ask("what do you see on the leaves?", RUST).intent == "visual"
    treated = ask("how do I treat it?")
    assert (treated.status, first(treated)) == ("answered", RUST) and "Do now" in treated.answer


def test_an_emergency_comes_before_even_a_missing_photo(assistant):
    assert assistant.ask("my son drank this pesticide", photos=["gone.jpg"]).intent == "exposure"
    with pytest.raises(PhotoError, match="at most 8"):
        assistant.ask(photos=[f"{number}.jpg" for number in range(9)])


def test_no_plant_and_bad_photos_get_a_tip(assistant, tmp_path):
    page = Image.new("RGB", (500, 400), "grey")
    ImageDraw.Draw(page).text((20, 20), "Invoice 17\nTractor hire\nTotal 4,500\nThank you", "black", font_size=64)
    page.save(tmp_path / "page.png")
    ImageEnhance.Brightness(draw_leaf(0)).enhance(0.1).save(tmp_path / "night.jpg")
    answer = assistant.ask(photos=[tmp_path / "page.png", tmp_path / "night.jpg"])
    assert (answer.status, answer.candidates) == ("unknown", [])
    assert [photo.flaw for photo in answer.photos] == ["no plant", "dark"] and "daylight" in answer.answer


def test_the_command_and_a_batch(home, cli, leaf, tmp_path):
    draw_leaf(2).resize((1600, 1200)).save(large := tmp_path / "large leaf.png")
    done = cli("ask", "--photo", large, "--mark", tmp_path / "out", "--json", "--facts-only", "what is this?")
    assert json.loads(done.stdout)["photos"][0]["tiles"] == 6 and len(list((tmp_path / "out").iterdir())) == 1
    lines = [{"photos": [str(tmp_path / "gone.jpg")]}, {"photos": [str(leaf)], "crop": "apple"}]
    done = cli("ask", "--batch", "-", "--facts-only", stdin="\n".join(map(json.dumps, lines)).encode())
    missing, apple = map(json.loads, done.stdout.splitlines())
    assert missing["status"] == "error" and {one["crop"] for one in apple["candidates"]} == {"apple"}


def test_real_photos_that_were_not_taught(assistant, data):
    paths = sorted((data / "photos/ibean/val").glob("*/*"))[::9]
    names = [assistant.ask(photos=[path], facts_only=True).candidates[0].name for path in paths]
    assert sum(name == path.parent.name.replace("_", " ") for name, path in zip(names, paths, strict=True)) >= 12
    assert assistant.ask(photos=[data / "photos/phone/iphone_13_pro_max.HEIC"]).photos[0].flaw
