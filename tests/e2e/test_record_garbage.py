"""The recorder trusts nothing that the program writes to the memory that they share."""
import os

import pytest

from harness import compile_program, report_json, strata


@pytest.fixture(scope="module")
def garbage(tmp_path_factory):
    return compile_program("record/garbage.cpp", tmp_path_factory.mktemp("built") / "garbage",
                           "-fopenmp", "-O1")


@pytest.mark.parametrize("command", ["record", "heap"])
def test_garbage_in_shared_memory_leaves_a_profile_that_opens(command, garbage, tmp_path):
    path = tmp_path / "out.strata"
    result = strata(command, "-o", path, "--", garbage, 200,
                    env=os.environ | {"OMP_WAIT_POLICY": "passive"})
    assert result.stdout == "done\n"
    kinds = {finding["kind"] for finding in report_json(path)["findings"]}
    assert "garbled" in kinds and "incomplete" not in kinds
    strata("report", path)
    strata("view", "-o", tmp_path / "page.html", path)
