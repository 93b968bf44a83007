import json

import pytest

from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist_export.photos.drawn import draw_leaf
from kg_snapshot.photos.folders import FolderError, Naming, labelled_photos


@pytest.fixture(scope="module")
def naming(assistant):
    return Naming.of(assistant.parts.snapshot)


@pytest.mark.parametrize(
    ("name", "above", "subject"),
    [
        ("Tomato___Early_blight", [], Subject("tomato", "early blight")),
        ("rust", ["Beans", "photos"], Subject("bean", "bean rust")),
        ("healthy corn leaves", [], Subject("maize", HEALTHY)),
        ("potato_leaf_late_blight", ["train"], Subject("potato", "late blight")),
        ("sweet potato healthy", [], Subject("sweet potato", HEALTHY)),
    ],
)
def test_folder_names(naming, name, above, subject):
    assert naming.subject(name, above) == subject


@pytest.mark.parametrize("name", ["tomato blight", "tomato leaf", "early blight", "durian healthy", "rice late blight"])
def test_a_name_is_never_guessed_at(naming, name):
    with pytest.raises(FolderError):
        naming.subject(name)


def test_every_bad_folder_is_named_and_hidden_files_are_not_photos(naming, tmp_path):
    for name in ("spots/1.JPG", "blotch/1.png", "healthy/1.jpg", "healthy/._1.jpg", "healthy/Thumbs.db"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(FolderError, match=r"(?s)blotch.*spots"):
        labelled_photos([tmp_path], naming, "okra")
    assert len(labelled_photos([tmp_path], naming, "okra", {"spots": "aphids", "blotch": "powdery mildew"})) == 3


def test_it_teaches_builds_and_a_laptop_knows_the_new_classes(home, cli, tmp_path):
    for folder, spots in (("healthy", 0), ("Cercospora leaf spot", 14)):
        (tmp_path / "okra" / folder).mkdir(parents=True)
        for seed in range(10):
            leaf = draw_leaf(seed, spots).rotate(36 * seed, fillcolor=(25 * seed, 90, 250 - 25 * seed))
            leaf.crop((8 * seed, 0, 512, 512 - 12 * seed)).save(tmp_path / "okra" / folder / f"{seed}.jpg")
    (tmp_path / "okra/healthy/broken.jpg").write_text("cut short")
    taught = cli("snapshot", "teach", tmp_path / "okra", "--out", tmp_path / "okra.photos")
    assert taught.returncode == 0 and "Cross-validated" in taught.stdout and "broken.jpg" in taught.stderr

    starter, farm = home.snapshot_file(home.current().snapshot), tmp_path / "farm.snapshot"
    assert "encoded: 0" in cli("snapshot", "build", tmp_path / "okra.photos", "--out", farm).stderr
    assert "Photos of healthy okra: 10 (was 0)." in cli("snapshot", "diff", starter, farm).stdout
    assert set(Snapshot(starter).parts_of("photos")) < set(Snapshot(farm).parts_of("photos"))

    assert cli("setup", "--snapshot", farm).returncode == 0
    draw_leaf(99, 14).resize((300, 300)).save(tmp_path / "new.jpg")
    best = json.loads(cli("ask", "--photo", tmp_path / "new.jpg", "--json", "--facts-only").stdout)["candidates"][0]
    assert (best["crop"], best["name"], best["taught"]) == ("okra", "Cercospora leaf spot", True)
