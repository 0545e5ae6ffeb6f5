"""Times commands side by side and prints each figure beside its goal."""
import os
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STRATA = ROOT / "build/bin/strata"
PYTHON = "/usr/bin/python3"

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int  # of the largest process
    output: str


def time_once(command: Command, folder: Path) -> Timing:
    with open(folder / "stdout", "w+") as output, open(folder / "stderr", "w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output,
                                   stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise RuntimeError(f"{command} failed: {(folder / 'stderr').read_text()[-1000:]}")
    return Timing(seconds, usage.ru_maxrss * 1024, (folder / "stdout").read_text(errors="replace"))


def time_in_turns(commands: Mapping[str, Command], folder: Path,
                  rounds: int) -> dict[str, list[Timing]]:
    """The commands take turns, so that a drift in the machine's speed affects all alike."""
    timings: dict[str, list[Timing]] = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            timings[name].append(time_once(command, folder))
    return timings


def median_seconds(timings: Sequence[Timing]) -> float:
    return statistics.median(timing.seconds for timing in timings)


def median_ratio(timings: Mapping[str, Sequence[Timing]], over: str, under: str) -> float:
    """The median of each round's ratio, which a drift in the machine's speed affects least."""
    return statistics.median(a.seconds / b.seconds for a, b in zip(timings[over], timings[under]))


def show(label: str, value: float, unit: str, at_most: float | None = None,
         at_least: float | None = None) -> None:
    goal = ""
    if at_most is not None:
        goal = f"at most {at_most:g}: {'met' if value <= at_most else 'MISSED'}"
    if at_least is not None:
        goal = f"at least {at_least:g}: {'met' if value >= at_least else 'MISSED'}"
    print(f"  {label:<62}{value:>10.3f} {unit:<6}{goal}".rstrip(), flush=True)


def skip(label: str, reason: str) -> None:
    print(f"  {label}: skipped, {reason}", flush=True)
