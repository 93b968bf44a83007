"""Export, the parity gate and the tuned decoding path, on tiny checkpoints with random weights."""

import shutil
from unittest.mock import patch

import numpy as np
import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from fieldassist.errors import FieldassistError
from fieldassist.method import decoding, entropy
from fieldassist.models.decoder import PADDED_LENGTHS, Context, Decoder
from fieldassist.models.sessions import StatefulRun
from fieldassist_export import decoder, int8, parity, samples
from fieldassist_export.checkpoints import fetch
from fieldassist_export.decoder_gpu_graph import GpuDecoderGraph
from fieldassist_export.decoder_graph import GPU_CAPACITY, DecoderGraph
from fieldassist_export.packing import PackBuilder
from kg_snapshot.sources import STARTER
from kg_snapshot.tables import compile_sources

TEMPLATE = (
    "{% for turn in messages %}<|turn|>{{ turn.role }}\n{{ turn.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|turn|>assistant\n{% endif %}"
)
LLAMA_3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}
ARCHITECTURES = {"llama": {"rope_scaling": LLAMA_3_ROPE}, "qwen2": {}, "qwen3": {"head_dim": 32}, "gemma": {}}


@pytest.fixture(scope="module")
def prompts():
    return samples.decoder_samples(compile_sources([STARTER]))


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory, prompts):
    trained = ByteLevelBPETokenizer()
    texts = [text for sample in prompts for text in (sample.question, *sample.facts)]
    trained.train_from_iterator(texts, vocab_size=1500, special_tokens=["<|turn|>", "<|end|>"], show_progress=False)
    tokenizer = PreTrainedTokenizerFast(
        tokenizer_object=trained._tokenizer, eos_token="<|end|>", chat_template=TEMPLATE
    )

    def make(architecture):
        folder = tmp_path_factory.mktemp(architecture)
        shape = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
        config = AutoConfig.for_model(
            architecture, **shape, **ARCHITECTURES[architecture], num_key_value_heads=2, vocab_size=1536, eos_token_id=1
        )
        torch.manual_seed(0)
        model = AutoModelForCausalLM.from_config(config)
        for weight in model.parameters():  # biases and norms too, so that a forgotten one shows
            weight.data += 0.15 * torch.randn_like(weight)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return fetch(str(folder))

    return make


@pytest.fixture(scope="module")
def exported(checkpoint, assistant, prompts, tmp_path_factory):
    def export(architecture, precision, graph=DecoderGraph):
        source, folder = checkpoint(architecture), tmp_path_factory.mktemp("exported")
        model = decoder.load(source)
        with patch.object(decoder, "DecoderGraph", graph):
            decoder.export(model, source, precision, assistant.parts.knowledge.encoder, prompts[:2], folder)
        return model, folder

    return export


@pytest.fixture(scope="module")
def tiny(exported):
    return Decoder(exported("llama", "fp32")[1])


@pytest.fixture(scope="module")
def tiny_for_gpu(exported):
    return Decoder(exported("llama", "fp32", GpuDecoderGraph)[1])


@pytest.mark.parametrize("graph", [DecoderGraph, GpuDecoderGraph])
@pytest.mark.parametrize("architecture", ["llama", "qwen2", "qwen3"])
def test_full_precision_passes_the_gate(exported, prompts, architecture, graph):
    report = parity.measure_decoder(*exported(architecture, "fp32", graph), prompts[:4])
    assert parity.gate(architecture, report, parity.FULL_PRECISION)["drafted_tokens"] > 50


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_smaller_precisions_stay_close(exported, prompts, precision):
    report = parity.measure_decoder(*exported("qwen3", precision), prompts[:4])
    assert max(report["drafted_kl"], report["packed_kl"]) < 0.02


def test_a_model_that_fails_is_not_packed(checkpoint, ready_home, assistant, tmp_path, monkeypatch):
    exact = int8.linear
    monkeypatch.setattr(
        int8, "linear", lambda graph, x, weight, typical: exact(graph, x, (weight * 4).round() / 4, typical)
    )
    encoder = assistant.parts.pack.variant("encoder")
    shutil.copytree(assistant.parts.pack.folder / encoder.folder, tmp_path / encoder.folder)
    builder = PackBuilder(tmp_path)
    builder.add_encoder(encoder.source)
    with pytest.raises(parity.ParityError, match=r"was not packed.*drafted_top1"):
        builder.add_decoder(str(checkpoint("llama").folder), "cpu", "int8")
    assert not [*tmp_path.glob("decoder*"), *tmp_path.glob("pack.json")]


def test_nan_fails_the_gate():
    with pytest.raises(parity.ParityError):
        parity.gate("encoder", {"min_cosine": float("nan")}, parity.ENCODER)


def test_other_architectures_are_refused_by_name(checkpoint):
    with pytest.raises(FieldassistError, match="not gemma"):
        decoder.load(checkpoint("gemma"))


def test_the_real_pack_stores_reports_that_pass(assistant):
    pack = assistant.parts.pack
    for part, limits in (
        ("encoder", parity.ENCODER),
        ("classifier", parity.CLASSIFIER),
        ("decoder", parity.REDUCED_PRECISION),
    ):
        assert parity.gate(part, pack.variant(part).parity, limits)
        assert pack.variant(part).licence == "apache-2.0"


@pytest.mark.parametrize("seed", range(5))
def test_drafts_never_change_the_tokens(tiny, seed):
    rng = np.random.default_rng(seed)
    prompt = rng.integers(2, 1500, 20).tolist()
    scorer = decoding.kg_weighted(decoding.token_weights(rng.uniform(-0.2, 1, 1536).astype(np.float32)))
    one_by_one = [step.token for step in decoding.decode(Context(tiny), prompt, 70, scorer)]
    half_right = [token if rng.random() < 0.85 else 7 for token in one_by_one]
    context, passes = Context(tiny), []
    extend = context.extend
    context.extend = lambda *arguments, **options: passes.append(1) or extend(*arguments, **options)
    assert [step.token for step in decoding.decode(context, prompt, 70, scorer, half_right)] == one_by_one
    assert len(passes) < 0.7 * len(one_by_one)


def test_packed_paths_score_as_they_would_alone_even_past_the_cache(tiny):
    rng = np.random.default_rng(0)
    prefix, context = rng.integers(2, 1500, 30).tolist(), Context(tiny)
    branches = [rng.integers(2, 1500, length).tolist() for length in rng.integers(5, 90, 30)]
    assert sum(map(len, branches)) > tiny.config.capacity
    alone = [entropy.answer_entropy(Context(tiny), prefix, [branch], 6)[0] for branch in branches]
    np.testing.assert_allclose(entropy.answer_entropy(context, prefix, branches, 6), alone, atol=1e-4)
    assert context.tokens == prefix


@pytest.mark.parametrize("seed", range(3))
def test_the_graph_weights_tokens_as_the_formula_does_and_keeps_its_logits(tiny, seed):
    rng = np.random.default_rng(seed)
    prompt = rng.integers(2, 1500, 20).tolist()
    weights = decoding.token_weights(rng.uniform(-0.2, 1, 1536).astype(np.float32))

    def formula(logits, progress):
        return (logits - logits.mean()) * (1 + (0.1 + 0.5 * progress) * weights)

    def tokens(scorer):
        return [step.token for step in decoding.decode(Context(tiny), prompt, 50, scorer)]

    assert tokens(decoding.kg_weighted(weights)) == tokens(formula) != tokens(decoding.unweighted)
    assert next(decoding.decode(Context(tiny), prompt, 5, decoding.kg_weighted(weights))).logits.size == 0


@pytest.mark.parametrize("prompt_tokens", [1, 20, 100, 954])
def test_padded_passes_have_few_shapes_and_change_nothing(tiny, tiny_for_gpu, prompt_tokens, monkeypatch):
    rng = np.random.default_rng(prompt_tokens)
    prompt = rng.integers(2, 1500, prompt_tokens).tolist()
    branches = [rng.integers(2, 1500, length).tolist() for length in (3, 9, 5)]
    scorer = decoding.kg_weighted(decoding.token_weights(rng.uniform(-0.2, 1, 1536).astype(np.float32)))
    plain = [step.token for step in decoding.decode(Context(tiny), prompt, 70, scorer)]
    entropies = entropy.answer_entropy(Context(tiny), prompt, branches, 6)
    replayed, run = [], StatefulRun.run

    def record(self, inputs, outputs, replay):
        if replay:
            replayed.append(tuple(array.shape for array in inputs.values()))
        return run(self, inputs, outputs, replay=replay)

    monkeypatch.setattr(StatefulRun, "run", record)
    context, half_right = Context(tiny_for_gpu), [token if rng.random() < 0.85 else 7 for token in plain]
    np.testing.assert_allclose(entropy.answer_entropy(context, prompt, branches, 6), entropies, atol=1e-4)
    assert [step.token for step in decoding.decode(context, prompt, 70, scorer, half_right)] == plain
    assert len(set(replayed)) <= len(PADDED_LENGTHS) < len(replayed)


@pytest.mark.parametrize("last_pass", [1, 33, 65])
def test_padding_may_reach_past_a_full_cache(tiny_for_gpu, last_pass):
    tokens = np.random.default_rng(last_pass).integers(2, 1500, GPU_CAPACITY).tolist()
    at_once, context = Context(tiny_for_gpu).extend(tokens, [GPU_CAPACITY - 1]), Context(tiny_for_gpu)
    context.extend(tokens[:-last_pass], [0])
    np.testing.assert_allclose(context.extend(tokens[-last_pass:], [last_pass - 1]).entropy, at_once.entropy, atol=1e-4)
