"""Spends its time in a loop of its own and in a built-in. Tests find the @marks."""
import random
import time


def work(numbers):  # @work
    start = time.process_time()
    total = 0
    while time.process_time() - start < 0.15:
        for number in numbers:
            total += number * number + number / 3  # @loop
    while time.process_time() - start < 0.3:
        sorted(numbers)  # @sort
    return total  # @work-end


work([random.random() for _ in range(5000)])  # @call
