"""Parity from the image file on: the laptop's tiles, tokens, tower and decoder against those of transformers."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers.image_utils import load_image

from fieldassist.method import decoding
from fieldassist.models import vlm
from fieldassist.models.decoder import Context
from fieldassist.photos.files import open_photo
from fieldassist_export.decoder_graph import Precision
from fieldassist_export.parity import Limits, Report
from fieldassist_export.vlm import samples
from fieldassist_export.vlm.model import pixel_values, rendered

REPLY_TOKENS = 48
_SHAPES = ((0.5, 0.5), (1.2, 0.9), (0.75, 1.0), (1.7, 0.8))  # in tiles; the last is cut into a grid
_INPUTS: Limits = {"same_prompts": (1, 1), "max_pixel_error": (0, 1e-5)}
LIMITS: dict[Precision, Limits] = {
    "fp32": _INPUTS | {"row_cosine": (0.9999, np.inf), "top1": (1, 1), "max_logit_error": (0, 1e-2)},
    "int8": _INPUTS | {"row_cosine": (0.99, np.inf), "tokens": (200, np.inf), "top1": (0.97, 1), "kl": (-np.inf, 0.02)},
}


def measure_parity(model: Any, processor: Any, folder: Path) -> Report:
    side = processor.image_processor.max_image_size["longest_edge"]
    with tempfile.TemporaryDirectory() as scratch:
        files = [Path(scratch, f"{seed}.jpg") for seed in range(len(_SHAPES))]
        for seed, (width, height) in enumerate(_SHAPES):
            samples.drawn(seed, (int(width * side), int(height * side))).save(files[seed])
        return compare(model, processor, folder, files)


@torch.no_grad()
def compare(model: Any, processor: Any, folder: Path, files: Sequence[Path]) -> Report:
    """PyTorch reads the tokens that the export wrote. Every other question is a follow-up, on the export's KV cache."""
    exported = vlm.Vlm(folder)
    context = Context(exported)
    same, pixel_errors, cosines, ours, theirs = [], [], [], [], []
    for file in tqdm(files, desc="Parity, questions on photos", unit=" photos"):
        images, originals = [open_photo(file).image], [load_image(str(file))]
        size = {"longest_edge": exported.vision.grid(images) * exported.vision.side}
        pixels = processor.image_processor(originals, size=size, return_tensors="pt").pixel_values
        pixel_errors.append(float((pixels[0] - pixel_values(exported.vision.tiled(images).pixels)).abs().max()))
        photo, seen = exported.encode(images), model.get_image_features(pixels)
        cosines.append(torch.cosine_similarity(torch.cat(seen.pooler_output), torch.from_numpy(exported.rows)))
        context.rewind(0)
        for index, question in enumerate(samples.QUESTIONS):
            turns = samples.TURNS[: index % 2]
            prompt = vlm.prompt(exported.chat, photo, turns, question)
            text = rendered(processor, 1, [*(said for turn in turns for said in turn), question])
            tokens = processor(text=text, images=originals, size=size).input_ids[0]
            image_token, vocabulary = exported.vision.image_token, exported.vision.vocabulary
            same.append(tokens == [token if token < vocabulary else image_token for token in prompt])
            steps = decoding.decode(context, prompt, REPLY_TOKENS, _words_only(image_token))
            written, logits = zip(*((step.token, step.logits.copy()) for step in steps), strict=True)
            read = torch.tensor([[*tokens, *written[:-1]]])
            output = model(read, mm_encoder_outputs={"image": seen}, logits_to_keep=len(written), use_cache=False)
            theirs.append(output.logits[0])
            ours.append(torch.from_numpy(np.stack(logits)))
    reference, found = torch.cat(theirs), torch.cat(ours)
    log_p, log_q = reference.log_softmax(dim=-1), found.log_softmax(dim=-1)
    return {
        "same_prompts": float(np.mean(same)),
        "max_pixel_error": float(np.max(pixel_errors)),
        "row_cosine": float(torch.cat(cosines).mean()),
        "tokens": len(found),
        "top1": float((reference.argmax(dim=-1) == found.argmax(dim=-1)).float().mean()),
        "kl": float((log_p.exp() * (log_p - log_q)).sum(dim=-1).mean()),
        "max_logit_error": float((reference - found).abs().max()),
    }


def _words_only(image_token: int) -> decoding.Scorer:
    """transformers would take a written image token for a place to put a row."""
    return lambda logits, _: np.where(np.arange(len(logits)) == image_token, np.float32("-inf"), logits)
