"""The parity gate: an exported model, run by the laptop's own code, against full-precision PyTorch."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.stats import spearmanr
from tqdm import tqdm
from transformers import AutoTokenizer

from fieldassist.arrays import Floats
from fieldassist.errors import FieldassistError
from fieldassist.method import decoding, entropy, prompts
from fieldassist.method.filtering import PROBE_TOKENS
from fieldassist.models.decoder import Context, Decoder
from fieldassist.models.encoder import Encoder
from fieldassist.models.wordpieces import MAX_TOKENS
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.samples import Sample

ANSWER_TOKENS = 2000
PROBED_QUESTIONS = 12
Report = dict[str, float]
Limits = dict[str, tuple[float, float]]

ENCODER: Limits = {"min_cosine": (0.99, np.inf)}
CLASSIFIER: Limits = {"same_intent": (0.995, 1), "same_tags": (0.995, 1)}
FULL_PRECISION: Limits = {
    "drafted_top1": (1, 1),
    "packed_top1": (1, 1),
    "drafted_max_logit_error": (0, 1e-3),
    "packed_max_logit_error": (0, 1e-3),
}
REDUCED_PRECISION: Limits = {
    "drafted_tokens": (ANSWER_TOKENS, np.inf),
    "drafted_top1": (0.97, 1),
    "packed_top1": (0.97, 1),
    "drafted_kl": (-np.inf, 0.02),
    "packed_kl": (-np.inf, 0.02),
    "entropy_rank_correlation": (0.95, np.inf),
}


class ParityError(FieldassistError):
    pass


def gate(name: str, report: Report, limits: Limits) -> Report:
    failures = [
        f"{figure} is {report[figure]:.4g}, " + (f"above {high:g}" if report[figure] > high else f"below {low:g}")
        for figure, (low, high) in limits.items()
        if not low <= report[figure] <= high  # NaN fails too
    ]
    if failures:
        raise ParityError(f"{name} fails parity with PyTorch and was not packed: {'; '.join(failures)}.")
    return report


@torch.no_grad()
def measure_encoder(model: Any, checkpoint: Checkpoint, folder: Path, texts: Sequence[str]) -> Report:
    encoder = Encoder(folder)
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    cosines = []
    for text, vector in zip(texts, encoder.embed(texts), strict=True):
        states = model(**tokenizer(text, truncation=True, max_length=MAX_TOKENS, return_tensors="pt"))[0][0]
        pooled = states.mean(dim=0) if encoder.config.pooling == "mean" else states[0]
        cosines.append(float(torch.cosine_similarity(pooled, torch.from_numpy(vector), dim=0)))
    return {"texts": len(texts), "min_cosine": float(np.min(cosines))}


class _Comparison:
    """PyTorch reads the tokens that the export wrote, so every step compares the same context."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self.tokens = 0
        self._agreed = 0
        self._divergence = 0.0
        self._errors: list[float] = []

    def add(self, prompt: list[int], logits: Sequence[Floats]) -> float:
        """Compare one greedy answer, and return the reference's mean entropy over it."""
        exported = torch.from_numpy(np.stack(logits))
        written = exported.argmax(dim=-1)
        read = torch.tensor([prompt + written[:-1].tolist()])
        reference = self._model(read, logits_to_keep=len(logits), use_cache=False).logits[0]
        log_p, log_q = reference.log_softmax(dim=-1), exported.log_softmax(dim=-1)
        self.tokens += len(logits)
        self._agreed += int((reference.argmax(dim=-1) == written).sum())
        self._divergence += float((log_p.exp() * (log_p - log_q)).sum())
        self._errors.append(float((reference - exported).abs().max()))
        return float(-(log_p.exp() * log_p).sum(dim=-1).mean())

    def report(self, path: str) -> Report:
        return {
            f"{path}_tokens": self.tokens,
            f"{path}_top1": self._agreed / self.tokens,
            f"{path}_kl": self._divergence / self.tokens,
            f"{path}_max_logit_error": float(np.max(self._errors)),
        }


@torch.no_grad()
def measure_decoder(model: Any, folder: Path, samples: Sequence[Sample]) -> Report:
    context = Context(Decoder(folder), with_logits=True)
    chat = context.decoder.chat
    drafted, packed = _Comparison(model), _Comparison(model)
    with tqdm(desc="Parity, drafted answers", total=ANSWER_TOKENS, unit=" tokens") as bar:
        for sample in samples:
            prompt = prompts.writer_prompt(chat, sample.question, sample.facts)
            evidence = prompts.evidence_tokens(chat, sample.facts)
            steps = decoding.decode(context, prompt, prompts.token_limit(evidence), decoding.unweighted, evidence)
            drafted.add(prompt, [step.logits.copy() for step in steps])
            bar.update(min(drafted.tokens, ANSWER_TOKENS) - bar.n)
            if drafted.tokens >= ANSWER_TOKENS:
                break
    probed = tqdm(samples[:PROBED_QUESTIONS], desc="Parity, packed paths", unit=" questions")
    correlations = [_compare_probe(context, sample, packed) for sample in probed]
    ranks = {"entropy_rank_correlation": float(np.mean(correlations))}
    return drafted.report("drafted") | packed.report("packed") | ranks


def _compare_probe(context: Context, sample: Sample, comparison: _Comparison) -> float:
    """The rank correlation among one question's paths, which is the order that the filter uses."""
    chat = context.decoder.chat
    prefix = prompts.probe_prefix(chat, sample.question)
    branches = [prompts.probe_branch(chat, path) for path in (None, *sample.paths)]
    logits, entropies = defaultdict(list), defaultdict(list)
    for group, prediction in entropy.probe(context, prefix, branches, PROBE_TOKENS):
        for row, index in enumerate(group):
            logits[index].append(prediction.logits[row].copy())
            entropies[index].append(float(prediction.entropy[row]))
    reference = [comparison.add(prefix + branches[index], steps) for index, steps in logits.items()]
    return float(spearmanr(reference, [np.mean(steps) for steps in entropies.values()]).statistic)
