"""The parity gate: an exported model, run by the laptop's own code, against full-precision PyTorch."""

import itertools
import operator
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from transformers import AutoTokenizer, DynamicCache

from fieldassist.arrays import Floats
from fieldassist.files import write_atomically
from fieldassist.method import decoding, entropy, prompts
from fieldassist.method.filtering import PROBE_TOKENS
from fieldassist.models import decoder_reference
from fieldassist.models.decoder import Context, Decoder
from fieldassist.models.decoder_reference import Continuation, DecoderReference
from fieldassist.models.encoder import Encoder
from fieldassist.models.gate import ANSWER_TOKENS, Tally, decoder_report, failures, rank_correlation
from fieldassist.models.gate import FULL_PRECISION as FULL_PRECISION
from fieldassist.models.gate import REDUCED_PRECISION as REDUCED_PRECISION
from fieldassist.models.gate import Limits as Limits
from fieldassist.models.gate import ParityError as ParityError
from fieldassist.models.gate import Report as Report
from fieldassist.models.wordpieces import MAX_TOKENS
from fieldassist_export.checkpoints import Checkpoint
from fieldassist_export.samples import Sample

PROBED_QUESTIONS = 12
ENCODER: Limits = {"min_cosine": (0.99, np.inf)}
CLASSIFIER: Limits = {"same_intent": (0.995, 1), "same_tags": (0.995, 1)}


def gate(name: str, report: Report, limits: Limits) -> Report:
    if failed := failures(report, limits):
        raise ParityError(f"{name} fails parity with PyTorch and was not packed: {failed}.")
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


class _Original:
    """PyTorch's model. It keeps what it has read, since most of a prompt is the same as the last."""

    def __init__(self, model: Any) -> None:
        self._model, self._cache = model, DynamicCache()
        self._read: list[int] = []

    def logits(self, tokens: list[int], last: int) -> Floats:
        shared = sum(itertools.takewhile(bool, map(operator.eq, self._read, tokens[:-last])))
        if stale := len(self._read) - shared:
            self._cache.crop(-stale)
        self._read = tokens
        output = self._model(torch.tensor([tokens[shared:]]), cache=self._cache, use_cache=True, logits_to_keep=last)
        return np.asarray(output.logits[0].numpy())


def _compare(model: _Original, tally: Tally, prompt: list[int], steps: Sequence[Floats]) -> Continuation:
    """PyTorch reads the tokens that the export wrote, so every step compares the same context."""
    logits = np.stack(steps)
    written = logits.argmax(axis=-1)
    reference = model.logits(prompt + written[:-1].tolist(), len(logits))
    tally.add(reference, logits, int((reference.argmax(axis=-1) == written).sum()))
    return Continuation.of(prompt, written.tolist(), reference)


@torch.no_grad()
def measure_decoder(model: Any, folder: Path, samples: Sequence[Sample]) -> Report:
    """Leaves what PyTorch gave in the folder, as its reference."""
    context, original = Context(Decoder(folder), with_logits=True), _Original(model)
    chat = context.decoder.chat
    drafted, packed, stored = Tally(), Tally(), DecoderReference(drafted=[], packed=[])
    with tqdm(desc="Parity, drafted answers", total=ANSWER_TOKENS, unit=" tokens") as bar:
        for sample in samples:
            prompt = prompts.writer_prompt(chat, sample.question, sample.facts)
            evidence = prompts.evidence_tokens(chat, sample.facts)
            steps = decoding.decode(context, prompt, prompts.token_limit(evidence), decoding.unweighted, evidence)
            stored.drafted.append(_compare(original, drafted, prompt, [step.logits.copy() for step in steps]))
            bar.update(min(drafted.tokens, ANSWER_TOKENS) - bar.n)
            if drafted.tokens >= ANSWER_TOKENS:
                break
    correlations = []
    for sample in tqdm(samples[:PROBED_QUESTIONS], desc="Parity, packed paths", unit=" questions"):
        paths, entropies = _compare_probe(original, packed, context, sample)
        stored.packed.append(paths)
        # Among one question's paths, which is the order that the filter uses.
        correlations.append(rank_correlation([path.entropy for path in paths], entropies))
    write_atomically(folder / decoder_reference.FILE, stored.model_dump_json().encode())
    return decoder_report(drafted, packed, correlations)


def _compare_probe(
    model: _Original, tally: Tally, context: Context, sample: Sample
) -> tuple[list[Continuation], list[float]]:
    chat = context.decoder.chat
    prefix = prompts.probe_prefix(chat, sample.question)
    branches = [prompts.probe_branch(chat, path) for path in (None, *sample.paths)]
    logits, entropies = defaultdict(list), defaultdict(list)
    for group, prediction in entropy.probe(context, prefix, branches, PROBE_TOKENS):
        for row, index in enumerate(group):
            logits[index].append(prediction.logits[row].copy())
            entropies[index].append(float(prediction.entropy[row]))
    paths = [_compare(model, tally, prefix + branches[index], steps) for index, steps in logits.items()]
    return paths, [float(np.mean(steps)) for steps in entropies.values()]
