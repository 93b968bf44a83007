"""Makes an install folder, then installs and upgrades from it in a network namespace with no network. Linux.

    python scripts/prove_offline_install.py

It publishes the pack and snapshot of the home that is set up, and changes nothing there.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from fieldassist.files import sha256_of
from fieldassist.home import Home

OFFLINE = ("unshare", "--map-root-user", "--net")
PYTHON = Path(sys.base_prefix, "bin", "python3")  # bare, as on a new laptop


def it(*words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "fieldassist", *words], check=True)


def offline(user: Path, *command: str | Path) -> str:
    variables = {"HOME": str(user), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    return subprocess.run([*OFFLINE, *command], env=variables, check=True, stdout=subprocess.PIPE, text=True).stdout


def hashes(folder: Path) -> dict[Path, str]:
    return {path: sha256_of(path) for path in folder.rglob("*") if path.is_file()}


def main(work: Path) -> None:
    home, key, published, usb = Home.locate(), work / "it.key", work / "published", work / "USB stick"
    (settings := work / "settings.toml").write_text('country = "Kenya"\nemergency_number = "999"\n')
    it("snapshot", "keygen", key)
    snapshot = home.snapshot_file(home.current().snapshot)
    it("snapshot", "publish", snapshot, "--key", key, "--to", published, "--with-models")
    it("bundle", usb, "--from", published, "--trust", f"{key}.pub", "--settings", settings, "--system=linux")
    size = sum(path.stat().st_size for path in usb.rglob("*"))
    print(f"The folder: {size / 1e6:.0f} MB, {len(list(usb.glob('wheels/*')))} wheels.")

    (user := work / "José Núñez").mkdir()
    assert not offline(user, "cat", "/proc/net/route").splitlines()[1:], "the namespace has a route"
    start = time.perf_counter()
    print(offline(user, PYTHON, usb / "install.py"), f"Installed in {time.perf_counter() - start:.0f} s.", sep="")
    app, data = user / ".local/bin/fieldassist", user / ".local/share/fieldassist"
    print(offline(user, app.resolve().with_name("pip"), "check"), end="")
    offline(user, app.resolve().with_name("python"), "-c", "import soundfile, soxr, vosk")
    answer = json.loads(offline(user, app, "ask", "--json", "How do I control late blight in potato?"))
    assert answer["status"] == "answered" and "filter" in answer["timings_ms"]
    assert "999" in offline(user, app, "ask", "My son swallowed pesticide")
    print(f"Answered with the decoder, from {answer['snapshot']}.")

    (data / "notes.sqlite").write_bytes(b"the user's own")
    before, first = hashes(data), app.resolve()
    with (usb / "requirements.txt").open("a") as requirements:
        requirements.write("# any other list of wheels is another version to the installer\n")
    print(offline(user, PYTHON, usb / "install.py"), end="")
    assert app.resolve() != first and hashes(data) == before
    assert json.loads(offline(user, app, "doctor", "--json"))["ok"]
    print(f"Upgraded; all {len(before)} files of the home are as they were.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
