"""LoRA adapters and their optimiser: small enough to commit, and merged at export."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from safetensors.torch import load_file, save
from tokenizers import Encoding

from fieldassist.files import write_atomically
from fieldassist.models.wordpieces import padded

BASE = "sentence-transformers/all-MiniLM-L6-v2"


def with_adapter(model: Any, rank: int, task: str | None = None, weights: Path | None = None) -> Any:
    layers = ["query", "key", "value", "dense"]
    model = get_peft_model(model, LoraConfig(task_type=task, r=rank, lora_alpha=rank, target_modules=layers))
    if weights:
        set_peft_model_state_dict(model, load_file(weights))
    return model.eval()


def save_adapter(model: Any, path: Path) -> None:
    weights = get_peft_model_state_dict(model, save_embedding_layers=False)
    write_atomically(path, save({name: weight.half().cpu() for name, weight in weights.items()}))


def tensors(encodings: Sequence[Encoding]) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in padded(encodings).items()}


class Trainer:
    """AdamW, with a short warm-up and a linear decay."""

    def __init__(self, model: Any, learning_rate: float, steps: int) -> None:
        self._weights = [weight for weight in model.train().parameters() if weight.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, fused=True)
        self._schedule = torch.optim.lr_scheduler.OneCycleLR(
            self._optimiser, learning_rate, total_steps=steps, pct_start=0.06, anneal_strategy="linear"
        )

    def step(self, loss: torch.Tensor) -> None:
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._weights, 1.0)
        self._optimiser.step()
        self._schedule.step()
        self._optimiser.zero_grad()

    def state(self) -> dict[str, Any]:
        weights = [weight.detach() for weight in self._weights]
        return {"weights": weights, "optimiser": self._optimiser.state_dict(), "schedule": self._schedule.state_dict()}

    @torch.no_grad()
    def restore(self, state: dict[str, Any]) -> None:
        for weight, saved in zip(self._weights, state["weights"], strict=True):
            weight.copy_(saved)
        self._optimiser.load_state_dict(state["optimiser"])
        self._schedule.load_state_dict(state["schedule"])
