"""How much attaching with the bpf engine slows a Python program, beside py-spy --native."""
import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

from measure import PYTHON, STRATA, show, skip

ROUNDS = 7
SECONDS = 1.0

# For each line of input, it prints how many rounds of work it does in a second.
SERVICE = """
import json, re, sys, time

def weigh(row, depth):
    return weigh(row, depth - 1) + 1 if depth else sum(ord(letter) for letter in row["name"])

def work():
    rows = [json.loads(line) for line in lines]
    rows.sort(key=lambda row: (len(re.findall("1", row["name"])), -row["id"]))
    return sum(weigh(row, 10) for row in rows)

lines = [json.dumps({"id": i, "name": f"node {i * 7919}"}) for i in range(200)]
for seconds in sys.stdin:
    start, rounds = time.perf_counter(), 0
    while time.perf_counter() - start < float(seconds):
        work()
        rounds += 1
    print(rounds / (time.perf_counter() - start), flush=True)
"""


def speed(service: "subprocess.Popen[str]", seconds: float) -> float:
    assert service.stdin and service.stdout
    print(seconds, file=service.stdin, flush=True)
    return float(service.stdout.readline())


def slowdown(service: "subprocess.Popen[str]", command: list[str], folder: Path) -> float | None:
    """The time that work takes while the command is attached, over its time before and after."""
    before = speed(service, SECONDS / 2)
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as profiler:
        speed(service, 0.6)
        during = speed(service, SECONDS)
        was_attached = profiler.poll() is None
        profiler.send_signal(signal.SIGINT)
    time.sleep(0.1)
    return (before + speed(service, SECONDS / 2)) / 2 / during if was_attached else None


def run(folder: Path) -> None:
    with subprocess.Popen([PYTHON, "-c", SERVICE], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as service:
        record = [str(STRATA), "record", "-q", "-o", "out.strata", "--engine", "bpf", "-p",
                  str(service.pid)]
        commands = {"bpf at 1 kHz": record, "bpf at 1 kHz with --wall": [*record, "--wall"]}
        if py_spy := shutil.which("py-spy"):
            commands["py-spy --native at 100 Hz"] = [
                py_spy, "record", "--native", "-r", "100", "-f", "raw", "-o", "out.txt", "-p",
                str(service.pid)]
        else:
            skip("py-spy", "it is not on PATH")

        ratios: dict[str, list[float]] = {name: [] for name in commands}
        for _ in range(ROUNDS):
            for name, command in list(commands.items()):
                if ratio := slowdown(service, command, folder):
                    ratios[name].append(ratio)
                else:
                    skip(name, "it could not attach")
                    del commands[name]
        for name in commands:
            show(f"attached with {name}: slowdown of Python",
                 (statistics.median(ratios[name]) - 1) * 100, "%",
                 at_most=5 if name.startswith("bpf") else None)
