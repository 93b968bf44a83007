"""`fieldassist setup` and `fieldassist doctor`."""

import shutil
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from fieldassist import Assistant, InstallError
from fieldassist.cli.console import out, print_json, progress, say
from fieldassist.cli.sync import download_bar
from fieldassist.files import write_atomically
from fieldassist.home import Current, Home
from fieldassist.install import packs, seeing, speech
from fieldassist.install.doctor import examine
from fieldassist.install.exporting import CPU_DECODER, ENCODER, GPU_DECODER, Recipe
from fieldassist.knowledge.base import prepare_cache
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models import sessions
from fieldassist.models.pack import OPTIONAL_PARTS, SPEECH_PARTS, Pack
from fieldassist.models.stock import kept_parts_folder, whole_pack
from fieldassist.models.vision import VISION_PART
from fieldassist.voice import Voice

STARTER_NAME = "starter"


class Profile(StrEnum):
    cpu = "cpu"
    gpu = "gpu"


class Precision(StrEnum):
    int8 = "int8"
    fp32 = "fp32"


def setup(
    source: Annotated[Path | None, typer.Option("--from", help="Copy this model pack; download nothing.")] = None,
    profile: Annotated[Profile | None, typer.Option(help="gpu adds a larger decoder. Default: by the machine.")] = None,
    decoder: Annotated[str | None, typer.Option(help="A Llama or Qwen2/3 checkpoint, or an adapter.")] = None,
    encoder: Annotated[str | None, typer.Option(help="A sentence encoder's name or folder.")] = None,
    precision: Annotated[Precision | None, typer.Option(help="Of the CPU's decoder. Default: int8.")] = None,
    snapshot: Annotated[Path | None, typer.Option(help="Install this snapshot file.")] = None,
    starter: Annotated[bool, typer.Option("--starter", help="Go back to the starter knowledge.")] = False,
    voice: Annotated[bool | None, typer.Option(help="Add Whisper small; or remove all speech models.")] = None,
    whisper: Annotated[str | None, typer.Option(help="Add this Whisper checkpoint, by name or folder.")] = None,
    vosk: Annotated[str | None, typer.Option(help="Add this Vosk model: a name, URL, zip file or folder.")] = None,
    vlm: Annotated[bool | None, typer.Option(help="Add the model that says what it sees; or remove it.")] = None,
    vlm_name: Annotated[
        str | None, typer.Argument(metavar="[NAME]", help="After --vlm: a checkpoint, or a tuned adapter's folder.")
    ] = None,
) -> None:
    """Install the models and the knowledge. If it is interrupted, run it again.

    \b
    fieldassist setup
    fieldassist setup --voice
    fieldassist setup --vlm
    fieldassist setup --from E:/fieldassist-pack
    fieldassist setup --decoder HuggingFaceTB/SmolLM2-135M-Instruct
    """
    chosen = bool(profile or decoder or encoder or precision)
    if source and chosen:
        raise typer.BadParameter("--from copies a finished pack, so it takes no choice of models")
    if vlm_name and not vlm:
        raise typer.BadParameter(f"{vlm_name} belongs after an option, such as --vlm")
    if snapshot and starter:
        raise typer.BadParameter("give --snapshot or --starter, not both")
    sessions.runtime()
    wanted = Snapshot(snapshot) if snapshot else None
    on_gpu = profile == Profile.gpu or (not profile and _has_gpu())
    recipe = Recipe(
        encoder or ENCODER,
        decoder if decoder and profile != Profile.gpu else CPU_DECODER,
        precision or Precision.int8,
        (decoder or GPU_DECODER) if on_gpu else "",
    )
    home = Home.locate()
    only_optional = bool(voice is not None or vlm is not None or whisper or vosk) and not (source or chosen or starter)
    with home.changing():
        earlier = home.current_if_any()
        wanted = wanted or (None if starter else _own_snapshot(home, even_starter=only_optional))
        pack = packs.copy_pack(home, source, progress("Copying the models")) if source else _pack(home, recipe, chosen)
        folders = [home.pack_folder(earlier.pack), pack.folder] if earlier else [pack.folder]
        removed = SPEECH_PARTS * (voice is False) + ("vlm",) * (vlm is False)
        kept = _whole_optional(pack, [kept_parts_folder(home), *folders], removed)  # they outlast other changes
        if vlm_name or (vlm and "vlm" not in kept):
            _announce(vlm_name or seeing.VLM)
            kept["vlm"] = seeing.vlm_part(home, vlm_name or seeing.VLM)
        if voice and not whisper and "whisper" not in kept:
            whisper = speech.WHISPER
        pack = packs.with_optional(home, pack, kept | _new_speech(home, whisper, vosk))
        current = _snapshot(home, pack, wanted)
        prepare_cache(home.cache, current)
        pointer = Current(pack=pack.id, snapshot=current.manifest.id)
        home.make_current(earlier.model_copy(update=pointer.model_dump(exclude_unset=True)) if earlier else pointer)
        for folder in (speech.staging_folder(home), seeing.staging_folder(home), kept_parts_folder(home)):
            shutil.rmtree(folder, ignore_errors=True)
    megabytes = sum(file.size for variant in pack.variants for file in variant.files.values()) / 1e6
    say(f"Ready. Models: {pack.folder} ({megabytes:.0f} MB). Knowledge: {current.manifest.version}.")
    if (voice or whisper or vosk) and (reason := Voice(Assistant(home)).status()):
        say(reason, "yellow")


def _whole_optional(pack: Pack, folders: list[Path], removed: tuple[str, ...]) -> dict[str, packs.Part]:
    parts = {name: part for name, part in packs.optional_parts(*folders).items() if name not in removed}
    for name in OPTIONAL_PARTS:
        if pack.has(name) and name not in (*parts, *removed):
            say(f"The {name} model is damaged, and is taken out. `setup --{name} SOURCE` adds one.", "yellow")
    return parts


def _new_speech(home: Home, whisper: str | None, vosk: str | None) -> dict[str, packs.Part]:
    parts = {}
    if vosk:  # first, since a wrong name fails at once and an export takes minutes
        with download_bar() as bar:
            parts["vosk"] = speech.vosk_part(home, vosk, bar)
    if whisper:
        _announce(whisper)
        parts["whisper"] = speech.whisper_part(home, whisper)
    return parts


def _announce(model: str) -> None:
    say(f"Adding {model}. It is exported in a temporary environment. Ctrl+C is safe: the next run resumes.")


def _has_gpu() -> bool:
    return "onnxruntime-gpu" in sessions.installed_runtimes() and bool(shutil.which("nvidia-smi"))


def _pack(home: Home, recipe: Recipe, chosen: bool) -> Pack:
    """A whole pack that is already here serves, unless other models were chosen."""
    folders = packs.packs_in(home.models)
    if current := home.current_if_any():
        folders.insert(0, home.pack_folder(current.pack))
    for folder in dict.fromkeys(folders):
        pack = whole_pack(folder, but=OPTIONAL_PARTS)
        if pack and pack.has(VISION_PART) and (not chosen or recipe == Recipe.of(pack)):
            return pack
    say("Exporting the models in a temporary environment. The CPU profile downloads about 2.7 GB (5.5 GB where")
    say("torch comes with CUDA), and the GPU profile 3.4 GB more. Ctrl+C is safe: the next run resumes.")
    return packs.new_pack(home, recipe)


def _own_snapshot(home: Home, *, even_starter: bool) -> Snapshot | None:
    """IT's knowledge is never replaced by the starter unasked, not even when it is damaged."""
    try:
        snapshot_id = home.current().snapshot
    except InstallError:
        if any(home.snapshot_file("any").parent.glob("*.snapshot")) and home.pointer.exists():
            raise InstallError(
                f"{home.pointer} is damaged. Run `fieldassist setup` with --snapshot FILE or --starter."
            ) from None
        return None
    snapshot = Snapshot(home.snapshot_file(snapshot_id))
    return None if snapshot.manifest.name == STARTER_NAME and not even_starter else snapshot


def _snapshot(home: Home, pack: Pack, snapshot: Snapshot | None) -> Snapshot:
    from kg_snapshot.build import write_snapshot
    from kg_snapshot.photos.building import learnt_files
    from kg_snapshot.sources import STARTER
    from kg_snapshot.tables import compile_sources

    if not snapshot:
        built = home.cache / f"{STARTER_NAME}.snapshot"
        snapshot = write_snapshot(
            compile_sources([STARTER]),
            pack,
            built,
            STARTER_NAME,
            progress("Encoding the knowledge"),
            learnt=learnt_files([STARTER]),
        )
    snapshot.verify()
    snapshot.require_encoders(pack)
    installed = home.snapshot_file(snapshot.manifest.id)
    write_atomically(installed, snapshot.path.read_bytes())
    return Snapshot(installed)


def doctor(
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings as JSON.")] = False,
    parity: Annotated[bool, typer.Option("--parity", help="Also repeat the parity gate, on each provider.")] = False,
) -> None:
    """Check the runtime, settings, models, snapshot, GPU and voice, and say how to mend each fault."""
    findings = []
    for finding in examine(Assistant(), parity=parity):
        findings.append(finding)
        if not as_json:
            style = {"ok": "", "warning": "yellow", "fault": "bold red"}[finding.state]
            out.print(f"{finding.state:8}{finding.check:10}{finding.message}", style=style, soft_wrap=True)
    healthy = all(finding.state != "fault" for finding in findings)
    if as_json:
        print_json({"ok": healthy, "checks": [finding.model_dump() for finding in findings]}, indent=1)
    raise typer.Exit(0 if healthy else 1)
