"""Checks each thing that an answer needs, and says how to mend what is wrong."""

import shutil
from collections.abc import Callable, Iterator
from typing import Literal

from pydantic import BaseModel

from fieldassist.assistant import Assistant
from fieldassist.errors import FieldassistError
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models import sessions
from fieldassist.models.pack import SPEECH_PARTS, Pack
from fieldassist.voice import Voice, VoiceError
from fieldassist.voice.aloud import voice_command

State = Literal["ok", "warning", "fault"]
Verdict = tuple[State, str]


class Finding(BaseModel):
    check: str
    state: State
    message: str


def examine(assistant: Assistant) -> Iterator[Finding]:
    healthy = True
    for check in (runtime, settings, models, snapshot):
        yield (finding := _run(check, assistant))
        healthy &= finding.state != "fault"
    if healthy:
        yield from (_run(check, assistant) for check in (decoder, gpu, voice))


def _run(check: Callable[[Assistant], Verdict], assistant: Assistant) -> Finding:
    try:
        state, message = check(assistant)
    except (FieldassistError, OSError) as error:
        state, message = "fault", str(error)
    return Finding(check=check.__name__, state=state, message=message)


def runtime(_: Assistant) -> Verdict:
    version = sessions.runtime().__version__
    return "ok", f"{sessions.installed_runtimes()[0]} {version}"


def settings(assistant: Assistant) -> Verdict:
    if assistant.settings.emergency_number:
        return "ok", f"emergency number {assistant.settings.emergency_number}"
    return (
        "warning",
        f'No emergency number is set. Add emergency_number = "…" to {assistant.home.settings_file}.',
    )


def models(assistant: Assistant) -> Verdict:
    pack = Pack(assistant.home.pack_folder(assistant.home.current().pack))
    pack.verify()
    parts = (
        f"{part} {variant.source} ({variant.precision})"
        for part, variants in pack.manifest.parts.items()
        for variant in variants.values()
    )
    return "ok", f"{pack.folder}: {', '.join(parts)}"


def snapshot(assistant: Assistant) -> Verdict:
    current = Snapshot(assistant.home.snapshot_file(assistant.home.current().snapshot))
    current.verify()
    manifest = current.manifest
    return (
        "ok",
        f"{manifest.version}, built {manifest.built}: {manifest.facts} facts, {manifest.reviewed_facts} reviewed",
    )


def decoder(assistant: Assistant) -> Verdict:
    context = assistant.contexts.probe
    tokens = context.reuse(context.decoder.chat.opening("Hello"))
    entropy = context.extend(tokens, [len(tokens) - 1]).entropy[0]
    if not entropy >= 0:
        return "fault", "The decoder gives no valid numbers here. Run `fieldassist setup --profile cpu`."
    return "ok", f"runs on {context.decoder.session.provider}"


def gpu(assistant: Assistant) -> Verdict:
    pack, knowledge = assistant.parts.pack, assistant.parts.knowledge
    installed = sessions.installed_runtimes()
    if assistant.contexts.probe.decoder.session.provider == sessions.CUDA:
        return "ok", "CUDA works"
    if not shutil.which("nvidia-smi"):
        return "ok", "no NVIDIA driver was found, so the CPU is used"
    if "onnxruntime-gpu" not in installed:
        command = sessions.reinstall_command(installed, sessions.GPU_RUNTIME)
        return "warning", f"There is an NVIDIA driver, but the CPU runtime. Run:\n{command}"
    if not knowledge.encoder.on_gpu:
        return (
            "warning",
            "CUDA does not start, so the CPU is used. It needs driver 580 or newer, and a GTX 16 or RTX card.",
        )
    if not pack.has("decoder", "cuda"):
        return "warning", "The model pack has no decoder for the GPU. Run `fieldassist setup --profile gpu`."
    return (
        "warning",
        "The GPU's decoder does not load, so the CPU's is used. Close other programs that use the GPU's memory.",
    )


def voice(assistant: Assistant) -> Verdict:
    """Voice is optional, so what it lacks is never a fault."""
    if not any(map(assistant.parts.pack.has, SPEECH_PARTS)):
        return "ok", "not set up; `fieldassist setup --voice` adds spoken questions"
    listener = Voice(assistant)
    try:
        for part in listener.engines():
            listener.engine(part)
        if reason := listener.status():
            return "warning", reason
        return "ok", f"listens with {' and '.join(listener.engines())}; reads aloud with {voice_command()[0]}"
    except VoiceError as error:
        return "warning", str(error)
