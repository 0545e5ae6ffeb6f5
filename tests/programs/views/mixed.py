"""Spends its time in a Python loop and in a built-in."""
import time


def churn():
    total = 0
    for step in range(100000):
        total += step * step
    return total


def arrange():
    return sorted(range(50000), key=str)


while time.process_time() < 0.4:
    churn()
    arrange()
