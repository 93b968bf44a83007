"""Exports the vision-language model as one part of a pack: a tower with its projector, and a decoder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM

from fieldassist.models import vlm
from fieldassist_export import decoder, parity, siglip_graph
from fieldassist_export.decoder_graph import Precision
from fieldassist_export.graph_writer import GraphWriter, ints
from fieldassist_export.packing import PackBuilder
from fieldassist_export.tuning import loop
from fieldassist_export.tuning.text import decoder_source
from fieldassist_export.typical import Typical, typical_inputs
from fieldassist_export.vlm import samples
from fieldassist_export.vlm.comparison import LIMITS, measure_parity
from fieldassist_export.vlm.model import load, load_processor, pixel_values, write_inputs


def add_vlm(builder: PackBuilder, source: str, precision: Precision = "int8") -> None:
    """An adapter is merged in full precision, and the export is compared with the model as it was trained."""
    found = decoder_source(source)
    checkpoint, adapter = found.checkpoint, found.adapter
    model, processor = load(checkpoint), load_processor(checkpoint)
    reference = loop.with_trained(model, adapter) if adapter else model

    def build(folder: Path) -> parity.Report:
        merged = loop.with_trained(load(checkpoint), adapter).merge_and_unload() if adapter else model
        export(merged, processor, precision, folder)
        return parity.gate(source, measure_parity(reference, processor, folder), LIMITS[precision])

    builder.add(vlm.PART, "cpu", checkpoint, reference, precision, build)


@torch.no_grad()
def export(model: Any, processor: Any, precision: Precision, folder: Path) -> None:
    _, vision = write_inputs(model, processor, folder)
    with torch.device("meta"):
        text = AutoModelForCausalLM.from_config(model.config.text_config)
    text.model, text.lm_head = model.model.text_model, model.lm_head

    def calibrate() -> None:
        for seed in samples.CALIBRATION_SEEDS:
            tiled = vision.tiled([samples.drawn(seed, (vision.side, vision.side))])
            model.model.vision_model(pixel_values(tiled.pixels))

    typical = typical_inputs(model.model.vision_model, calibrate) if precision == "int8" else {}
    _write_tower(model.model, vision.side, precision, typical, folder / "vision.onnx")
    # So small a decoder is often near a tie between tokens: in int8 it picks another one time in 20.
    decoder.write_model(text, "fp32", {}, folder)


def _write_tower(model: Any, side: int, precision: Precision, typical: Typical, path: Path) -> None:
    body, shuffle = model.vision_model, model.connector.scale_factor
    across, width = side // body.config.patch_size, body.config.hidden_size
    graph = GraphWriter(path)
    tower = siglip_graph.Tower(graph, body.config, precision, typical)
    pixels = graph.input("pixels", np.uint8, ["tiles", side, side, 3])
    whole = across * body.config.patch_size  # 384 pixels hold 27 patches of 14, and a rim that is not read
    hidden = tower.patches(graph.op("Slice", pixels, ints(0, 0), ints(whole, whole), ints(1, 2)), body.embeddings)
    for layer in body.encoder.layers:
        hidden = tower.block(hidden, layer, across**2)
    # Each square of patches becomes one row.
    squares = graph.op(
        "Reshape", tower.norm(hidden, body.post_layernorm), ints(-1, shuffle, across // shuffle, shuffle * width)
    )
    joined = graph.op("Reshape", graph.op("Transpose", squares, perm=[0, 2, 1, 3]), ints(-1, shuffle**2 * width))
    projector = model.connector.modality_projection.proj
    rows = graph.output("rows", np.float32, ["rows", projector.out_features])
    graph.op("Identity", tower.linear(joined, projector), outputs=[rows])
    graph.save()
