"""New knowledge arrives while the app is open."""

import threading

import pytest

from fieldassist import sync as updates
from fieldassist.app import status
from fieldassist.app.desk import Desk
from fieldassist.app.history import History
from fieldassist.cli import publishing
from fieldassist.cli.sync import trust
from fieldassist.sync import Refused, SyncResult, Unreachable

QUESTION = "How do I control late blight?"


@pytest.fixture
def source(small, monkeypatch, tmp_path):
    """Sets a source, and takes what `sync` should do."""
    small.settings_file.write_text(f"source = '{tmp_path / 'published'}'", encoding="utf-8")
    return lambda behaviour: monkeypatch.setattr(updates, "sync", lambda home: behaviour())


async def test_it_switches_between_two_answers_and_shows_what_is_new(scripted, script, source, revise):
    link_up, installed = threading.Event(), []

    def fetch():
        assert link_up.wait(120)
        installed.append(revise().manifest.version)
        return SyncResult(True, installed[0], ["Added for [late blight]: Stop overhead watering."])

    source(fetch)
    script.pause_before = 4
    async with scripted(ready=False, size=(80, 30)) as user:
        await user.sees("CPU")
        old = user.console.status.catalogue.status.version
        await user.type(QUESTION)
        await user.send("enter")
        await user.sees("Do now")
        link_up.set()
        await user.sees("synced")
        assert old in await user.settled() and "What is new" not in user.screen
        script.go_on.set()
        assert (await user.finished()).snapshot == old
        await user.sees(f"What is new in {installed[0]}")
        await user.sees("Added for [late blight]: Stop overhead watering.")
        await user.sees("Earlier answers came from the old knowledge")
        assert (await user.ask(QUESTION)).snapshot == installed[0] != old
        assert len(user.console.query(".news")) == 1


async def test_a_published_release_arrives_through_the_real_sync(opened, small, revise, tmp_path):
    old = small.current()
    revised, folder, key = revise(), tmp_path / "published", tmp_path / "it.key"
    small.make_current(old)
    small.snapshot_file(revised.manifest.id).unlink()
    publishing.keygen(key)
    publishing.publish(revised.path, key, folder)
    trust(tmp_path / "it.key.pub")
    small.settings_file.write_text(f"source = '{folder}'", encoding="utf-8")
    history = History(small)
    history.change(facts_only=True)
    history.save()
    async with opened(Desk(small), size=(100, 40)) as user:
        await user.sees(f"What is new in {revised.manifest.version}")
        assert "synced" in user.screen and len(user.console.query(".news Hanging")) > 0
        answer = await user.ask("How do I control late blight in potato?")
        assert answer.snapshot == revised.manifest.version and "Stop overhead watering." in answer.answer


async def test_being_offline_is_quiet_unless_an_update_was_asked_for(scripted, source):
    def fetch():
        raise Unreachable("There is no [link].")

    source(fetch)
    async with scripted() as user:
        assert "offline" in user.screen and "link" not in user.screen
        await user.console.run_action("update")
        await user.sees("There is no [link].")


async def test_a_refused_update_is_reported_once_and_answers_go_on(scripted, source, monkeypatch):
    tries = []

    def fetch():
        tries.append(True)
        raise Refused("tampered", "a file has the wrong hash.")

    source(fetch)
    monkeypatch.setattr(status, "SYNC_EVERY_S", 0.2)
    async with scripted(ready=False) as user:
        await user.until(lambda: len(tries) >= 3)
        await user.sees("update failed")
        assert await user.ask(QUESTION)
        assert ["tampered" in str(fault.content) for fault in user.console.query(".fault")] == [True]


async def test_a_ban_from_a_scheduled_sync_reaches_the_open_browser(scripted, small, monkeypatch):
    monkeypatch.setattr(status, "LOOK_EVERY_S", 0.2)
    async with scripted() as user:
        await user.press("f4", "enter", "down")
        await user.sees("Spray mancozeb")
        small.make_current(small.current().model_copy(update={"banned_actives": ["mancozeb"]}))
        await user.sees("they name a banned")
        assert "Spray mancozeb" not in user.screen
        await user.press("f4")
        await user.sees("Now banned: mancozeb.")
