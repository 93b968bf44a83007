"""Questions as people ask them, and rule 3: one crop's facts never answer for another."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist import Conversation, QuestionError
from fieldassist.text import name_key


@pytest.fixture
def ask(assistant):
    conversation = Conversation()
    return lambda question, crop=None: assistant.ask(question, crop=crop, facts_only=True, conversation=conversation)


def subject(answer):
    return answer.status, answer.crop, answer.candidates[0].name if answer.candidates else None


def names(answer):
    return [found.name for found in answer.candidates]


@pytest.mark.parametrize(
    ("question", "crop", "problem"),
    [
        ("CONTROL OF LEAF FOLLDER IN PADDY?", "rice", "leaf folder"),
        ("yellow rust on wheat, what to do", "wheat", "stripe rust"),
        ("white flies in tomatoes", "tomato", "whitefly"),
        ("gray leaf spot of corn", "maize", "grey leaf spot"),
        ("Phytophthora infestans on potatoes", "potato", "late blight"),
        ("flower dropping in chillies", "pepper", "flower drop"),
        ("We had early blight last year, but how do I control late blight in potato?", "potato", "late blight"),
    ],
)
def test_names_link_in_any_spelling(ask, question, crop, problem):
    answer = ask(question)
    assert subject(answer) == ("answered", crop, problem)
    assert {fact.subject for fact in answer.facts} == {problem}


def test_corrections_are_shown(ask):
    text = ask("control of late blihgt in potatto").answer
    assert 'I read "potatto" as potato.' in text
    assert 'I read "late blihgt" as late blight.' in text


@pytest.mark.parametrize(
    ("question", "current"),
    [
        ("How do I control late blight in sweet potato?", "potato"),
        ("sweet potato late blight control", "potato"),
        ("powdery mildew in ground cherry", "cherry"),
        ("How do I control powdery mildew in pear?", "pea"),
        ("How do I control late blight in tomatillo?", "tomato"),
        ("How do I control late blight in zorblax?", "potato"),
        ("anthracnose in black pepper", "pepper"),
        ("How do I control late blight in wheat?", "potato"),
        ("How do I control late blight?", "quinoa"),
    ],
)
def test_no_other_crop_answers(ask, question, current):
    for answer in (ask(question, current), ask("and how do I treat it?", current)):
        assert (answer.status, answer.facts) == ("unknown", [])


def test_the_longest_name_wins(ask):
    assert {fact.crop for fact in ask("Fusarium wilt in pigeon pea", "pea").facts} == {"pigeon pea"}


@pytest.mark.parametrize(
    ("question", "current", "offered"),
    [
        ("how to control blight in potato", None, {"early blight", "late blight"}),
        ("caterpillars on cabbage", None, {"diamondback moth"}),
        ("how to control aphids on Jerusalem cherry", None, {"cherry"}),
        ("how to control sheath blight", None, {"rice", "maize"}),
    ],
)
def test_ambiguity_gets_one_question_back(ask, question, current, offered):
    answer = ask(question, current)
    assert answer.status == "clarify"
    assert offered <= set(answer.options)
    assert all(fact.relation == "symptom" for fact in answer.facts)


def test_follow_ups_keep_their_context(ask):
    ask("What causes late blight in potato?")
    treated = ask("and how do I treat it?")
    assert (subject(treated), treated.intent) == (("answered", "potato", "late blight"), "control")
    assert subject(ask("no, on tomato")) == ("answered", "tomato", "late blight")
    assert subject(ask("what about early blight?")) == ("answered", "tomato", "early blight")


@pytest.mark.parametrize("reply", ["late blight", "Late Blight", "{number}"])
def test_a_reply_answers_the_question_back(ask, reply):
    options = ask("how to control blight in potato").options
    answer = ask(reply.format(number=options.index("late blight") + 1))
    assert (subject(answer), answer.intent) == (("answered", "potato", "late blight"), "control")


def test_a_crop_can_be_given_afterwards(ask):
    assert ask("how do I control aphids?").status == "clarify"
    assert subject(ask("cabbage")) == ("answered", "cabbage", "aphids")


def test_several_topics_are_each_answered_or_named(ask):
    answer = ask("How do I control blast in rice and thrips in kiwi?")
    assert subject(answer) == ("answered", "rice", "blast")
    assert "I do not cover kiwi" in answer.answer
    assert names(ask("control of early and late blight in potato")) == ["early blight", "late blight"]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("will it rain tomorrow?", "weather service"),
        ("price of onion in the market today", "market"),
        ("my cow has a fever", "vet"),
        ("urea dose for wheat", "regional"),
        ("What is the capital of France?", "do not cover"),
    ],
)
def test_a_refusal_names_the_topic_and_whom_to_ask(ask, question, words):
    answer = ask(question)
    assert answer.status == "unknown"
    assert words in answer.answer


def test_clear_signs_are_diagnosed(ask):
    answer = ask("yellow stripes of powder along the wheat leaves")
    assert subject(answer)[1:] == ("wheat", "stripe rust")
    assert answer.candidates[0].matched


def test_an_unsure_diagnosis_shows_rivals_and_a_reply_moves_them(ask):
    unsure = ask("brown spots on my tomato leaves")
    assert unsure.status == "clarify"
    assert {"yes", "no", "not sure", *names(unsure)[:3]} == set(unsure.options)
    assert "Do now" not in unsure.answer
    (asked,) = [unsure.facts[line.citations[0] - 1].subject for line in unsure.sentences if line.kind == "question"]
    before, after = ({found.name: found.score for found in answer.candidates} for answer in (unsure, ask("yes")))
    assert after[asked] > before[asked]


def test_negation_counts(assistant):
    def late_blight(words):
        answer = assistant.ask(f"dark blotches on the leaves, {words}", crop="potato", facts_only=True)
        return {found.name: found.score for found in answer.candidates}.get("late blight", 0)

    assert late_blight("no white mould underneath") < late_blight("white mould underneath") - 0.2


def test_a_wrong_guess_does_not_decide(ask):
    answer = ask(
        "I think it is early blight: the tomato leaves have small round spots with grey centres and black dots"
    )
    assert names(answer)[0] == "Septoria leaf spot"
    assert "early blight" in names(answer)


@given(st.text(max_size=80), st.none() | st.text(max_size=12))
def test_any_text_is_answered_or_refused_cleanly(assistant, question, crop):
    try:
        answer = assistant.ask(question, crop=crop, facts_only=True)
    except QuestionError:
        return
    assert answer.status in ("answered", "clarify", "unknown")
    assert "\x1b" not in answer.answer


WORDS = """how many which lowest not under 5 1,500 no and or in it yes rust blight aphids wheat potato kiwi
    variety dose spots '""".split()


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=2, max_size=7).map(" ".join), min_size=1, max_size=3))
def test_any_conversation_shows_only_facts_that_it_cites(assistant, questions):
    conversation = Conversation()
    for question in questions:
        answer = assistant.ask(f"{question} now", facts_only=True, conversation=conversation)
        assert answer.sentences
        assert {number for line in answer.sentences for number in line.citations} == set(
            range(1, len(answer.facts) + 1)
        )


@pytest.mark.parametrize(
    "spellings",
    [
        ("cutworm", "Cut Worms", "cut-worm"),
        ("chilli", "chillies", "CHILLY"),
        ("grey mould", "gray mold"),
        ("café", "CAFE"),
    ],
)
def test_spellings_of_one_name_share_a_key(spellings):
    assert len(set(map(name_key, spellings))) == 1


def test_a_kind_of_problem_as_the_only_sign_is_asked_about(assistant):
    answer = assistant.ask("LEAF SPOTS IN CHILLI", facts_only=True)
    assert (answer.status, answer.crop) == ("clarify", "pepper")
