"""The program that the long trials share."""
import pytest

from harness import compile_program


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    return compile_program("endurance/crowd.c", tmp_path_factory.mktemp("crowd") / "crowd")
