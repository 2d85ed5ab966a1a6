"""What every section of the benchmark works with."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lakes import Lake, Shape, digest_of
from timing import Command


@dataclass(frozen=True)
class Bench:
    build: Path
    megabytes: int
    rounds: int

    @property
    def programs(self) -> Path:
        return self.build / "release/bin"

    @property
    def peers(self) -> Path:
        return self.build / "peers/bin"

    @property
    def folder(self) -> Path:
        return self.build / "bench"

    def lake(self, shape: Shape) -> Lake:
        return shape.make(self.folder, self.megabytes)

    def replay(self, lake: Lake, *flags: str) -> Command:
        tap = str(self.programs / "tap-singerlake")
        return Command([tap, "--lake", str(lake.root), "--log-level", "error", *flags])

    def checked_replay(self, lake: Lake, *flags: str) -> Command:
        command = self.replay(lake, *flags)
        if digest_of(records_from(command)) != lake.digest_file.read_text():
            sys.exit(f"the replay of {lake.root} is wrong")
        return command


def records_from(command: Command) -> Iterator[bytes]:
    with subprocess.Popen(command.arguments, cwd=command.folder, stdout=subprocess.PIPE) as process:
        yield from (line for line in process.stdout or [] if line.startswith(b'{"type":"RECORD"'))
    if process.returncode != 0:
        sys.exit(f"{command.arguments[0]} failed")


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
