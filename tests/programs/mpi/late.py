"""Rank 0 sends an object late, and then a buffer."""
import time

from mpi4py import MPI

world = MPI.COMM_WORLD


def arrive(operation):
    print(f"{operation} {world.rank} 0 {time.time()}\n", end="", flush=True)


def refine():
    time.sleep(0.25)


def objects():
    arrive("objects")
    if world.rank == 0:
        world.send({"answer": 42}, 1)
    else:
        assert world.recv() == {"answer": 42}


def buffers():
    arrive("buffers")
    world.Bcast(bytearray(100))


world.barrier()
for step in objects, buffers:
    if world.rank == 0:
        refine()
    step()
