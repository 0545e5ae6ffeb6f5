"""As paths.c, through calls that the evaluator makes itself, calls from C, and generators."""
import random
import sys

UNIT = 4096


def make_block(size):
    bytes(size)


def go_on(path, size):
    if path:
        STEPS[path[0]](path[1:], (size * 5 + path[0]) % 13 + 1)
    else:
        make_block(size * UNIT)


def step_0(path, size):
    go_on(path, size)


def step_1(path, size):
    list(map(go_on, [path], [size]))


def step_2(path, size):
    def generate():
        yield go_on(path, size)
    for _ in generate():
        pass


class Made:
    def __init__(self, path, size):
        go_on(path, size)


def step_3(path, size):
    Made(path, size)


def step_4(path, size):
    exec(compile("go_on(path, size)", "made.py", "exec"))


STEPS = [step_0, step_1, step_2, step_3, step_4]
random.seed(1)
steps = [0] * 6
for _ in range(150):
    steps[random.randrange(6)] = random.randrange(5)
    go_on(steps[:random.randrange(7)], 1)
    go_on(steps, 1)
print(sys.getsizeof(b""))
