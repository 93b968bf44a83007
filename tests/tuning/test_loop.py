"""The training loop, on a tiny random Llama."""

import random

import pytest
import torch
from peft import LoraConfig
from transformers import LlamaConfig, LlamaForCausalLM

from fieldassist.errors import FieldassistError
from fieldassist_export.tuning import loop

LORA = LoraConfig(r=4, lora_alpha=8, lora_dropout=0.1, target_modules=["q_proj", "v_proj", "down_proj"])
SETTINGS = loop.Settings(learning_rate=2e-2, epochs=4, batch=4)
EXAMPLES = [[*random.Random(seed).choices(range(10, 50), k=6), 7, 8, 9] for seed in range(22)]


def tiny(seed=0):
    torch.manual_seed(seed)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    return LlamaForCausalLM(LlamaConfig(vocab_size=50, initializer_range=0.2, **sizes)).eval()


def collate(rows):
    labels = [loop.answer_labels(row, [place >= 6 for place in range(len(row))]) for row in rows]
    return loop.Batch({"input_ids": torch.tensor(rows)}, torch.tensor(labels))


def train(folder, settings=SETTINGS, collate=collate):
    return loop.train(tiny(), LORA, EXAMPLES, collate, settings, folder, "data")


def killed_after(steps):
    remaining = iter(range(steps))

    def dying(rows):
        if next(remaining, None) is None:
            raise KeyboardInterrupt
        return collate(rows)

    return dying


def test_the_loss_is_that_of_transformers_on_answer_tokens():
    tokens = torch.tensor(EXAMPLES)
    labels = tokens.masked_fill(torch.arange(9) < 6, loop.IGNORED)
    assert loop.answer_loss(tiny(), collate(EXAMPLES)).item() == pytest.approx(
        tiny()(tokens, labels=labels).loss.item()
    )


def test_the_saved_adapter_has_learnt_and_merges_to_the_same_model(tmp_path):
    record = train(tmp_path)
    assert record.answer_tokens == 3 * len(EXAMPLES) * SETTINGS.epochs
    trained, batch = loop.with_trained(tiny(), tmp_path), collate(EXAMPLES)
    loss = loop.answer_loss(trained, batch).item()
    assert loss < loop.answer_loss(tiny(), batch).item() / 2
    assert loop.answer_loss(trained.merge_and_unload(), batch).item() == pytest.approx(loss, abs=1e-4)
    with pytest.raises(FieldassistError, match="other weights"):
        loop.with_trained(tiny(seed=1), tmp_path)
    (tmp_path / loop.WEIGHTS).write_bytes((tmp_path / loop.WEIGHTS).read_bytes()[:-9])
    with pytest.raises(FieldassistError, match="damaged"):
        loop.with_trained(tiny(), tmp_path)
    (tmp_path / loop.WEIGHTS).unlink()
    with pytest.raises(FieldassistError, match="lacks"):
        loop.with_trained(tiny(), tmp_path)


def test_a_killed_run_resumes_to_the_same_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    whole = train(tmp_path / "whole")
    for steps in (5, 9):
        with pytest.raises(KeyboardInterrupt):
            train(tmp_path / "cut", collate=killed_after(steps))
    resumed = train(tmp_path / "cut", collate=killed_after(24 - 5 - 9))
    assert resumed.losses == whole.losses
    assert (tmp_path / "cut" / loop.WEIGHTS).read_bytes() == (tmp_path / "whole" / loop.WEIGHTS).read_bytes()
    assert train(tmp_path / "cut", collate=killed_after(0)) == resumed
    assert train(tmp_path / "seed", SETTINGS.model_copy(update={"seed": 1})).losses != whole.losses


def test_another_run_s_folder_is_refused_and_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, collate=killed_after(2))
    state = (tmp_path / loop.STATE).read_bytes()
    with pytest.raises(FieldassistError, match="another model, data or settings"):
        train(tmp_path, loop.Settings())
    assert (tmp_path / loop.STATE).read_bytes() == state
    (tmp_path / loop.STATE).write_bytes(state[:1000])
    with pytest.raises(FieldassistError, match="damaged"):
        train(tmp_path)


@pytest.mark.parametrize("examples", [1, 2, 17])
def test_a_very_short_run_ends(tmp_path, examples):
    rows = EXAMPLES[:examples]
    assert loop.train(tiny(), LORA, rows, collate, loop.Settings(batch=1), tmp_path, "data").examples == len(rows)
