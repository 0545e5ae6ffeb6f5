"""Two threads in one mutual recursion, to different depths."""
import threading


def even(depth):
    sum(range(2000))
    if depth > 0:
        odd(depth - 1)


def odd(depth):
    even(depth - 1)


helper = threading.Thread(target=even, args=[60])
helper.start()
helper.join()
even(20)
