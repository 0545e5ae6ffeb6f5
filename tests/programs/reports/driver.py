"""Spends a known CPU time in C++, in Python, in the kernel or on imports."""
import ctypes
import sys
import time


def in_native(library):
    ctypes.CDLL(library).search(ctypes.c_double(0.6))  # the native call


def in_python():
    end = time.process_time() + 0.6
    while time.process_time() < end:
        [number * number % 7 for number in range(50000)]  # the Python loop


def in_system():
    end = time.process_time() + 0.6
    with open("/dev/urandom", "rb", buffering=0) as source:
        while time.process_time() < end:
            source.read(65536)  # the system call


def in_imports():
    end = time.process_time() + 0.6
    while time.process_time() < end:
        del sys.modules[__import__("argparse").__name__]  # the import


globals()[sys.argv[1]](*sys.argv[2:])  # the choice
