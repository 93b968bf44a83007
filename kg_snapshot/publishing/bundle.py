"""Makes the folder from which a laptop that has never been online installs everything."""

import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from importlib import metadata, resources
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from fieldassist.errors import FieldassistError
from fieldassist.files import PRIVATE, sha256_of, write_atomically
from fieldassist.settings import Settings, read_settings
from fieldassist.sync.downloads import is_whole
from fieldassist.sync.keyring import read_public_key
from fieldassist.sync.releases import MANIFEST, Blob
from fieldassist.sync.trust import Trust
from kg_snapshot.publishing import wheels
from kg_snapshot.publishing.folder import Published, copy_file
from kg_snapshot.publishing.keys import refuse_if_published

# Python's own installer needs no admin rights for one user. The path is quoted, since names hold spaces.
_INSTALL_CMD = r"""@echo off
setlocal
set "PYTHON=%LOCALAPPDATA%\Programs\Python\Python{digits}\python.exe"
py -{python} -c "" >nul 2>&1 && (py -{python} "%~dp0install.py" & goto done)
if exist "%PYTHON%" goto install
for %%I in ("%~dp0python-{python}.*.exe") do start "" /wait "%%~I" /passive InstallAllUsers=0 Include_launcher=0
if exist "%PYTHON%" goto install
echo Python {python} is missing. Put its installer from python.org beside this file.
goto done
:install
"%PYTHON%" "%~dp0install.py"
:done
pause
"""


def installed_project() -> Path:
    """The source folder or wheel that this fieldassist was installed from."""
    url = urlsplit(json.loads(metadata.distribution("fieldassist").read_text("direct_url.json") or "{}").get("url", ""))
    if url.scheme != "file" or not (project := Path(url2pathname(url.path))).exists():
        raise FieldassistError("Give --app: fieldassist's source folder or its wheel.")
    return project


def holds_secret(settings: Settings) -> bool:
    return bool(settings.token.get_secret_value()) or "@" in settings.proxy.get_secret_value() or "?" in settings.source


def write_bundle(
    out: Path,
    published: Path,
    keys: Sequence[Path],
    settings_file: Path | None,
    project: Path,
    target: wheels.Target,
    extras: Sequence[str],
    say: Callable[[str], None],
) -> None:
    if out.exists() and any(out.iterdir()):
        raise FieldassistError(f"{out} is not empty. Give a new folder.")
    settings = read_settings(settings_file) if settings_file else Settings()
    if secret := holds_secret(settings):
        refuse_if_published(out)
    small = {f"keys/{read_public_key(key)[:16]}.pub": key.read_bytes() for key in keys}
    if settings_file and settings.ca_file:
        small[settings.ca_file] = _authority(settings_file, settings.ca_file)
    small[f"published/{MANIFEST}"], blobs = _newest_release(published, keys, settings)
    out.mkdir(parents=True, exist_ok=True)
    try:
        say(f"Collecting wheels for Python {target.python} on {target.system}.")
        small["requirements.txt"] = _collect_wheels(project, extras, target, out / "wheels")
        say("Copying the models and the knowledge.")
        for blob in blobs:
            copy_file(published / blob.path, out / "published", blob)
            if not is_whole(out / "published" / blob.path, blob):
                raise FieldassistError(f"{published / blob.path} is damaged. Publish the release again.")
        if settings_file:
            write_atomically(out / "settings.toml", settings_file.read_bytes(), PRIVATE if secret else 0o666)
        for name, content in (small | _installers(target)).items():
            write_atomically(out / name, content)
    except BaseException:
        shutil.rmtree(out, ignore_errors=True)  # it was empty, and half a bundle must not reach a laptop
        raise


def _authority(settings_file: Path, name: str) -> bytes:
    if "/" in name or "\\" in name:
        raise FieldassistError(f"ca_file must be a bare file name, with the file beside {settings_file}.")
    if b"PRIVATE KEY" in (content := settings_file.with_name(name).read_bytes()):
        raise FieldassistError(f"{name} holds a private key. Give the CA's certificate alone.")
    return content


def _newest_release(published: Path, keys: Sequence[Path], settings: Settings) -> tuple[bytes, set[Blob]]:
    if not (published / MANIFEST).is_file():
        raise FieldassistError(f"Nothing is published in {published}.")
    content = (published / MANIFEST).read_bytes()
    manifest, _ = Trust(keys=list(map(read_public_key, keys))).accept(content)  # as the laptop will
    release = next(iter(manifest.offered(settings.channel)), None)
    if not release or not release.pack:
        raise FieldassistError(
            f"{published} has no {settings.channel} release with models. Publish with --with-models."
        )
    return content, Published(published).blobs(release)


def _collect_wheels(project: Path, extras: Sequence[str], target: wheels.Target, folder: Path) -> bytes:
    folder.mkdir()
    lines = []
    with tempfile.TemporaryDirectory() as scratch:
        for wheel in wheels.collect(wheels.build_app(project, Path(scratch)), extras, target, Path(scratch)):
            name, version, *_ = wheel.name.split("-")
            lines.append(f"{name}=={version} --hash=sha256:{sha256_of(wheel)}\n")
            shutil.move(wheel, folder / wheel.name)
    return "".join(lines).encode()


def _installers(target: wheels.Target) -> dict[str, bytes]:
    files = {"bundle.json": json.dumps({"format": 1, "system": target.system, "python": target.python}).encode()}
    if target.system == "windows":
        script = _INSTALL_CMD.format(python=target.python, digits=target.python.replace(".", ""))
        files["install.cmd"] = script.replace("\n", "\r\n").encode()
    return files | {"install.py": resources.files("kg_snapshot.publishing").joinpath("install.py").read_bytes()}
