"""Following dependencies for another system, with real pip and a folder of small wheels in place of an index."""

import zipfile

import pytest

from fieldassist import FieldassistError
from kg_snapshot.publishing.wheels import Target, collect


@pytest.fixture
def wheel(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", (index := tmp_path / "index").as_uri())
    index.mkdir()

    def make(name, version, *requires, tag="py3-none-any"):
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
        lines += [f"Requires-Dist: {each}" for each in requires]
        with zipfile.ZipFile(path := index / f"{name}-{version}-{tag}.whl", "w") as archive:
            archive.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
            archive.writestr(f"{name}-{version}.dist-info/WHEEL", f"Wheel-Version: 1.0\nTag: {tag}\n")
        return path

    return make


def test_markers_are_read_for_the_laptop_and_not_for_this_machine(wheel, tmp_path):
    needs = ["shared", "console; sys_platform == 'win32' and extra == 'cpu'", "absent; sys_platform != 'win32'"]
    app = wheel("app", "1", *needs, "absent; extra == 'gpu'")
    wheel("console", "1", "shared<2", tag="cp312-cp312-win_amd64")
    wheel("shared", "1")
    wheel("shared", "2")
    found = collect(app, ["cpu"], Target("windows", "3.12"), tmp_path)
    assert [path.name.split("-")[:2] for path in found] == [["app", "1"], ["console", "1"], ["shared", "1"]]
    with pytest.raises(FieldassistError, match="console"):
        collect(app, ["cpu"], Target("windows", "3.13"), tmp_path)
