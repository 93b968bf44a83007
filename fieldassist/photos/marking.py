"""Draws on a photo what an answer rests on."""

from PIL import Image, ImageDraw

from fieldassist.answer import PhotoFinding
from fieldassist.photos.files import open_photo

_OUTLINE = "magenta"  # the colour least likely in a field
_DOTS = ("magenta", "cyan", "yellow", "white")


def marked(finding: PhotoFinding) -> Image.Image:
    """The upright photo, without its metadata: a box round each region, and a dot, coloured by label, on each point."""
    photo = open_photo(finding.path).image
    image = Image.frombytes("RGB", photo.size, photo.tobytes())
    pen, (width, height) = ImageDraw.Draw(image), image.size
    stroke = max(2, min(image.size) // 120)
    for left, top, right, bottom in finding.regions:
        pen.rectangle((left * width, top * height, right * width - 1, bottom * height - 1), None, _OUTLINE, stroke)
    labels = sorted({point.label for point in finding.points})
    for point in finding.points:
        colour = _DOTS[labels.index(point.label) % len(_DOTS)]
        pen.circle((point.x * width, point.y * height), 2 * stroke, colour, "black")
    for at, label in enumerate(labels):
        key = f"{label}: {sum(point.label == label for point in finding.points)}"
        corner, colour = (2 * stroke, (1 + 8 * at) * stroke), _DOTS[at % len(_DOTS)]
        pen.text(corner, key, colour, font_size=6 * stroke, stroke_width=stroke // 2, stroke_fill="black")
    return image
