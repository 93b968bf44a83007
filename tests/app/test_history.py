import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.app.content import advice, plain
from fieldassist.app.history import MOST_QUESTIONS, History, Remembered


def test_the_first_format_opens(empty_home):
    empty_home.root.mkdir()
    stored = '{"format": 1, "questions": ["草莓?"], "crop": "potato", "sunlight": true}'
    (empty_home.root / "history.json").write_text(stored, encoding="utf-8")
    assert History(empty_home).now == Remembered(questions=["草莓?"], crop="potato", sunlight=True)


def test_two_open_apps_keep_each_others_questions(empty_home):
    first, second = History(empty_home), History(empty_home)
    first.change(asked="one", crop="rice")
    second.change(asked="two")
    first.save()
    second.save()
    assert History(empty_home).now == Remembered(questions=["one", "two"], crop="rice")


def test_it_is_bounded_and_a_repeated_question_moves_to_the_end():
    remembered = Remembered()
    for number in [*range(MOST_QUESTIONS + 5), 7]:
        remembered = remembered.after({"asked": str(number)})
    assert remembered.questions[:3] == ["5", "6", "8"] and remembered.questions[-1] == "7"


@pytest.mark.parametrize("content", [b"", b"\xff\x00", b'{"format": 2}', b'{"questions": 3}', b"[]"])
async def test_an_unreadable_file_is_reported_and_left_alone(scripted, small, content):
    path = small.root / "history.json"
    path.write_bytes(content)
    async with scripted(ready=False) as user:
        assert "history.json" in str(user.console.query_one(".fault").content)
        assert await user.ask("late blight")
    assert path.read_bytes() == content


@given(st.text(st.sampled_from("[]/@=\\ab $\x1b\x07\x9b\n\r\u202e")) | st.text())
def test_any_text_is_shown_without_styles_or_escapes(text):
    shown = plain(text)
    assert all(span.style == "" for span in shown.spans)
    assert not set(shown.plain + advice(text).plain) & set("\x1b\x07\x9b\r\u202e")
    assert shown.plain.count("[") == text.count("[")
