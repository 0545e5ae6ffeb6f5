"""Shows a profiler things that no honest program would. It says when it is ready."""
import ctypes
import mmap
import os
import struct
import sys


def ready_and_waiting():
    """It never returns to Python code that could trip over the damage."""
    print("ready", flush=True)
    os.read(0, 1)
    os._exit(0)


def endless_lists():
    """Each of many interpreters has the same many threads. The offsets are CPython 3.11's."""
    count = 300_000
    nodes = (ctypes.c_uint64 * (3 * count + 32))()
    first = ctypes.addressof(nodes)
    for index in range(count - 1):
        following = first + 24 * (index + 1)
        nodes[3 * index:3 * index + 3] = following, following, first
    runtime = ctypes.addressof(ctypes.c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
    ctypes.c_uint64.from_address(runtime + 40).value = first
    ready_and_waiting()


def huge_libraries():
    """Files that are none on disk, but whose pages in memory claim gigabytes."""
    mappings = []
    for segments in [1000] + [2] * 8:
        file = os.memfd_create("library")
        os.truncate(file, 1 << 16)
        pages = mmap.mmap(file, 0, mmap.MAP_PRIVATE,
                          mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
        pages.write(struct.pack("<4s3B9x2HI3QI6H", b"\x7fELF", 2, 1, 1, 3, 62, 1, 0, 64, 0, 0, 64,
                                56, segments, 0, 0, 0))
        pages.write(struct.pack("<2I6Q", 1, 5, 1 << 28, 0, 0, 1 << 28, 1 << 28, 4096) * segments)
        mappings.append(pages)
    ready_and_waiting()


def shared_line_table():
    """Hundreds of frames, each with a code object of its own and a megabyte of lines."""
    table = bytes([0xe8, 2]) * 500_000

    def call(following):
        return following[0](following[1])

    chain = (lambda _: ready_and_waiting(), None)
    for number in range(300):
        code = call.__code__.replace(co_linetable=table, co_firstlineno=number + 1)
        chain = (type(call)(code, globals()), chain)
    call(chain)


def named_files(*paths):
    """Spins in code that claims to come from each of the files."""
    print("ready", flush=True)
    functions = {}
    for number, path in enumerate(paths):
        exec(compile(f"def claim{number}(): sum(range(20000))", path, "exec"), functions)
    while True:
        for number in range(len(paths)):
            functions[f"claim{number}"]()


globals()[sys.argv[1]](*sys.argv[2:])
