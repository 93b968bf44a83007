"""Loads a vision-language checkpoint, and reads from its processor how photos and turns become its inputs."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoConfig, Idefics3ForConditionalGeneration, Idefics3Processor

from fieldassist.errors import FieldassistError
from fieldassist.files import write_document
from fieldassist.models.chat import Chat, ChatTemplate
from fieldassist.models.vlm import GRID, VisionConfig
from fieldassist_export import decoder
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.decoder_graph import check_supported


def load(checkpoint: Checkpoint) -> Any:
    config = (checkpoint.folder / "config.json").is_file() and AutoConfig.from_pretrained(checkpoint.folder)
    if not config or config.model_type != "idefics3":
        raise FieldassistError(f"{checkpoint.name} is no SmolVLM checkpoint: its model_type must be idefics3.")
    check_supported(config.text_config)
    model = Idefics3ForConditionalGeneration.from_pretrained(checkpoint.folder, dtype=torch.float32).eval()
    # transformers finds a patch's position by comparing fractions, which rounding can put off by one.
    positions = model.model.vision_model.embeddings.position_embedding
    positions.register_forward_pre_hook(lambda _, ids: torch.arange(ids[0].shape[1]).to(ids[0]).expand_as(ids[0]))
    return model


def load_processor(checkpoint: Checkpoint) -> Any:
    processor: Any = Idefics3Processor.from_pretrained(checkpoint.folder)
    if not processor.chat_template:
        raise FieldassistError(f"{checkpoint.name} has no chat template. Choose an instruction-tuned checkpoint.")
    return processor


def rendered(processor: Any, photos: int, texts: list[str]) -> str:
    """A prompt in the checkpoint's own template. `texts` are the turns, from the user's first to the user's last."""
    turns: list[dict[str, Any]] = [
        {"role": "assistant" if index % 2 else "user", "content": [{"type": "text", "text": text}]}
        for index, text in enumerate(texts)
    ]
    turns[0]["content"][:0] = [{"type": "image"}] * photos
    return str(processor.apply_chat_template(turns, add_generation_prompt=True))


def write_inputs(model: Any, processor: Any, folder: Path) -> tuple[Chat, VisionConfig]:
    """What the laptop needs to make the processor's tokens and tiles."""

    def encode(text: str) -> list[int]:
        return list(processor.tokenizer.encode(text, add_special_tokens=False))

    def layout(rows: int, columns: int) -> list[int]:
        rows, columns = (rows, columns) if rows * columns > 1 else (0, 0)
        return encode(processor.replace_image_token({"rows": [[rows]], "cols": [[columns]]}, 0))

    mark = "\N{REFERENCE MARK}"
    pieces = rendered(processor, 1, [mark] * 3).replace(processor.image_token, "").split(mark)
    if len(pieces) != 4:
        raise FieldassistError("The checkpoint's chat template drops or repeats turns.")
    # The space after a speaker's name belongs to the first word's token.
    first, past_reply, next_user, reply = (encode(piece.rstrip(" ")) for piece in pieces)
    template = ChatTemplate(
        before_system=[],
        before_first_user=first,
        before_past_reply=past_reply,
        before_next_user=next_user,
        before_reply=reply,
        stop=encode(processor.end_of_utterance_token),
    )
    sides = range(1, GRID + 1)
    vision = VisionConfig(
        side=processor.image_processor.max_image_size["longest_edge"],
        resample=processor.image_processor.resample,
        vocabulary=model.config.text_config.vocab_size,
        image_token=model.config.image_token_id,
        layouts={f"{rows}x{columns}": layout(rows, columns) for rows in sides for columns in sides},
    )
    write_document(folder / "vision.json", vision)
    return decoder.write_chat(processor.tokenizer, template, folder), vision


def pixel_values(tiles: NDArray[np.uint8]) -> torch.Tensor:
    """As SigLIP takes them: [tiles, 3, side, side], from -1 to 1."""
    return torch.from_numpy(tiles).permute(0, 3, 1, 2) / 127.5 - 1
