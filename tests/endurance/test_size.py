"""Long runs, and runs of very many threads and processes."""
import re
import subprocess
import time
from pathlib import Path

import pytest

from harness import STRATA, report_json, run, strata

COMMANDS = ["record", "count", "heap"]
RING_BYTES = 4 << 20  # its pages become resident on its first round


def resident_bytes(pid, kind):
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"Rss{kind}:\s*(\d+)", status)[1]) * 1024


def memory_of_both(recorder):
    """What the recorder and its program hold apart, and what they share."""
    both = recorder, int(Path(f"/proc/{recorder}/task/{recorder}/children").read_text())
    return {"own": sum(resident_bytes(pid, "Anon") for pid in both),
            "shared": max(resident_bytes(pid, "Shmem") for pid in both)}


def test_ten_minutes_at_flat_memory(crowd, tmp_path):
    options = {"record": ["-F", "10000"], "count": [], "heap": []}
    runs = {command: subprocess.Popen([STRATA, command, *options[command], "-q", "-o", command,
                                       "--", crowd, "steady", "610"], cwd=tmp_path)
            for command in COMMANDS}
    time.sleep(60)
    early = {command: memory_of_both(each.pid) for command, each in runs.items()}
    time.sleep(540)
    late = {command: memory_of_both(each.pid) for command, each in runs.items()}
    assert [each.wait() for each in runs.values()] == [0, 0, 0]
    print(f"bytes after one minute: {early}; after ten: {late}")
    for command in COMMANDS:
        assert late[command]["own"] < early[command]["own"] + 2e6, command
        assert late[command]["shared"] < early[command]["shared"] + RING_BYTES, command
    assert report_json(tmp_path / "record")["quality"]["samples"] > 100_000


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("kind, count", [("threads", 2000), ("processes", 5000)])
def test_a_crowd(crowd, tmp_path, command, kind, count):
    profile = tmp_path / "out.strata"
    result = strata(command, "-o", profile, "--", crowd, kind, count, timeout=900)
    assert result.stdout == run(crowd, kind, count).stdout
    report = report_json(profile, *(["--metric", "allocations"] if command == "heap" else []))
    work = next(row for row in report["functions"] if row["name"] == "work")
    assert report["quality"]["lost"] == 0
    if command == "record":
        assert work["inclusive"] > report["total"] / 4
    else:
        assert work["calls" if command == "count" else "self"] == count
