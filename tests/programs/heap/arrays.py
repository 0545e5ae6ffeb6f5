import numpy


def make():
    zeros = numpy.zeros(1_000_000)
    ones = numpy.ones(2_000_000)
    return zeros + ones[::2]


make()
