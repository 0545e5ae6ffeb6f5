"""Few but large short-lived arrays, made in a comprehension, after an import that leaks."""
import numpy


def norms(points):
    return [(points * scale).sum() for scale in range(100)]


norms(numpy.ones(1_000_000))
numpy.sort(numpy.ones(4_000_000), kind="stable")
