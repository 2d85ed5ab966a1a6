"""Replays very large and very awkward lakes under tight limits, and checks every record."""

import gzip
import random
import re
import shutil
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

from lakes import SCHEMA_LINE, START, Lake, chunk_name, digest_of
from timing import Command

RECORDS_IN_200_MB = 520_000
RECORDS_A_SECOND = 100
LIMITS = ["--memory-limit", "128MiB"]
FEW_FILES = ["sh", "-c", 'ulimit -n 80; exec "$@"', "sh"]


@cache
def payloads() -> list[bytes]:
    chance = random.Random(1)
    words = [chance.randbytes(4).hex() for _ in range(40)]
    return [" ".join(chance.choices(words, k=31)).encode() for _ in range(1009)]


@cache
def second_text(second: int) -> bytes:
    return f"{START + timedelta(seconds=second):%Y-%m-%dT%H:%M:%S}".encode()


@dataclass(frozen=True)
class Awkward:
    """Record n comes nth in the right order. `chunks` says where each is stored."""

    name: str
    chunks: Sequence[range]
    streams: int = 1
    one_timestamp: bool = False
    huge_record: int = -1

    def tick(self, index: int) -> int:
        return 0 if self.one_timestamp else index

    def stream(self, index: int) -> str:
        return "orders" if self.streams == 1 else f"orders{index % self.streams}"

    def lines(self, indexes: Iterable[int]) -> Iterator[bytes]:
        texts = payloads()
        for index in indexes:
            second, part = divmod(self.tick(index), RECORDS_A_SECOND)
            yield (
                b'{"type":"RECORD","stream":"%s","record":{"id":%d,"coupon":"%s"},'
                b'"time_extracted":"%s.%02dZ"}\n'
            ) % (
                self.stream(index).encode(),
                index,
                b"x" * (50 << 20) if index == self.huge_record else texts[index % len(texts)],
                second_text(second),
                part,
            )

    def path_of(self, number: int, lake: Lake) -> Path:
        share = self.chunks[number]
        first, last = sorted(
            START + timedelta(seconds=self.tick(index) // RECORDS_A_SECOND)
            for index in (share[0], share[-1])
        )
        name = chunk_name(first, last, "gz").replace(".singer", f"-{number + 1}.singer")
        stream = self.stream(share[0])
        return lake.stream_folder.with_name(stream) / name.replace("orders", stream)

    def make(self, folder: Path) -> Lake:
        lake = Lake(folder / re.sub(r"\W+", "-", self.name))
        if lake.digest_file.exists():
            return lake
        shutil.rmtree(lake.root, ignore_errors=True)
        with ThreadPoolExecutor(2) as pool:
            members: deque[tuple[Path, Future[bytes]]] = deque()

            def write_members(leaving: int) -> None:
                while len(members) > leaving:
                    path, member = members.popleft()
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("ab") as file:
                        file.write(member.result())

            for number, share in enumerate(self.chunks):
                header = SCHEMA_LINE.replace(b"orders", self.stream(share[0]).encode())
                for start in range(0, len(share), 20_000):
                    plain = b"".join(self.lines(share[start : start + 20_000]))
                    packed = pool.submit(gzip.compress, plain if start else header + plain, 1)
                    members.append((self.path_of(number, lake), packed))
                    write_members(leaving=3)
            write_members(leaving=0)
        lake.digest_file.write_text(digest_of(self.lines(range(sum(map(len, self.chunks))))))
        return lake


def in_sequence(records: int, chunks: int) -> list[range]:
    return [range(n * records // chunks, (n + 1) * records // chunks) for n in range(chunks)]


def dealt(records: int, chunks: int) -> list[range]:
    return [range(n, records, chunks) for n in range(chunks)]


SMALL = Awkward("200 MB in 20 chunks", in_sequence(RECORDS_IN_200_MB, 20))
LARGE = Awkward("2 GB in 200 chunks", in_sequence(10 * RECORDS_IN_200_MB, 200))
MANY = Awkward("200 MB in 100,000 chunks", in_sequence(RECORDS_IN_200_MB, 100_000))
LAKES = [
    SMALL,
    LARGE,
    MANY,
    Awkward("400 MB in 5,000 chunks that all overlap", dealt(2 * RECORDS_IN_200_MB, 5000)),
    Awkward("One 2 GB chunk in reverse order", [range(10 * RECORDS_IN_200_MB)[::-1]]),
    Awkward("200 MB in 1,000 streams", dealt(RECORDS_IN_200_MB, 1000), streams=1000),
    Awkward("A 50 MiB record in 200 MB", in_sequence(RECORDS_IN_200_MB, 20), huge_record=250_000),
    Awkward(
        "2 GB in 64 chunks of one timestamp",
        in_sequence(10 * RECORDS_IN_200_MB, 64),
        one_timestamp=True,
    ),
]


def limited(command: Command) -> Command:
    return Command(FEW_FILES + command.arguments + LIMITS)


def temporary_disk_of_checked(command: Command, lake: Lake) -> str:
    """Exits unless the replay gives the right records in the right order."""
    log_path = lake.root / "replay.log"
    arguments = [*command.arguments, "--log-level", "info"]
    with (
        log_path.open("w") as log,
        subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=log, bufsize=1 << 20) as process,
    ):
        records = (line for line in process.stdout or [] if line.startswith(b'{"type":"RECORD"'))
        digest = digest_of(records)
    if process.returncode != 0 or digest != lake.digest_file.read_text():
        sys.exit(f"the replay of {lake.root} is wrong; see {log_path}")
    used = re.search(r"used (.*) of temporary disk", log_path.read_text())
    return used[1] if used else "none"
