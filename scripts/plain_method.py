"""The method written plainly on transformers, as a baseline for speed."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, LogitsProcessorList

from fieldassist import Assistant
from fieldassist.answering.writer import select, wordable
from fieldassist.arrays import Floats
from fieldassist.method import decoding, filtering, prompts
from kg_snapshot.evaluation.writing import enquiries


class PlainMethod:
    """Our prompts, shortlist and token limit, with one `generate` a path, in full precision.

    It is lent our understanding, retrieval and token vectors, so only the decoder's work differs.
    """

    def __init__(self, assistant: Assistant, checkpoint: Path) -> None:
        self._assistant = assistant
        self._decoder = assistant.contexts.writer.decoder
        self._model: Any = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32).eval()

    def warm_up(self) -> None:
        self._entropy(prompts.probe_prefix(self._decoder.chat, ""))

    def answer(self, question: str) -> None:
        chat = self._decoder.chat
        for enquiry in enquiries(self._assistant, question):
            weighing = enquiry.weighing
            shortlist = weighing.best(filtering.PROBE_BAR, filtering.MOST_PROBED)
            prefix = prompts.probe_prefix(chat, question)
            texts = [None, *(weighing.paths[index].text for index in shortlist)]
            entropy = np.array([self._entropy(prefix + prompts.probe_branch(chat, text)) for text in texts])
            weighing.gain[shortlist] = entropy[0] - entropy[1:]
            vars(weighing).pop("scores")
            selection = select(enquiry)
            if facts := [fact.text for fact in wordable(chat, selection.own)]:
                weights = decoding.token_weights(self._decoder.token_similarity(selection.vectors))
                limit = prompts.token_limit(prompts.evidence_tokens(chat, facts))
                self._write(prompts.writer_prompt(chat, question, facts), limit, weights)

    def _entropy(self, prompt: list[int]) -> float:
        steps = self._generate(prompt, filtering.PROBE_TOKENS, output_logits=True, return_dict_in_generate=True).logits
        return float(torch.distributions.Categorical(logits=torch.cat(steps)).entropy().mean())

    def _write(self, prompt: list[int], limit: int, weights: Floats) -> None:
        def weigh(tokens: torch.Tensor, logits: torch.Tensor) -> torch.Tensor:
            alpha = decoding.alpha((tokens.shape[1] - len(prompt)) / limit)
            return (logits - logits.mean()) * (1 + alpha * torch.from_numpy(weights))

        self._generate(prompt, limit, logits_processor=LogitsProcessorList([weigh]))

    def _generate(self, prompt: list[int], limit: int, **options: Any) -> Any:
        tokens = torch.tensor([prompt])
        return self._model.generate(
            tokens, attention_mask=torch.ones_like(tokens), max_new_tokens=limit, do_sample=False, **options
        )
