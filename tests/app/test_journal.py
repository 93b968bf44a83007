"""The journal and the tank calculator, by keyboard."""

import json

from fieldassist.journal import Journal, Query

QUESTION = "How do I control late blight?"


async def test_saving_an_answer_with_the_photo_that_led_to_it(scripted, small, leaves):
    async with scripted() as user:
        await user.press("ctrl+s")
        await user.sees("no finished answer")
        await user.paste(str(leaves[0]))
        await user.ask("spots")
        await user.send("3")
        await user.finished()
        await user.press("ctrl+s", "enter")
        await user.sees("Name the field")
        await user.fill("North", "hi", "by the gate")
        await user.press("enter")
        await user.sees("Saved as entry 1, on North")
        await user.press("ctrl+s", "enter")  # the field is remembered
        await user.sees("Saved as entry 2, on North")
        content = leaves[0].read_bytes()
        leaves[0].unlink()
        await user.press("f9")
        await user.sees("2. Observation")
        await user.press("ctrl+g")
        await user.sees("▀" * 50)
    seen = Journal(small).entry(1).record
    assert (seen.severity, seen.note, seen.answer.question) == ("high", "by the gate", "spots / yes")
    assert seen.answer.snapshot.startswith("farm-") and Journal(small).photo(seen.photos[0]) == content


async def test_a_save_that_fails_keeps_what_was_typed_and_answers_go_on(scripted, small):
    (blocked := small.root / "journal").write_text("in the way")
    async with scripted() as user:
        assert (await user.ask("quinoa borer")).status == "unknown"
        await user.press("ctrl+s")
        await user.fill("North", None, "a long note")
        await user.press("enter")
        await user.until(lambda: user.app.screen.query(".fault"))
        blocked.unlink()
        await user.press("enter")
        await user.sees("Saved as entry 1")
    assert Journal(small).entry(1).record.note == "a long note"


async def test_unanswered_and_wrong_answers_reach_it_only_when_exported(scripted, small, tmp_path):
    async with scripted() as user:
        await user.ask("quinoa borer")
        await user.until(lambda: Journal(small).search(Query(kinds=["unanswered"])))
        await user.ask(QUESTION)
        await user.press("ctrl+r")
        await user.type("too vague")
        await user.press("enter")
        await user.sees("Marked as wrong")
        await user.press("f9")
        await user.sees("Nothing is saved yet")
        await user.press("f5")
        await user.type(str(tmp_path))
        await user.press("down", "enter")
        await user.sees("Wrote")
    (report,) = tmp_path.glob("feedback-*.json")
    sent = [(item["kind"], item["question"], item["note"]) for item in json.loads(report.read_bytes())["items"]]
    assert sent == [("unanswered", "quinoa borer", ""), ("wrong", QUESTION, "too vague")]


async def test_searching_correcting_and_striking_out(scripted, small, hostile):
    journal = Journal(small)
    journal.observe("North", note="rust")
    journal.observe(hostile, note=hostile, problem=hostile)
    async with scripted() as user:
        await user.press("f9")
        await user.sees("Note      [b]bold[/b] [@click=app.quit]x[/]")
        await user.type("rus")
        await user.sees("1. Observation")
        await user.press("enter")
        await user.type("South")
        await user.press("enter")
        await user.sees('Field was "North"')
        await user.press("f8", "enter")
        await user.sees("Nothing fits")
        await user.press("shift+tab")
        await user.sees("1. Observation (struck out)")
    assert [(entry.record.field, entry.record.struck) for entry in journal.history(1)] == [
        ("South", True),
        ("South", False),
        ("North", False),
    ]


async def test_a_second_enter_does_not_pass_a_warning(scripted, small):
    async with scripted() as user:
        await user.press("f9", "f2")
        await user.fill("North", None, "Fictol", "tomato", None, "5 L/ha")
        await user.press("enter")
        await user.sees("over the label's rate")
        assert "Only under cover" in " ".join(user.screen.replace("│", " ").split())
        await user.press("enter")
        await user.sees("before anything is saved")
        assert Journal(small).search() == []
        await user.press("enter")
        await user.sees("over the label's rate")
        await user.press("down", "enter")
        await user.sees("1. Spray")
        await user.press("tab")
        await user.sees("Enter lists its entries")
        assert "enter: from" in user.screen and "pick: from" in user.screen


async def test_the_calculator_assumes_nothing_and_shows_no_stale_mix(scripted):
    async with scripted() as user:
        await user.press("ctrl+k")
        await user.fill(None, None, None, "4 gal", None, None, "2 ml/L")
        await user.press("enter")
        await user.sees("imperial")
        await user.press("enter", "enter")
        assert "They differ" in await user.settled()
        await user.press("down", "enter")
        await user.sees("30.28 ml")
        await user.type("5")
        await user.until(lambda: "30.28 ml" not in user.screen)


async def test_a_typed_figure_does_not_pick_a_reply(scripted, script):
    async with scripted() as user:
        await user.ask("how much for my knapsack")
        assert "• 1 L/ha  • 2 L/ha" in user.screen
        await user.ask("1.5 L/ha")
        assert script.asked[-1][0] == "1.5 L/ha"
