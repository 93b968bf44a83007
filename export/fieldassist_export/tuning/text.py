"""The text decoder's adapter: how it is trained, and how an export finds it."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from peft import LoraConfig
from transformers import AutoConfig, AutoTokenizer, GenerationConfig

from fieldassist.errors import FieldassistError
from fieldassist.files import sha256_of
from fieldassist.install.exporting import CPU_DECODER
from fieldassist.models.chat import Chat
from fieldassist_export import decoder
from fieldassist_export.checkpoints import Checkpoint, fetch, weights_hash
from fieldassist_export.tuning import loop, sequences
from fieldassist_export.tuning.chats import read_dialogues

ADAPTER = Path(__file__).with_name("adapter")  # for CPU_DECODER
SETTINGS = loop.Settings(learning_rate=1e-3, batch=4)
RANK = 8
LONGEST_DIALOGUE = 2048  # tokens
_LAYERS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


@dataclass(frozen=True)
class DecoderSource:
    checkpoint: Checkpoint
    adapter: Path | None

    def trained(self) -> Any:
        """With its adapter beside the weights, as it was trained: parity's reference."""
        model = decoder.load(self.checkpoint)
        return loop.with_trained(model, self.adapter) if self.adapter else model

    def merged(self, trained: Any) -> Any:
        """In full precision, before any quantisation. `trained` is left as it is."""
        return self.trained().merge_and_unload() if self.adapter else trained


def decoder_source(source: str) -> DecoderSource:
    """`source` is a checkpoint, or an adapter's folder, which names its own."""
    folder = Path(source)
    if any((folder / name).exists() for name in (loop.CONFIG, loop.RECORD, loop.STATE)):
        loop.read_record(folder)
        try:
            base = fetch(str(LoraConfig.from_pretrained(source).base_model_name_or_path))
        except ValueError as error:
            raise FieldassistError(f"{folder / loop.CONFIG} is damaged: {error}") from error
        return DecoderSource(Checkpoint(f"{base.name} + {folder.resolve().name}", base.folder), folder)
    checkpoint = fetch(source)
    # Should its makers ever replace the weights, the decoder still exports, untuned.
    fits = source == CPU_DECODER and weights_hash(decoder.load(checkpoint)) == loop.read_record(ADAPTER).base
    return DecoderSource(checkpoint, ADAPTER if fits else None)


def chat_of(checkpoint: Checkpoint) -> Chat:
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    ends = GenerationConfig.from_model_config(AutoConfig.from_pretrained(checkpoint.folder))
    with tempfile.TemporaryDirectory() as scratch:
        template = decoder.chat_template(tokenizer, SimpleNamespace(generation_config=ends))
        return decoder.write_chat(tokenizer, template, Path(scratch))


def train(data: Path, source: str, folder: Path, settings: loop.Settings, rank: int, top: float) -> loop.Record:
    """`top` is the share of the layers that is adapted. The backward pass stops below them."""
    if rank < 1 or not 0 < top <= 1:
        raise FieldassistError("The rank must be 1 or more, and the share of layers above 0 and at most 1.")
    dialogues = read_dialogues(data)
    if any(dialogue.images for dialogue in dialogues):
        raise FieldassistError(f"{data} has images, which the text decoder cannot read (docs/seeing.md).")
    checkpoint = fetch(source)
    model, chat = decoder.load(checkpoint), chat_of(checkpoint)
    examples = [sequences.tokenised(chat, dialogue) for dialogue in dialogues]
    for number, (prompt, answer) in enumerate(examples, start=1):
        if len(prompt + answer) > LONGEST_DIALOGUE:
            raise FieldassistError(f"Dialogue {number} of {data} is longer than {LONGEST_DIALOGUE} tokens.")
    depth = model.config.num_hidden_layers
    lora = LoraConfig(
        base_model_name_or_path=str(Path(source).resolve()) if Path(source).is_dir() else source,
        r=rank,
        lora_alpha=2 * rank,
        target_modules=_LAYERS,
        layers_to_transform=list(range(depth - math.ceil(top * depth), depth)),
    )
    return loop.train(model, lora, examples, sequences.packed, settings, folder, sha256_of(data))
