"""Stored references, `doctor --parity` and the script that checks a GPU. These run for real on the CPU."""

import importlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist import InstallError
from fieldassist.install.doctor import examine
from fieldassist.models import gate
from fieldassist.models.decoder import Context, Decoder
from fieldassist.models.decoder_reference import Continuation, check_decoder
from fieldassist.models.references import SUFFIX, Reference, write_reference
from fieldassist.models.sessions import CPU, CUDA, Device, Session, new_notices
from fieldassist_export.graph_writer import CONTRIB, GraphWriter
from fieldassist_export.references import store_reference

CASES = [{"x": np.random.default_rng(0).standard_normal((rows, 64), np.float32)} for rows in (3, 2000)]


def small_graph(folder, operator="Tanh", **attributes):
    graph = GraphWriter(folder / "model.onnx")
    shape = ["rows", 64]
    graph.op(
        operator, graph.input("x", np.float32, shape), outputs=[graph.output("y", np.float32, shape)], **attributes
    )
    graph.save()
    return folder / "model.onnx"


def test_an_export_that_differs_from_the_original_is_refused(tmp_path):
    store_reference(graph := small_graph(tmp_path), CASES, lambda case: [np.tanh(case["x"])])
    assert Reference(graph).check(Session(graph, Device.CPU).run)["max_relative_error"] < 1e-5
    with pytest.raises(gate.ParityError, match="was not packed"):
        store_reference(graph, CASES, lambda case: [np.sin(case["x"])])


@pytest.mark.parametrize(
    "spoil", [lambda y: y * np.nan, lambda y: y * 1.03, lambda y: y[:, :-1], lambda y: np.vstack([y[:1] * 0, y[1:]])]
)
def test_wrong_outputs_fail_and_half_precision_passes(tmp_path, spoil):
    store_reference(graph := small_graph(tmp_path), CASES)
    assert Reference(graph).check(lambda case: [np.tanh(case["x"].astype(np.float16))])
    with pytest.raises(gate.ParityError):
        Reference(graph).check(lambda case: [spoil(np.tanh(case["x"]))])


def test_a_newer_format_is_refused(tmp_path):
    store_reference(graph := small_graph(tmp_path), CASES)
    header = Reference(graph).header.model_copy(update={"format": 2})
    write_reference(graph, header, CASES, [[case["x"]] for case in CASES])
    with pytest.raises(InstallError, match="Upgrade"):
        Reference(graph)


def test_a_graph_gets_only_the_providers_that_suit_it(fake, tmp_path):
    store_reference(graph := small_graph(tmp_path, "FastGelu", domain=CONTRIB), CASES)
    assert Session(graph).provider == CUDA and not Reference(graph).header.engine
    store_reference(graph, CASES, quantised=True)
    assert Session(graph).provider == CPU and not new_notices()
    graph.with_suffix(SUFFIX).unlink()
    assert Session(graph).provider == CPU and "no reference outputs" in new_notices()[0]


@given(st.integers(0, 2**32), st.floats(0.1, 20))
def test_stored_logits_keep_the_best_token_and_the_whole_probability(seed, scale):
    logits = np.random.default_rng(seed).standard_normal((3, 200), np.float32) * np.float32(scale)
    stored = Continuation.of([1], [2, 3, 4], logits)
    assert [choices[0] for choices in stored.choices] == logits.argmax(axis=1).tolist()
    np.testing.assert_allclose(gate.log_sum_exp(np.array(stored.logits)), gate.log_sum_exp(logits), atol=1e-3)


def test_the_laptop_gets_the_figures_of_the_export_and_notices_a_wrong_mask(gpu_pack, monkeypatch):
    folder, exported = gpu_pack.verified("decoder", "cuda"), gpu_pack.variant("decoder", "cuda").parity
    context = Context(Decoder(folder))
    report = check_decoder(context, folder, "fp16")
    assert report.keys() == exported.keys() and report["drafted_tokens"] >= gate.ANSWER_TOKENS
    for figure in ("drafted_tokens", "packed_tokens", "drafted_top1", "drafted_kl", "packed_kl"):
        assert report[figure] == pytest.approx(exported[figure], abs=0.01)
    monkeypatch.setattr("fieldassist.models.decoder.HIDDEN", 0)
    with pytest.raises(gate.ParityError, match="packed_"):
        check_decoder(context, folder, "fp16", quick=True)


def test_doctor_repeats_the_gate(gpu_home, cli):
    done = cli("doctor", "--parity", "--json", env={"FIELDASSIST_DEVICE": "cpu"})
    checks = [each for each in json.loads(done.stdout)["checks"] if each["check"] == "parity"]
    found = {each["message"].partition(" on ")[0]: each["state"] for each in checks}
    assert done.returncode == 0
    assert found == dict.fromkeys(["encoder", "classifier", "decoder", "decoder token_vectors", "vision"], "ok")


def test_doctor_names_the_provider_that_fails(fake, laptop):
    assert laptop.contexts.provider == CUDA
    fake.distort = lambda session, array: -array if "classifier" in str(session.path) else array
    findings = [each for each in examine(laptop, parity=True) if each.check == "parity"]
    (fault,) = (each.message for each in findings if each.state != "ok")
    assert fault.startswith(f"classifier on {CUDA}") and any(f"decoder on {CUDA}" in each.message for each in findings)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_the_script_checks_every_target(request, laptop, monkeypatch, capsys, device):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    script = importlib.import_module("check_gpu")
    if device == "cuda":
        request.getfixturevalue("fake")
        readings = iter([2**30, 7 * 2**30])
        monkeypatch.setattr(script.pynvml, "nvmlInit", lambda: None)
        monkeypatch.setattr(script, "used_memory", lambda: next(readings))
        monkeypatch.setattr(script, "transformers_answers", lambda *_: ([3600], "an hour"))
    else:
        monkeypatch.setenv("FIELDASSIST_DEVICE", "cpu")
    monkeypatch.setattr(script, "MOST_MILLISECONDS", 0)
    assert not script.run(laptop, device, 1, 1e9)
    missed = {line.split("|")[1].strip()[:10]: "MISSED" in line for line in capsys.readouterr().out.splitlines()[1:]}
    assert missed["60 tokens "] and missed.get("GPU memory", device == "cpu")
    assert not any(missed[name] for name in ("parity", "Steps down", "The decode"))
    assert "Ratio of t" in missed and any(name.startswith("Floor") for name in missed)
