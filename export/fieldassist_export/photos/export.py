"""Adds SigLIP's towers to a pack, each through the parity gate."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoTokenizer, SiglipImageProcessorPil, SiglipModel

from fieldassist.arrays import Floats, unit_length
from fieldassist.models.gate import Report
from fieldassist.models.pack import Provider
from fieldassist.models.vision import TEXT_PART, TEXT_TOKENS, VISION_PART, TextTower, VisionTower
from fieldassist.photos.files import open_photo
from fieldassist.photos.sighting import MIDDLE_LAYERS, sight
from fieldassist.photos.tiles import view
from fieldassist_export import parity
from fieldassist_export.checkpoints import Checkpoint, fetch
from fieldassist_export.photos import calibration, towers
from fieldassist_export.photos.drawn import draw_leaves
from fieldassist_export.references import store_reference
from fieldassist_export.siglip_graph import TowerPrecision
from fieldassist_export.typical import typical_inputs
from kg_snapshot.photos.captions import photo_index

if TYPE_CHECKING:
    from fieldassist_export.packing import PackBuilder

CAPTIONS = 24


def add_photo_towers(builder: "PackBuilder", *, gpu: bool) -> None:
    checkpoint = fetch(calibration.SIGLIP)
    model = SiglipModel.from_pretrained(checkpoint.folder).eval()

    def add_vision(provider: Provider, precision: TowerPrecision) -> None:
        def build(folder: Path) -> Report:
            return _export_vision(model.vision_model, checkpoint, precision, folder)

        builder.add(VISION_PART, provider, checkpoint, model, precision, build)

    def build_text(folder: Path) -> Report:
        captions = [caption for row in photo_index(builder.starter) for caption in row.captions]
        return _export_text(model.text_model, checkpoint, captions[:: len(captions) // CAPTIONS], folder)

    add_vision("cpu", "int8")
    if gpu:
        add_vision("cuda", "fp16")
    builder.add(TEXT_PART, "cpu", checkpoint, model, "int8", build_text)


@torch.no_grad()
def original_summaries(model: Any, checkpoint: Checkpoint, paths: Sequence[Path]) -> Floats:
    """As `Sighting.summaries` for each thumbnail, but by transformers in FP32, from the file on."""
    processor, summaries = SiglipImageProcessorPil.from_pretrained(checkpoint.folder), []
    states: list[torch.Tensor] = []
    hooks = [
        model.encoder.layers[number - 1].register_forward_hook(lambda _, __, output: states.append(output[0]))
        for number in MIDDLE_LAYERS
    ]
    for path in paths:
        states.clear()
        with Image.open(path) as file:
            pooled = model(**processor(ImageOps.exif_transpose(file).convert("RGB"), return_tensors="pt")).pooler_output
        patches = torch.nn.functional.layer_norm(torch.stack(states), states[0].shape[-1:]).sum(dim=0).mean(dim=0)
        summaries.append(np.concatenate([unit_length(pooled[0].numpy()), patches.numpy()]))
    for hook in hooks:
        hook.remove()
    return np.stack(summaries)


def least_cosine(original: Floats, exported: Floats) -> float:
    """Of the pooled vectors and of the patches' means, which lie side by side."""
    ours, theirs = (unit_length(summaries.reshape(2 * len(summaries), -1)) for summaries in (exported, original))
    return float((ours * theirs).sum(axis=1).min())


def _export_vision(model: Any, checkpoint: Checkpoint, precision: TowerPrecision, folder: Path) -> Report:
    towers.write_vision(model, precision, calibration.load_typical(model), folder)
    tower = VisionTower(folder)
    with tempfile.TemporaryDirectory() as scratch:
        paths = draw_leaves(Path(scratch))
        photos = list(map(open_photo, paths))
        exported = np.concatenate([sight(tower, photo, budget=1).summaries for photo in photos])
        report = {
            "photos": len(paths),
            "min_cosine": least_cosine(original_summaries(model, checkpoint, paths), exported),
        }
    parity.gate(f"{checkpoint.name} in {precision}", report, parity.ENCODER)
    store_reference(folder / "model.onnx", [{"pixels": view(photos[0].image)[None]}], quantised=precision == "int8")
    return report


@torch.no_grad()
def _export_text(model: Any, checkpoint: Checkpoint, captions: Sequence[str], folder: Path) -> Report:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    texts = [caption.lower() for caption in captions]
    ids = tokenizer(texts, padding="max_length", truncation=True, max_length=TEXT_TOKENS, return_tensors="pt").input_ids
    towers.write_text(model, tokenizer, typical_inputs(model.encoder, lambda: model(ids[::2])), folder)
    cosines = (TextTower(folder).embed(captions[1::2]) * unit_length(model(ids[1::2]).pooler_output.numpy())).sum(
        axis=1
    )
    report = parity.gate(checkpoint.name, {"texts": len(cosines), "min_cosine": float(cosines.min())}, parity.ENCODER)
    store_reference(folder / "model.onnx", [{"tokens": ids[1:2].numpy()}], quantised=True)
    return report
