"""TensorRT's bookkeeping, on the stand-in. No engine is really built."""

import shutil
import sys
import threading

import numpy as np
import pytest

from fieldassist.install.doctor import examine
from fieldassist.models import engine_building
from fieldassist.models.engine_building import build_pending, candidates, use_engines
from fieldassist.models.sessions import CUDA, TENSORRT, Session, new_notices


@pytest.fixture
def rig(fake, gpu_home, gpu_pack, monkeypatch):
    """Only the smallest graph, and a TensorRT that is faster."""
    fake.tensorrt, fake.delays = "10.16.1", {CUDA: 0.004}
    monkeypatch.setattr(engine_building, "TIMED_RUNS", 5)
    monkeypatch.setattr(engine_building, "referenced_graphs", lambda folder: [*folder.glob("token_vectors.onnx")])
    return gpu_home, gpu_pack


def start(rig):
    use_engines(*rig)
    return Session(candidates(*rig)[0].graph)


def verdict(rig):
    return candidates(*rig)[0].engine.verdict()


def test_an_answer_never_waits_for_a_build(fake, laptop):
    fake.tensorrt = "10.16.1"
    assert laptop.ask("What causes rice blast?", facts_only=True).provider == CUDA
    assert "a builder" in fake.opened and not fake.built
    waiting = [each.message for each in examine(laptop) if each.check == "tensorrt"]
    assert len(waiting) == 3 and all("waits to be built" in message for message in waiting)


def test_an_engine_is_built_once_and_serves_the_shapes_it_was_built_for(fake, rig):
    build_pending(*rig)
    build_pending(*rig)
    (settings,) = fake.built
    assert [settings[f"trt_profile_{bound}_shapes"] for bound in ("min", "max")] == ["paths:1x384", "paths:64x384"]
    session = start(rig)
    for count, provider in ((64, TENSORRT), (65, CUDA)):
        assert session.run({"paths": np.ones((count, 384), np.float32)})[0].shape == (1000,)
        assert session.provider == provider
    assert "a builder" not in fake.opened and not new_notices()


@pytest.mark.parametrize("change", ["driver", "name", "tensorrt"])
def test_another_driver_card_or_library_gets_another_engine(fake, rig, change):
    build_pending(*rig)
    old = candidates(*rig)[0].engine
    if change == "tensorrt":
        fake.tensorrt = "10.17.0"
    else:
        fake.card = fake.card._replace(**{change: "590.1"})
    assert start(rig).provider == CUDA and "a builder" in fake.opened
    build_pending(*rig)
    assert start(rig).provider == TENSORRT and not old.folder.exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"delays": {TENSORRT: 0.004}}, "ms on CUDA"),
        ({"distort": lambda session, array: array * (1.03 if session.provider == TENSORRT else 1)}, "fails parity"),
    ],
)
def test_a_slower_or_wrong_engine_is_thrown_away_for_good(fake, rig, change, reason):
    vars(fake).update(change)
    build_pending(*rig)
    assert reason in verdict(rig).reason and not candidates(*rig)[0].engine.file.exists()
    assert start(rig).provider == CUDA and "a builder" not in fake.opened


def test_a_build_that_keeps_failing_is_given_up(fake, rig, out_of_memory):
    fake.before_open = lambda path, provider, _: provider == TENSORRT and out_of_memory()
    for _ in range(engine_building.MOST_ATTEMPTS + 2):
        build_pending(*rig)
    assert verdict(rig).attempts == engine_building.MOST_ATTEMPTS and start(rig).provider == CUDA


def test_a_damaged_engine_gives_way_to_cuda_and_is_built_again(fake, rig):
    build_pending(*rig)
    (file := candidates(*rig)[0].engine.file).unlink()
    file.write_bytes(b"rubbish")
    assert start(rig).provider == CUDA
    assert new_notices() == ["A TensorRT engine failed, so plain CUDA is used."]
    build_pending(*rig)
    assert start(rig).provider == TENSORRT


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")  # the watcher's exit
def test_on_a_small_card_a_build_ends_when_models_are_loaded(fake, rig, monkeypatch):
    home, ended = rig[0], threading.Event()
    shutil.rmtree(home.cache / "leases", ignore_errors=True)
    fake.card = fake.card._replace(memory=6 * 2**30)
    monkeypatch.setattr(engine_building.os, "_exit", lambda _: ended.set() or sys.exit())

    def long_build(_):
        with home.lease(home.current()):
            assert ended.wait(10) and not verdict(rig)  # so it does not count as an attempt
        raise SystemExit

    monkeypatch.setattr(engine_building, "_build", long_build)
    with pytest.raises(SystemExit):
        build_pending(*rig)


def test_the_builders_process_starts_and_finds_nothing_to_do_without_a_gpu(gpu_home, gpu_pack, monkeypatch):
    monkeypatch.setenv("FIELDASSIST_DEVICE", "cpu")
    assert engine_building.start_building(gpu_home, gpu_pack.folder).wait(60) == 0
    assert not [*(gpu_home.cache / "engines").iterdir()]
