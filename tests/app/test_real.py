"""The app on the real assistant."""

import os
import select
import subprocess
import sys
import threading

import pytest

from fieldassist import Assistant
from fieldassist.app.desk import Desk
from fieldassist.app.history import History
from fieldassist.app.turn import Turn

EMERGENCY = "My son drank some of the pesticide"


async def test_a_conversation(opened, home, assistant):
    async with opened(Desk(home, assistant)) as user:
        assert assistant.parts.knowledge.manifest.version in user.screen and "not reviewed" in user.screen
        answer = await user.ask("How do I control late blight in potato?")
        assert answer.status == "answered" and "Late blight on potato" in user.screen
        assert any(path.entropy_gain is not None for path in answer.paths)
        await user.press("f5")
        await user.sees(f"{sum(path.kept for path in answer.paths)} kept")
        await user.press("f5", "f6")
        await user.sees(answer.facts[0].id)
        await user.press("escape")
        await user.console.run_action("switch('facts_only')")
        assert (await user.ask("How does it spread?")).candidates[0].name == "late blight"

        asked = await user.ask("How do I control rust in wheat?")
        assert asked.status == "clarify"
        await user.send("2")
        assert (await user.finished()).candidates[0].name == asked.options[1]

        assert await user.ask("blight " * 600) is None
        assert "longer than" in str(user.console.query(Turn).last().query_one(".fault").content)


async def test_a_photo_is_diagnosed_saved_and_shown(opened, home, assistant, data):
    photo = min((data / "photos" / "plantdoc" / "train" / "squash_powdery_mildew_leaf").iterdir())
    async with opened(Desk(home, assistant)) as user:
        await user.console.run_action("switch('facts_only')")
        await user.paste(f"'{photo}' ")
        await user.send("enter")
        assert "mildew" in (await user.finished()).candidates[0].name
        await user.press("ctrl+s")
        await user.type("North")
        await user.press("enter")
        await user.sees("Saved as entry 1")
        await user.press("ctrl+g")
        await user.sees("spoke most for")
    assert user.desk.journal.photo(user.desk.journal.entry(1).record.photos[0]) == photo.read_bytes()


async def test_emergency_advice_needs_no_pack_or_snapshot(opened, empty_home):
    async with opened(Desk(empty_home)) as user:
        assert "not set up" in user.screen and "not ready" in user.screen
        await user.press("f2", "f3", "f4", "f5", "f5", "f6", "f7")
        assert await user.ask("How do I control late blight in potato?") is None
        await user.ask(EMERGENCY)
        assert "Call your local emergency number now" in user.screen


async def test_input_is_taken_while_the_models_load_and_an_emergency_does_not_wait(opened, small):
    loaded = threading.Event()

    class Slow(Assistant):
        def refresh(self):
            assert loaded.wait(120)

    async with opened(Desk(small, Slow(small)), ready=False) as user:
        await user.console.run_action("switch('facts_only')")
        for _ in range(8):  # more than the threads that two cores are given
            await user.type("What are the symptoms of late blight on potato?")
            await user.send("enter")
        assert (await user.ask(EMERGENCY)).intent == "exposure"
        assert "loading" in user.screen
        await user.type("What are the symptoms of late blight on potato?")
        await user.send("enter")
        loaded.set()
        assert "blotches" in (await user.finished()).answer


def test_the_app_starts_without_importing_the_core():
    code = "import sys, fieldassist.cli.main, fieldassist.app.main; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"numpy", "kuzu", "tokenizers", "httpx", "typer", "PIL", "sqlite3", "fieldassist.journal"}
    assert "textual.app" in modules and not heavy & set(modules)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_the_bare_command_runs_in_a_terminal_whatever_becomes_of_stderr(empty_home):
    """sounddevice shuts stderr while it looks for a microphone."""
    master, slave = os.openpty()
    command, size = [sys.executable, "-m", "fieldassist"], {"COLUMNS": "80", "LINES": "24"}
    app = subprocess.Popen(command, stdin=slave, stdout=slave, stderr=subprocess.DEVNULL, env=os.environ | size)
    try:
        for keys, awaited in (("", b"describe what"), (f"{EMERGENCY}\r", b"poisoning. Call"), ("\x11", b"\x1b[?1049l")):
            os.write(master, keys.encode())
            output = b""
            while awaited not in output:
                assert select.select([master], [], [], 60)[0], output
                output += os.read(master, 2**16)
        assert app.wait(60) == 0
    finally:
        app.kill()
        os.close(master)
        os.close(slave)
    assert History(empty_home).now.questions == [EMERGENCY]


def test_without_a_terminal_it_says_what_to_use(cli):
    done = cli()
    assert (done.returncode, done.stdout) == (1, "") and "needs a terminal" in done.stderr
