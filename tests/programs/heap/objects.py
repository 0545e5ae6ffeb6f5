"""Allocates known amounts on known lines."""
import sys
import threading

INDEXES = list(range(20000))


def small(size=100):
    kept = [None] * len(INDEXES)
    for i in INDEXES:
        kept[i] = b"x" * size
    return kept


def large(size=100000):
    kept = [None] * 200
    for i in range(200):
        kept[i] = b"x" * size
    return kept


def in_thread():
    return bytearray(3000000)


def reuse_addresses():
    """Each code object is destroyed before the next is made, often in the same place."""
    for i in range(50):
        exec(compile("bytearray(70000)", "made_%d.py" % (i % 2), "exec"))


kept = small(), large()
thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
reuse_addresses()
print(sys.getsizeof(b""))
