"""Rule 6: answering opens no socket. The kernel watches, so native libraries count too."""

import platform
import signal
import subprocess
import sys

import pytest

SOCKET_CALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine())
pytestmark = pytest.mark.skipif(sys.platform != "linux" or not SOCKET_CALL, reason="needs Linux's seccomp")

# A seccomp filter that kills the whole process at socket(2), from whichever thread or child.
GUARD = f"""
import ctypes, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, {SOCKET_CALL}), (0x06, 0, 0, 0x80000000), (0x06, 0, 0, 0x7FFF0000)]
program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(program)), 0, 0) == 0
"""


def guarded(code):
    return subprocess.run([sys.executable, "-c", GUARD + code], capture_output=True, text=True, check=False)


def test_the_guard_catches_a_native_socket():
    assert guarded("libc.socket(2, 1, 0)").returncode == -signal.SIGSYS


def test_answering_opens_no_socket_and_imports_no_torch(home):
    done = guarded(
        "import atexit; atexit.register(lambda: print({'torch', 'transformers'} & set(sys.modules)))\n"
        "from fieldassist.cli.main import main\n"
        "sys.argv[1:] = ['ask', 'How do I control late blight in potato?']; main()"
    )
    assert done.returncode == 0, done.stderr
    assert "Do now" in done.stdout
    assert done.stdout.endswith("set()\n")
