"""How long it takes to merge and report the files of a large MPI job, and how that grows."""
import subprocess
from pathlib import Path

from measure import ROOT, STRATA, Timing, show, time_once

# Of 6 MPI calls, 5 transfers and 3 samples on each rank: as many as a recording keeps one by one.
ROUNDS = 1555
SCRIPT = """\
all work step/relax 8
77 work step/refine 4
all irecv -1
all irecv +1 1
all isend +1 8192
all isend -1 8192 1
all waitall
all allreduce
"""


def report(folder: Path, ranks: int) -> Timing:
    job = folder / f"{ranks}"
    job.mkdir()
    subprocess.run([STRATA.with_name("simulate_job"), job, str(ranks), str(ROUNDS), "0.05", "1"],
                   input=SCRIPT, text=True, check=True)
    timing = time_once([STRATA, "report", job], folder)
    if "for rank 77" not in timing.output:
        raise RuntimeError(f"the report does not name the late rank:\n{timing.output}")
    return timing


def run(folder: Path) -> None:
    subprocess.run(["cmake", "--build", ROOT / "build", "--target", "simulate_job"], check=True,
                   stdout=subprocess.DEVNULL)
    quarter, whole = report(folder, 256), report(folder, 1024)
    label = f"1,024 ranks of {6 * ROUNDS:,} MPI calls"
    show(f"merge and report, {label}", whole.seconds, "s", at_most=30)
    show("  memory", whole.peak_bytes / 1e9, "GB", at_most=2)
    show("  time for each rank, against 256 ranks", whole.seconds / quarter.seconds / 4, "x",
         at_most=1.25)
    show("  memory for each rank, against 256 ranks", whole.peak_bytes / quarter.peak_bytes / 4,
         "x", at_most=1.25)
    page = time_once([STRATA, "view", "1024", "-o", "page.html"], folder)
    show(f"view, {label}", page.seconds, "s")
    show("  the page", (folder / "page.html").stat().st_size / 1e6, "MB")
