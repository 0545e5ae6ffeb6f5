"""strata heap --access beside DHAT, and --check beside memcheck, from the command to its report."""
import shutil
import subprocess
from pathlib import Path

from bench_count import CPP_WORK, PYTHON_WORK, SQL_WORK
from measure import (PYTHON, ROOT, STRATA, Command, median_seconds, show, skip, time_in_turns,
                     time_once)

VALGRIND = ["valgrind", "--trace-children=yes"]
# Only so does valgrind see Python's objects, as strata does.
OBJECTS_FROM_MALLOC = ["env", "PYTHONMALLOC=malloc"]
PEERS = {"--check": "memcheck", "--access": "dhat"}
WORKLOADS: dict[str, Command] = {
    "sqlite3": ["sqlite3", ":memory:", ".read work.sql"],
    "Python": [PYTHON, "work.py"],
    "import numpy": [PYTHON, "-c", "import numpy"],
    "xz": ["xz", "-kf", "work.bin"],
    "g++": ["g++", "-O2", "-c", "work.cpp"],
    "C++ that only allocates": ["./allocator_load", "200000", "0"],
}


def compare(name: str, command: Command, folder: Path) -> None:
    ours: dict[str, Command] = {
        mode: [STRATA, "heap", mode, "-o", "heap.strata", "--", *command] for mode in PEERS}
    timings = time_in_turns({"plain": command, **ours}, folder, 1)
    for mode, peer in PEERS.items():
        seconds = median_seconds(timings[mode])
        theirs = time_once([*OBJECTS_FROM_MALLOC, *VALGRIND, f"--tool={peer}", *command], folder)
        show(f"{name}: {mode} as fast as {peer} ({seconds:.2f} s, {theirs.seconds:.1f} s)",
             theirs.seconds / seconds, "times", at_least=4)
        show(f"{name}: {mode} as long as a plain run", seconds / median_seconds(timings["plain"]),
             "times")


def run(folder: Path) -> None:
    if not shutil.which("valgrind"):
        skip("access", "valgrind is not installed")
        return
    for name, text in (("work.py", PYTHON_WORK), ("work.sql", SQL_WORK), ("work.cpp", CPP_WORK)):
        (folder / name).write_text(text)
    (folder / "work.bin").write_bytes(Path(PYTHON).read_bytes()[:1_000_000])
    subprocess.run(["g++", "-O2", "-g", ROOT / "bench/programs/allocator_load.cpp", "-o",
                    folder / "allocator_load"], check=True)
    for name, command in WORKLOADS.items():
        compare(name, command, folder)
