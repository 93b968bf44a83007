"""Measures how large each channel of a model runs, which its int8 export is balanced for."""

from collections.abc import Callable, Mapping

import torch

from fieldassist.arrays import Floats

Typical = Mapping[torch.nn.Module, Floats]


@torch.no_grad()
def typical_inputs(model: torch.nn.Module, run: Callable[[], object], skip: int = 0) -> Typical:
    """The RMS of each input channel of each linear layer while `run` runs the model, after the first `skip` tokens."""
    squares: dict[torch.nn.Module, list[torch.Tensor]] = {}

    def record(layer: torch.nn.Module, inputs: tuple[torch.Tensor]) -> None:
        squares.setdefault(layer, []).append(inputs[0][..., skip:, :].flatten(0, -2).square().mean(dim=0))

    hooks = [layer.register_forward_pre_hook(record) for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    run()
    for hook in hooks:
        hook.remove()
    return {layer: torch.stack(seen).mean(dim=0).sqrt().numpy() for layer, seen in squares.items()}
