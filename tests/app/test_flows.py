"""The app at the keyboard, on scripted answers."""

import pytest
from textual import events

from fieldassist.app import thread
from fieldassist.app.keys import COMMANDS, EXPLAINED
from fieldassist.app.turn import Turn
from fieldassist.voice import Heard, Level, VoiceError

QUESTION = "How do I control late blight?"


async def test_escape_cancels_an_answer_and_typing_goes_on_meanwhile(scripted, script):
    script.pause_before = 4
    async with scripted() as user:
        await user.type(QUESTION)
        await user.send("enter")
        await user.sees("Do not compost them. [1]")
        await user.type("next")
        assert user.console.prompt.value == "next"
        await user.press("escape")
        await user.sees("This answer is incomplete")
        script.go_on.set()
        await user.until(script.closed.is_set)
        screen = await user.settled()
        assert "certified" not in screen and "facts not reviewed" in screen and user.answer is None


async def test_a_cancelled_question_back_is_not_pending(scripted, script):
    script.pause_before = 6  # only `Done` is left
    async with scripted() as user:
        await user.type("brown spots")
        await user.send("enter")
        await user.sees("Do you see this?")
        await user.press("escape")
        script.go_on.set()
        await user.ask("4")
        assert script.asked[-1] == ("4", None, False)


async def test_a_new_question_replaces_the_one_being_answered(scripted, script):
    script.pause_before = 3
    async with scripted() as user:
        await user.type(QUESTION)
        await user.send("enter")
        await user.sees("Facts found")
        await user.type("brown spots")
        await user.send("enter")
        script.go_on.set()
        assert (await user.finished()).intent == "diagnose"
        assert [turn.answer is None for turn in user.console.query(Turn)] == [True, False]


async def test_keys_that_arrive_in_one_burst_keep_their_order(scripted, script):
    async with scripted() as user:
        for name in ("a", "x", "backspace", "b", "enter", "c"):
            user.app.post_message(events.Key(name, None))
        await user.until(lambda: script.asked)
        assert (script.asked[0][0], user.console.prompt.value) == ("ab", "c")


async def test_one_key_answers_the_question_back(scripted, script):
    async with scripted() as user:
        await user.ask("brown spots")
        await user.send("4")
        await user.finished()
        assert script.asked[-1] == ("no", None, True)
        await user.ask("brown spots")
        await user.click("early blight")
        await user.until(lambda: script.asked[-1][0] == "early blight")
        assert user.app.history.now.questions == ["brown spots"]


async def test_digits_are_text_within_a_question_or_once_the_replies_are_put_away(scripted, script):
    async with scripted() as user:
        await user.ask("brown spots")
        await user.type("about 3 mm")
        assert user.console.prompt.value == "about 3 mm"
        await user.press("ctrl+u", "escape")
        await user.type("2,4-D")
        assert user.console.prompt.value == "2,4-D" and len(script.asked) == 1
        assert "Do you see this?" in await user.settled()


async def test_citations_open_by_click_and_for_earlier_answers_by_key(scripted):
    async with scripted() as user:
        await user.ask(QUESTION)
        await user.click("[2]")
        await user.sees("f2 in farm-")
        await user.press("escape")
        await user.ask("brown spots")
        await user.press("f6", "2")
        await user.sees("f6 in farm-")
        await user.press("escape", "shift+up", "f6")
        await user.sees("f1 in farm-")


async def test_an_earlier_answer_stays_picked_while_a_later_one_ends(scripted, script):
    async with scripted() as user:
        await user.ask(QUESTION)
        script.pause_before = 3
        await user.type("brown spots")
        await user.send("enter")
        await user.press("f5", "shift+up")
        script.go_on.set()
        await user.finished()
        assert "2 kept, 1 dropped" in user.screen


async def test_crop_history_and_theme_survive_a_restart(scripted, script):
    async with scripted() as user:
        await user.press("f3")
        await user.type("aloo")
        await user.press("enter", "f8")
        await user.ask(QUESTION)
        await user.ask("And what causes it?")
    async with scripted() as user:
        assert "Crop: potato" in user.screen and "And what causes it?" in user.screen
        assert user.app.theme == "sunlight"
        await user.type("draft")
        await user.press("up", "up", "up", "down", "down")
        assert user.console.prompt.value == "draft"
        await user.send("up", "up", "enter")
        await user.finished()
        assert script.asked[-1] == (QUESTION, "potato", False)
        await user.press("f3", "up", "enter")
        await user.sees("Crop: not set")


async def test_changing_the_crop_drops_the_question_back(scripted, script):
    async with scripted() as user:
        await user.ask("brown spots")
        await user.press("f4", "down", "f3")
        await user.sees("Crop: tomato")
        await user.ask("1")
        assert script.asked[-1] == ("1", "tomato", False)


async def test_a_question_to_try_is_asked_by_keyboard_and_comes_back_with_a_new_conversation(scripted, script):
    async with scripted() as user:
        await user.send("down", "enter")
        await user.finished()
        assert script.asked[-1][0] == "How do I control late blight in potato?"
        await user.press("ctrl+n")
        await user.sees("Try one")
        await user.press("down")
        await user.type("why")
        await user.until(lambda: user.console.prompt.value == "why")


async def test_a_long_answer_is_read_from_its_top(scripted, monkeypatch):
    monkeypatch.setattr(thread, "MOST_TURNS", 2)
    async with scripted(size=(80, 14)) as user:
        for question in (QUESTION, QUESTION, "brown spots"):
            await user.ask(question)
        assert "brown spots" in user.screen.splitlines()[0] and "PgDn" in user.screen
        await user.press(*["pagedown"] * 4)
        assert "2. Early blight" in await user.settled() and "PgDn" not in user.screen
        assert len(user.console.query(Turn)) == 2


async def test_markup_and_escapes_stay_text(scripted, hostile):
    async def check(user, at_least):
        screen = await user.settled()
        assert screen.count("[b]bold[/b] [@click=app.quit]x[/] [/oops]") >= at_least
        assert "\x1b" not in screen and "\x07" not in screen

    async with scripted(size=(200, 50)) as user:
        await user.paste(f"{hostile}\nsecond line")
        assert user.console.prompt.value.endswith("$primary second line")
        await check(user, 1)
        await user.send("enter")
        await user.finished()
        await user.press("f5")
        await check(user, 12)
        await user.press("f6")
        await check(user, 2)
        await user.press("escape", "f4", "down", "enter", "down")
        await user.sees("Leaf mould on tomato")
        await check(user, 1)


async def test_a_huge_paste_is_refused_and_a_fault_does_not_end_the_app(scripted):
    async with scripted() as user:
        await user.paste("x" * 1_000_000)
        await user.sees("not pasted")
        await user.ask("a fault")
        assert "ZeroDivisionError" in str(user.console.query_one("Turn .fault").content)
        assert await user.ask(QUESTION)


async def test_the_palette_runs_commands_and_every_key_is_in_the_help(scripted):
    async with scripted() as user:
        await user.press("ctrl+p")
        await user.type("facts only")
        await user.until(lambda: "Facts only" in user.screen and "Sunlight" not in user.screen)
        await user.press("enter")
        await user.sees("Crop: not set · facts only")
        bound = {binding.action for binding in user.console.BINDINGS}
        assert all(
            hasattr(user.console, f"action_{action.partition('(')[0]}") for action in bound | {*COMMANDS.values()}
        )
        explained = " ".join(EXPLAINED).replace("Ctrl+", "^")
        assert all(binding.key_display in explained for binding in user.console.BINDINGS if binding.show)


async def test_a_transcript_is_corrected_before_it_is_sent(scripted, script, voice):
    voice.before, voice.after, voice.silence = [Level(0.3)], Heard("what causes late blight"), True
    voice.transcribed.clear()
    async with scripted() as user:
        await user.press("f3", "down", "enter", "f2")
        await user.sees("Working out the words")
        voice.transcribed.set()
        await user.sees("Correct the words")
        assert voice.crops == ["potato"] and not script.asked
        await user.ask(" here")
        assert script.asked[-1][0] == "what causes late blight here"


async def test_escape_discards_a_recording(scripted, voice):
    voice.before, voice.after = [Level(0.3)], Heard("never mind")
    async with scripted() as user:
        await user.press("f2")
        await user.sees("Listening")
        await user.press("escape")
        await user.until(lambda: not user.app.workers)
        assert "never mind" not in await user.settled() and "mic ready" in user.screen


@pytest.mark.parametrize("fault", ["No microphone was found.", "The microphone was unplugged."])
async def test_typing_goes_on_when_voice_fails(scripted, voice, fault):
    async with scripted() as user:
        voice.before, voice.after, voice.silence = [Level(0.3)], VoiceError(fault), True
        voice.reason = fault if fault.startswith("No") else ""
        await user.press("f2")
        await user.sees(fault)
        await user.sees("no mic" if voice.reason else "mic ready")
        assert await user.ask(QUESTION)


async def test_an_answer_is_read_aloud_with_its_cautions_until_escape(scripted, voice):
    async with scripted() as user:
        await user.ask(QUESTION)
        await user.press("f7")
        await user.until(lambda: voice.spoken)
        assert "Do now: Pull up infected plants. Caution: Do not compost them.\n" in voice.spoken[0]
        assert "Not reviewed" in voice.spoken[0]
        await user.press("escape")
        await user.until(voice.hushed.is_set)
        await user.console.run_action("switch('read_aloud')")
        await user.ask("brown spots")
        await user.until(lambda: len(voice.spoken) == 2)
