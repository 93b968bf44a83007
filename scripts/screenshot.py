"""Draws docs/screenshot.svg from a real conversation with the starter knowledge."""

import asyncio
import re
import tempfile
from pathlib import Path
from shutil import copytree, ignore_patterns

from fieldassist.app.console import Console
from fieldassist.app.desk import Desk
from fieldassist.app.main import FieldApp
from fieldassist.home import Home

TARGET = Path(__file__).parents[1] / "docs" / "screenshot.svg"
QUESTIONS = ("How do I control early blight?", "brown spots on the lower leaves")


async def draw(home: Home) -> str:
    app = FieldApp(Desk(home))
    app.history.change(crop="tomato", evidence=True)
    async with app.run_test(size=(124, 42)) as pilot:
        console = app.screen
        assert isinstance(console, Console)
        for question in QUESTIONS:
            console.prompt.fill(question)
            await pilot.press("enter")
            await pilot.pause(1)
            while console.thread.latest and console.thread.latest.running:
                await pilot.pause(0.2)
        await pilot.press("shift+up")  # the evidence of the first answer
        await pilot.pause(1)
        return app.export_screenshot()


def main() -> None:
    own = Home.locate()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        left_out = ignore_patterns("models", "journal", "history.*", "settings.*")
        svg = asyncio.run(draw(Home(copytree(own.root, Path(scratch, "home"), ignore=left_out), own.models)))
    # Rich links a web font, and the picture should need no network.
    TARGET.parent.mkdir(exist_ok=True)
    TARGET.write_text(re.sub(r"\s*@font-face \{.*?\}", "", svg, flags=re.DOTALL), encoding="utf-8")


if __name__ == "__main__":
    main()
