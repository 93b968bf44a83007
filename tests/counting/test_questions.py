from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.answering.counting import _task
from fieldassist.photos.counter import Counter
from fieldassist.understanding.counts import CountQuestion, count_question
from kg_snapshot.sources import STARTER


@pytest.fixture(scope="module")
def read(assistant):
    def reading(text, last=None):
        asked = count_question(text, assistant.parts.knowledge.lexicon, last)
        return asked and " ".join(["count" if asked.how_many else "share", *asked.crops, *asked.ripeness, *asked.rest])

    return reading


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("How many apples?", "count apple"),
        ("Roughly how many apples are there on these trees?", "count apple"),
        ("count the tomatoes", "count tomato"),
        ("Can you count the cherry tomatoes on this plant, please?", "count tomato"),
        ("apple count", "count apple"),
        ("What's the number of fruits in the photo", "count"),
        ("These are my pears. How many?", "count pear"),
        ("how many are ripe?", "count ripe"),
        ("How many aren't ripe yet?", "count unripe"),
        ("how many tomatoes are ready to pick", "count tomato ripe"),
        ("How many tomatoes, and how many are unripe?", "count tomato unripe"),
        ("are they ripe?", "share ripe"),
        ("Is this mango ripe or not", "share mango ripe"),
        ("what share is ripe?", "share ripe"),
        ("What % of the tomatoes are still green?", "share tomato green"),
        ("How ripe are these?", "share ripe"),
        ("how many rotten apples", "count apple rotten"),
        ("how many apples have scab?", "count apple scab"),
        ("how many orange tomatoes", "count tomato orange"),
        ("How many apple trees are there?", "count apple trees"),
        ("how many spots on this leaf", "count spots leaf"),
        ("How many sweet potatoes?", "count sweet potato"),
    ],
)
def test_questions_about_the_photo(read, text, meaning):
    assert read(text) == meaning


@pytest.mark.parametrize(
    "text",
    [
        "How many diseases affect rice?",
        "how many litres do I need",
        "How many days before harvest can I spray?",
        "How many apples should I leave per cluster?",
        "How many times can I spray this?",
        "When are tomatoes ripe?",
        "Why are my tomatoes not ripe?",
        "How do I know if a melon is ripe?",
        "Is this ripe rot?",
        "My ripe tomatoes have sunken spots, what is it?",
        "Do ripe tomatoes get anthracnose?",
        "How do I count aphids?",
        "A number of leaves have turned yellow",
        "How many pulses do you cover?",
        "What is wrong with this plant?",
        "and the green ones?",
    ],
)
def test_other_questions(read, text):
    assert read(text) is None


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("and the green ones?", "count green"),
        ("What about pears?", "count pear"),
        ("and in this one?", "count tomato ripe"),
        ("What about apple scab?", None),
        ("and blight?", None),
    ],
)
def test_going_on_from_a_count(read, text, meaning):
    assert read(text, CountQuestion(True, ("tomato",), ("ripe",))) == meaning


@given(st.lists(st.sampled_from(["how many", "ripe", "not", "and", "apples", "?", "%", "count"]) | st.text(max_size=5)))
def test_any_text_is_read_or_passed_over(read, parts):
    meaning = read(" ".join(parts), CountQuestion())
    assert meaning is None or meaning.startswith(("count", "share"))


@pytest.mark.parametrize(
    ("things", "text", "labels"),
    [
        ("tomatoes", "how many red tomatoes?", ["red"]),
        ("tomatoes", "how many are not ripe?", ["green"]),
        ("tomatoes", "how many are not red?", None),
        ("tomatoes", "how many tomato flowers?", None),
        ("tomato flowers", "how many tomatoes?", None),
        ("tomato flowers", "how many flowers?", ["green", "red"]),
        ("cherry tomatoes", "how many tomatoes?", ["green", "red"]),
    ],
)
def test_a_counter_answers_only_for_what_it_was_taught(assistant, things, text, labels):
    counter = Counter.from_bytes((STARTER / "photos" / "tomato.counter").read_bytes(), "tomato")
    counter = replace(counter, header=counter.header.model_copy(update={"things": things}))
    task = _task(counter, count_question(text, assistant.parts.knowledge.lexicon))
    assert (task and task.labels) == labels
