"""Misuses the heap through ctypes, and makes objects that it never looks at."""
import ctypes

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p


def overflow():
    block = libc.malloc(10)
    ctypes.memset(block, 0, 11)


def forget(size=1000):
    for _ in range(300):
        bytearray(size)


overflow()
forget()
