"""Saved photos as they go into a page."""

import base64
import io
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from fieldassist.photos.files import open_photo


@dataclass(frozen=True)
class Picture:
    name: str
    shown: str  # a data URL
    original: str = ""  # likewise, where the location was asked for
    place: str = ""


def picture(name: str, content: bytes, side: int, *, with_location: bool) -> Picture:
    """Only the pixels are copied. A place can hide in EXIF, XMP, a maker's note, a comment, or a video at the end."""
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "photo")).write_bytes(content)
        image = open_photo(path, side // 2).image
    image.thumbnail((side, side))
    Image.frombytes("RGB", image.size, image.tobytes()).save(bare := io.BytesIO(), "JPEG", quality=88)
    shown = _data_url("image/jpeg", bare.getvalue())
    if with_location:
        return Picture(name, shown, _data_url("application/octet-stream", content), _place(content))
    return Picture(name, shown)


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _place(content: bytes) -> str:
    with suppress(KeyError, TypeError, ValueError, OSError), Image.open(io.BytesIO(content)) as image:
        gps, tags = image.getexif().get_ifd(ExifTags.IFD.GPSInfo), ExifTags.GPS
        axes = (tags.GPSLatitude, tags.GPSLatitudeRef), (tags.GPSLongitude, tags.GPSLongitudeRef)
        degrees = [(sum(float(part) / 60**at for at, part in enumerate(gps[tag])), gps[side]) for tag, side in axes]
        if all(0 <= value <= 180 for value, _ in degrees):  # a phone with no fix writes 0/0
            return ", ".join(f"{value:.5f}° {side}" for value, side in degrees)
    return ""
