"""strata may be root while its target is not, so nothing that the target holds can harm it."""
import json
import os
import resource
import subprocess
from pathlib import Path

import pytest

import targets
from engines import need
from harness import PROGRAMS, STRATA, SYSTEM_PYTHON, compile_program, folded, share, strata
from pythons import find_pythons
from recording import wait_until
from targets import has_frames, running

pytestmark = targets.needs_attach
HOSTILE = (PROGRAMS / "attach/hostile.py").read_text()


def stacks_of(trick, prefix=()):
    """The target's one thread, as a strata sees it that would be ended if it were greedy."""
    if not (pythons := find_pythons("3.11")):
        pytest.skip("no Python 3.11 here; ./dev pythons installs it")
    with running(*prefix, pythons[-1], "-Sc", HOSTILE, trick) as target:
        with subprocess.Popen([*prefix, STRATA, "stacks", "--json", str(target.pid)],
                              stdout=subprocess.PIPE) as looker:
            resource.prlimit(looker.pid, resource.RLIMIT_CPU, (30, 30))
            output = looker.stdout.read()
            _, status, usage = os.wait4(looker.pid, 0)
    assert status == 0
    assert usage.ru_maxrss << 10 < 400 << 20
    return json.loads(output)["threads"][0]


def test_lists_that_would_take_hours_to_follow():
    thread = stacks_of("endless_lists")
    assert has_frames(thread, "_start", "Py_RunMain")
    assert "Python frames could not be read" in thread["caveat"]


def test_libraries_that_claim_gigabytes():
    """Only a strata that cannot open the files rebuilds them from memory."""
    thread = stacks_of("huge_libraries", targets.UNPRIVILEGED)
    assert has_frames(thread, "huge_libraries", "ready_and_waiting")


def test_code_objects_that_share_a_huge_line_table():
    thread = stacks_of("shared_line_table")
    assert has_frames(thread, "<module>", "shared_line_table")
    assert "Python frames could not be read" in thread["caveat"]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start another user's process")
def test_a_file_that_the_target_may_not_read_is_not_read_for_it(tmp_path):
    """A checksum shows in that an edit is noticed."""
    files = [tmp_path / "public.py", tmp_path / "secret.py"]
    for file, mode in zip(files, (0o644, 0o600)):
        file.write_text("before\n")
        file.chmod(mode)
    with running(SYSTEM_PYTHON, "-Sc", HOSTILE, "named_files", *files, user=65534, group=65534,
                 cwd="/") as target:
        strata("record", "-qo", tmp_path / "p", "--engine", "ptrace", "-p", target.pid,
               "--duration", 1)
    for file in files:
        file.write_text("after\n")
        os.utime(file, (0, 0))
    assert "changed" in strata("annotate", tmp_path / "p", "claim0").stderr
    assert "changed" not in strata("annotate", tmp_path / "p", "claim1").stderr


def test_a_library_that_is_emptied_before_its_samples_are_walked(tmp_path):
    need("perf")
    program = compile_program("attach/emptied.c", tmp_path / "emptied")
    library = compile_program("attach/emptied.c", tmp_path / "plugin.so", "-shared", "-fPIC")
    with running(STRATA, "record", "-qo", tmp_path / "p", "--engine", "perf", "--", program,
                 library) as recorder:
        wait_until(lambda: str(library) in Path(f"/proc/{recorder.pid}/maps").read_text())
        recorder.stdin.close()
        assert recorder.wait(60) == 0
    assert share(folded(tmp_path / "p"), "main", "spin") > 0.2
