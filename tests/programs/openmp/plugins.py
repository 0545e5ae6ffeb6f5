"""Loads each library privately, and calls it from two lines."""
import ctypes
import sys


def first(library, threads):
    return library.crunch(threads)


def second(library, threads):
    return library.crunch(threads)


libraries = [ctypes.CDLL(path) for path in sys.argv[1:]]
for caller in (first, second, first):
    print([caller(library, 2 + index) for index, library in enumerate(libraries)])
print(hasattr(ctypes.CDLL(None), "GOMP_parallel"), hasattr(ctypes.CDLL(None), "ompt_start_tool"))
