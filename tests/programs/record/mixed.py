"""Python of many shapes. Each part burns the same CPU time, on a line that ends in its name."""
import asyncio
import threading
import time

PART = 0.12


def burn(seconds=PART):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for number in range(2000):  # burn
            number * number  # burn


def sort_key(value):
    burn(PART / 20)  # sort_key
    return value


def through_builtin():
    values = list(range(20))
    values.sort(key=sort_key)  # through_builtin


def produce():
    for _ in range(10):
        burn(PART / 10)  # produce
        yield 1


def through_generator():
    return sum(produce())  # through_generator


async def waits():
    await asyncio.sleep(0)
    burn()  # waits


def recurse(depth):
    return recurse(depth - 1) if depth else burn()  # recurse


def größe_計算():
    burn()  # größe_計算


class Mesh:
    def __init__(self):
        burn(PART / 200)  # __init__


def constructs():
    for _ in range(200):
        Mesh()  # constructs


def in_thread():
    burn()  # in_thread


def generated():
    """Each function is freed before the next is made, so they share their addresses."""
    for number in range(4):
        scope = {"burn": burn}
        exec(f"def made_{number}():\n    burn({PART / 4})\nmade_{number}()", scope)
        scope.clear()


thread = threading.Thread(target=in_thread)
thread.start()
thread.join()
through_builtin()
through_generator()
asyncio.run(waits())
größe_計算()
recurse(600)  # a slow recorder falls behind here, and cannot name code after the process ends
constructs()
generated()
