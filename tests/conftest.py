"""Real models for every test. They are exported once, into the user's cache folder."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_path

from fieldassist import Assistant
from fieldassist.home import Current, Home
from fieldassist.install.exporting import Recipe
from kg_snapshot.build import write_snapshot
from kg_snapshot.tables import compile_sources

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def run_cli(*arguments, stdin=b"", env=None):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "fieldassist", *map(str, arguments)]
    done = subprocess.run(command, input=stdin, capture_output=True, env=os.environ | (env or {}), check=False)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback" not in done.stderr, done.stderr
    return done


@pytest.fixture
def cli():
    return run_cli


@pytest.fixture(scope="session")
def ready_home(tmp_path_factory):
    """Set up once, and shared: tests that change anything take `home`. FIELDASSIST_TEST_HOME skips the set-up."""
    if given := os.environ.get("FIELDASSIST_TEST_HOME"):
        return Home(Path(given), Path(given, "models"))
    pack = user_cache_path("fieldassist-tests", False) / "pack"
    subprocess.run([sys.executable, "-m", "fieldassist_export", f"--out={pack}", *Recipe().arguments()], check=True)
    root = tmp_path_factory.mktemp("José's home")
    done = run_cli("setup", "--from", pack, env={"FIELDASSIST_HOME": str(root), "FIELDASSIST_MODELS": ""})
    assert done.returncode == 0, done.stderr
    return Home(root, root / "models")


@pytest.fixture(autouse=True)
def empty_home(tmp_path, monkeypatch):
    """No test touches the user's own data."""
    monkeypatch.setenv("FIELDASSIST_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("FIELDASSIST_MODELS", raising=False)
    return Home.locate()


@pytest.fixture
def home(ready_home, empty_home, monkeypatch):
    """A copy that a test may change. Its models are shared, and must be left alone."""
    shutil.copytree(ready_home.root, empty_home.root, ignore=shutil.ignore_patterns("models"))
    monkeypatch.setenv("FIELDASSIST_MODELS", str(ready_home.models))
    return Home.locate()


@pytest.fixture(scope="session")
def assistant(ready_home):
    loaded = Assistant(ready_home)
    yield loaded
    loaded.close()


@pytest.fixture(scope="session")
def assistant_on(assistant, tmp_path_factory):
    """Makes an assistant that knows only the given tables."""
    with ExitStack() as opened:

        def make(sources):
            home, pack = Home(tmp_path_factory.mktemp("farm"), assistant.home.models), assistant.parts.pack
            snapshot = write_snapshot(compile_sources(sources), pack, home.snapshot_file("new"), "farm")
            snapshot.path.rename(home.snapshot_file(snapshot.manifest.id))
            home.make_current(Current(pack=pack.id, snapshot=snapshot.manifest.id))
            return opened.enter_context(closing(Assistant(home)))

        yield make


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the reference data (../shared/data) is not here")
    return folder
