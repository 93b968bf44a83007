"""Brings in the optional speech models: Whisper by export, and Vosk as its makers ship it."""

import shutil
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from fieldassist.errors import InstallError
from fieldassist.home import Home
from fieldassist.install.exporting import export_pack
from fieldassist.install.packs import Part, packs_in, whole_part
from fieldassist.models.pack import Pack, Variant, packed_files
from fieldassist.voice import VoiceError
from fieldassist.voice.vosk import Vosk

WHISPER = "openai/whisper-small"
VOSK_MODELS = "https://alphacephei.com/vosk/models/"
LARGEST_VOSK = 8 * 2**30  # bytes, packed or unpacked; their largest English models are under half of it
_ACOUSTIC_MODEL = "am/final.mdl"
Progress = Callable[[int, int], None]  # bytes fetched, and expected


def staging_folder(home: Home) -> Path:
    return home.models / ".speech"


def whisper_part(home: Home, source: str) -> Part:
    """One that some pack here already holds is not exported again."""
    for folder in packs_in(home.models):
        if (part := whole_part(folder, "whisper")) and part.variant.source == source:
            return part
    staged = staging_folder(home) / "whisper"
    export_pack([f"--whisper={source}"], home.cache / "export", staged)
    return Part.of(Pack(staged), "whisper")


def vosk_part(home: Home, source: str, progress: Progress) -> Part:
    """`source` is a model's folder, its zip file, that file's URL, or the model's name on its makers' site."""
    staged, path = staging_folder(home) / "vosk", Path(source)
    shutil.rmtree(staged, ignore_errors=True)
    staged.mkdir(parents=True)
    if path.is_file():
        path = _unpacked(path, staged)
    elif not path.is_dir():
        path = _unpacked(_download(_address(source), staged / "model.zip", progress), staged)
    if not (found := [*path.glob(_ACOUSTIC_MODEL), *path.glob(f"*/{_ACOUSTIC_MODEL}")]) or len(found) > 1:
        raise InstallError(f"{source} is not one Vosk model: it must hold exactly one {_ACOUSTIC_MODEL}.")
    folder = shutil.copytree(found[0].parents[1], staged / "model", ignore=shutil.ignore_patterns(".*"))
    files = packed_files(folder)
    weights = files[_ACOUSTIC_MODEL].sha256
    try:
        variant = Variant(
            folder=f"vosk-{weights[:8]}",
            source=found[0].parents[1].resolve().name,
            weights=weights,
            licence="not stated",
            precision="as shipped",
            parity={},
            files=files,
        )
    except ValidationError as error:
        raise InstallError(f"{source} holds a file with an odd name: {error.errors()[0]['input']!r}.") from error
    try:
        Vosk(folder)
    except VoiceError as error:
        raise InstallError(f"{source} was not added. {error}") from error
    return Part(variant, folder)


def _address(source: str) -> str:
    if source.startswith(("https://", "http://")):
        return source
    if source.startswith("vosk-model-") and PurePosixPath(source).name == source:
        return f"{VOSK_MODELS}{source.removesuffix('.zip')}.zip"
    raise InstallError(f"{source} is no folder or file, nor a model's name such as vosk-model-small-en-us-0.15.")


def _download(url: str, path: Path, progress: Progress) -> Path:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as response, path.open("wb") as file:
            expected = int(response.raise_for_status().headers.get("content-length", 0))
            for chunk in response.iter_bytes():
                file.write(chunk)
                if max(expected, file.tell()) > LARGEST_VOSK:
                    raise InstallError(f"{url} is larger than {LARGEST_VOSK >> 30} GiB.")
                progress(file.tell(), expected)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        reason = str(error).partition("\n")[0]
        mend = "Try again, or fetch it elsewhere and give the file to --vosk."
        raise InstallError(f"{url} could not be downloaded ({reason}). {mend}") from error
    return path


def _unpacked(archive: Path, staged: Path) -> Path:
    try:
        with zipfile.ZipFile(archive) as packed:
            if sum(member.file_size for member in packed.infolist()) > LARGEST_VOSK:
                raise InstallError(f"{archive} unpacks to more than {LARGEST_VOSK >> 30} GiB.")
            packed.extractall(staged / "unpacked")  # it keeps every name inside this folder, and makes no links
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InstallError(f"The Vosk model is not a whole zip file ({error}).") from error
    return staged / "unpacked"
