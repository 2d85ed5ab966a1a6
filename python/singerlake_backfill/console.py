"""Writes messages to stderr in such a way that a stalled reader cannot block the backfill."""

import io
import os
import queue
import sys
import threading
from contextlib import suppress

CLEAR_LINE = "\r\x1b[K"
MOST_QUEUED_WRITES = 10_000


def tell(message: str) -> None:
    """Prints a message with its control characters escaped, since it may quote a target's log."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    sys.stderr.write(f"{CLEAR_LINE if sys.stderr.isatty() else ''}{shown}\n")


def show_progress(line: str) -> None:
    """Replaces the last line of a terminal. Does nothing if stderr is not a terminal."""
    if sys.stderr.isatty():
        sys.stderr.write(CLEAR_LINE + line)


def write_all(descriptor: int, data: bytes) -> None:
    """Writes without a buffer, so that Python has nothing left to flush when it exits."""
    while data:
        data = data[os.write(descriptor, data) :]


class BackgroundStderr(io.StringIO):
    """A replacement for sys.stderr that hands its text to a thread, and so never blocks.

    If the reader falls MOST_QUEUED_WRITES behind, further text is dropped.
    """

    def __init__(self, descriptor: int) -> None:
        super().__init__()
        self.descriptor = descriptor
        self.queued: queue.SimpleQueue[str | threading.Event] = queue.SimpleQueue()
        threading.Thread(target=self.write_queued, daemon=True).start()

    def isatty(self) -> bool:
        return os.isatty(self.descriptor)

    def write(self, text: str) -> int:
        if self.queued.qsize() < MOST_QUEUED_WRITES:
            self.queued.put(text)
        return len(text)

    def drain(self, seconds: float) -> bool:
        """Returns whether all the text so far was written within the given time."""
        self.queued.put(written := threading.Event())
        return written.wait(seconds)

    def write_queued(self) -> None:
        while True:
            item = self.queued.get()
            if isinstance(item, threading.Event):
                item.set()
                continue
            with suppress(OSError):  # A closed stderr is no reason to give up the load.
                write_all(self.descriptor, item.encode(errors="backslashreplace"))
