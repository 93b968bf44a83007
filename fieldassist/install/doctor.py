"""Checks each thing that an answer needs, and says how to mend what is wrong."""

from collections.abc import Callable, Iterator
from typing import Literal

from pydantic import BaseModel

from fieldassist.assistant import Assistant
from fieldassist.errors import FieldassistError
from fieldassist.install.parity import Trial, trials
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models import sessions
from fieldassist.models.engine_building import Candidate, candidates
from fieldassist.models.pack import Pack
from fieldassist.models.sessions.gpu import card, setbacks
from fieldassist.models.stock import speech_packs, whole_pack
from fieldassist.voice import Voice, VoiceError
from fieldassist.voice.aloud import voice_command

State = Literal["ok", "warning", "fault"]
Verdict = tuple[State, str]


class Finding(BaseModel):
    check: str
    state: State
    message: str


def examine(assistant: Assistant, *, parity: bool = False) -> Iterator[Finding]:
    healthy = True
    for check in (runtime, settings, models, snapshot):
        yield (finding := _run(check, assistant))
        healthy &= finding.state != "fault"
    if healthy:
        yield from (_run(check, assistant) for check in (decoder, gpu, voice))
        yield from map(_engine, candidates(assistant.home, assistant.parts.pack))
        yield from map(_parity, trials(assistant) if parity else ())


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
    home, pointer = assistant.home, assistant.home.current()
    current = Snapshot(home.snapshot_file(pointer.snapshot))
    current.verify()
    if pack := whole_pack(home.pack_folder(pointer.pack), home.stamps):
        current.require_encoders(pack)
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
    """Never a fault, since the CPU still answers."""
    provider, found, installed = assistant.contexts.provider, card(), sessions.installed_runtimes()
    if setbacks:
        return "warning", "\n".join(f"{each.notice} {each.detail}".strip() for each in setbacks.values())
    if not found:
        return "ok", "no NVIDIA driver was found, so the CPU is used"
    if "onnxruntime-gpu" not in installed:
        command = sessions.reinstall_command(installed, sessions.GPU_RUNTIME)
        return "warning", f"There is an NVIDIA driver, but the CPU runtime. Run:\n{command}"
    if not sessions.has_gpu():
        return "ok", "FIELDASSIST_DEVICE keeps every model on the CPU"
    if provider == sessions.CPU:
        return "warning", "The model pack has no decoder for the GPU. Run `fieldassist setup --profile gpu`."
    return "ok", f"{found.name}, {found.memory / 2**30:.0f} GB, driver {found.driver}: CUDA works"


def _engine(candidate: Candidate) -> Finding:
    verdict = candidate.engine.verdict()
    state = f"{'used' if verdict.used else 'not used'}: {verdict.reason}" if verdict else "waits to be built"
    return Finding(check="tensorrt", state="ok", message=f"{candidate.name}: {state}")


def _parity(trial: Trial) -> Finding:
    state: State = "ok"
    if not trial.run:
        state, outcome = "warning", "cannot be checked, since its export stored no reference outputs"
    else:
        try:
            outcome = ", ".join(f"{figure} {value:.4g}" for figure, value in trial.run().items())
        except FieldassistError as error:
            cpu = trial.provider == sessions.CPU
            mend = "Export the pack on this laptop" if cpu else "Set FIELDASSIST_DEVICE=cpu until that is mended"
            state, outcome = "fault", f"{error}. {mend}."
    return Finding(check="parity", state=state, message=f"{trial.subject} on {trial.provider}: {outcome}")


def voice(assistant: Assistant) -> Verdict:
    """Voice is optional, so what it lacks is never a fault."""
    if not speech_packs(assistant.home):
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
