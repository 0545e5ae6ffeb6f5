"""What recording adds to an MPI job of two ranks, with a strata beside each."""
import os
import shutil
import statistics
import subprocess
from pathlib import Path

from measure import PYTHON, ROOT, STRATA, Command, show, skip, time_in_turns, time_once

SOURCE = ROOT / "bench/programs/mpi_load.c"
# Both libraries keep to shared memory and the loopback interface.
SETTINGS = ["env", "OMPI_ALLOW_RUN_AS_ROOT=1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
            "OMPI_MCA_pml=ob1", "OMPI_MCA_btl=self,vader", "OMPI_MCA_oob_tcp_if_include=lo",
            "UCX_TLS=self,sm", "HYDRA_IFACE=lo"]
LAUNCHERS = {"openmpi": ["mpirun.openmpi", "--use-hwthread-cpus", "--bind-to", "hwthread"],
             "mpich": ["mpirun.mpich", "-bind-to", "hwthread"]}

PYTHON_EXCHANGE = """
import sys
from mpi4py import MPI

def exchange(world, other, sent, received):
    request = world.Irecv(received, other)
    world.Send(sent, other)
    request.Wait()

def main(world, steps):
    other, sent, received = 1 - world.rank, bytes(8), bytearray(8)
    world.Barrier()
    start = MPI.Wtime()
    for _ in range(steps):
        exchange(world, other, sent, received)
    if world.rank == 0:
        print(MPI.Wtime() - start, 3 * steps)

main(MPI.COMM_WORLD, int(sys.argv[1]))
"""


def compare(family: str, job: Command, folder: Path, rounds: int) -> tuple[float, float]:
    """The median ratio of the times that the job measured, and the seconds added to each call."""
    launcher = [*SETTINGS, *LAUNCHERS[family], "-n", "2"]
    recorder: Command = [STRATA, "record", "-q", "-o", "ranks", "--"]
    timings = time_in_turns({"plain": [*launcher, *job], "strata": [*launcher, *recorder, *job]},
                            folder, rounds)
    plain, recorded = ([float(timing.output.split()[0]) for timing in timings[name]]
                       for name in ("plain", "strata"))
    calls = int(timings["plain"][0].output.split()[1])
    return (statistics.median(after / before for before, after in zip(plain, recorded)),
            statistics.median(after - before for before, after in zip(plain, recorded)) / calls)


def run(folder: Path) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        skip("MPI", "it needs two processors")
        return
    for family in LAUNCHERS:
        if not shutil.which(f"mpicc.{family}"):
            skip(family, "it is not installed")
            continue
        time_once([f"mpicc.{family}", "-O2", "-g", SOURCE, "-o", "load"], folder)
        ratio, _ = compare(family, ["./load", "stencil", "600"], folder, rounds=7)
        show(f"{family}: slowdown of a stencil, 1024 x 1024 a rank", 100 * (ratio - 1), "%",
             at_most=3)
        # Few enough calls that each gets a row of its own, which is the costly case.
        _, added = compare(family, ["./load", "exchange", "160000"], folder, rounds=3)
        show(f"{family}: added to each call, the recorder's work included", added * 1e6, "µs",
             at_most=1)
    has_module = subprocess.run([PYTHON, "-c", "import mpi4py"], capture_output=True)
    if shutil.which("mpirun.openmpi") and has_module.returncode == 0:
        _, added = compare("openmpi", [PYTHON, "-c", PYTHON_EXCHANGE, "160000"], folder, rounds=3)
        show("mpi4py: added to each call", added * 1e6, "µs", at_most=1)
    else:
        skip("mpi4py", "it is not installed")
