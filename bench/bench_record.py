"""`strata record` beside `perf record --call-graph dwarf` and py-spy."""
import json
import shutil
import statistics
import subprocess
from pathlib import Path

from measure import (PYTHON, STRATA, Command, Timing, median_ratio, show, skip, time_in_turns,
                     time_once)

ROUNDS = 7

# Notes the seconds that its work took, its peak resident bytes and its CPU seconds.
WORKLOAD = """
import json, re, sys, time

def parse(text):
    return [json.loads(line) for line in text.splitlines()]

def rank(rows):
    return sorted(rows, key=lambda row: (len(re.findall("1", row["name"])), -row["id"]))

def weigh(row, depth):
    return weigh(row, depth - 1) + 1 if depth else sum(ord(letter) for letter in row["name"])

text = "\\n".join(json.dumps({"id": i, "name": f"node {i * 7919}"}) for i in range(2000))
start, cpu = time.perf_counter(), time.process_time()
for _ in range(int(sys.argv[1])):
    sum(weigh(row, 10) for row in rank(parse(text)))
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) * 1024
print([time.perf_counter() - start, peak, time.process_time() - cpu], file=open("measured", "a"))
"""

# Prints the peak resident memory of its parent, the recorder, after working for some seconds.
RECORDER_MEMORY = """
import os, re, sys, time
while time.process_time() < float(sys.argv[1]):
    sum(range(10000))
print(re.search(r"VmHWM:\\s*(\\d+)", open(f"/proc/{os.getppid()}/status").read())[1])
"""


def take_measured(folder: Path) -> list[list[float]]:
    rows = [json.loads(line) for line in (folder / "measured").read_text().splitlines()]
    (folder / "measured").unlink()
    return rows


def three_second_job(folder: Path) -> Command:
    (folder / "job.py").write_text(WORKLOAD)
    time_once([PYTHON, "job.py", "50"], folder)
    return [PYTHON, "job.py", str(round(50 * 3 / take_measured(folder)[0][0]))]


def show_slowdown(name: str, prefix: Command, job: Command, folder: Path) -> None:
    """A shared machine's speed drifts by more than the overhead. So a plain and a profiled run take
    turns on one processor at the same time, and their CPU times are compared."""
    pinned = ["taskset", "-c", "0", *job]
    beside = folder / "beside"
    beside.mkdir(exist_ok=True)
    shutil.copy(folder / "job.py", beside)
    ratios = []
    for _ in range(3):
        with subprocess.Popen(pinned, cwd=beside):
            time_once([*prefix, *pinned], folder)
        ratios.append(take_measured(folder)[0][2] / take_measured(beside)[0][2])
    show(f"{name}: slowdown of the program", (statistics.median(ratios) - 1) * 100, "%",
         at_most=3 if name == "strata" else None)


def show_overheads(timings: dict[str, list[Timing]], measured: list[list[float]]) -> None:
    own = {name: measured[turn::len(timings)] for turn, name in enumerate(timings)}
    for name in list(timings)[1:]:
        ours = name == "strata"
        show(f"{name}: command to finished profile, over a plain run",
             median_ratio(timings, name, "plain"), "x", at_most=1.1 if ours else None)
    show("strata: memory added to the program", (own["strata"][0][1] - own["plain"][0][1]) / 1e6,
         "MB", at_most=32)


def run(folder: Path) -> None:
    job = three_second_job(folder)
    profilers: dict[str, Command] = {
        "strata": [STRATA, "record", "-o", "job.strata", "--"],
        "perf": ["perf", "record", "-N", "-F", "1000", "--call-graph", "dwarf", "--"],
    }
    commands = {"plain": job}
    for name, prefix in profilers.items():
        show_slowdown(name, prefix, job, folder)
        commands[name] = [*prefix, *job]
    if shutil.which("py-spy"):
        # py-spy can fail as it finds its child gone, after it has written the profile.
        commands["py-spy --native, 100 Hz"] = [
            "sh", "-c", 'py-spy record --native -f raw -o spy "$@"; test -s spy', "sh", "--", *job]
    else:
        skip("py-spy", "it is not on PATH")
    timings = time_in_turns(commands, folder, ROUNDS)
    show_overheads(timings, take_measured(folder))
    show("perf.data over the .strata file",
         (folder / "perf.data").stat().st_size / (folder / "job.strata").stat().st_size, "x",
         at_least=50)

    for seconds in (2, 20):
        result = time_once([STRATA, "record", "-q", "-F", "10000", "-o", "long.strata", "--",
                            PYTHON, "-c", RECORDER_MEMORY, str(seconds)], folder)
        show(f"recorder's memory after {seconds * 10000} samples", int(result.output) / 1000, "MB")
