"""Runs the benchmarks: each bench_NAME.py here has a `run(folder)` that prints its figures."""
import argparse
import importlib
import tempfile
from pathlib import Path


def main() -> None:
    known = sorted(path.stem.removeprefix("bench_")
                   for path in Path(__file__).parent.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(known)}; all by default")
    names = parser.parse_args().names or known
    if unknown := set(names) - set(known):
        parser.error(f"no benchmark named {', '.join(sorted(unknown))}")
    for name in names:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            importlib.import_module(f"bench_{name}").run(Path(folder))


if __name__ == "__main__":
    main()
