"""One thread keeps the GIL within a C call while another wants it."""
import ctypes
import sys
import threading
import time

releasing = ctypes.CDLL(None)
keeping = ctypes.PyDLL(None)
mutex = ctypes.create_string_buffer(64)
locked = threading.Event()


def want():
    releasing.prctl(15, b"wanter", 0, 0, 0)
    releasing.pthread_mutex_lock(mutex)
    locked.set()
    while True:
        time.sleep(0.01)


def hog():
    locked.wait()
    print("ready", flush=True)
    if sys.argv[1] == "deadlock":
        keeping.pthread_mutex_lock(mutex)  # hog waits here
    else:
        keeping.sleep(1)


threading.Thread(target=want, daemon=True).start()
hog()
