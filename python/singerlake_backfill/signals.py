"""Ends the process within a bounded time of SIGINT or SIGTERM, whatever it is waiting for."""

import os
import select
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# How long a target has to confirm its rows after SIGTERM.
SECONDS_FOR_TARGETS = 30
# How long the process may live after the first signal, with and without targets to wait for.
SECONDS_WHILE_LOADING = SECONDS_FOR_TARGETS + 15
SECONDS_OTHERWISE = 10


class StopSignal:
    """Handles both signals from its construction until the process exits.

    Python runs a handler only in the main thread, which may be stuck. A second thread therefore
    learns of each signal through the wakeup descriptor, and ends the process on the second signal
    or at the deadline. The watchdogs then kill any target that is still running.
    """

    def __init__(self) -> None:
        self.number = 0  # The first signal, or 0 if none has arrived.
        self.interrupts = False
        self.seconds_to_exit = SECONDS_OTHERWISE
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        threading.Thread(target=self.enforce_deadline, args=[reader], daemon=True).start()
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self.handle)

    @contextmanager
    def interrupting(self) -> Iterator[None]:
        """Within this block, the first signal raises KeyboardInterrupt."""
        self.interrupts = True
        try:
            if self.number:
                raise KeyboardInterrupt
            yield
        finally:
            self.interrupts = False

    @contextmanager
    def deferred(self) -> Iterator[None]:
        """Within this block, the first signal only sets `number`, so that targets can finish."""
        before = self.interrupts, self.seconds_to_exit
        self.interrupts, self.seconds_to_exit = False, SECONDS_WHILE_LOADING
        try:
            yield
        finally:
            if not self.number:
                self.interrupts, self.seconds_to_exit = before

    def handle(self, number: int, _frame: object) -> None:
        if self.number:
            return
        self.number = number
        if self.interrupts:
            raise KeyboardInterrupt

    def enforce_deadline(self, reader: int) -> None:
        [number] = os.read(reader, 1)
        select.select([reader], [], [], self.seconds_to_exit)
        os._exit(128 + number)
