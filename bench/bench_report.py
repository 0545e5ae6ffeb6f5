"""How long reports take on a million samples."""
import json
import subprocess
from pathlib import Path

from measure import PYTHON, STRATA, median_seconds, show, time_in_turns

SAMPLES = 1_000_000
SOURCE = "#include <regex>\nbool f(const char* s) { return std::regex_match(s, std::regex(s)); }\n"


def samples_in(profile: Path) -> int:
    report = json.loads(subprocess.check_output([STRATA, "report", "--json", profile]))
    return int(report["quality"]["samples"])


def million_samples(folder: Path, name: str, command: list[str]) -> Path:
    """Records the command once, and merges enough copies. Each sample keeps its own row."""
    once, many = folder / f"{name}.once.strata", folder / f"{name}.strata"
    subprocess.run([STRATA, "record", "-q", "-F", "10000", "-o", once, "--", *command], cwd=folder,
                   check=True, stdout=subprocess.DEVNULL)
    copies = -(-SAMPLES // samples_in(once))
    subprocess.run([STRATA, "merge", *[once] * copies, "-o", many], check=True)
    return many


def run(folder: Path) -> None:
    (folder / "regex.cpp").write_text(SOURCE)
    programs = {"g++": ["g++", "-O2", "-c", "regex.cpp"],
                "python": [PYTHON, "-m", "timeit", "-n", "3", "-s", "import ast, inspect, typing",
                           "ast.unparse(ast.parse(inspect.getsource(typing)))"]}
    for name, command in programs.items():
        profile = million_samples(folder, name, command)
        views = {f"report {option}".strip(): [str(STRATA), "report", str(profile), *option.split()]
                 for option in ["", "--tree", "--json", "--by line"]}
        samples = samples_in(profile)
        for view, timings in time_in_turns(views, folder, rounds=3).items():
            show(f"{view}, {samples:,} samples of {name}", median_seconds(timings), "s", at_most=1)
