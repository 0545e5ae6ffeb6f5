"""What `strata record` adds to each OpenMP construct, and to a program of short regions."""
import shutil
import statistics
import subprocess
from pathlib import Path

from measure import ROOT, STRATA, show, skip, time_in_turns

ROUNDS = 5
RUNTIMES = {"gcc": "libgomp", "clang": "libomp"}
CONSTRUCTS = {"region": "an empty region", "barrier": "a barrier", "lock": "a free lock",
              "task": "a task and its taskwait"}


def plain_and_recorded(program: Path, load: str, folder: Path) -> list[float]:
    """The median nanoseconds of each."""
    timings = time_in_turns({
        "plain": [program, load],
        "recorded": [STRATA, "record", "-q", "-o", "out.strata", "--", program, load]},
        folder, ROUNDS)
    return [statistics.median(float(word) for timing in runs for word in timing.output.split())
            for runs in timings.values()]


def run(folder: Path) -> None:
    for compiler, runtime in RUNTIMES.items():
        program = folder / runtime
        source = ROOT / "bench/programs/openmp_load.c"
        if not shutil.which(compiler) or subprocess.call(
                [compiler, "-O2", "-fopenmp", str(source), "-o", str(program)]) != 0:
            skip(runtime, f"{compiler} cannot build an OpenMP program")
            continue
        for load, construct in CONSTRUCTS.items():
            plain, recorded = plain_and_recorded(program, load, folder)
            show(f"{runtime}: added to {construct} of {plain:.0f} ns", recorded - plain, "ns",
                 at_most=1000)
        plain, recorded = plain_and_recorded(program, "sweep", folder)
        show(f"{runtime}: a stencil in regions of {plain / 1000:.0f} us, sampling included",
             recorded / plain, "x")
