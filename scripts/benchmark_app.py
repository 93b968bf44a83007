"""Times the real app in a pseudo-terminal of 80 by 24: its start, and its keys while it works. Not for Windows."""

import argparse
import atexit
import itertools
import os
import select
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from shutil import copytree, ignore_patterns

import numpy as np
from figures import row
from PIL import Image

from fieldassist.home import Home

assert sys.platform != "win32", __doc__
import termios  # noqa: E402

QUESTION = "How do I control late blight in potato?\r"
PROBES = "αβγδεζηθικλμνξπρστυφχψω"  # letters that the app shows nowhere else
PATIENCE_S = 30


class Terminal:
    def __init__(self, environment: dict[str, str]) -> None:
        self._master, slave = os.openpty()
        termios.tcsetwinsize(slave, (24, 80))
        self.process = subprocess.Popen(
            [sys.executable, "-m", "fieldassist"], stdin=slave, stdout=slave, stderr=slave, env=environment
        )
        atexit.register(self.process.kill)
        self._slave, self._output, self._probes = slave, b"", itertools.cycle(PROBES)

    def send(self, keys: str) -> None:
        os.write(self._master, keys.encode())

    def read(self, seconds: float) -> None:
        if select.select([self._master], [], [], seconds)[0]:
            self._output += os.read(self._master, 2**16)

    def idle(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self.read(left)

    def wait_for(self, text: str, keys: str = "") -> float:
        """Seconds from sending the keys until the text is drawn."""
        start, seen = time.perf_counter(), len(self._output)
        self.send(keys)
        while text.encode() not in self._output[seen:]:
            assert time.perf_counter() - start < PATIENCE_S, f"{text} never appeared"
            self.read(1)
        return time.perf_counter() - start

    def key(self) -> float:
        probe = next(self._probes)
        return self.wait_for(probe, f"\x7f{probe}")

    def keys_until(self, text: str) -> list[float]:
        delays, seen = [], len(self._output)
        while text.encode() not in self._output[seen:]:
            delays.append(self.key())
            time.sleep(0.1)
        self.send("\x7f")
        return delays

    def quit(self) -> float:
        start = time.perf_counter()
        self.send("\x11")
        while self.process.poll() is None:
            self.read(0.01)
        os.close(self._master)
        os.close(self._slave)
        assert self.process.returncode == 0, self._output[-2000:]
        return time.perf_counter() - start


def one_run(environment: dict[str, str], photo: Path, start_only: bool) -> dict[str, list[float]]:
    start, terminal = time.perf_counter(), Terminal(environment)
    terminal.wait_for("describe what you see")
    terminal.key()
    figures = {"Start until a typed letter is shown": [time.perf_counter() - start]}
    if start_only:
        return figures | {"Ctrl+Q until exit, while the models load": [terminal.quit()]}
    figures["A key while the models load"] = terminal.keys_until("PU")  # CPU or GPU, in the status line
    figures["Start until the models are loaded"] = [time.perf_counter() - start]
    for name, keys, drawn in (
        ("F9 until the journal is shown, the first time", "\x1b[20~", "Nothing is saved yet"),
        ("A dropped 12-megapixel JPEG until its preview", f"\x1b[200~{photo}\x1b[201~", "▀"),
    ):
        figures[name] = [terminal.wait_for(drawn, keys)]
        terminal.send("\x1b")
        terminal.idle(0.5)
    terminal.wait_for("Facts found", QUESTION)
    figures["A key during an answer"] = terminal.keys_until("PgDn")
    terminal.idle(1)
    terminal.wait_for("Facts found", "\x0e" + QUESTION)
    figures["Esc until the answer is cancelled"] = [terminal.wait_for("Cancelled", "\x1b")]
    figures["Ctrl+Q until exit, with the model still at work"] = [terminal.quit()]
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=8)
    parser.add_argument("--start-only", action="store_true")
    home, options = Home.locate(), parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:  # the questions stay out of the user's history
        left_out = ignore_patterns("models", "journal", "history.*", "settings.*")
        copy, photo = copytree(home.root, Path(scratch, "home"), ignore=left_out), Path(scratch, "leaf.jpg")
        Image.effect_noise((4000, 3000), 20).convert("RGB").save(photo)
        environment = os.environ | {"FIELDASSIST_HOME": str(copy), "FIELDASSIST_MODELS": str(home.models)}
        one_run(environment, photo, start_only=True)  # warms the disk's cache
        results = [one_run(environment, photo, options.start_only) for _ in range(options.runs)]
    row("Milliseconds", "Median", "Worst", "Samples")
    for name in results[0]:
        times = 1000 * np.concatenate([result[name] for result in results])
        row(name, f"{np.median(times):.0f}", f"{times.max():.0f}", len(times))


if __name__ == "__main__":
    main()
