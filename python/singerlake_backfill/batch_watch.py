"""Notices a target that ignores BATCH messages, by watching whether it opens their files.

Such a target echoes every state and exits with 0, so nothing else shows that it loaded no row.
This uses inotify because many file systems are mounted without access times.
"""

import ctypes
import os
import struct
from contextlib import suppress
from pathlib import Path

IN_CLOSE_NOWRITE = 0x10
IN_Q_OVERFLOW = 0x4000
EVENT_HEADER = struct.Struct("iIII")  # The watch, the mask, a cookie and the name's length.
BATCH_SUFFIXES = (".jsonl", ".jsonl.gz", ".arrow")


class BatchWatch:
    def __init__(self, folder: Path) -> None:
        """Raises OSError if the user's limit on inotify instances or watches is reached."""
        self.folder = folder
        self.was_read = False
        libc = ctypes.CDLL(None, use_errno=True)
        self.events: int = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        if self.events < 0:
            raise OSError(os.strerror(ctypes.get_errno()))
        if libc.inotify_add_watch(self.events, bytes(folder), IN_CLOSE_NOWRITE) < 0:
            self.close()
            raise OSError(os.strerror(ctypes.get_errno()))

    def close(self) -> None:
        os.close(self.events)

    def are_all_unread(self) -> bool:
        """Returns whether the tap has written batch files, and the target has read none."""
        with suppress(BlockingIOError):
            while not self.was_read:
                self.was_read = shows_a_read(os.read(self.events, 1 << 16))
        if self.was_read:
            return False
        return any(path.name.endswith(BATCH_SUFFIXES) for path in self.folder.iterdir())


def shows_a_read(events: bytes) -> bool:
    offset = 0
    while offset < len(events):
        _watch, mask, _cookie, length = EVENT_HEADER.unpack_from(events, offset)
        offset += EVENT_HEADER.size + length
        name = os.fsdecode(events[offset - length : offset].rstrip(b"\0"))
        # After an overflow a read may have been missed, and we do not accuse a target in doubt.
        if name.endswith(BATCH_SUFFIXES) or mask & IN_Q_OVERFLOW:
            return True
    return False
