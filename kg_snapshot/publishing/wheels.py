"""Collects every wheel that a laptop of another system needs.

`pip download --platform` picks the right wheels, but reads markers such as `sys_platform == "win32"` for the
machine that it runs on. So the dependencies are followed here, and pip fetches each alone.
"""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from email.parser import BytesParser
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

from fieldassist.errors import FieldassistError

_ROUNDS = 20
_MARKERS = ("os_name", "sys_platform", "platform_system", "platform_machine")
_MANYLINUX = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(5, 29))]
_SYSTEMS = {
    "windows": (("nt", "win32", "Windows", "AMD64"), ["win_amd64"]),
    "linux": (("posix", "linux", "Linux", "x86_64"), _MANYLINUX),
    "macos": (("posix", "darwin", "Darwin", "arm64"), ["macosx_14_0_arm64"]),
}


@dataclass(frozen=True)
class Target:
    system: str
    python: str

    def needs(self, requirement: Requirement, extra: str) -> bool:
        markers = dict(zip(_MARKERS, _SYSTEMS[self.system][0], strict=True))
        markers |= {"python_version": self.python, "python_full_version": f"{self.python}.0", "extra": extra}
        return not requirement.marker or requirement.marker.evaluate(markers)

    @property
    def pip_options(self) -> list[str]:
        platforms = [f"--platform={tag}" for tag in _SYSTEMS[self.system][1]]
        return ["--only-binary=:all:", f"--python-version={self.python}", *platforms]


def build_app(project: Path, folder: Path) -> Path:
    """From a wheel or a source folder, never by name from an index."""
    if project.suffix == ".whl":
        return Path(shutil.copy(project, folder))
    return _pip(folder, "wheel", str(project.resolve()))


def collect(app: Path, extras: Iterable[str], target: Target, folder: Path) -> list[Path]:
    """The app's wheel and all that it needs. It returns only once every requirement on the target is met."""
    name = parse_wheel_filename(app.name)[0]
    root, wheels = Requirement(f"{name}[{','.join(extras)}]"), {str(name): app}
    for _ in range(_ROUNDS):
        wanted = requirements(root, wheels, target)
        unmet = [each for each, versions in wanted.items() if not _meets(wheels.get(each), versions)]
        if not unmet:
            return [wheels[each] for each in sorted(wanted)]
        with ThreadPoolExecutor(4) as pool:
            fetches = {each: pool.submit(_fetch, f"{each}{wanted[each]}", target, folder) for each in unmet}
        wheels |= {each: fetch.result() for each, fetch in fetches.items()}
    raise FieldassistError(f"No versions of {', '.join(unmet)} fit together on {target.system}.")


def requirements(root: Requirement, wheels: Mapping[str, Path], target: Target) -> dict[str, SpecifierSet]:
    """What the root needs on the target, as far as these wheels tell."""
    wanted: dict[str, SpecifierSet] = {}
    pending, followed = [root], set()
    while pending:
        requirement = pending.pop()
        name = canonicalize_name(requirement.name)
        wanted[name] = wanted.get(name, SpecifierSet()) & requirement.specifier
        for extra in ("", *requirement.extras):
            if name in wheels and (name, extra) not in followed:
                followed.add((name, extra))
                pending += [each for each in _requires(wheels[name]) if target.needs(each, extra)]
    return wanted


def _meets(wheel: Path | None, versions: SpecifierSet) -> bool:
    return bool(wheel and versions.contains(parse_wheel_filename(wheel.name)[1], prereleases=True))


def _requires(wheel: Path) -> list[Requirement]:
    with zipfile.ZipFile(wheel) as archive:
        name = next(
            name for name in archive.namelist() if name.endswith(".dist-info/METADATA") and name.count("/") == 1
        )
        return list(map(Requirement, BytesParser().parsebytes(archive.read(name)).get_all("Requires-Dist", [])))


def _fetch(requirement: str, target: Target, folder: Path) -> Path:
    try:
        return _pip(folder, "download", *target.pip_options, requirement)
    except FieldassistError:
        built = _pip(folder, "wheel", requirement)  # such as Vosk's srt, which is published as source only
    if not built.name.endswith("-none-any.whl"):
        raise FieldassistError(f"{requirement} has no wheel for Python {target.python} on {target.system}.")
    return built


def _pip(folder: Path, verb: str, *arguments: str) -> Path:
    with tempfile.TemporaryDirectory() as scratch:
        place = f"--dest={scratch}" if verb == "download" else f"--wheel-dir={scratch}"
        command = [sys.executable, "-m", "pip", verb, "--quiet", "--no-deps", "--no-input", place, *arguments]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
        if done.returncode:
            raise FieldassistError(f"pip found or built no wheel of {arguments[-1]}:\n{done.stderr.strip()[-1000:]}")
        (wheel,) = Path(scratch).glob("*.whl")
        return Path(shutil.move(wheel, folder / wheel.name))
