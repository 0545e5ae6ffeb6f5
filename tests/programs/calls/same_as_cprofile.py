"""Prints, for each case, where strata's `Profile` and cProfile's disagree."""
import argparse
import ast
import asyncio
import collections
import cProfile
import decimal
import difflib
import gc
import itertools
import json
import pstats
import re
import sys
import textwrap

import strata


def even(n):
    return n == 0 or odd(n - 1)


def odd(n):
    return n != 0 and even(n - 1)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def recursion():
    fibonacci(12)
    even(30)
    sorted([3, 1, 2], key=lambda n: sorted([n, 1], key=fibonacci))


def numbers():
    try:
        yield from range(4)
    except KeyError:
        yield -1


async def napping(n):
    await asyncio.sleep(0)
    return n and await napping(n - 1)


def generators():
    sum(n for n in numbers())
    thrown = numbers()
    next(thrown)
    thrown.throw(KeyError)
    thrown.close()
    coroutine = napping(3)
    for _ in range(4):
        coroutine.send(None)
    coroutine.close()


def failing(n):
    return failing(n - 1) if n else [].pop()


def exceptions():
    for call in (lambda: failing(3),
                 lambda: len(1),
                 list.append):
        try:
            call()
        except (IndexError, TypeError):
            pass


class Stack(list):
    def push(self, item):
        super().append(item)


def builtins():
    stack = Stack()
    stack.push(1)
    list.extend(stack, [2])
    list.count(*(stack, 1))
    dict.fromkeys("ab")
    str.maketrans("a", "b")
    collections.deque().append(max(*stack))
    re.compile("a").match("a").group()
    decimal.Decimal(2).sqrt()


def library():
    source = textwrap.dedent(argparse.ArgumentParser(description="x " * 300).format_help())
    ast.dump(ast.parse("def f(a): return [a * b for b in range(9) if b]"))
    json.loads(json.dumps({"a": [1, 2.5, source]}, indent=1))
    list(difflib.unified_diff(source.split("x x"), source.split(" x")))


def counts(kind, case, times, options):
    profile = kind(itertools.count().__next__, 0.5) if times else kind()
    profile.enable(**options)
    case()
    profile.disable()
    stats = pstats.Stats(profile)
    fields = 4 if times else 2
    rows = {"all": stats.total_calls}
    for name, row in stats.stats.items():
        if "'disable'" not in name[2]:
            rows[str(name)] = row[:fields]
            rows.update({f"{by} > {name}": call[:fields] for by, call in row[4].items()})
    return rows


def compare(title, case, times=False, **options):
    case()  # so that caches are as warm for the first as for the second
    ours, theirs = (counts(kind, case, times, options)
                    for kind in (strata.Profile, cProfile.Profile))
    return title, {"rows": len(theirs),
                   "differences": {key: [ours.get(key), theirs.get(key)]
                                   for key in {*ours, *theirs} if ours.get(key) != theirs.get(key)}}


gc.disable()
cases = [compare(case.__name__, case)
         for case in (recursion, generators, exceptions, builtins, library)]
cases += [compare("times", recursion, times=True),
          compare("no builtins", builtins, builtins=False),
          compare("no subcalls", recursion, subcalls=False)]
json.dump(dict(cases), sys.stdout)
