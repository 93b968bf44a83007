"""Whether a photo is good enough to judge. The limits lie just beyond the worst of the training photos."""

import numpy as np
from PIL import Image

from fieldassist.arrays import Floats
from fieldassist.models.vision import Pixels

SHORTEST_SIDE = 64
DARKEST_HIGHLIGHTS = 64
BRIGHTEST_SHADOWS = 180
LEAST_SHARPNESS = 0.14
TIPS = {
    "tiny": "is too small. Send the photo itself, not its preview",
    "dark": "is too dark. Take it again in daylight or open shade",
    "glaring": "is washed out. Shade the leaf with your body, and take it again",
    "blurred": "is blurred. Hold the leaf still, tap it on the screen to focus, and take it again",
    "no plant": "shows no plant that I can see. Fill the frame with one affected leaf",
}


def flaw_of(image: Image.Image, thumbnail: Pixels) -> str | None:
    grey = thumbnail.mean(axis=-1, dtype=np.float32)
    shadows, highlights = np.percentile(grey[::2, ::2], [2, 98])
    if min(image.size) < SHORTEST_SIDE:
        return "tiny"
    if highlights < DARKEST_HIGHLIGHTS:
        return "dark"
    if shadows > BRIGHTEST_SHADOWS:
        return "glaring"
    # A shaken camera blurs one direction only.
    return "blurred" if min(_sharpness(grey), _sharpness(grey.T)) < LEAST_SHARPNESS else None


def _sharpness(grey: Floats) -> float:
    """Fine detail over coarse detail, where it is best: a sharp leaf before a soft background is a good photo."""

    def detail(step: int) -> Floats:
        bends = np.abs(2 * grey[3:220] - grey[3 - step : 220 - step] - grey[3 + step : 220 + step])
        return np.asarray(bends[:, 3:220].reshape(7, 31, 7, 31).mean(axis=(1, 3)))

    # The constant keeps the blocks of a JPEG from counting as detail.
    return float(np.percentile(detail(1) / (detail(3) + 8), 90))
