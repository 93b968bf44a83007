"""LoRA training in one stage, with the loss on answer tokens. A run that is killed goes on where it was last saved."""

import copy
import hashlib
import json
import pickle
import random
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock, Timeout
from peft import LoraConfig, PeftModel, get_peft_model
from pydantic import BaseModel, PositiveFloat, PositiveInt
from safetensors import SafetensorError
from torch.nn.functional import cross_entropy
from tqdm import tqdm

from fieldassist.errors import FieldassistError
from fieldassist.files import Versioned, read_versioned, replacing, write_atomically, write_document
from fieldassist_export import adapters
from fieldassist_export.checkpoints import weights_hash

IGNORED = -100
SAVE_SECONDS = 30.0
RECORD, STATE = "training.json", "state.pt"
WEIGHTS, CONFIG = "adapter_model.safetensors", "adapter_config.json"  # PEFT's own names


@dataclass(frozen=True)
class Batch:
    inputs: Mapping[str, Any]  # the model's keyword arguments
    labels: torch.Tensor  # [rows, tokens]: the token that should follow each place, or IGNORED outside the answers


class Settings(BaseModel):
    learning_rate: PositiveFloat = 1e-3
    epochs: PositiveInt = 1
    batch: PositiveInt = 8  # examples a step
    seed: int = 0


class Record(Versioned):
    """How an adapter was made. It is written last: a folder without one holds no adapter."""

    base: str  # the hash of the weights that it belongs on
    run: str  # of those, the data and the settings
    settings: Settings
    examples: int
    answer_tokens: int
    losses: list[float]  # the mean in each tenth of the run
    seconds: float
    hardware: str


def answer_labels(tokens: Sequence[int], is_answer: Sequence[bool]) -> list[int]:
    return [token if wanted else IGNORED for token, wanted in zip(tokens[1:], is_answer[1:], strict=True)] + [IGNORED]


def answer_loss(model: Any, batch: Batch) -> torch.Tensor:
    """Only answer positions reach the output layer, the largest in a small model."""
    labels = batch.labels.to(model.device)
    wanted = labels != IGNORED
    inputs = {name: value.to(model.device) if torch.is_tensor(value) else value for name, value in batch.inputs.items()}
    with model.get_output_embeddings().register_forward_pre_hook(lambda _, states: states[0][wanted]):
        return cross_entropy(model(**inputs, use_cache=False).logits.float(), labels[wanted])


def hardware() -> tuple[torch.device, torch.dtype]:
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    return torch.device("cpu"), torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32


def train[Example](
    model: Any,
    lora: LoraConfig,
    examples: Sequence[Example],
    collate: Callable[[list[Example]], Batch],
    settings: Settings,
    folder: Path,
    data: str,
) -> Record:
    """Leaves the adapter in `folder`. `data` is a hash of the examples. The model is used up: load it anew to merge."""
    if not examples:
        raise FieldassistError("There is nothing to train on.")
    base = weights_hash(model)
    run = hashlib.sha256(f"{base}{data}{settings}{_config_json(lora)}".encode()).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / "lock", blocking=False):
            if (folder / RECORD).is_file():
                record = read_record(folder)
                _require_same(record.run, run, folder)
                return record
            torch.manual_seed(settings.seed)
            tuned = get_peft_model(model, copy.deepcopy(lora))
            steps = _steps(examples, settings)
            progress = _fit(tuned, steps, collate, settings, folder, run)
            adapters.save_adapter(tuned, folder / WEIGHTS)
            write_atomically(folder / CONFIG, _config_json(lora).encode())
            tenth = -(-len(steps) // 10)
            losses = [round(statistics.mean(progress.losses[at : at + tenth]), 4) for at in range(0, len(steps), tenth)]
            record = Record(
                base=base,
                run=run,
                settings=settings,
                examples=len(examples),
                answer_tokens=progress.answer_tokens,
                losses=losses,
                seconds=round(progress.seconds, 1),
                hardware="{}, {}".format(*hardware()),
            )
            write_document(folder / RECORD, record)
            for leftover in folder.glob(f"{STATE}*"):
                leftover.unlink()
            return record
    except Timeout as error:
        raise FieldassistError(f"Another run is training in {folder}.") from error


def read_record(folder: Path) -> Record:
    record = read_versioned(Record, folder / RECORD, "Run the training to its end.")
    if missing := [name for name in (WEIGHTS, CONFIG) if not (folder / name).is_file()]:  # PEFT would ask the hub
        raise FieldassistError(f"The adapter in {folder} lacks {missing[0]}. Copy the whole folder.")
    return record


def with_trained(model: Any, folder: Path) -> Any:
    """The trained model, unmerged: parity's reference. `merge_and_unload()` gives the model to export."""
    if read_record(folder).base != weights_hash(model):
        raise FieldassistError(f"The adapter in {folder} was trained on other weights than this model's.")
    try:
        return PeftModel.from_pretrained(model, folder, torch_device="cpu").eval()
    except (SafetensorError, ValueError) as error:
        raise FieldassistError(f"The adapter in {folder} is damaged: {error}") from error


class _Progress(BaseModel):
    run: str
    losses: list[float] = []  # one for each step taken
    answer_tokens: int = 0
    seconds: float = 0


def _fit[Example](
    model: Any,
    steps: Sequence[list[Example]],
    collate: Callable[[list[Example]], Batch],
    settings: Settings,
    folder: Path,
    run: str,
) -> _Progress:
    device, precision = hardware()
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear) and not layer.weight.requires_grad:
            layer.to(precision)  # or autocast would convert every frozen weight at every step
    trainer = adapters.Trainer(model.to(device), settings.learning_rate, len(steps))
    progress = _resume(trainer, folder, run)
    done, saved = len(progress.losses), time.monotonic()
    with tqdm(steps[done:], "Training", len(steps), initial=done, unit="step", mininterval=2) as bar:
        for step, examples in enumerate(bar, done):
            started = time.monotonic()
            torch.manual_seed(settings.seed + step)  # so a resumed run draws the same dropout
            batch = collate(examples)
            with torch.autocast(device.type, torch.bfloat16, enabled=precision == torch.bfloat16):
                loss = answer_loss(model, batch)
            if not loss.isfinite():
                raise FieldassistError(f"The loss is {loss.item()} at step {step + 1}. Lower the learning rate.")
            trainer.step(loss)
            progress.losses.append(loss.item())
            progress.answer_tokens += int((batch.labels != IGNORED).sum())
            progress.seconds += time.monotonic() - started
            bar.set_postfix(loss=f"{statistics.mean(progress.losses[-10:]):.3f}", refresh=False)
            if time.monotonic() - saved >= SAVE_SECONDS:
                with replacing(folder / STATE) as file:
                    torch.save({"progress": progress.model_dump(), "trainer": trainer.state()}, file)
                saved = time.monotonic()
    return progress


def _resume(trainer: adapters.Trainer, folder: Path, run: str) -> _Progress:
    if not (folder / STATE).is_file():
        return _Progress(run=run)
    try:
        state = torch.load(folder / STATE, map_location="cpu", weights_only=True)
    except (RuntimeError, OSError, EOFError, pickle.UnpicklingError) as error:
        raise FieldassistError(f"{folder / STATE} is damaged. Delete it to start again.") from error
    progress = _Progress.model_validate(state["progress"])
    _require_same(progress.run, run, folder)
    trainer.restore(state["trainer"])
    return progress


def _require_same(found: str, run: str, folder: Path) -> None:
    if found != run:
        raise FieldassistError(f"{folder} holds a run with another model, data or settings. Choose a new folder.")


def _steps[Example](examples: Sequence[Example], settings: Settings) -> list[list[Example]]:
    rng = random.Random(settings.seed)
    epochs = [rng.sample(examples, len(examples)) for _ in range(settings.epochs)]
    return [order[at : at + settings.batch] for order in epochs for at in range(0, len(order), settings.batch)]


def _config_json(lora: LoraConfig) -> str:
    """PEFT holds module names in sets, whose order changes from run to run."""
    return json.dumps(lora.to_dict(), default=sorted, sort_keys=True, indent=1)
