"""Opens a photo as a phone saved it."""

import io
import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from fieldassist.errors import PhotoError

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif")
MOST_MEGAPIXELS = 120
MOST_MEGABYTES = 200
SHORT_SIDE = 672  # three tiles

register_heif_opener()


@dataclass(frozen=True)
class Photo:
    path: Path
    image: Image.Image  # upright, in sRGB


def open_photo(path: str | Path, short_side: int = SHORT_SIDE) -> Photo:
    """A larger photo is shrunk by a whole factor, to no less than `short_side`."""
    path = Path(path)
    try:
        if not path.is_file():
            raise PhotoError(f"There is no photo at {path}.")
        if path.stat().st_size > MOST_MEGABYTES * 1e6:
            raise PhotoError(f"{path} is larger than {MOST_MEGABYTES} MB. Save a smaller copy.")
        # Pillow warns of sizes that are checked here, and of flaws in metadata that do no harm.
        with (
            warnings.catch_warnings(action="ignore"),
            Image.open(path, formats=("JPEG", "PNG", "WEBP", "HEIF")) as file,
        ):
            if file.width * file.height > MOST_MEGAPIXELS * 1e6:
                raise Image.DecompressionBombError
            file.draft(None, (short_side, short_side))
            ImageOps.exif_transpose(file, in_place=True)
            image = _opaque(file)
            return Photo(
                path, _in_srgb(image.reduce(max(1, min(image.size) // short_side)), file.info.get("icc_profile"))
            )
    except Image.DecompressionBombError as error:
        raise PhotoError(f"{path} has more than {MOST_MEGAPIXELS} megapixels. Save a smaller copy.") from error
    except UnidentifiedImageError as error:
        raise PhotoError(f"{path} is not a JPEG, PNG, WebP or HEIC photo, or its start is damaged.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise PhotoError(f"{path} cannot be read ({str(error).strip()}). Copy it from the phone again.") from error


def _opaque(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip to white
        image = image.point(lambda value: value / 257).convert("L")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image if image.mode == "RGB" else image.convert("RGB")


def _in_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Phones save in Display P3, whose yellows and greens read paler if taken as sRGB."""
    if profile:
        with suppress(ImageCms.PyCMSError):  # a profile of grey or CMYK no longer fits
            ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), inPlace=True)
    return image
