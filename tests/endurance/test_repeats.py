"""The awkward programs, again and again: none may hang, crash or print anything else."""
import json

import pytest

from harness import PROGRAMS, SYSTEM_PYTHON, report_json, run, strata

CASES = json.loads((PROGRAMS / "awkward/cases.json").read_text())
WAYS = [["record"], ["record", "-F", "5000"], ["heap"], ["record", "--wall"], ["count"],
        ["record"], ["heap", "--sample", "4K"]]
RUNS = 1000


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_many_runs(tmp_path, case):
    run("make", "-s", "-C", PROGRAMS / "awkward", f"OUT={tmp_path}")
    command = [SYSTEM_PYTHON if word == "python3" else word for word in case["command"]]
    plain = run(*command, cwd=tmp_path, status=case["exit"])
    for turn in range(-(-RUNS // len(CASES))):
        way = WAYS[turn % len(WAYS)]
        result = strata(*way, "-q", "-o", "out.strata", "--", *command, cwd=tmp_path,
                        status=case["exit"])
        assert (result.stdout, result.stderr) == (plain.stdout, plain.stderr), way
        findings = report_json("out.strata", cwd=tmp_path)["findings"]
        assert "incomplete" not in [finding["kind"] for finding in findings]
