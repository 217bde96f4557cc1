"""A small program that kills the workers when their caller dies.

A worker cannot watch for that itself: while it is stuck in compiled code, none of its threads runs.
Its argument is the caller's process id, and each line of its input is a worker's.
"""

import os
import sys
import threading
import time
from contextlib import suppress

import psutil


def kill_with_children(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.Error):
                member.kill()


def main(caller_id: int) -> None:
    workers: list[psutil.Process] = []

    def listen() -> None:
        for line in sys.stdin:
            with suppress(psutil.NoSuchProcess):
                workers[:] = [*filter(psutil.Process.is_running, workers), psutil.Process(int(line))]

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    with suppress(psutil.NoSuchProcess):
        caller = psutil.Process(caller_id)
        while caller.is_running() and caller.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    listener.join(0.1)
    for worker in workers:
        kill_with_children(worker)
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]))
