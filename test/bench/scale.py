"""Replays very large and very awkward lakes under tight limits, and checks every record."""

import gzip
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

from growth import print_growth
from lakes import SCHEMA_LINE, START, Lake, chunk_name, digest_of, make_hourly_lake
from timing import Command, compare, run_into_pipe
from workbench import Bench, print_heading, print_row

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


def make_many_keys(folder: Path) -> Lake:
    """50 million keys in 500 chunks, of which the first 10 come again at the end."""
    lake = Lake(folder / "50-million-keys")
    if lake.digest_file.exists():
        return lake
    lake.stream_folder.mkdir(parents=True, exist_ok=True)
    line = b'{"type":"RECORD","stream":"orders","record":{"id":@%05d},"time_extracted":"#"}\n'
    template = b"".join(line % n for n in range(100_000))

    def records(chunk: int) -> bytes:
        return template.replace(b"@", b"%d" % (1 + chunk % 500)).replace(
            b"#", second_text(chunk) + b"Z"
        )

    def write(chunk: int) -> None:
        time = START + timedelta(seconds=chunk)
        (lake.stream_folder / chunk_name(time, time, "gz")).write_bytes(
            gzip.compress(SCHEMA_LINE + records(chunk), 1)
        )

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(510)))
    lake.digest_file.write_text(digest_of(map(records, range(10, 510))))
    return lake


def bookmark_size(bench: Bench) -> str:
    lake = make_hourly_lake(bench.folder, 100_000)
    state = subprocess.check_output(bench.replay(lake).arguments).splitlines()[-1]
    if (
        sum(band[1] for band in json.loads(state)["value"]["bookmarks"]["orders"]["seen"])
        != 100_000
    ):
        sys.exit("the bookmark does not count every chunk")
    return f"The last STATE behind 100,000 hourly chunks is {len(state):,} bytes."


def print_scale(bench: Bench, only: str) -> None:
    if not only:
        print_large_lakes(bench)
    print_growth(bench, only)


def print_large_lakes(bench: Bench) -> None:
    def measure(name: str, lake: Lake, *flags: str) -> None:
        command = limited(bench.replay(lake, *flags))
        disk = temporary_disk_of_checked(command, lake)
        run = run_into_pipe(command)
        print_row(name, f"{run.seconds:.1f} s", f"{run.peak_mebibytes:.0f} MiB", disk)

    print_heading("Lake", "Time", "Peak memory", "Temporary disk")
    for awkward in LAKES:
        measure(awkward.name, awkward.make(bench.folder))
    measure("50 million keys, `latest_only`", make_many_keys(bench.folder), "--latest-only")

    def replay_of(awkward: Awkward, *flags: str) -> Command:
        return limited(bench.replay(awkward.make(bench.folder), *flags))

    second = ["--start-date", "2024-03-01T00:30:00.00", "--end-date", "2024-03-01T00:30:00.01"]
    find = Command(["find", str(MANY.make(bench.folder).root)])
    print()
    for subject, ours, other in [
        ("2 GB against 200 MB", replay_of(LARGE), replay_of(SMALL)),
        ("One record among 100,000 files against `find`", replay_of(MANY, *second), find),
    ]:
        times = sorted(1 / ratio for ratio in compare(ours, other, bench.rounds).speed_ups)
        spread = f"{times[0]:.1f} to {times[-1]:.1f}"
        print(f"- {subject}: {statistics.median(times):.1f} times the time ({spread}).")
    print(f"- {bookmark_size(bench)}")
