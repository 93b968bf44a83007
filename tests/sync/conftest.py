"""IT's side and a laptop's, with real snapshots and the real encoder."""

import importlib
from dataclasses import dataclass
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from fieldassist.home import Home
from fieldassist.knowledge.cache import fill_cache
from fieldassist.models.pack import Pack
from fieldassist.sync import staging
from fieldassist.sync.keyring import trust_key
from fieldassist.sync.releases import MANIFEST
from fieldassist.sync.signatures import public_key, seal
from kg_snapshot.build import write_snapshot
from kg_snapshot.publishing.folder import Published, editing
from kg_snapshot.tables import compile_sources

ROWS = """crop,subject,relation,object,text,source
,potato,is a,crop,,farm
potato,late blight,is a,disease,,farm
potato,late blight,managed by,Destroy cull piles {mark}.,,farm
potato,late blight,treated with,Zapper,Zapper protects the leaves.,farm
"""
BAN = """,mancozeb,is a,banned active,,farm
,mancozeb,alias,Zapper,,farm
"""


@pytest.fixture(scope="session")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "scripts")
        yield importlib.import_module


@pytest.fixture(scope="session")
def pack(ready_home):
    return Pack.installed(ready_home)


@pytest.fixture(scope="session")
def snapshots(pack, tmp_path_factory):
    """Four editions. The one named `ban` bans an active, which the others know by its alias alone."""
    folder, made = tmp_path_factory.mktemp("snapshots"), {}
    for name in ("one", "two", "three", "four", "ban"):
        rows = ROWS.format(mark=f"in week {name}")
        if name == "ban":
            rows = rows.replace("treated with,Zapper", "treated with,mancozeb") + BAN
        (folder / "farm.csv").write_text(rows)
        made[name] = write_snapshot(compile_sources([folder / "farm.csv"]), pack, folder / f"{name}.snapshot", name)
    return made


@dataclass
class IT:
    folder: Path
    snapshots: dict
    key: Ed25519PrivateKey

    def editing(self):
        return editing(self.folder, [public_key(self.key)], create=True)

    def publish(self, name, channel="stable", pack=None):
        with self.editing() as published:
            return published.publish(self.snapshots[name], channel, pack, self.key)

    def withdraw(self, name):
        with self.editing() as published:
            published.withdraw(name, self.key)

    def put(self, blob, content):
        (self.folder / blob.path).parent.mkdir(exist_ok=True)
        (self.folder / blob.path).write_bytes(content)

    def sign_instead(self, **fields):
        """Signs a newest release that `publish` would never write."""
        manifest = Published(self.folder).manifest
        manifest.releases[-1] = manifest.releases[-1].model_copy(update=fields)
        (self.folder / MANIFEST).write_bytes(seal(manifest.model_dump_json().encode(), self.key))


@pytest.fixture
def it(tmp_path, snapshots):
    return IT(tmp_path / "published", snapshots, Ed25519PrivateKey.generate())


@pytest.fixture
def laptop(it, pack, empty_home, monkeypatch):
    """Trusts IT's key, and has the shared pack. To save time, its graphs are built in the test's own process."""
    monkeypatch.setattr(staging, "prepare_cache", fill_cache)
    monkeypatch.setenv("FIELDASSIST_MODELS", str(pack.folder))
    monkeypatch.delenv("FIELDASSIST_TOKEN", raising=False)
    trust_key(home := Home.locate(), public_key(it.key))
    return home


@pytest.fixture
def server(it, script):
    with script("loopback").Server(it.folder) as running:
        yield running
