import errno
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from fieldassist.knowledge.cache import prepare_cache


def test_a_build_that_hangs_on_a_full_disk_is_ended(assistant, tmp_path, monkeypatch):
    snapshot, start, started = assistant.parts.snapshot, subprocess.Popen, []

    def hanging(_, **options):
        started.append(start([sys.executable, "-c", "import time; time.sleep(600)"], **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", hanging)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError) as refusal:
        prepare_cache(tmp_path, snapshot)
    assert refusal.value.errno == errno.ENOSPC and started[0].poll() is not None
