"""Calls in threads, in a forked child and under a stream of signals."""
import os
import signal
import sys
import threading


def leaf(items):
    return len(items)


def steps():
    while True:
        yield leaf(())


def in_thread(shared, lock):
    for _ in range(5000):
        leaf(())
    with lock:  # a generator that moves from thread to thread
        next(shared)


def forks():
    child = os.fork()
    if child == 0:
        # The parent goes on to give these numbers to other functions.
        def in_child():
            leaf(())
        for _ in range(70):
            in_child()
        os._exit(0)

    def in_parent():
        pass
    in_parent()
    os.waitpid(child, 0)


def on_alarm(number, frame):
    alarms.append(number)


def interrupted():
    signal.signal(signal.SIGALRM, on_alarm)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    for _ in range(50000):
        leaf(())
    signal.setitimer(signal.ITIMER_REAL, 0)


alarms = []
sys.setswitchinterval(1e-4)
arguments = steps(), threading.Lock()
threads = [threading.Thread(target=in_thread, args=arguments) for _ in range(4)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
forks()
interrupted()
print(len(alarms), sys.gettrace(), sys.getprofile())
