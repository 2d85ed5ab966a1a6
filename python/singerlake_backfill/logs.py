"""Reads the growing output files of a tap and a target, each byte once and in bounded memory."""

import json
import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

BLOCK_SIZE = 1 << 18
# A bookmark is under 4 KiB, so this holds the state of 4,000 streams at the very least.
LONGEST_STATE = 1 << 24
LONGEST_LOG_LINE = 1 << 18
MOST_CHARACTERS_SHOWN = 2000


class LineReader:
    """Follows a file that another process appends to. Skips lines of over `longest` bytes."""

    def __init__(self, path: Path, longest: int) -> None:
        self.path = path
        self.longest = longest
        self.offset = 0
        self.unfinished = bytearray()

    def new_lines(self) -> Iterator[list[bytes]]:
        """Yields the lines that were completed since the last call, a block at a time."""
        with self.path.open("rb", buffering=0) as file:
            # Stopping at the present size keeps a fast writer from holding us here.
            size = os.fstat(file.fileno()).st_size
            file.seek(self.offset)
            while self.offset < size and (block := file.read(BLOCK_SIZE)):
                self.offset += len(block)
                first, *others = block.split(b"\n")
                if len(self.unfinished) <= self.longest:
                    self.unfinished += first
                if others:
                    lines = [bytes(self.unfinished), *others[:-1]]
                    self.unfinished = bytearray(others[-1])
                    yield [line for line in lines if len(line) <= self.longest]


class EchoedStates:
    """A target's stdout, which may hold other lines besides the states that it echoes."""

    def __init__(self, path: Path) -> None:
        self.reader = LineReader(path, LONGEST_STATE)
        self.latest: str | None = None

    def last(self) -> str | None:
        for lines in self.reader.new_lines():
            texts = (line.decode(errors="replace") for line in lines[::-1] if b"bookmarks" in line)
            self.latest = next(filter(is_state, texts), self.latest)
        return self.latest


class TapWarnings:
    """The first 20 warnings in a tap's log, and the last 10, which include its summary."""

    def __init__(self, path: Path) -> None:
        self.reader = LineReader(path, LONGEST_LOG_LINE)
        self.first: list[str] = []
        self.last: deque[str] = deque(maxlen=10)
        self.count = 0

    def read(self) -> list[str]:
        for lines in self.reader.new_lines():
            for line in lines:
                if b" WARNING " in line:
                    self.count += 1
                    kept = self.first if self.count <= 20 else self.last
                    kept.append(shortened(line.decode(errors="replace")))
        return [*self.first, *(["..."] if self.count > 30 else []), *self.last]


def last_lines(path: Path) -> list[str]:
    """Returns the lines in the last mebibyte of a file. The first of them may be cut."""
    with path.open("rb") as file:
        file.seek(max(0, os.fstat(file.fileno()).st_size - (1 << 20)))
        return file.read(1 << 20).decode(errors="replace").splitlines()


def shortened(line: str) -> str:
    return line if len(line) <= MOST_CHARACTERS_SHOWN else line[:MOST_CHARACTERS_SHOWN] + "..."


def is_state(line: str) -> bool:
    try:
        value = json.loads(line)
    except (ValueError, RecursionError):
        return False
    return isinstance(value, dict) and "bookmarks" in value
