"""Reports on large callgrind and perf.data files, beside callgrind_annotate and perf report."""
import os
import random
import re
import subprocess
from pathlib import Path

from measure import (PYTHON, STRATA, Command, median_seconds, show, skip, time_in_turns,
                     time_once)

WORKLOAD = """
import json, re, sys, time, zlib
end = time.process_time() + float(sys.argv[1])
while time.process_time() < end:
    text = json.dumps([{"key": str(n), "value": n / 7} for n in range(3000)])
    sorted(re.findall(r"\\d+", text), key=int), json.loads(text), zlib.compress(text.encode())
"""


def write_callgrind(real: str, file: Path, size: int) -> None:
    """Repeats the body of a real file, each time with new functions, as a larger program has."""
    start = real.index("\nob=")
    body = real[start:real.index("\ntotals:")]
    with open(file, "w") as output:
        output.write(re.sub(r"summary:.*", "", real[:start]))
        while output.tell() < size:
            output.write(re.sub(r"(?m)^(c?fn=\(\d+\) )", rf"\1f{random.getrandbits(40):x}_", body))


def show_growth(label: str, small: Command, large: Command, ratio: float, folder: Path) -> float:
    """Returns the seconds that `large` takes."""
    timings = time_in_turns({"small": small, "large": large}, folder, rounds=3)
    seconds = {name: median_seconds(runs) for name, runs in timings.items()}
    memory = timings["large"][0].peak_bytes / timings["small"][0].peak_bytes
    show(f"{label}: time at {ratio:.1f} times the size", seconds["large"] / seconds["small"], "x",
         at_most=round(ratio * 1.2, 1))
    show(f"{label}: memory at {ratio:.1f} times the size", memory, "x",
         at_most=round(ratio * 1.2, 1))
    show(f"{label}: strata report", seconds["large"], "s")
    show(f"{label}: its memory", timings["large"][0].peak_bytes / 2 ** 20, "MiB")
    return seconds["large"]


def bench_callgrind(folder: Path) -> None:
    time_once(["valgrind", "--tool=callgrind", "--cache-sim=yes", "--callgrind-out-file=real",
               PYTHON, "-c", WORKLOAD, "0.5"], folder)
    real = (folder / "real").read_text()
    small, large = folder / "small", folder / "large"
    write_callgrind(real, small, 10_000_000)
    write_callgrind(real, large, 100_000_000)
    own = show_growth("callgrind, 100 MB", [STRATA, "report", small], [STRATA, "report", large],
                      large.stat().st_size / small.stat().st_size, folder)
    peer = time_once(["callgrind_annotate", "--auto=no", large], folder).seconds
    show("callgrind, 100 MB: speed against callgrind_annotate", peer / own, "x", at_least=20)


def bench_perf(folder: Path) -> None:
    # perf keeps copies of what it records under the home folder.
    home = ["env", f"HOME={folder}", "DEBUGINFOD_URLS="]
    small, large = folder / "small.data", folder / "large.data"
    for file, seconds in [(small, "0.5"), (large, "5")]:
        record: Command = [*home, "perf", "record", "-e", "cpu-clock:u", "-F", "2500",
                           "--call-graph", "dwarf", "-o", file, PYTHON, "-c", WORKLOAD, seconds]
        if subprocess.run(record, capture_output=True).returncode:
            skip("perf.data", "perf record does not work here")
            return
    label = f"DWARF perf.data, {os.path.getsize(large) // 10 ** 6} MB"
    own = show_growth(label, [STRATA, "report", small], [STRATA, "report", large],
                      large.stat().st_size / small.stat().st_size, folder)
    report: Command = [*home, "perf", "report", "--stdio", "-i", large]
    show(f"{label}: speed against perf report", time_once(report, folder).seconds / own, "x",
         at_least=3)
    show(f"{label}: the same with --no-inline",
         time_once([*report, "--no-inline"], folder).seconds / own, "x", at_least=3)


def run(folder: Path) -> None:
    random.seed(5)
    bench_callgrind(folder)
    bench_perf(folder)
