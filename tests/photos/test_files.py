"""A photo as phones and editors save it gives the same picture as a clean one."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageEnhance, ImageFilter

from fieldassist import PhotoError
from fieldassist.answer import PhotoFinding
from fieldassist.photos.files import open_photo
from fieldassist.photos.marking import marked
from fieldassist.photos.quality import flaw_of
from fieldassist.photos.tiles import grid, view
from fieldassist_export.photos.drawn import draw_leaf

LEAF = draw_leaf(0).resize((400, 300))


def distance(image, other=LEAF):
    return np.abs(view(image).astype(int) - view(other)).mean()


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp", "a.heic"])
@pytest.mark.parametrize(
    ("orientation", "turn"),
    [(3, Image.Transpose.ROTATE_180), (6, Image.Transpose.ROTATE_90), (2, Image.Transpose.FLIP_LEFT_RIGHT)],
)
def test_a_turned_photo_comes_out_upright(tmp_path, name, orientation, turn):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    LEAF.transpose(turn).save(tmp_path / name, exif=exif.tobytes(), quality=80)
    image = open_photo(tmp_path / name).image
    assert image.size == LEAF.size and distance(image) < 5


@pytest.mark.parametrize(("mode", "name"), [("CMYK", "a.jpg"), ("P", "a.png"), ("RGBA", "a.png"), ("RGBA", "a.webp")])
def test_other_colour_modes(tmp_path, mode, name):
    LEAF.convert(mode).save(tmp_path / name)
    assert distance(open_photo(tmp_path / name).image) < 8


def test_grey_of_8_and_16_bits(tmp_path):
    grey = LEAF.convert("L")
    grey.save(tmp_path / "8.png")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "16.png")
    for name in ("8.png", "16.png"):
        assert distance(open_photo(tmp_path / name).image, grey.convert("RGB")) < 1


def test_what_is_transparent_is_white(tmp_path):
    Image.new("RGBA", (99, 99), (0, 0, 0, 0)).save(tmp_path / "a.png")
    assert open_photo(tmp_path / "a.png").image.getpixel((9, 9)) == (255, 255, 255)


@pytest.mark.parametrize("profile", [b"damaged", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()])
def test_a_colour_profile_or_a_wrong_suffix_does_no_harm(tmp_path, profile):
    LEAF.save(tmp_path / "a.jpg", "PNG", icc_profile=profile)
    assert distance(open_photo(tmp_path / "a.jpg").image) < 1


def test_fifty_megapixels_are_shrunk(tmp_path):
    LEAF.resize((8192, 6144), Image.Resampling.NEAREST).save(tmp_path / "a.jpg")
    image = open_photo(tmp_path / "a.jpg").image
    assert image.size == (1024, 768) and distance(image) < 3


def test_refusals_name_the_cause(tmp_path):
    Image.new("1", (12000, 11000)).save(tmp_path / "huge.png")
    LEAF.save(whole := tmp_path / "whole.jpg")
    (tmp_path / "cut.jpg").write_bytes(whole.read_bytes()[:5000])
    (tmp_path / "text.jpg").write_text("no photo")
    causes = {"huge.png": "120 megapixels", "cut.jpg": "truncated", "text.jpg": "not a JPEG", "gone.jpg": "no photo at"}
    for name, cause in causes.items():
        with pytest.raises(PhotoError, match=cause):
            open_photo(tmp_path / name)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    paths = [tmp_path_factory.mktemp("saved") / f"a.{suffix}" for suffix in ("jpg", "png", "webp", "heic")]
    for path in paths:
        LEAF.resize((96, 96)).save(path)
    return paths


@given(kind=st.integers(0, 3), damage=st.dictionaries(st.integers(0, 600), st.integers(0, 255), max_size=6))
def test_any_damage_gives_a_picture_or_a_message(saved, kind, damage):
    content = bytearray(saved[kind].read_bytes())
    for at, value in damage.items():
        content[at % len(content)] = value
    (path := saved[kind].with_name("damaged")).write_bytes(content)
    try:
        assert open_photo(path).image.mode == "RGB"
    except PhotoError as error:
        assert str(path) in str(error)


@given(st.integers(1, 9000), st.integers(1, 9000), st.integers(1, 16))
def test_tiles_cover_the_photo_within_the_budget(width, height, budget):
    boxes = grid((width, height), budget)
    assert len(boxes) <= budget and len(boxes) != 1
    if boxes:
        assert sum((right - left) * (bottom - top) for left, top, right, bottom in boxes) == pytest.approx(1)


@pytest.mark.parametrize(
    ("image", "flaw"),
    [
        (LEAF, None),
        (LEAF.resize((40, 30)), "tiny"),
        (LEAF.filter(ImageFilter.GaussianBlur(5)), "blurred"),
        (LEAF.filter(ImageFilter.BoxBlur((12, 0))), "blurred"),
        (ImageEnhance.Brightness(LEAF).enhance(0.2), "dark"),
        (ImageEnhance.Brightness(LEAF).enhance(6), "glaring"),
    ],
)
def test_flaws(image, flaw):
    assert flaw_of(image, view(image)) == flaw


def test_a_marked_photo_has_its_box_and_no_location(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    LEAF.save(tmp_path / "a.jpg", exif=exif)
    image = marked(PhotoFinding(path=str(tmp_path / "a.jpg"), regions=[(0.25, 0.5, 0.75, 1)]))
    assert image.getpixel((100, 200)) == (255, 0, 255) and not image.getexif()
