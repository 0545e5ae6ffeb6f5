"""Makes many small objects: some are resized and dropped, and the others kept to the end."""
import os
import sys


def dropped(size=100):
    for _ in range(200000):
        block = bytearray(size)
        block += bytes(size)


def kept(size=100):
    return [b"x" * size for _ in range(200000)]


dropped()
blocks = kept()
print(sys.getsizeof(blocks[0]), flush=True)
os._exit(0)
