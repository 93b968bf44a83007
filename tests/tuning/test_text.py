"""The text decoder's triples, their tokens, and the way from a snapshot to a packed decoder."""

import itertools
import json
import random
import shutil
import sys

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

from fieldassist.errors import FieldassistError
from fieldassist.install.exporting import CPU_DECODER
from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.method import prompts
from fieldassist.models.chat import Chat
from fieldassist.models.pack import Pack
from fieldassist.safety.check import supporting_facts
from fieldassist.text import fold
from fieldassist_export import packing, parity
from fieldassist_export.checkpoints import fetch
from fieldassist_export.tuning import __main__ as command
from fieldassist_export.tuning import loop, sequences, text, triples
from fieldassist_export.tuning.chats import read_dialogues
from kg_snapshot.evaluation.cases import read_cases

TURNS = [{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Rain."}]


@pytest.fixture(scope="module")
def facts(ready_home):
    return list(Snapshot(ready_home.snapshot_file(ready_home.current().snapshot)).rows("facts", Fact))


@pytest.fixture(scope="module")
def chat(assistant):
    return Chat(assistant.parts.pack.verified("decoder"))


@pytest.fixture
def tuning(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tuning", *map(str, arguments)])
        command.main()

    return run


def test_no_sentence_of_a_held_out_crop_is_trained_on(facts):
    crops = triples.held_out_crops(facts, ["Potatoes", "okra"], random.Random(0))
    seen, unseen = triples.split(facts, crops)
    assert {triples.crop_of(fact) for fact in unseen} == {"okra", "potato"}
    assert not {fold(fact.text) for fact in seen} & {fold(fact.text) for fact in unseen}
    assert len(seen) > 0.8 * len(facts)
    with pytest.raises(FieldassistError, match="no facts on moonberry"):
        triples.held_out_crops(facts, ["moonberry"], random.Random(0))


def test_triples_are_the_writer_s_own_prompts_and_pass_the_check(facts, chat):
    for triple in itertools.islice(triples.triples(facts, chat, random.Random(0), narrow=0.3), 300):
        prompt, answer = sequences.tokenised(chat, triple.dialogue(chat))
        texts = [fact.text for fact in triple.evidence]
        assert prompt == prompts.writer_prompt(chat, triple.question, texts)
        assert answer[-1] in chat.template.stop
        assert chat.decode(answer[:-1]) == " ".join(texts)
        assert all(supporting_facts(one, triple.evidence) for one in texts)
        assert {triples.crop_of(fact) for fact in triple.evidence} == {triple.crop}


def test_fragments_become_sentences_that_pass_the_check():
    texts = ["strip the lower 1.2 m", "keep rows 6 m apart", "Never water at night!"]
    evidence = [Fact(one, "problem:mildew", "managed by", one, one, "farm") for one in texts]
    sentences = ["Strip the lower 1.2 m.", "Keep rows 6 m apart.", "Never water at night!"]
    assert triples.Triple("How?", "hop", evidence).answer == " ".join(sentences)
    assert [supporting_facts(one, evidence) for one in sentences] == [[fact] for fact in evidence]


def test_the_default_adapter_is_small_and_has_the_default_settings():
    assert sum(path.stat().st_size for path in text.ADAPTER.iterdir()) <= 5e6
    assert json.loads((text.ADAPTER / loop.CONFIG).read_bytes())["base_model_name_or_path"] == CPU_DECODER
    assert loop.read_record(text.ADAPTER).settings == text.SETTINGS


_TOKENS = st.lists(st.integers(0, 3), min_size=1, max_size=5)
torch.manual_seed(0)
_MODEL = LlamaForCausalLM(
    LlamaConfig(
        vocab_size=8,
        hidden_size=16,
        intermediate_size=16,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.5,
    )
).eval()


@given(st.lists(st.tuples(_TOKENS, _TOKENS), min_size=1, max_size=11), st.integers(0, 4))
@torch.no_grad()
def test_packed_dialogues_have_the_loss_of_each_alone(pairs, opening):
    dialogues = [sequences.Tokens([7] * opening + prompt, answer) for prompt, answer in pairs]
    total = 0
    for prompt, answer in dialogues:
        labels = torch.tensor([[loop.IGNORED] * len(prompt) + answer])
        total += len(answer) * _MODEL(torch.tensor([prompt + answer]), labels=labels).loss.item()
    packed = loop.answer_loss(_MODEL, sequences.packed(dialogues)).item()
    assert packed == pytest.approx(total / sum(len(answer) for _, answer in dialogues), abs=1e-4)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b"", "no dialogues"),
        (b"\n{", "line 2"),
        (b"\xff\xfe{}", "line 1"),
        (json.dumps({"messages": TURNS[:1]}).encode(), "take turns"),
        (json.dumps({"messages": [TURNS[0], TURNS[1] | {"content": " "}]}).encode(), "answer is empty"),
    ],
)
def test_bad_dialogues_are_named(tmp_path, line, fault):
    (tmp_path / "bad.jsonl").write_bytes(line)
    with pytest.raises(FieldassistError, match=fault):
        read_dialogues(tmp_path / "bad.jsonl")


def test_from_a_snapshot_to_a_pack(tuning, home, assistant, tmp_path, monkeypatch):
    base, adapter, data = tmp_path / "tiny", tmp_path / "farm", tmp_path / "triples"
    tokenizer = AutoTokenizer.from_pretrained(fetch(CPU_DECODER).folder)
    tokenizer.save_pretrained(base)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "initializer_range": 0.2,
    }
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(base)
    tuning("triples", "--out", data, "--decoder", base, "--count", 8, "--questions", 5, "--hold-out", "okra")
    assert [case.crop for case in read_cases(data / "held_out.jsonl")] == ["okra"] * 5
    with pytest.raises(SystemExit, match="already holds triples"):
        tuning("triples", "--out", data)
    with pytest.raises(SystemExit, match="batch"):
        tuning("train", data / "train.jsonl", "--out", adapter, "--batch", 0)
    tuning("train", data / "train.jsonl", "--out", adapter, "--decoder", base, "--learning-rate", 0.02, "--epochs", 2)

    monkeypatch.setattr(text.decoder, "_write_token_vectors", lambda *_: None)  # slow, and no part of parity
    monkeypatch.setattr(parity, "ANSWER_TOKENS", 100)
    monkeypatch.setattr(parity, "PROBED_QUESTIONS", 2)
    encoder = assistant.parts.pack.variant("encoder")
    shutil.copytree(assistant.parts.pack.folder / encoder.folder, tmp_path / "pack" / encoder.folder)
    builder = packing.PackBuilder(tmp_path / "pack")
    builder.add_encoder(encoder.source)
    builder.add_decoder(str(adapter), "cpu", "fp32")
    builder.finish()
    assert Pack(tmp_path / "pack").variant("decoder").source == "tiny + farm"

    # The gate's reference is the trained model, so an export that lost the adapter fails it.
    monkeypatch.setattr(text.DecoderSource, "merged", lambda self, _: text.decoder.load(self.checkpoint))
    shutil.rmtree(Pack(tmp_path / "pack").verified("decoder"))
    with pytest.raises(parity.ParityError):
        builder.add_decoder(str(adapter), "cpu", "fp32")
