"""The classifier, on the starter's own examples."""

import numpy as np
import pytest

from fieldassist import InstallError
from fieldassist.photos.examples import Examples
from fieldassist.photos.head import Classifier
from fieldassist.photos.recogniser import Recogniser
from fieldassist.photos.sighting import Sighting
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.photos.tiles import WHOLE
from fieldassist.understanding.photo_ranking import by_photos, is_sure
from kg_snapshot.photos.fitting import duplicate_groups, fit, folds_of
from kg_snapshot.sources import STARTER

FILE = STARTER / "photos" / "plantdoc.photos"
PLANTDOC = Examples.from_bytes(FILE.read_bytes(), "PlantDoc")


def seen(summary):
    pooled, patches = summary.reshape(2, 1, -1)
    return Sighting(FILE, None, [WHOLE], pooled, patches[None])


@pytest.fixture(scope="module")
def held_out(assistant):
    """A recogniser that lacks one fold, and all of grape."""
    index, folds = assistant.looking.examiner.recogniser.index, folds_of(duplicate_groups(PLANTDOC.summaries))
    unseen = (folds == 0) | [subject.crop == "grape" for subject in PLANTDOC.subjects]
    head = fit(PLANTDOC, index, np.flatnonzero(~unseen))
    cases = [(PLANTDOC.subjects[row], seen(PLANTDOC.summaries[row])) for row in np.flatnonzero(unseen)]
    return Recogniser(index, Classifier(head, PLANTDOC.summaries)), cases


def test_unseen_photos_are_ranked_and_sure_answers_hold(held_out):
    recogniser, cases = held_out
    judged = [(truth, by_photos(recogniser, [sighting])) for truth, sighting in cases]
    assert np.mean([one.leader == truth for truth, one in judged if truth.crop != "grape"]) > 0.72
    sure = [(truth, one.leader) for truth, one in judged if is_sure(recogniser, one)]
    assert len(sure) > 40 and np.mean([truth == leader for truth, leader in sure]) > 0.88
    assert {leader.crop for _, leader in sure} <= {"apple", "pepper", "tomato"}
    assert sum(truth.crop == "grape" for truth, _ in sure) <= 2
    assert all(sum(one.belief.chances.values()) <= 1.001 for _, one in judged)


def test_the_shipped_chances_are_calibrated_not_certain(assistant, held_out):
    recogniser, cases = held_out
    taught = [(truth, sighting.summaries) for truth, sighting in cases if truth in recogniser.classes]
    chances = recogniser.read(np.concatenate([summary for _, summary in taught])).classes
    right = [recogniser.classes[best] == truth for best, (truth, _) in zip(chances.argmax(axis=1), taught, strict=True)]
    assert abs(chances.max(axis=1).mean() - np.mean(right)) < 0.06
    between = (PLANTDOC.summaries[:200] + PLANTDOC.summaries[-200:]) / 2
    assert assistant.looking.examiner.recogniser.read(between).classes.max(axis=1).mean() < 0.9


def test_healthy_leaves_do_not_outvote_a_diseased_one(held_out):
    recogniser, cases = held_out

    def clearest(subject):
        own = [sighting for truth, sighting in cases if truth == subject]
        return sorted(own, key=lambda sighting: -recogniser.believe([sighting]).chances[subject])

    rust = Subject("apple", "cedar apple rust")
    assert by_photos(recogniser, [*clearest(Subject("apple", HEALTHY))[:4], clearest(rust)[0]]).leader == rust


def test_copies_share_a_fold_and_one_labelled_twice_is_dropped(assistant):
    rows = np.arange(0, 2000, 5)
    summaries = PLANTDOC.summaries[[*rows, rows[0]]]
    subjects = [*(PLANTDOC.subjects[row] for row in rows), Subject("tomato", HEALTHY)]
    folds = folds_of(duplicate_groups(summaries))
    head = fit(
        Examples("", "", subjects, summaries, [0] * len(subjects)),
        assistant.looking.examiner.recogniser.index,
        np.arange(len(subjects)),
    )
    assert folds[0] == folds[-1] and not {0, len(rows)} & set(head.rows)


def test_a_photos_turned_views_do_not_vouch_for_it(assistant):
    """With labels dealt at random, nothing can be learnt, however like each other a photo's views are."""
    rng = np.random.default_rng(0)
    photos = PLANTDOC.summaries[rng.choice(len(PLANTDOC.subjects), 90, replace=False)]
    views = photos.repeat(4, axis=0) + rng.normal(0, 0.3, (360, 1536)).astype(np.float32) * photos.std(axis=0)
    classes = [Subject("bean", name) for name in (HEALTHY, "bean rust", "anthracnose") for _ in range(120)]
    examples = Examples.from_bytes(Examples("0" * 64, "", classes, views, [0, 1, 2, 3] * 90).to_bytes(), "")
    index = assistant.looking.examiner.recogniser.index
    head = fit(examples, index, np.arange(360))
    assert examples.photos_by_class.total() == 90 and len(head.rows) == 360
    assert Recogniser(index, Classifier(head, views)).read(PLANTDOC.summaries[::9]).classes.max(axis=1).mean() < 0.55


def test_a_damaged_file_is_refused():
    with pytest.raises(InstallError, match="damaged"):
        Examples.from_bytes(FILE.read_bytes()[:-99], "a.photos")
    content = bytearray(FILE.read_bytes())
    content[len(content) // 2] ^= 1
    with pytest.raises(InstallError, match="damaged"):
        Examples.from_bytes(bytes(content), "a.photos")
