"""A journal, answers and sprays to put in it, and photos that say where they were taken."""

import random
from datetime import UTC, datetime, timedelta

import pytest
from PIL import ExifTags, Image

from fieldassist import Answer, Candidate, Evidence, Sentence
from fieldassist.journal import Journal, Spray, Unconfirmed
from fieldassist.journal.records import SavedLabel

DAY_ONE = datetime(2025, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def journal(empty_home):
    return Journal(empty_home)


@pytest.fixture
def day():
    return lambda days, hours=0: DAY_ONE + timedelta(days=days, hours=hours)


@pytest.fixture
def answer():
    def make(question="How do I control late blight?", text="Pull up infected plants.", **fields):
        about = {"subject": "late blight", "relation": "managed by", "crop": "potato"}
        usual = {
            "status": "answered",
            "intent": "control",
            "crop": "potato",
            "snapshot": "farm-1",
            "candidates": [Candidate(name="late blight", aliases=[], crop="potato", score=1)],
            "facts": [Evidence(id="f1", text=text, source="Field notes", reviewed=False, **about)],
            "sentences": [Sentence(kind="quoted", text=text, citations=[1], heading="Do now")],
        }
        return Answer(question=question, answer=text, **usual | fields)

    return make


@pytest.fixture
def spray(day):
    def make(days=0, product="Fictol", field="North", hours=0, **label):
        usual = {"registration": product, "re_entry": timedelta(hours=24), "pre_harvest": timedelta(days=14)}
        row = SavedLabel(
            id="u1", text=f"{product}. Only under cover.", source="R", snapshot="s", row={}, **usual | label
        )
        return Spray(field=field, product=product, crop="potato", when=day(days, hours), label=row)

    return make


@pytest.fixture
def sprayed(journal):
    """Records a spray whatever it is warned of, and gives the entry."""

    def record(spray):
        try:
            return journal.record_spray(spray)
        except Unconfirmed as warned:
            return journal.record_spray(spray, warned.warnings)

    return record


@pytest.fixture
def photo(tmp_path):
    """Red on its left once upright. SECRET is in every place where a phone might put an address."""

    def make(name="SECRET farm.jpg", noise=0):
        image = Image.new("RGB", (64, 96), "green")
        image.paste("red", (0, 48, 64, 96))
        if noise:
            image = Image.frombytes("RGB", (noise, noise), random.Random(name).randbytes(3 * noise**2))
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation], exif[ExifTags.Base.ImageDescription] = 6, "SECRET"
        exif[ExifTags.IFD.GPSInfo] = {1: "S", 2: (1.0, 17.0, 31.2), 3: "E", 4: (36.0, 49.0, 19.2)}
        image.save(path := tmp_path / name, exif=exif.tobytes(), xmp=b"<gps>SECRET</gps>", comment=b"SECRET")
        if path.suffix == ".jpg":
            path.write_bytes(path.read_bytes() + b"a motion photo's video, from SECRET")
        return path

    return make
