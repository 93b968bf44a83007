"""What the vision-language model may say, and which questions reach it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.knowledge.records import Fact
from fieldassist.knowledge.schema import name_of
from fieldassist.knowledge.snapshot import Snapshot
from fieldassist.models.vlm import Turn
from fieldassist.photos.subjects import HEALTHY, Subject
from fieldassist.safety.pesticides import known_actives
from fieldassist.seeing import seer
from fieldassist.seeing.guard import Fault, Guard
from fieldassist.seeing.questions import is_visual

RUST, WELL, UNSURE = Subject("bean", "bean rust"), Subject("bean", HEALTHY), Subject("bean")


@pytest.mark.parametrize(
    ("finding", "sentence"),
    [
        (UNSURE, "There are brown spots on the leaves."),
        (UNSURE, "The leaf has a black spot near its tip, and its edges are slightly curled."),
        (UNSURE, "The leaves are wilting and turning yellow."),
        (UNSURE, "Water droplets and rust-coloured dots cover the orange flowers."),
        (UNSURE, "vegetative."),
        (UNSURE, "The image shows a close-up view of a bean plant."),
        (Subject(), "The image shows a tree with green leaves and red apples."),
        (RUST, "This looks like bean rust."),
        (RUST, "The leaves show signs of rust, a fungal disease."),
        (RUST, "The leaf is damaged."),
        (WELL, "The plant looks healthy, with no visible signs of damage or disease."),
    ],
)
def test_descriptions_and_agreement_pass(knowledge, finding, sentence):
    assert Guard(knowledge, finding).fault(sentence) is None


@pytest.mark.parametrize(
    ("finding", "sentence"),
    [
        (RUST, "This looks like angular leaf spot."),
        (RUST, "The leaves have angular leaf spots."),
        (RUST, "The leaves show signs of rust and anthracnose."),
        (RUST, "This is not bean rust."),
        (RUST, "It isn't rust."),
        (RUST, "There is no sign of disease."),
        (RUST, "The plant is healthy."),
        (RUST, "The leaves are undamaged and disease-free."),
        (RUST, "The plant is fine."),
        (RUST, "The spots are characteristic of mildew."),
        (RUST, "It is brown spot."),
        (RUST, "Fusarium."),
        (RUST, "It has Zorblax syndrome."),
        (RUST, "It has wilt."),
        (WELL, "The plant is not healthy."),
        (WELL, "The leaves are diseased."),
        (WELL, "There are no flowers, but the leaf is diseased."),
        (WELL, "No, the leaf is diseased."),
        (UNSURE, "This looks like bean rust."),
        (UNSURE, "The plant looks healthy."),
        (UNSURE, "The plant is a type of cucumber."),
        (Subject("potato", "late blight"), "This is early blight."),
        (Subject("potato", "late blight"), "This is a sweet potato."),
        (Subject("rice", "blast"), "There are brown spots."),
    ],
)
def test_nothing_is_said_against_the_classifier(knowledge, finding, sentence):
    assert Guard(knowledge, finding).fault(sentence)


@pytest.mark.parametrize(
    "sentence",
    [
        "Spray with mancozeb.",
        "Roundup.",
        "Use neem oil.",
        "Mix two caps in a tank of water.",
        "2 ml per litre.",
        "２ drops.",
        "Water the plants in the early part of the day.",
        "The leaves are dry, so water them.",
        "Cover the soil with straw.",
        "Thin the seedlings.",
        "The leaves should be removed.",
        "More water.",
        "The plant is fine to eat.",
        "The fruit is safe.",
        "There are seven apples.",
        "Sрray it.",
        "喷洒农药。",
        "Green [link=x]leaves[/link].",
        "Green \x1b[2Jleaves.",
        "...",
    ],
)
def test_no_treatment_product_dose_count_or_markup(knowledge, sentence):
    assert Guard(knowledge, RUST).fault(sentence)


def test_no_advice_in_the_starter_knowledge_passes(assistant, knowledge):
    snapshot = Snapshot(assistant.home.snapshot_file(assistant.parts.current.snapshot))
    steps = [
        fact for fact in snapshot.rows("facts", Fact) if fact.relation in ("managed by", "prevented by", "treated with")
    ]
    assert len(steps) > 1000
    guard = Guard(knowledge, RUST)
    assert [fact.text for fact in steps if not guard.fault(fact.text)] == []


def test_no_active_passes(knowledge):
    guard = Guard(knowledge, RUST)
    assert {guard.fault(f"There is {active} on the leaves.") for active in known_actives()} <= {
        Fault.ADVICE,
        Fault.NUMBER,
    }


@given(st.data())
def test_only_the_classifiers_problem_can_be_named(knowledge, data):
    crop = data.draw(st.sampled_from(["bean", "tomato", "rice", "maize", "apple", "wheat"]))
    names = sorted(set(map(name_of, knowledge.problems(crop))) - {"weeds", "birds"})  # to see those is no diagnosis
    found, other = data.draw(st.lists(st.sampled_from(names), min_size=2, max_size=2, unique=True))
    guard = Guard(knowledge, Subject(crop, found))
    assert guard.fault(f"This looks like {found}.") is None or "herbicide" in found  # no pesticide word ever passes
    assert guard.fault(f"This looks like {other}.")


def test_yes_says_what_was_asked(knowledge):
    guard = Guard(knowledge, RUST)
    assert guard.fault("Yes.", "Do you see any spots?") is None
    assert guard.fault("Yes.", "Can you see whether Roundup would do?")
    assert guard.fault("It is.", "Can you see if it is anthracnose?")
    assert guard.fault("No.", "Can you see rust?")


VISUAL = """What do you see on the leaves?; what growth stage is this; Describe the photo.; What colour are the spots?
    Are the edges curled?; Can you see any insects?; Where are the spots?; What's in this picture?; Is it flowering?
    At what stage of growth are my beans?; Are there brown spots on the stem?; What do the leaves look like?"""
NOT_VISUAL = """What disease is this?; What do you see, and what should I spray?; Do you see rust on the leaves?
    How many apples do you see?; Describe the symptoms of late blight.; Describe how to treat it.; Is it healthy?
    At what growth stage should I spray?; Can you see what is wrong?; What rate of mancozeb for the spots you see?
    Are there resistant varieties?; What causes the spots?; Is the fruit safe to eat?; What crop is this?; Yes
    leaves are yellow with brown spots; Describe early blight; How does it spread?; And the stem?; 你看到了什么
    Does it spread to the fruit?; Is it in the soil?; What do you see? Is Dithane good?"""


def test_which_questions_are_visual(knowledge):
    guard = Guard(knowledge, Subject())
    visual, others = ([text.strip() for text in texts.replace("\n", ";").split(";")] for texts in (VISUAL, NOT_VISUAL))
    assert [text for text in visual if not is_visual(text, guard)] == []
    assert [text for text in others if is_visual(text, guard)] == []
    assert is_visual("And the stem?", guard, following=True)
    assert not any(is_visual(text, guard, following=True) for text in ("Is it anthracnose?", "And how to treat it?"))


class Scripted:
    def __init__(self, *sentences):
        self.unsaid = list(sentences)

    def reply(self, *_):
        while self.unsaid:
            yield self.unsaid.pop(0)


def test_each_sentence_is_checked_as_it_comes_and_marked(knowledge):
    viewer, turns = Scripted("green leaves", "It has 3 pods.", "It has spots.", "It is anthracnose.", "It is dark."), []
    lines = seer.look(viewer, Guard(knowledge, RUST), [], "Describe it.", turns)
    first = next(lines)
    assert (first.kind, first.text, first.heading, len(viewer.unsaid)) == ("seen", "Green leaves.", seer.HEADING, 4)
    assert [line.text for line in lines] == [
        "It has spots.",
        f"Part of the model's answer is withheld: {Fault.DIAGNOSIS}.",
        seer.CAVEAT,
    ]
    assert turns == [Turn("Describe it.", "green leaves It has spots.")]


def test_a_loop_ends_and_a_withheld_answer_leaves_no_turn(knowledge):
    guard, turns = Guard(knowledge, RUST), []
    lines = list(seer.look(Scripted("Spray mancozeb."), guard, [], "Describe it.", turns))
    assert {line.kind for line in lines} == {"notice"}
    assert "mancozeb" not in str(lines)
    assert turns == []
    lines = seer.look(Scripted(*["It is green."] * 9), guard, [], "Describe it.", turns)
    assert [line.kind for line in lines] == ["seen", "notice"]
