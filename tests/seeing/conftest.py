"""A vision-language model of SmolVLM's architecture, tiny and with random weights."""

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import (
    Idefics3Config,
    Idefics3ForConditionalGeneration,
    Idefics3ImageProcessorPil,
    Idefics3Processor,
    PreTrainedTokenizerFast,
)

from fieldassist.models.pack import Pack
from fieldassist.seeing.guard import describing_words
from fieldassist_export.packing import PackBuilder
from fieldassist_export.vlm import samples
from fieldassist_export.vlm.export import add_vlm

SIDE = 60  # eight patches of seven, and a rim
TEMPLATE = (
    "<|im_start|>{% for turn in messages %}{{ turn.role | capitalize }}:"
    "{% if turn.content[0].type == 'text' %} {% endif %}"
    "{% for part in turn.content %}{{ part.text if part.type == 'text' else '<image>' }}{% endfor %}"
    "<end_of_utterance>\n{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)
CONTROL = ["<|im_start|>", "<end_of_utterance>", "<image>", "<fake_token_around_image>", "<global-img>"]


@pytest.fixture(scope="session")
def tiny_checkpoint(tmp_path_factory):
    folder, trained = tmp_path_factory.mktemp("tiny-vlm"), ByteLevelBPETokenizer()
    control = CONTROL + [f"<row_{row}_col_{column}>" for row in (1, 2) for column in (1, 2)]
    texts = [" ".join(sorted(describing_words())), *samples.QUESTIONS * 3]
    trained.train_from_iterator(texts, vocab_size=600, special_tokens=control, show_progress=False)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=trained._tokenizer)
    cutter = Idefics3ImageProcessorPil(max_image_size={"longest_edge": SIDE})
    Idefics3Processor(cutter, tokenizer, image_seq_len=16, chat_template=TEMPLATE).save_pretrained(folder)
    shape = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = Idefics3Config(
        vision_config=shape | {"image_size": SIDE, "patch_size": 7},
        text_config=shape | {"model_type": "llama", "num_key_value_heads": 2, "vocab_size": 640},
        scale_factor=2,
        image_token_id=CONTROL.index("<image>"),
        pad_token_id=0,
    )
    torch.manual_seed(0)
    model = Idefics3ForConditionalGeneration(config)
    for weight in model.parameters():  # biases and norms too, so that a forgotten one shows
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def export(tmp_path_factory):
    def packed(source, precision="fp32"):
        folder = tmp_path_factory.mktemp("vlm-pack")
        builder = PackBuilder(folder)
        add_vlm(builder, str(source), precision)
        builder.finish()
        return Pack(folder)

    return packed


@pytest.fixture(scope="session")
def tiny_pack(export, tiny_checkpoint):
    return export(tiny_checkpoint)


@pytest.fixture(scope="session")
def knowledge(assistant):
    return assistant.parts.knowledge
