"""Rule 1: a sentence is shown only if it is made of whole facts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.answering.writer import Selection, write
from fieldassist.knowledge.records import Fact
from fieldassist.safety.check import may_pass, supporting_facts


def fact(text, relation="managed by", **fields):
    return Fact(text, "problem:clubroot", relation, f"control:{text}", text, "test", **fields)


ROTATE = fact("Rotate with non-brassica crops for 5-7 years.")
LIME = fact("Lime the soil.")
NO_WATER = fact("Do not water from ponds.")
IF_WET = fact("If the soil is wet, drain it.")
BURN = fact("Burn the roots.", caution="Keep fire away from dry straw.")
WARM = fact("Warm soil of 18-25 °C favours it.", "favoured by")
FACTS = [ROTATE, LIME, NO_WATER, IF_WET, BURN, WARM]


@pytest.mark.parametrize(
    ("sentence", "cited"),
    [
        ("Lime the soil.", [LIME]),
        ("Also, lime the soil and rotate with non-brassica crops for 5–7 years.", [LIME, ROTATE]),
        ("Lime the soil, and do not water from ponds.", [LIME, NO_WATER]),
        ("Warm soil of 18-25 °C favours clubroot.", [WARM]),
    ],
)
def test_whole_facts_pass(sentence, cited):
    assert supporting_facts(sentence, FACTS) == cited
    assert all(may_pass(sentence[:end], FACTS) for end in range(len(sentence) + 1))


@pytest.mark.parametrize(
    "sentence",
    [
        "Rotate with non-brassica crops, such as turnips, for 5-7 years.",
        "Rotate with brassica crops for 5-7 years.",
        "Rotate with non-brassica crops for 5.7 years.",
        "Rotate with non-brassica crops.",
        "Water from ponds.",
        "Do not lime the soil.",
        "Add lime to the soil.",
        "Warm soil of 18-25 °F favours it.",
        "Warm soil of 18-25 °C favours blight.",
        "Do not water from ponds and lime the soil.",
        "If the soil is wet, drain it and lime the soil.",
        "Lime the soil or rotate with non-brassica crops for 5-7 years.",
        "Lime the soil and burn the roots.",
        "",
    ],
)
def test_any_other_meaning_fails(sentence):
    assert supporting_facts(sentence, FACTS) == []


def test_a_comma_before_and_may_go_unless_it_ends_a_negation():
    plain, negating = fact("Drain the bed, and weed it."), fact("Do not water, and weed often.")
    assert supporting_facts("Drain the bed and weed it.", [plain]) == [plain]
    assert supporting_facts("Do not water and weed often.", [negating]) == []


@given(st.data())
def test_no_word_of_advice_can_be_dropped_added_or_swapped(data):
    advice = data.draw(st.sampled_from(FACTS[:5]))
    words = advice.text.rstrip(".").split()
    at = data.draw(st.integers(0, len(words) - 1))
    other = data.draw(st.sampled_from(["never", "turnip", "10", "kg", "copper"]))
    words[at : at + 1] = data.draw(st.sampled_from([[], [other], [other, words[at]]]))
    assert supporting_facts(" ".join(words) + ".", FACTS) == []


@given(
    st.sampled_from(["", "Also, ", "In addition, "]),
    st.permutations([ROTATE, LIME, fact("Weed, mulch, and hoe 1.5 m round."), fact("Drain the bed, and dig it.")]),
    st.lists(st.sampled_from([" and ", ", and ", ", ", "; ", " and also ", ", And "]), max_size=3),
)
def test_no_sentence_that_would_pass_is_given_up(opener, facts, joiners):
    sentence = "".join(lead + one.text[:-1] for lead, one in zip([opener, *joiners], facts, strict=False)) + "."
    assert supporting_facts(sentence, facts)
    assert all(may_pass(sentence[:end], facts) for end in range(len(sentence) + 1))


def test_a_sentence_that_has_strayed_is_not_written_to_its_end(assistant):
    context = assistant.contexts.writer
    lines = written(assistant, [LIME, ROTATE], "Lime the soil. Rotate with turnips, swedes, kale or any other crop.")
    assert [line.kind for line in lines] == ["written", "quoted"]
    assert "kale" not in context.decoder.chat.decode(context.tokens)


def forcing(chat, text):
    """A scorer that makes the real decoder write this text."""
    tokens = iter([*chat.encode(text), chat.template.stop[0]])
    return lambda logits, _: (np.arange(len(logits)) == next(tokens)).astype(np.float32)


def written(assistant, facts, text):
    context = assistant.contexts.writer
    selection = Selection(facts, [], np.zeros((1, 384), np.float32))
    return list(write("What do I do?", selection, context, forcing(context.decoder.chat, text)))


def test_an_invention_is_withheld_and_its_fact_quoted(assistant):
    lines = written(assistant, [LIME, ROTATE], "Lime the soil. Rotate with turnips for 5-7 years.")
    assert [(line.kind, line.text) for line in lines] == [("written", LIME.text), ("quoted", ROTATE.text)]


def test_a_fact_left_out_is_quoted_and_cautions_follow_their_action(assistant):
    careful = fact("Drain the field.", caution="Do not drain into a neighbour's.")
    lines = written(assistant, [BURN, careful], "Burn the roots.")
    assert [(line.kind, line.text) for line in lines] == [("written", BURN.full_text), ("quoted", careful.full_text)]


def test_facts_too_long_for_the_cache_are_all_still_shown(assistant):
    facts = [
        fact(f"Clear bed {number} " + "and its margin " * 40 + "by hand.", caution="Wear gloves.")
        for number in range(9)
    ]
    selection = Selection(facts, [], np.zeros((1, 384), np.float32))
    lines = list(write("What do I do?", selection, assistant.contexts.writer))
    assert sorted(line.text for line in lines) == sorted(one.full_text for one in facts)
