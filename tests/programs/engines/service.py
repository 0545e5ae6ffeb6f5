"""A running program with one thread busy and one that has been asleep from the start."""
import sys
import threading
import time


def dormant():
    time.sleep(1000)


def weigh(value):
    return sum(number * value for number in range(200))


def handle():
    sorted(range(100), key=weigh)


def serve():
    while True:
        handle()


threading.Thread(target=dormant, daemon=True).start()
threading.Thread(target=serve, daemon=True).start()
print("ready", flush=True)
sys.stdin.read()
