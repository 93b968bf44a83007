"""Drawn foliage and questions about it, for calibration and for the parity gate."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from fieldassist.models.vlm import Turn

CALIBRATION_SEEDS = (100, 101)
TURNS = (
    Turn("What is in the photo?", "The photo shows green leaves of a young plant, growing in dry brown soil."),
    Turn("Are there any marks?", "Yes. Several leaves have small, round, dark spots, and one is turning yellow."),
)
QUESTIONS = (
    "Describe this photo in detail.",
    "What do you see on the leaves?",
    "Describe the colours and shapes that you see.",
    "What growth stage is this?",
    "Describe the background, and explain how you can tell.",
    "Where are the spots, and what do they look like?",
    "Write a long caption for this image.",
    "Does this plant look healthy? Explain why.",
)


def drawn(seed: int, size: tuple[int, int]) -> Image.Image:
    """Spotted leaves over soil, with grain at every scale, as a photo has."""
    rng = np.random.default_rng(seed)
    image, longest = Image.new("RGB", size, (110, 85, 60)), max(size)
    pen = ImageDraw.Draw(image)
    along = np.linspace(0, 1, 24)
    for _ in range(14):
        base = complex(*rng.random(2) * size)
        axis = longest * rng.uniform(0.3, 0.6) * np.exp(2j * np.pi * rng.random())
        half = 0.3j * np.sin(np.pi * along**0.75)
        outline = base + axis * np.concatenate([along + half, (along - half)[::-1]])
        pen.polygon([(at.real, at.imag) for at in outline], tuple(rng.integers((30, 100, 20), (130, 190, 80))), "black")
        for start, end in [(0, 1), *((at, at + 0.15 + side) for at in (0.1, 0.3, 0.5) for side in (0.2j, -0.2j))]:
            pen.line([(at.real, at.imag) for at in (base + axis * start, base + axis * end)], (170, 200, 130), 2)
        for spot in base + axis * (rng.uniform(0.2, 0.7, 6) + 1j * rng.uniform(-0.18, 0.18, 6)):
            pen.circle((spot.real, spot.imag), longest * rng.uniform(0.003, 0.015), (90, 50, 25), (210, 190, 70), 2)
    pixels = np.asarray(image.filter(ImageFilter.GaussianBlur(1)), np.float32)
    for cells in (4, 16, 64, 256):
        grain = Image.fromarray(rng.normal(1, 0.09, (cells, cells)).astype(np.float32))
        pixels *= np.asarray(grain.resize(size, Image.Resampling.BICUBIC))[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
