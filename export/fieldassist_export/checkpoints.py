"""Full-precision checkpoints, by Hugging Face name or folder."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import torch
from huggingface_hub import ModelCard, snapshot_download

from fieldassist.errors import FieldassistError

_WANTED = ["*.json", "model*.safetensors", "*.txt", "*.jinja", "*.model", "README.md"]


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path

    @property
    def licence(self) -> str:
        card = self.folder / "README.md"
        return str((card.is_file() and ModelCard.load(card).data.get("license")) or "not stated")


def fetch(source: str) -> Checkpoint:
    """Downloads show their progress, and resume where they were cut."""
    if Path(source).is_dir():
        return Checkpoint(Path(source).resolve().name, Path(source))
    try:
        return Checkpoint(source, Path(snapshot_download(source, allow_patterns=_WANTED)))
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise FieldassistError(f"{source} is no folder, and could not be downloaded: {reason}") from error


def weights_hash(model: torch.nn.Module) -> str:
    digest = hashlib.sha256()
    for _, parameter in sorted(model.named_parameters()):
        digest.update(parameter.detach().contiguous().numpy().data)
    return digest.hexdigest()
