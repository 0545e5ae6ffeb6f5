"""SIGKILL at random moments, and a disk that fills."""
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import STRATA, SYSTEM_PYTHON, run, strata

COMMANDS = ["record", "count", "heap"]
# Threads and children, for a second or so.
JOB = """
import json, subprocess, threading
def work():
    for n in range(10):
        json.loads(json.dumps(list(range(20000))))
        subprocess.run(["true"])
threads = [threading.Thread(target=work) for _ in range(3)]
[thread.start() for thread in threads]
[thread.join() for thread in threads]
print("done")
"""


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("victim", ["recorder", "program"])
def test_sigkill_at_random_moments(tmp_path, command, victim):
    moments = random.Random(1)
    profile = tmp_path / "out.strata"
    words = [STRATA, command, "-q", "-o", profile, "--", SYSTEM_PYTHON, "-c", JOB]
    started = time.monotonic()
    run(*words)
    length = time.monotonic() - started
    for _ in range(20):
        profile.unlink(missing_ok=True)
        recorder = subprocess.Popen(words, stdout=subprocess.PIPE, text=True)
        time.sleep(moments.uniform(0, length))
        children = Path(f"/proc/{recorder.pid}/task/{recorder.pid}/children").read_text().split()
        if victim == "recorder":
            recorder.kill()
        elif children:
            os.kill(int(children[0]), signal.SIGKILL)
        output = recorder.communicate(timeout=120)[0]
        assert recorder.returncode in (0, -signal.SIGKILL)
        report = strata("report", profile, status=None)
        if victim == "program":
            assert report.returncode == 0, report.stderr
        else:
            assert output == "done\n" or not children
            assert report.returncode == 0 or report.stderr.count("\n") == 1


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk(tmp_path, command):
    namespace = ["unshare", "--user", "--map-root-user", "--mount"]
    if run(*namespace, "true", status=None).returncode != 0:
        pytest.skip("this user may not make a mount namespace")
    script = 'mount -t tmpfs -o size=4k none "$0" && "$@"'
    result = run(*namespace, "sh", "-c", script, tmp_path, STRATA, command, "-o",
                 tmp_path / "out.strata", "--", SYSTEM_PYTHON, "-c", JOB, status=125)
    assert result.stdout == "done\n"
    assert "No space left" in result.stderr
