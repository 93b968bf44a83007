"""On a real GPU: `pytest -m gpu`. The last test needs only the GPU's runtime, on a machine with no driver."""

import json

import pytest

from fieldassist.install.doctor import examine
from fieldassist.models import engine_building
from fieldassist.models.sessions import CPU, CUDA, engines, gpu

QUESTION = "How do I control late blight in potato?"


def needs(present, what):
    return pytest.mark.skipif(not present, reason=f"needs {what}")


needs_gpu = needs(gpu.is_wanted() and gpu.card(), "onnxruntime-gpu and an NVIDIA GPU")


@pytest.mark.gpu
@needs_gpu
def test_cuda_answers_with_graphs_and_passes_the_gate(laptop):
    assert [laptop.ask(QUESTION).provider for _ in range(3)] == [CUDA] * 3
    assert laptop.contexts.writer.decoder.session.captures and not gpu.setbacks
    findings = [each for each in examine(laptop, parity=True) if each.check == "parity"]
    assert {each.state for each in findings} == {"ok"} and any(CUDA in each.message for each in findings)


@pytest.mark.gpu
@needs_gpu
@needs(engines.tensorrt_version(), "the tensorrt extra")
def test_tensorrt_builds_engines_that_pass_the_gate(gpu_home, gpu_pack):
    assert engine_building.start_building(gpu_home, gpu_pack.folder).wait() == 0
    reasons = [candidate.engine.verdict().reason for candidate in engine_building.candidates(gpu_home, gpu_pack)]
    assert len(reasons) == 3 and all("ms on CUDA" in reason for reason in reasons), reasons


@needs(gpu.is_wanted() and not gpu.card(), "onnxruntime-gpu on a machine with no NVIDIA driver")
def test_the_gpus_runtime_answers_without_a_driver(gpu_home, cli):
    answer = json.loads(cli("ask", QUESTION, "--json").stdout)
    assert answer["provider"] == CPU and "No NVIDIA driver was found, so the CPU is used." in answer["answer"]
