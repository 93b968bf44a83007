"""Repeats the parity gate from the pack's stored references, on every provider that this laptop has."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from fieldassist.assistant import Assistant
from fieldassist.models import decoder_reference
from fieldassist.models.decoder import Context, Decoder
from fieldassist.models.gate import Report
from fieldassist.models.pack import Provider, Variant
from fieldassist.models.references import Reference, referenced_graphs
from fieldassist.models.sessions import CPU, CUDA, TENSORRT, Device, Session, engines, gpu
from fieldassist.models.sessions.library import open_graph
from fieldassist.models.sessions.session import CUDA_SETTINGS


class Trial(NamedTuple):
    subject: str
    provider: str
    run: Callable[[], Report] | None  # raises ParityError or GpuFailure; None where nothing is stored to compare with


def trials(assistant: Assistant) -> Iterator[Trial]:
    """A model that is used as its makers ship it has passed no gate, and has none."""
    for part, variants in assistant.parts.pack.manifest.parts.items():
        for provider, variant in variants.items():
            if variant.parity and (provider == "cpu" or gpu.has_gpu()):
                found = list(_variant_trials(assistant, part, provider, variant))
                yield from found or [Trial(part, CPU if provider == "cpu" else CUDA, None)]


def _variant_trials(assistant: Assistant, part: str, provider: Provider, variant: Variant) -> Iterator[Trial]:
    folder = assistant.parts.pack.verified(part, provider)
    if decoder_reference.FILE in variant.files:
        wanted = CPU if provider == "cpu" else CUDA
        yield Trial(part, wanted, functools.partial(_decoder, assistant, part, wanted, folder, variant.precision))
    for graph in referenced_graphs(folder):
        subject, reference = part if graph.stem == "model" else f"{part} {graph.stem}", Reference(graph)
        yield Trial(subject, CPU, functools.partial(_on_cpu, graph, reference))
        if gpu.has_gpu() and not reference.header.quantised:
            plain = functools.partial(open_graph, graph, CUDA, CUDA_SETTINGS)
            yield Trial(subject, CUDA, functools.partial(_on_gpu, plain, reference))
            if engine := engines.approved(reference):
                built = functools.partial(engines.open_tensorrt, engine.file)
                yield Trial(subject, TENSORRT, functools.partial(_on_gpu, built, reference))


def _on_cpu(graph: Path, reference: Reference) -> Report:
    return reference.check(Session(graph, Device.CPU).run)


def _on_gpu(opening: Callable[[], Any], reference: Reference) -> Report:
    return gpu.on_gpu(lambda: reference.check(functools.partial(opening().run, reference.header.outputs)))


def _decoder(assistant: Assistant, part: str, provider: str, folder: Path, precision: str) -> Report:
    if part == "decoder" and assistant.contexts.provider == provider:  # a card has no room for a second copy
        context = assistant.contexts.writer
    else:
        context = Context(Decoder(folder, Device.CPU if provider == CPU else Device.GPU))
    return decoder_reference.check_decoder(context, folder, precision)
