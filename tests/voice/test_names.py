"""From what an engine heard to the question, on the starter knowledge."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.knowledge.lexicon import Lexicon
from fieldassist.knowledge.records import Name
from fieldassist.knowledge.schema import name_of
from fieldassist.safety.pesticides import known_actives
from fieldassist.text import mentions, words
from fieldassist.voice import Correction
from fieldassist.voice.engine import PLAIN
from fieldassist.voice.favour import Favour, tree
from fieldassist.voice.hearing import Hearing
from fieldassist.voice.names import Names


class Said:
    """An utterance that reads one way plainly, and perhaps another when names are expected."""

    def __init__(self, plain, primed=None):
        self.plain, self.primed, self.vocabularies = plain, primed or plain, []

    def text(self, vocabulary):
        self.vocabularies.append(vocabulary)
        return self.plain if vocabulary == PLAIN else self.primed


@pytest.fixture(scope="module")
def hear(assistant):
    hearing = Hearing(assistant)
    return lambda said, crop=None: hearing.question(Said(said) if isinstance(said, str) else said, crop)


@pytest.mark.parametrize(
    ("said", "crop", "meant"),
    [
        ("how do i control sep toria in tomato", None, "Septoria"),
        ("How do I treat sep toria leaf spot?", "tomato", "Septoria leaf spot"),
        ("how do i control fight off thora blight in pepper", None, "Phytophthora blight"),
        ("what is fight off thora", None, "Phytophthora"),
        ("What causes Sir Cospora leaf spot on sugar beat?", None, "Cercospora leaf spot on sugar beet"),
        ("how do i control and thrack nose on mango", None, "anthracnose"),
        ("How do I control fall armyworm in maze?", None, "in maize"),
    ],
)
def test_misheard_names_are_mended_and_shown(hear, said, crop, meant):
    heard = hear(said, crop)
    assert meant in heard.text
    assert heard.corrections and all(old in said and new in heard.text for old, new in heard.corrections)


def test_a_correction_opens_the_answer(hear, assistant):
    heard = hear("How do I control sep toria leaf spot in tomato?")
    assert heard.corrections == (Correction("sep toria leaf spot", "Septoria leaf spot"),)
    answer = heard.shown_in(assistant.ask(heard.text, facts_only=True))
    assert answer.answer.startswith('I heard "sep toria leaf spot"') and answer.sentences[0].kind == "notice"


@pytest.mark.parametrize(
    "said",
    [
        "How do I control late blight in maize?",  # another crop's problem, which sounds like leaf blight
        "How do I control pear rust?",
        "How do I control leaf spot on mango?",  # "I control" sounds a little like "bacterial"
        "How do I control mildew on casaba?",
        "It has been wet, and the leaves have yellow strips and white specks.",
        "Can I spray Blitox on potato?",
        "What is the dose of Fusilade for soybean?",
        "What is the P level for wheat?",
        "水稻稻瘟病怎么防治",
    ],
)
def test_what_was_heard_right_is_left_alone(hear, said):
    assert hear(said, "pea").text == said


def test_no_known_crop_becomes_another(hear, assistant):
    for crop in map(name_of, assistant.parts.knowledge.lexicon.entities("crop")):
        assert mentions(hear(Said(f"How do I control rust in {crop}?", "How do I control rust in pea?")).text, crop)


@pytest.mark.parametrize(
    ("plain", "primed"),
    [
        ("How do I control scab in pear?", "How do I control scab in pea?"),
        ("How do I control scab on beech?", "How do I control scab on peach?"),
        ("How do I control rust in ground cherry?", "How do I control rust in cherry?"),
        ("Can I spray Blitox on potato?", "Can I spray blight on potato?"),
        ("Is propiconazole allowed on wheat?", "Is tebuconazole allowed on wheat?"),
        ("Is there any news today?", "spider mites, whitefly, bacterial wilt"),
        ("My son drank the pesticide.", "My sun scald, the pesticide."),
    ],
)
def test_expecting_names_changes_no_crop_product_or_emergency(hear, plain, primed):
    assert hear(Said(plain, primed), "pea").text == plain


@given(st.sampled_from(known_actives()), st.sampled_from(["How much {} for sep toria in tomato?", "Is {} safe?"]))
def test_no_active_is_corrected(hear, active, wording):
    assert active in hear(wording.format(active), "tomato").text


def test_the_crop_that_is_named_primes_the_engine(hear):
    said = Said("Tell me about our Goliath spot of Menko.", "Tell me about algal leaf spot of mango.")
    assert [name for _, name in hear(said).corrections] == ["algal leaf spot", "mango"]
    hear(said := Said("How do I control back an eye in rice?"), "wheat")
    assert "bakanae" in said.vocabularies[1].primer and "Karnal bunt" not in said.vocabularies[1].primer
    assert {"pear", "pea"} <= set(said.vocabularies[1].favoured)


def test_exposure_in_any_reading_reaches_the_emergency_advice(hear, assistant):
    heard = hear(Said("My sun rank the best aside.", "My son drank the pesticide."))
    assert assistant.ask(heard.text).intent == "exposure"


@given(st.text(max_size=60) | st.lists(st.sampled_from(["sep", "toria", "maze", "in", "P", ",", "2"])).map(" ".join))
def test_any_transcript_keeps_its_numbers(hear, said):
    numbers = [[word.text for word in words(text) if word.text.isdigit()] for text in (said, hear(said).text)]
    assert "".join(numbers[0]) == "".join(numbers[1])


def test_only_a_finished_name_keeps_its_head_start():
    root = tree([[1], [1, 2, 3]])

    def bonus(*tokens, last_lengthens=False):
        favour = Favour(root, root)
        for at, token in enumerate(tokens, start=1):
            favour = favour.after(token, same_word=last_lengthens and at == len(tokens))
        return favour.bonus

    assert bonus(1, 2, 3, 9) > bonus(1, 2, 9) == bonus(1, 9) > bonus(1, 9, last_lengthens=True) == bonus(9) == 0


def test_no_uncovered_crop_would_sound_like_a_covered_one_if_its_name_were_not_listed(assistant):
    knowledge = assistant.parts.knowledge
    every = [Name(name, crop) for crop in knowledge.lexicon.entities("crop") for name in knowledge.lexicon.names(crop)]
    covered = [name for name in every if knowledge.covers(name_of(name.entity))]
    names = Names(SimpleNamespace(lexicon=Lexicon(covered)), assistant.parts.interpreter.read, bool)
    uncovered = {name.name for name in every} - {name.name for name in covered}
    assert len(uncovered) > 500
    assert {name: taken for name in uncovered if (taken := names.crop_that_sounds_like(name))} == {}
