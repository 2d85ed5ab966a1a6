"""A process that kills a tap and its target when their worker dies or their lease expires.

Usage: watchdog.py FOLDER EXPIRY

It leads the process group of the tap and the target. Each line on its stdin holds a new expiry
time, on the clock of `now`, and the target's process id, or 0 once the target has ended. Its stdin
closes when the worker ends, even by SIGKILL, and it then removes FOLDER. It runs as a script and
uses only the standard library, so that it starts quickly.
"""

import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress


def now() -> float:
    """Reads a clock that all processes share, and that counts the time a machine is suspended."""
    return time.clock_gettime(time.CLOCK_BOOTTIME)


def wait_for_expiry_or_end_of_input(expires_at: float) -> int:
    """Returns the target's process id, or 0 if no target is running."""
    target = 0
    while now() < expires_at:
        if select.select([0], [], [], 0.1)[0]:
            # The worker writes each line at once and this read empties the pipe, so none is cut.
            words = os.read(0, 1 << 20).split()
            if not words:
                break
            expires_at, target = float(words[-2]), int(words[-1])
    return target


def kill_own_group_of(process: int) -> None:
    """A wrapper such as `timeout` moves itself and the real target to a new process group."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process, signal.SIGKILL)


def main(folder: str, expires_at: float) -> None:
    if target := wait_for_expiry_or_end_of_input(expires_at):
        kill_own_group_of(target)
    # A group's leader cannot leave the group, so a child leaves it in order to survive the kill.
    group = os.getpgrp()
    if os.fork():
        signal.pause()
    os.setsid()
    os.killpg(group, signal.SIGKILL)
    # A worker that was only frozen may wake up and read the folder.
    while os.read(0, 1 << 20):
        pass
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
