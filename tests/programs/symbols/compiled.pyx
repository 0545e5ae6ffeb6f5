def total(n):
    return sum(range(n))

cdef class Fast:
    def run(self, n):
        return n + 1

class Slow:
    def run(self, n):
        return n + 2

class Slower:
    def run(self, n):
        return n + 3
