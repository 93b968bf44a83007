"""BLEU and ROUGE against reference answers, by sacrebleu and rouge-score."""

from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics.bleu import BLEU

from fieldassist.text import mostly_latin, words
from kg_snapshot.evaluation.intervals import Tally


class _AnyScript:
    """rouge-score's own tokenizer drops all but a-z and digits."""

    def tokenize(self, text: str) -> list[str]:
        return [word.text for word in words(text)]


class Overlap:
    def __init__(self, references: Sequence[str]) -> None:
        """The references' script chooses the tokenizers."""
        text = " ".join(references)
        latin = mostly_latin(text)
        self._bleu = BLEU(tokenize="zh" if not latin and regex.search(r"\p{Han}", text) else "13a")
        self._rouge = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=None if latin else _AnyScript())

    def tallies(self, text: str, reference: str) -> dict[str, Tally]:
        bleu = self._bleu.corpus_score([text], [[reference]])
        rouge = {name: (score.fmeasure, 1) for name, score in self._rouge.score(reference, text).items()}
        return {"bleu": (bleu.sys_len, bleu.ref_len, *bleu.counts, *bleu.totals), **rouge}


def corpus_bleu(total: NDArray[np.float64]) -> float:
    length, reference_length, *ngrams = map(round, total)
    return BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, reference_length, smooth_method="exp").score / 100
