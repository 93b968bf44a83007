"""Photos dropped on the app or picked in it."""

import os
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fieldassist.app import viewer
from fieldassist.app.drops import dropped_photos

FORMS = {
    "bare": str,
    "GNOME": lambda path: shlex.quote(str(path)),
    "GLib": lambda path: "'" + str(path).replace("'", "'\\''") + "'",
    "macOS": lambda path: "".join(f"\\{each}" if each in " '[]" else each for each in str(path)),
    "Windows": lambda path: f'"{path}"',
    "PowerShell": lambda path: "& '" + str(path).replace("'", "''") + "'",
    "URI": Path.as_uri,
}


@pytest.mark.parametrize("between", [" ", "\r\n", ""])
@pytest.mark.parametrize("form", FORMS)
def test_what_terminals_paste(leaves, form, between):
    if (os.name == "nt" and form in ("GNOME", "GLib", "macOS")) or (not between and form in ("URI", "PowerShell")):
        pytest.skip("no terminal pastes this")
    pasted = between.join(map(FORMS[form], leaves)) + between
    assert dropped_photos(pasted) == (leaves, "")
    assert dropped_photos(f"what's this 1/2 spot? {pasted} on my tomato") == (
        leaves,
        "what's this 1/2 spot? on my tomato",
    )


def test_names_in_this_folder_and_the_users(leaves, monkeypatch):
    monkeypatch.chdir(leaves[0].parent)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(leaves[0].parents[1]))
    assert dropped_photos("is leaf 1.jpg like ~/my photos/old.webp?") == ([leaves[0], leaves[2]], "is like ?")


def test_a_missing_photo_is_no_question_but_a_word_is():
    assert dropped_photos('"C:\\Users\\Ana\\leaf 1.jpg"') == ([Path("C:\\Users\\Ana\\leaf 1.jpg")], "")
    for question in ("can you read a .png or  leaf.jpg", "2 L/ha, see /etc/notes.text", "x" * 10**6 + ".jpg"):
        assert dropped_photos(question) == ([], question)


@given(st.lists(st.sampled_from([*"'\"\\/~ a\0[%", ".jpg", "file:", "//", "C:\\", "& ", "é" * 300])).map("".join))
def test_any_paste_is_taken(text):
    photos, rest = dropped_photos(text)
    assert len(photos) <= text.count(".jpg") and (photos or rest == text)


def pixels(user):
    return [
        [part.style.color.triplet for part in strip if part.text == "▀"] for strip in user.strips if "▀" in strip.text
    ]


async def test_dropped_photos_wait_for_their_question_and_a_broken_one_is_refused(scripted, leaves):
    (broken := leaves[0].with_name("broken.jpg")).write_bytes(leaves[0].read_bytes()[:300])
    async with scripted() as user:
        await user.press("f5", "tab")  # away from the prompt
        await user.paste(f"'{leaves[0]}' '{broken}' '{leaves[2]}' '{leaves[0]}'")
        await user.sees("Copy it from the phone")
        assert user.console.tray.photos == [leaves[0], leaves[2]] and user.console.prompt.value == ""
        await user.press("escape", "escape")
        await user.type(f'spots on "{leaves[1]}"')  # as the Windows console types a drop
        await user.send("enter")
        answer = await user.finished()
        assert (answer.question, [Path(photo.path) for photo in answer.photos]) == ("spots on", leaves[:2])
        assert user.app.history.now.questions == ["spots on"] and not user.console.tray.display


async def test_the_picker_previews_ticks_and_remembers_its_folder(scripted, leaves):
    async with scripted() as user:
        await user.press("ctrl+o")
        await user.sees("here")
        await user.type(str(leaves[0].parents[1] / "nowhere"))
        await user.press("enter")
        await user.sees("cannot be opened")
        await user.press("ctrl+u")
        await user.type(str(leaves[0].parent))
        await user.press("enter")
        await user.until(lambda: pixels(user) and pixels(user)[0][0].green > 190)
        await user.press("tab", "down", "tab")
        await user.until(lambda: pixels(user) and "✓ old.webp" in user.screen)
        await user.press("enter")
        await user.until(lambda: user.console.tray.photos == [leaves[0], leaves[2]])
        await user.press("ctrl+o")
        await user.sees("José's [b]leaf.PNG")


async def test_the_viewer_shows_what_decided_and_where_it_counted(scripted, leaves, monkeypatch):
    monkeypatch.setattr(viewer, "open_outside", (opened := []).append)
    async with scripted() as user:
        await user.paste(str(leaves[0]))
        await user.send("enter")
        await user.finished()
        await user.send("3")  # the photo stays in view through a reply
        await user.finished()
        await user.press("ctrl+g")
        await user.until(lambda: pixels(user))
        assert pixels(user)[2][2].green > 190 > 100 > pixels(user)[-2][-2].green
        await user.press("space")
        await user.until(lambda: pixels(user) and pixels(user)[-2][-2].green > 190)
        await user.press("enter")
        await user.until(lambda: opened and opened[0].is_file())
        await user.press("escape")
        await user.paste(f"{leaves[2]} how many")
        await user.send("enter")
        await user.sees("where it counted")
        await user.press("ctrl+g")
        await user.sees("■ ripe: 1 marked · ■ unripe: 1 marked")
        await user.until(lambda: pixels(user))
        drawn = [part.style for strip in user.strips for part in strip if part.text == "▀"]
        assert {"#ff00ff", "#00ffff"} <= {half.triplet.hex for cell in drawn for half in (cell.color, cell.bgcolor)}
