"""The page beside speedscope on a million samples, and the size of the demo's page."""
import json
import random
import statistics
import subprocess
from pathlib import Path

from measure import ROOT, STRATA, show, skip, time_once

SAMPLES = 1_000_000
STACKS = 100_000
FUNCTIONS = 5_000
PATIENCE = 60  # seconds


def distinct_stacks(generator: random.Random) -> list[tuple[int, ...]]:
    """Walks of 8 to 30 frames through a call graph in which some calls are far likelier."""
    callees = [generator.sample(range(1, FUNCTIONS), 6) for _ in range(FUNCTIONS)]
    stacks: set[tuple[int, ...]] = set()
    while len(stacks) < STACKS:
        stack = [0]
        for choice in generator.choices(range(6), [70, 16, 7, 4, 2, 1], k=generator.randint(7, 29)):
            stack.append(callees[stack[-1]][choice])
        stacks.add(tuple(stack))
    return sorted(stacks)


def speedscope_json() -> bytes:
    generator = random.Random(1)
    stacks = distinct_stacks(generator)
    samples = stacks + generator.choices(stacks, k=SAMPLES - STACKS)
    generator.shuffle(samples)
    frames = [{"name": f"space{index % 40}::Class{index % 300}::method{index}(int)"}
              for index in range(FUNCTIONS)]
    profile = {"type": "sampled", "name": "large", "unit": "milliseconds", "startValue": 0,
               "endValue": SAMPLES, "samples": samples, "weights": [1] * SAMPLES}
    return json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                       "name": "large", "shared": {"frames": frames}, "profiles": [profile]},
                      separators=(",", ":")).encode()


def compare_viewers(folder: Path) -> None:
    (folder / "large.json").write_bytes(speedscope_json())
    time_once([STRATA, "merge", "large.json", "-o", "large.strata"], folder)
    writing = time_once([STRATA, "view", "large.strata", "-o", "large.html"], folder)

    web = ROOT / "web"
    script = subprocess.check_output(
        [web / "node_modules/.bin/esbuild", "bench/measure.ts", "--bundle", "--format=esm",
         "--platform=node", "--packages=external"], cwd=web)
    results = json.loads(subprocess.check_output(
        ["node", "--input-type=module", "-", folder / "large.html", folder / "large.json",
         str(PATIENCE)],
        input=script, cwd=web))
    ours, theirs = results["strata"], results["speedscope"]

    show("writing the page of 1,000,000 samples, 100,000 stacks", writing.seconds, "s")
    show("its size", (folder / "large.html").stat().st_size / 1e6, "MB")
    show("first paint", ours["paint"] / 1000, "s", at_most=2)
    zoom = statistics.median(ours["zooms"])
    show("zoom, median", zoom, "ms", at_most=50)
    show("zoom, slowest", max(ours["zooms"]), "ms", at_most=50)
    if not theirs:
        skip("against speedscope", f"it had not painted after {PATIENCE} s")
        return
    show("first paint, speedscope (WebGL without a GPU)", theirs["paint"] / 1000, "s")
    show("first paint, against speedscope", ours["paint"] / theirs["paint"], "x", at_most=1)
    show("zoom, median, against speedscope", zoom / statistics.median(theirs["zooms"]), "x")


def run(folder: Path) -> None:
    time_once([ROOT / "examples/demo", STRATA, folder], folder)
    time_once([STRATA, "view", "demo.strata", "-o", "demo.html"], folder)
    show("the demo's page", (folder / "demo.html").stat().st_size / 1e6, "MB", at_most=3)
    compare_viewers(folder)
