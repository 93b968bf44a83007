"""A pack for the GPU with a tiny random decoder, and a stand-in for ONNX Runtime's GPU build.

The stand-in computes on the CPU. It keeps the rules of CUDA graphs that ONNX Runtime's source shows: a replay uses the
buffers and host values of its capture, whatever is bound later, and belongs to the thread that captured it.
"""

import shutil
import sys
import threading
import time
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from fieldassist import Assistant
from fieldassist.files import write_document
from fieldassist.home import Home
from fieldassist.models import engine_building
from fieldassist.models.pack import MANIFEST, Pack, PackManifest, packed_files
from fieldassist.models.references import SUFFIX
from fieldassist.models.sessions import CPU, CUDA, TENSORRT, engines, gpu, runtime
from fieldassist.models.stock import share
from fieldassist_export import bert, decoder, parity, samples
from fieldassist_export.checkpoints import fetch
from fieldassist_export.references import store_reference
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

TEMPLATE = "{% for turn in messages %}{{ turn.role }}: {{ turn.content }}\n{% endfor %}assistant:"
CARD = gpu.Card("RTX 3060", "581.15", (8, 6), 12 * 2**30)
OUT_OF_MEMORY = "Failed to allocate memory for requested buffer of size 268435456"


def _tiny_checkpoint(folder, texts):
    trained = ByteLevelBPETokenizer()
    trained.train_from_iterator(texts, vocab_size=1000, special_tokens=["<end>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer, eos_token="<end>", chat_template=TEMPLATE)
    tokenizer.save_pretrained(folder)
    shape = {"hidden_size": 64, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model("llama", **shape, vocab_size=1000, eos_token_id=0, initializer_range=0.2)
    torch.manual_seed(0)
    AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    return fetch(str(folder))


@pytest.fixture(scope="session")
def gpu_pack(assistant, tmp_path_factory):
    """The real encoders and classifier. The tiny decoder is the CPU's in FP32, and the GPU's in FP16."""
    folder, real, parts = tmp_path_factory.mktemp("gpu-pack"), assistant.parts.pack, {}
    for part in ("encoder", "classifier", "vision"):
        variant = real.variant(part)
        for name in variant.files:
            share(real.folder / variant.folder / name, folder / variant.folder / name)
        if f"model{SUFFIX}" not in variant.files:
            store_reference(folder / variant.folder / "model.onnx", bert.reference_cases(folder / variant.folder))
        parts[part] = {"cpu": variant.model_copy(update={"files": packed_files(folder / variant.folder)})}
    prompts = samples.decoder_samples(compile_sources([STARTER]))[:60]
    checkpoint = _tiny_checkpoint(tmp_path_factory.mktemp("tiny"), [text for each in prompts for text in each.paths])
    model, parts["decoder"] = decoder.load(checkpoint), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parity, "PROBED_QUESTIONS", 3)
        for provider, precision in (("cpu", "fp32"), ("cuda", "fp16")):
            (own := folder / precision).mkdir()
            decoder.export(model, checkpoint, precision, assistant.parts.knowledge.encoder, [], own)
            report = parity.measure_decoder(model, own, prompts[: 5 if provider == "cpu" else None])
            fields = {"folder": precision, "precision": precision, "parity": report, "files": packed_files(own)}
            parts["decoder"][provider] = real.variant("decoder").model_copy(
                update=fields | {"source": str(checkpoint.folder)}
            )
    write_document(folder / MANIFEST, PackManifest(parts=parts))
    return Pack(folder)


@pytest.fixture
def gpu_home(gpu_pack, home, monkeypatch):
    monkeypatch.setenv("FIELDASSIST_MODELS", str(gpu_pack.folder))
    return Home.locate()


@pytest.fixture
def laptop(gpu_home):
    with closing(Assistant(gpu_home)) as opened:
        yield opened


@pytest.fixture(autouse=True)
def fresh_process(monkeypatch):
    """What a process learns of its GPU must not reach the next test."""
    monkeypatch.setattr(engines, "cache", None)
    monkeypatch.setenv("FIELDASSIST_DEVICE", "")
    _forget()
    yield
    _forget()


def _forget():
    gpu.has_gpu.cache_clear()
    gpu.setbacks.clear()


@dataclass
class FakeGpu:
    card: gpu.Card | None = CARD
    tensorrt: str | None = None
    starts: bool = True
    before_open: object = lambda path, provider, settings: None  # may raise
    before_run: object = lambda session, graph_id: None  # may raise
    distort: object = lambda session, array: array
    baked: tuple = ()  # device inputs whose values a capture wrongly keeps
    delays: dict = field(default_factory=dict)  # seconds a run, by provider
    opened: list = field(default_factory=list)
    built: list = field(default_factory=list)
    replays: list = field(default_factory=list)
    threads: set = field(default_factory=set)


class FakeBinding:
    def __init__(self):
        self.inputs, self.outputs = {}, {}

    def bind_cpu_input(self, name, array):
        self.inputs[name] = array.copy()  # later changes to the array do not reach the device

    def bind_ortvalue_input(self, name, value):
        self.inputs[name] = value

    def bind_output(self, name):
        self.outputs[name] = None

    def bind_ortvalue_output(self, name, value):
        self.outputs[name] = value

    def clear_binding_outputs(self):
        self.outputs = {}

    def get_outputs(self):
        return self.results


class FakeValue:
    def __init__(self, array):
        self.array = array.copy()

    def numpy(self):
        return self.array.copy()

    def update_inplace(self, array):
        assert (array.shape, array.dtype) == (self.array.shape, self.array.dtype)
        self.array[...] = array


class FakeSession:
    def __init__(self, machine, real, path, provider, settings):
        self.path, self.provider, self._machine, self._real = Path(path), provider, machine, real
        self._graphs = {} if settings.get("enable_cuda_graph") else None
        self.get_inputs, self.io_binding = real.get_inputs, FakeBinding

    def get_providers(self):
        return [self.provider, CPU]

    def _begin(self, options):
        graph_id = int(options.get_run_config_entry("gpu_graph_id")) if options else 0
        self._machine.threads.add(threading.get_ident())
        self._machine.before_run(self, graph_id)
        time.sleep(self._machine.delays.get(self.provider, 0))
        return graph_id if self._graphs is not None else -1

    def run(self, names, inputs, options=None):
        assert self._begin(options) == -1, "a capture needs bound buffers"
        return [self._machine.distort(self, array) for array in self._real.run(names, inputs)]

    def run_with_iobinding(self, binding, options):
        inputs, outputs = binding.inputs, binding.outputs
        if (graph_id := self._begin(options)) != -1:
            assert all(outputs.values()), "a capture needs its outputs allocated"
            kept = {name: inputs[name].numpy() for name in self._machine.baked}
            inputs, outputs = self._graphs.setdefault((threading.get_ident(), graph_id), (inputs | kept, {**outputs}))
            self._machine.replays.append(graph_id)
        arrays = self._real.run(list(outputs), {name: getattr(each, "array", each) for name, each in inputs.items()})
        binding.results = [FakeValue(self._machine.distort(self, array)) for array in arrays]
        for value, result in zip(outputs.values(), binding.results, strict=True):
            if value:
                value.update_inplace(result.array)


@pytest.fixture
def fake(monkeypatch):
    machine, library = FakeGpu(), runtime()
    real_session, real_value = library.InferenceSession, library.OrtValue.ortvalue_from_numpy

    def session(path, options=None, providers=(), **more):
        provider, settings = providers[0] if isinstance(providers[0], tuple) else (CPU, {})
        real = real_session(path, options, [CPU], **more)
        if provider == CPU or not machine.starts:
            return real
        machine.before_open(Path(path), provider, settings)
        machine.opened.append((Path(path), provider))
        if engine := settings.get("trt_ep_context_file_path"):
            machine.built.append(settings)
            share(Path(path), Path(engine))
            for weights in Path(path).parent.glob(f"{Path(path).stem}.data"):
                shutil.copy(weights, Path(engine).parent)
        return FakeSession(machine, real, path, provider, settings)

    def value(array, device="cpu"):
        return FakeValue(np.asarray(array)) if device == "cuda" else real_value(array)

    monkeypatch.setattr(library, "InferenceSession", session)
    monkeypatch.setattr(library.OrtValue, "ortvalue_from_numpy", value)
    monkeypatch.setattr(library, "get_available_providers", lambda: [TENSORRT, CUDA, CPU])
    monkeypatch.setattr(library, "preload_dlls", lambda: None)
    monkeypatch.setattr(library.capi._pybind_state, "set_arena_extend_strategy", lambda _: None, raising=False)
    monkeypatch.setattr(gpu, "card", lambda: machine.card)
    monkeypatch.setattr(engines, "tensorrt_version", lambda: machine.tensorrt)
    monkeypatch.setattr(engine_building, "start_building", lambda *_: machine.opened.append("a builder"))
    monkeypatch.setitem(sys.modules, "tensorrt_libs", SimpleNamespace())
    return machine


@pytest.fixture
def out_of_memory():
    def fail(*_):
        raise RuntimeError(OUT_OF_MEMORY)

    return fail
