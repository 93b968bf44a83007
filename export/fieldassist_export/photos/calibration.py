"""How large each channel of the vision tower runs on real leaves, which its int8 export is balanced for.

An export has no photos at hand, and drawn ones give ten times the error, so the figures are kept as weights:

    python -m fieldassist_export.photos.calibration FOLDER_OF_PHOTOS
"""

import argparse
import random
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.numpy import load_file, save_file
from transformers import SiglipVisionModel

from fieldassist.models.vision import pixels
from fieldassist.photos.files import open_photo
from fieldassist_export.checkpoints import fetch
from fieldassist_export.typical import Typical, typical_inputs

SIGLIP = "google/siglip2-base-patch16-224"
WEIGHTS = Path(__file__).with_name("calibration.safetensors")
PHOTOS = 32
# These turn a few patches into huge registers, which the pooling reads. In int8, one photo in 70 gets other ones.
FULL_PRECISION = ("encoder.layers.9.mlp.fc2", "encoder.layers.10.mlp.fc2")


def load_typical(model: Any) -> Typical:
    stored = {name: sizes for name, sizes in load_file(WEIGHTS).items() if name not in FULL_PRECISION}
    return {model.get_submodule(name): sizes.astype(np.float32) for name, sizes in stored.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    paths = random.Random(0).sample(sorted(parser.parse_args().photos.rglob("*.jpg")), PHOTOS)
    views = torch.from_numpy(np.stack([pixels(open_photo(path).image) for path in paths]))
    model = SiglipVisionModel.from_pretrained(fetch(SIGLIP).folder).eval()
    typical = typical_inputs(model.encoder, lambda: model(views.permute(0, 3, 1, 2) / 127.5 - 1))
    sizes = {name: typical[layer].astype(np.float16) for name, layer in model.named_modules() if layer in typical}
    save_file(sizes, WEIGHTS)


if __name__ == "__main__":
    main()
