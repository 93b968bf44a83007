"""Whatever goes wrong with the GPU, there is an answer, a notice, and the true provider."""

import itertools
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from fieldassist.files import write_document
from fieldassist.install.doctor import examine
from fieldassist.method import decoding, entropy
from fieldassist.models import decoder_reference
from fieldassist.models.decoder import Context, Decoder
from fieldassist.models.pack import MANIFEST, Pack
from fieldassist.models.placement import best_contexts
from fieldassist.models.sessions import CPU, CUDA, Device, gpu, new_notices
from fieldassist.models.stock import share

QUESTION = "How do I control late blight in potato?"


def notices(answer):
    return [each.text for each in answer.sentences if each.kind == "notice" and (", so " in each.text)]


def assert_whole(answer):
    cited = [number for each in answer.sentences for number in each.citations]
    assert answer.status == "answered" and len(cited) > 3 and len(set(cited)) == len(cited)
    assert len({path.text for path in answer.paths}) == len(answer.paths)


def is_decoder(session):
    return session.path.parts[-2:] == ("fp16", "model.onnx")


def test_a_sound_gpu_runs_every_model_from_one_thread_with_cuda_graphs(fake, laptop):
    with ThreadPoolExecutor(1) as other:
        answers = [laptop.ask(QUESTION), other.submit(laptop.ask, "What causes rice blast?").result()]
    assert [(answer.provider, notices(answer)) for answer in answers] == [(CUDA, [])] * 2
    assert len({path for path, provider in fake.opened if provider == CUDA}) == 5  # with the probe of CUDA itself
    assert len(fake.threads) == 1 and len(fake.replays) > 3 * len(set(fake.replays)) > 0
    assert laptop.ask(QUESTION, facts_only=True).provider == CUDA


@pytest.mark.parametrize("seed", range(3))
def test_replays_give_what_plain_passes_give(fake, gpu_pack, seed):
    rng, folder = np.random.default_rng(seed), gpu_pack.verified("decoder", "cuda")
    decoder = Decoder(folder, Device.GPU)
    replayed, twin = Context(decoder), Context(decoder)
    plain = Context(Decoder(folder))
    for context in (replayed, twin, replayed):  # two caches share a session, and the weights change between answers
        prompt, evidence = rng.integers(1, 1000, (2, 70)).tolist()
        scorer = decoding.kg_weighted(rng.uniform(0, 3, 1000).astype(np.float32))
        written = [
            [step.token for step in decoding.decode(each, prompt, 25, scorer, evidence)] for each in (context, plain)
        ]
        assert written[0] == written[1]
        branches = rng.integers(1, 1000, (9, 12)).tolist()
        np.testing.assert_allclose(
            *(entropy.answer_entropy(each, prompt, branches, 5) for each in (context, plain)), 0.01
        )
    assert fake.replays and decoder.session.captures


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"card": None}, "No NVIDIA driver was found"),
        ({"card": gpu.Card("GTX 1060", "470.1", (6, 1), 6 * 2**30)}, "The GTX 1060 is too old for CUDA 13"),
        ({"card": gpu.Card("RTX 2060", "566.36", (7, 5), 6 * 2**30)}, "NVIDIA driver 566.36 is too old"),
        ({"starts": False}, "CUDA does not start"),
        ({"distort": lambda _, array: np.roll(array, 1)}, "The GPU does not reproduce a model's reference outputs"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_named_once(fake, laptop, change, reason):
    vars(fake).update(change)
    first, second = laptop.ask(QUESTION), laptop.ask(QUESTION, facts_only=True)
    assert_whole(first)
    assert (first.provider, second.provider) == (CPU, CPU)
    assert (notices(first), notices(second)) == ([f"{reason}, so the CPU is used."], [])
    assert [(each.state, reason in each.message) for each in examine(laptop) if each.check == "gpu"] == [
        ("warning", True)
    ]


def test_a_decoder_that_does_not_fit_leaves_the_small_models_on_the_gpu(fake, laptop, out_of_memory):
    fake.before_open = lambda path, *_: path.parent.name == "fp16" and out_of_memory()
    answer = laptop.ask(QUESTION)
    assert (answer.provider, notices(answer)) == (CPU, ["The GPU ran out of memory, so the CPU is used."])
    assert laptop.ask(QUESTION, facts_only=True).provider == CUDA


@pytest.mark.parametrize("runs_left", [0, 3, 10, 14])
def test_memory_may_run_out_at_any_point_of_an_answer(fake, laptop, out_of_memory, runs_left):
    laptop.ask("What causes rice blast?")
    runs = itertools.count()
    fake.before_run = lambda *_: next(runs) >= runs_left and out_of_memory()
    answer = laptop.ask(QUESTION)
    assert_whole(answer)
    assert answer.provider == CPU and notices(answer) == ["The GPU ran out of memory, so the CPU is used."]
    assert laptop.ask(QUESTION).provider == CPU


def test_invalid_numbers_end_the_gpus_turn(fake, laptop):
    laptop.ask(QUESTION)
    fake.distort = lambda session, array: (
        array * np.float32("nan") if is_decoder(session) and array.dtype == "f" else array
    )
    answer = laptop.ask(QUESTION)
    assert_whole(answer)
    assert answer.provider == CPU and "invalid numbers" in notices(answer)[-1]


@pytest.mark.parametrize("when", ["at the check", "in an answer"])
def test_a_graph_that_keeps_a_captured_value_is_dropped_and_cuda_goes_on(fake, laptop, when):
    if when == "in an answer":
        assert laptop.contexts.provider == CUDA
    fake.baked = ("last_slot",)
    answer = laptop.ask(QUESTION)
    assert_whole(answer)
    assert (answer.provider, notices(answer)) == (CUDA, ["A CUDA graph failed, so the GPU works without CUDA graphs."])
    fake.replays.clear()
    assert laptop.ask(QUESTION).provider == CUDA and not fake.replays


def test_a_model_that_cannot_be_captured_runs_on_plain_cuda(fake, gpu_pack):
    def refuse(path, provider, settings):
        if "enable_cuda_graph" in settings:
            raise RuntimeError("This session cannot use the graph capture feature as requested by the user")

    fake.before_open = refuse
    assert best_contexts(gpu_pack).provider == CUDA and not fake.replays
    assert "without CUDA graphs" in new_notices()[0]


@pytest.mark.parametrize("fault", ["no reference", "damaged"])
def test_a_gpu_decoder_that_cannot_be_trusted_is_not_opened(fake, gpu_pack, tmp_path, fault):
    shutil.copytree(gpu_pack.folder, tmp_path / "pack", copy_function=lambda *paths: share(*map(type(tmp_path), paths)))
    manifest = Pack(tmp_path / "pack").manifest
    (tmp_path / "pack" / "fp16" / decoder_reference.FILE).unlink()
    if fault == "no reference":
        del manifest.parts["decoder"]["cuda"].files[decoder_reference.FILE]
        write_document(tmp_path / "pack" / MANIFEST, manifest)
    assert best_contexts(Pack(tmp_path / "pack")).provider == CPU
    assert fault in new_notices()[0] and len(fake.opened) == 1


def test_the_cpu_can_be_chosen_without_a_notice(fake, laptop, monkeypatch):
    monkeypatch.setenv("FIELDASSIST_DEVICE", "cpu")
    answer = laptop.ask(QUESTION)
    assert (answer.provider, notices(answer), fake.opened) == (CPU, [], [])
