"""Steers the strata profiler from inside a Python program.

    import strata

    with strata.profile("out.strata"):
        with strata.region("load"):
            load()
        solve()

Without a run in progress, `region`, `pause`, `resume`, `zero` and `dump` do nothing.
`Profile`, `run` and `runctx` stand in for those of cProfile, and need no run.
"""
from __future__ import annotations

import contextlib
import ctypes
import os
from pathlib import Path
from typing import Iterator

from .calls import Profile, run, runctx

__all__ = ["Profile", "dump", "pause", "profile", "region", "resume", "run", "runctx", "zero"]

# The package is installed as lib/strata/python/strata, and the library as lib/libstrata.so.
_library = ctypes.CDLL(str(Path(__file__).resolve().parents[3] / "libstrata.so"))


@contextlib.contextmanager
def profile(path: str | os.PathLike[str]) -> Iterator[None]:
    """Records this process to `path` during the block, with no need to be started by strata."""
    if _library.strata_start(os.fsencode(path)) != 0:
        raise RuntimeError(f"strata cannot record to {path}: another profile is under way, or "
                           "standard error has the reason")
    try:
        yield
    finally:
        _library.strata_stop()


@contextlib.contextmanager
def region(name: str) -> Iterator[None]:
    """Puts a frame `[name]` at the root of this thread's samples; a decorator too."""
    _library.strata_enter_region(name.encode(errors="backslashreplace"))
    try:
        yield
    finally:
        _library.strata_leave_region()


def pause() -> bool:
    """Leaves out what runs until `resume`. Like the others, returns whether a run obeyed."""
    return not _library.strata_pause()


def resume() -> bool:
    return not _library.strata_resume()


def zero() -> bool:
    """Forgets what was recorded so far."""
    return not _library.strata_zero()


def dump() -> bool:
    """Saves what was recorded so far as NAME.1.strata, NAME.2.strata and so on."""
    return not _library.strata_dump()
