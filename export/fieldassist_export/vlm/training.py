"""LoRA for the vision encoder, the projector and the decoder, in one stage (Hussain and Javed's AgriChat)."""

import hashlib
import math
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import safetensors.torch
import torch
from peft import LoraConfig
from tqdm import tqdm
from transformers.modeling_outputs import BaseModelOutputWithPooling

from fieldassist.errors import FieldassistError
from fieldassist.files import sha256_of, write_atomically
from fieldassist.models import vlm
from fieldassist.models.chat import Chat
from fieldassist.photos.files import open_photo
from fieldassist.seeing.questions import worded
from fieldassist_export.checkpoints import fetch, weights_hash
from fieldassist_export.decoder_graph import CAPACITY
from fieldassist_export.tuning import loop, sequences
from fieldassist_export.tuning.chats import Dialogue, read_dialogues
from fieldassist_export.vlm.model import load, load_processor, pixel_values, write_inputs

SETTINGS = loop.Settings(learning_rate=1e-3, epochs=3, batch=2)
CACHE_BYTES = 4 * 2**30


class Shape(NamedTuple):
    """AgriChat has ranks of 32 and 128, on all layers."""

    vision_rank: int = 8
    rank: int = 16  # of the projector and the decoder
    vision_layers: int = 1  # from the top


class Example(NamedTuple):
    """One row of a batch: the questions on a photo share its tokens, and none sees another's answer."""

    photos: tuple[Path, ...]
    answers: list[sequences.Tokens]


def train(data: Path, source: str, folder: Path, settings: loop.Settings, shape: Shape) -> loop.Record:
    if min(shape) < 1:
        raise FieldassistError("The ranks, and the number of the encoder's layers, must be 1 or more.")
    dialogues, checkpoint = read_dialogues(data), fetch(source)
    model = load(checkpoint)
    with tempfile.TemporaryDirectory() as scratch:
        chat, vision = write_inputs(model, load_processor(checkpoint), Path(scratch))
    examples = list(_examples(data, dialogues, chat, vision))
    photos = sorted({photo for example in examples for photo in example.photos})
    content = hashlib.sha256("".join(map(sha256_of, [data, *photos])).encode()).hexdigest()
    cache = folder / "activations" / f"{weights_hash(model)[:16]}-{shape.vision_layers}"
    tower = SplitTower(model, vision, shape.vision_layers, cache if settings.epochs > 1 else None)

    def collate(chosen: list[Example]) -> loop.Batch:
        batch = sequences.in_rows([example.answers for example in chosen])
        seen = BaseModelOutputWithPooling(pooler_output=tower.rows([example.photos for example in chosen]))
        return loop.Batch({**batch.inputs, "mm_encoder_outputs": {"image": seen}}, batch.labels)

    name = str(Path(source).resolve()) if Path(source).is_dir() else source
    record = loop.train(model, _lora(name, tower, shape), examples, collate, settings, folder, content)
    shutil.rmtree(cache.parent, ignore_errors=True)
    return record


def _lora(source: str, tower: "SplitTower", shape: Shape) -> LoraConfig:
    encoder = rf"vision_model\.encoder\.layers\.(?:{'|'.join(map(str, tower.adapted))})\..*(?:_proj|fc\d)"
    return LoraConfig(
        base_model_name_or_path=source,
        target_modules=rf"model\.(?:{encoder}|connector\..*\.proj|text_model\..*_proj)",
        r=shape.rank,
        lora_alpha=shape.rank,
        rank_pattern={encoder: shape.vision_rank},
        alpha_pattern={encoder: shape.vision_rank},
    )


def _examples(data: Path, dialogues: Sequence[Dialogue], chat: Chat, vision: vlm.VisionConfig) -> Iterator[Example]:
    """Every photo is opened here, so that a broken one stops the run at its start."""
    by_photos: dict[tuple[Path, ...], list[tuple[int, Dialogue]]] = defaultdict(list)
    for number, dialogue in enumerate(dialogues, start=1):
        if not dialogue.images or dialogue.messages[0].role == "system":
            raise FieldassistError(f"Dialogue {number} of {data} must have images, and no system turn.")
        by_photos[tuple(data.parent / name for name in dialogue.images)].append((number, dialogue))
    for photos, own in tqdm(by_photos.items(), "Reading the photos", unit=" photos", mininterval=2):
        layout, answers = vision.tiled([open_photo(photo).image for photo in photos]).layout, []
        for number, dialogue in own:
            texts = [message.text for message in dialogue.messages]
            turns = [vlm.Turn(worded(asked), reply) for asked, reply in zip(texts[::2], texts[1::2], strict=True)]
            for at, turn in enumerate(turns):
                prompt = vlm.prompt(chat, layout, turns[:at], turn.question)
                answers.append(sequences.Tokens(prompt, vlm.reply_tokens(chat, turn.reply) + chat.template.stop))
            if sum(map(len, answers[-1])) > CAPACITY:
                raise FieldassistError(
                    f"Dialogue {number} of {data} is longer, with its photos, than {CAPACITY} tokens."
                )
        for at in range(0, len(answers), sequences.DIALOGUES_A_ROW):
            yield Example(photos, answers[at : at + sequences.DIALOGUES_A_ROW])


class SplitTower:
    """The layers below the adapted ones never change, so each photo passes through them once, not once an epoch."""

    def __init__(self, model: Any, vision: vlm.VisionConfig, layers: int, cache: Path | None) -> None:
        self._body, self._connector = model.model.vision_model, model.model.connector
        self._vision, self._cache = vision, cache
        depth = len(self._body.encoder.layers)
        self.adapted = range(max(0, depth - layers), depth)
        self._room = CACHE_BYTES - sum(file.stat().st_size for file in cache.glob("*")) if cache else 0

    def rows(self, groups: Sequence[Sequence[Path]]) -> torch.Tensor:
        """[tiles, rows, width], in the order of the prompts' image tokens."""
        device, precision = loop.hardware()
        with torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16):
            hidden = torch.cat([self._frozen(photos, device, precision) for photos in groups]).float()
            for layer in self._body.encoder.layers[self.adapted.start :]:
                hidden = layer(hidden, None)
            rows: torch.Tensor = self._connector(self._body.post_layernorm(hidden))
        return rows

    @torch.no_grad()
    def _frozen(self, photos: Sequence[Path], device: torch.device, precision: torch.dtype) -> torch.Tensor:
        name = hashlib.sha256(f"{list(map(sha256_of, photos))}{precision}".encode()).hexdigest()
        file = self._cache / name if self._cache else None
        if file and file.is_file():
            return safetensors.torch.load(file.read_bytes())["hidden"].to(device)
        pixels = pixel_values(self._vision.tiled([open_photo(photo).image for photo in photos]).pixels).to(device)
        across = math.isqrt(self._body.embeddings.num_patches)
        hidden = self._body.embeddings(pixels, torch.ones(len(pixels), across, across, dtype=torch.bool, device=device))
        for layer in self._body.encoder.layers[: self.adapted.start]:
            hidden = layer(hidden, None)
        stored: torch.Tensor = hidden.to(precision).contiguous()  # kept or not, so that a full cache changes no result
        if file and stored.nbytes <= self._room:
            self._room -= stored.nbytes
            write_atomically(file, safetensors.torch.save({"hidden": stored.cpu()}))
        return stored
