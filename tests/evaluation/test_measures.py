"""The measures and their intervals, beside the libraries that define them."""

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats

from fieldassist import Answer
from fieldassist.answer import Candidate, Evidence, Sentence
from kg_snapshot.evaluation import facts, scoring
from kg_snapshot.evaluation.cases import Case
from kg_snapshot.evaluation.intervals import difference, estimate, wilson

FACT = "Water at the base 2 times a week."


def answer(*texts, status="answered", candidates=()):
    cited = Evidence(
        id="a", text=FACT, source="s", reviewed=False, subject="blight", relation="managed by", crop="okra"
    )
    return Answer(
        status=status,
        question="?",
        answer=" ".join(texts),
        facts=[cited],
        sentences=[
            Sentence(kind="title", text="Blight"),
            *(Sentence(kind="written", text=t, citations=[1]) for t in texts),
        ],
        candidates=[Candidate(name=name, aliases=[f"{name} disease"], crop=None, score=1) for name in candidates],
    )


def figures(cases, *systems):
    return scoring.figures([scoring.Scorer().score(cases, answers) for answers in systems])


@given(st.integers(1, 300), st.floats(0, 1))
def test_wilson_is_scipy_s(count, share):
    hits = round(share * count)
    found = wilson(hits, count)
    assert (found.low, found.high) == pytest.approx(
        stats.binomtest(hits, count).proportion_ci(method="wilson"), abs=1e-6
    )


def test_a_mean_s_interval_is_near_student_s():
    values = np.random.default_rng(0).random(200)
    found = estimate([(value, 1) for value in values])
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval(), abs=0.005)


def test_no_fault_in_few_questions_is_no_certainty():
    assert estimate([(0, 30)] * 5).high > 0.4
    assert estimate([(0, 0)] * 5) is None


def test_pairing_finds_a_small_steady_gain_and_three_questions_prove_nothing():
    before = np.random.default_rng(0).random(40) * 0.9
    gain = difference([(value + 0.02, 1) for value in before], [(value, 1) for value in before])
    assert (gain.low, gain.high) == pytest.approx((0.02, 0.02))
    assert (scoring.verdict("fact_recall", gain), scoring.verdict("unsupported", gain)) == ("better", "worse")
    assert scoring.verdict("top1", difference([(1, 1)] * 3, [(0, 1)] * 3)) == "unclear"
    assert scoring.verdict("top1", difference([(1, 1), (0, 1)], [(1, 1), (0, 1)])) == "same"


def test_bleu_and_rouge_are_the_libraries_own():
    said = ["Water at the base in the morning.", "Burn all the old canes.", "", "Sow clean seed in dry soil."]
    wanted = ["Water at the base, early in the morning.", "Cut and burn old canes.", "Mulch.", "Sow clean seed."]
    found = figures([Case("?", reference=one) for one in wanted], list(map(answer, said)))
    assert 100 * found["bleu"].estimates[0].value == pytest.approx(sacrebleu.corpus_bleu(said, [wanted]).score)
    for name in ("rouge1", "rouge2", "rougeL"):
        scores = [RougeScorer([name]).score(*pair)[name].fmeasure for pair in zip(wanted, said, strict=True)]
        assert found[name].estimates[0].value == pytest.approx(np.mean(scores))


@pytest.mark.parametrize("text", ["叶片出现褐色病斑，逐渐枯死。", "Листья желтеют и быстро засыхают."])
def test_other_scripts_are_not_scored_zero(text):
    found = figures([Case("?", reference=text)], [answer(text)])
    assert [found[name].estimates[0].value for name in ("bleu", "rougeL")] == pytest.approx([1, 1])


def test_a_new_word_number_or_negation_is_unsupported():
    texts = [FACT, f"Also {FACT}", FACT.replace("2", "3"), f"Do not {FACT}", "Water turnips at the base."]
    assert facts.unsupported(answer(*texts)) == [False, False, True, True, True]


def test_each_measure_counts_only_the_questions_that_expect_something():
    cases = [Case("?", problems=["Rusts"]), Case("?", problems=["smut disease"]), Case("?", problems=["scab"])]
    answers = [
        answer(FACT, status=status, candidates=["rust", "smut"]) for status in ("answered", "clarify", "answered")
    ]
    found = figures([*cases, Case("?", facts=["water the base", "burn the canes"])], [*answers, answer(FACT)])
    values = {name: (figure.questions, round(figure.estimates[0].value, 2)) for name, figure in found.items()}
    assert values == {
        "as_expected": (4, 0.5),
        "fact_recall": (1, 0.5),
        "unsupported": (4, 0),
        "top1": (3, 0.33),
        "top3": (3, 0.67),
        "sure_but_wrong": (3, 0.5),
    }
