"""Whole screens, as text. After a wanted change: pytest tests/app --snapshot-update, and read the diff."""

import re

import pytest
from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode
from textual.color import Color

from fieldassist.voice import Correction, Heard, Level, Partial

QUESTION = "How do I control late blight?"


class ScreenFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


@pytest.fixture
def shows(snapshot):
    async def compare(user, name):
        # A version's hash follows the encoder's weights.
        screen = re.sub(r"farm-[0-9a-f]{8}", "farm-00000000", await user.settled())
        assert screen == snapshot(name=name, extension_class=ScreenFile)

    return compare


async def test_asking(scripted, script, shows):
    async with scripted() as user:
        await shows(user, "first")
        await user.type("How do I control late bl")
        await shows(user, "completing")
        script.pause_before = 3
        await user.send("tab", "enter")
        await user.sees("Facts found")
        await shows(user, "streaming")
        script.go_on.set()
        await user.finished()
        await shows(user, "answered")
        await user.press("f5")
        await shows(user, "evidence")
        await user.press("f6", "down")
        await shows(user, "sources")


@pytest.mark.parametrize("size", [(80, 24), (132, 36)], ids=["small", "large"])
async def test_diagnosis(scripted, shows, size):
    async with scripted(size=size) as user:
        await user.ask("brown spots on the leaves")
        if size[0] > 80:
            await user.press("f5")
        await shows(user, "ranked")


async def test_looking_around(scripted, shows):
    async with scripted() as user:
        await user.press("f1")
        await shows(user, "help")
        await user.press("escape", "f3")
        await user.type("po")
        await shows(user, "crop")
        await user.press("escape", "f4")
        await user.sees("Enter lists them")
        await shows(user, "crops")
        await user.press("enter", "down")
        await user.sees("Late blight on potato")
        await shows(user, "problem")
        await user.press("f4", "ctrl+p")
        await user.sees("Add a photo")
        await shows(user, "palette")


async def test_voice(scripted, voice, shows):
    voice.before = [Level(0.6), Partial("what causes late")]
    voice.after = Heard("what causes late blight", (Correction("late plight", "late blight"),))
    async with scripted() as user:
        await user.press("f2")
        await user.sees("what causes late")
        await shows(user, "listening")
        await user.press("f2")
        await user.sees("I heard")
        await user.sees("mic ready")
        await shows(user, "heard")


async def test_photos(scripted, leaves, shows):
    async with scripted() as user:
        await user.paste(" ".join(f'"{path}"' for path in leaves[:2]))
        await user.until(lambda: user.screen.count("▀" * 13) == 10)
        await shows(user, "dropped")
        await user.send("enter")
        await user.finished()
        await shows(user, "answered")
        await user.press("ctrl+g")
        await user.sees("▀" * 50)
        await shows(user, "decided")


async def test_tank(scripted, shows):
    async with scripted() as user:
        await user.press("ctrl+k")
        await user.fill("Fictol", "tomato", None, "15 L", "0.42 ha", "300 L/ha")
        await user.press("enter")
        await user.sees("Which rate")
        await shows(user, "asking")
        await user.press("down", "enter")
        await user.sees("Each full tank")
        await shows(user, "mix")


async def test_journal(scripted, shows):
    async with scripted() as user:
        await user.press("f9", "f2")
        for day, warned in (("2025-03-01 09:00", False), ("2025-03-04 09:00", True)):
            await user.fill(*[] if warned else ["North", day], "Fictol", "tomato")
            if warned:
                await user.press("shift+tab", "shift+tab")
                await user.type(day)
            await user.press("enter")
            await user.sees("Not saved yet")
            if warned:
                await shows(user, "warned")
            await user.press(*["down"] * warned, "enter")
            await user.sees(f"{1 + warned}. Spray")
            await user.press(*["f2"] * (not warned))
        await shows(user, "entries")


def _luminance(colour):
    channels = Color.from_rich_color(colour).normalized
    red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue


async def test_all_text_has_a_contrast_of_seven_in_sunlight(scripted):
    async def check(user):
        await user.settled()
        written = [segment for strip in user.strips for segment in strip if re.search(r"\w", segment.text)]
        assert len(written) > 3
        for text, style, _ in written:
            dark, light = sorted(map(_luminance, (style.color, style.bgcolor)))
            assert (light + 0.05) / (dark + 0.05) >= 7 and not style.dim, (text, style)

    async with scripted() as user:
        await user.press("f8", "down")
        await check(user)
        await user.ask(QUESTION)
        await user.ask("brown spots")
        await user.type("late bl")
        await user.press("f5")
        await check(user)
        for key in ("f1", "f3", "f4", "f6", "ctrl+p", "ctrl+s", "ctrl+k", "ctrl+o", "f9"):
            await user.press(key)
            await check(user)
            await user.press("escape")
