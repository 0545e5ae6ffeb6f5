"""Marks for tests that a strata built by `./dev sanitize` cannot pass."""
import pytest

from harness import STRATA

BUILD = STRATA.parents[1].name

needs_full_speed = pytest.mark.skipif(
    BUILD == "sanitize-thread", reason="under ThreadSanitizer the recorder drops samples")
needs_plain_memory = pytest.mark.skipif(
    BUILD.startswith("sanitize-"), reason="a sanitizer's own memory exceeds the limit")
