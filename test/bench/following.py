"""Measures a tap that follows a lake: its delay, its cost while idle, and its memory."""

import gzip
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from lakes import SCHEMA_LINE, Lake, chunk_name, make_hourly_lake, order, record_line, time_of
from postgres import Cluster
from workbench import Bench, print_heading, print_row

ARRIVALS = 30
IDLE_SECONDS = 320  # Long enough to include one full listing.
PASSES = 10_000


def publish(lake: Lake, index: int) -> Path:
    """Adds a chunk of one order, whose id is `index`."""
    path = lake.stream_folder / chunk_name(time_of(index), time_of(index), "gz")
    path = path.with_name(path.name.replace(".singer", f"-{index}.singer"))
    draft = path.with_name(".draft")
    draft.write_bytes(
        gzip.compress(SCHEMA_LINE + record_line(index, order(index, random.Random(1))))
    )
    return draft.replace(path)


def empty_lake(bench: Bench) -> Lake:
    lake = Lake(bench.folder / "followed")
    shutil.rmtree(lake.root, ignore_errors=True)
    lake.stream_folder.mkdir(parents=True)
    return lake


@contextmanager
def following(bench: Bench, lake: Lake, *flags: str) -> Iterator[subprocess.Popen[bytes]]:
    """The tap starts from the end of the lake."""
    state = bench.folder / "followed.state"
    state.write_bytes(subprocess.check_output(bench.replay(lake).arguments).splitlines()[-1])
    command = bench.replay(lake, "--follow", "--state", str(state), *flags)
    with subprocess.Popen(command.arguments, stdout=subprocess.PIPE) as tap:
        try:
            yield tap
        finally:
            tap.terminate()
            tap.communicate()  # The tap still has to write its last STATE.


def cpu_seconds(process: subprocess.Popen[bytes]) -> float:
    user, system = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / 100


def resident_mebibytes(process: subprocess.Popen[bytes]) -> float:
    return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) / 256


def delays_into_postgres(bench: Bench, cluster: Cluster, lake: Lake) -> list[float]:
    database = cluster.new_database()
    bulk = database.bulk(bench.folder, max_batch_age=1, log_level="error")
    chance = random.Random(1)
    delays, added = [], []
    with (
        following(bench, lake) as tap,
        subprocess.Popen(bulk, stdin=tap.stdout, stdout=subprocess.DEVNULL),
        psycopg.connect(f"postgresql://{database.address}", autocommit=True) as connection,
    ):
        try:
            while not connection.execute("select to_regclass('orders')").fetchall()[0][0]:
                time.sleep(0.1)
            for count in range(1, ARRIVALS + 1):
                # The chunk should arrive at any point between two looks.
                time.sleep(1 + chance.random())
                added.append(publish(lake, 1000 * (count + 1)))
                start = time.perf_counter()
                while connection.execute("select count(*) from orders").fetchall()[0][0] < count:
                    if time.perf_counter() - start > 60:
                        sys.exit("a row did not reach PostgreSQL")
                    time.sleep(0.005)
                delays.append(time.perf_counter() - start)
        finally:
            tap.terminate()
            for path in added:
                path.unlink()
    return delays


def idle_share(bench: Bench, lake: Lake) -> str:
    with following(bench, lake) as tap:
        time.sleep(10)
        before = cpu_seconds(tap)
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(tap) - before) / IDLE_SECONDS
        return f"{share:.2%} of one core, and {resident_mebibytes(tap):.0f} MiB"


def memory_over_passes(bench: Bench) -> str:
    """Each pass sends one new chunk, and the lake keeps its last 100."""
    lake = empty_lake(bench)
    paths = [publish(lake, 1)]
    sizes = []
    with following(bench, lake, "--poll-interval", "0.001") as tap:
        for count in range(1, PASSES + 1):
            paths.append(publish(lake, 1000 * count))
            if not any(line.startswith(b'{"type":"RECORD"') for line in tap.stdout or []):
                sys.exit("the tap has ended")
            if len(paths) > 100:
                paths.pop(0).unlink()
            if count in (PASSES // 10, PASSES):
                sizes.append(f"{resident_mebibytes(tap):.1f} MiB after {count:,}")
    return ", and ".join(sizes)


def print_following(bench: Bench) -> None:
    small, large = empty_lake(bench), make_hourly_lake(bench.folder, 100_000)
    publish(small, 1)
    print_heading("`follow`", "Result")
    with Cluster(options="") as cluster:
        for name, lake in [("a new lake", small), ("100,000 chunks", large)]:
            delays = delays_into_postgres(bench, cluster, lake)
            print_row(
                f"From a chunk's arrival to its row in PostgreSQL, on {name}",
                f"{statistics.median(delays):.2f} s ({min(delays):.2f} to {max(delays):.2f})",
            )
    print_row("Idle on 100,000 chunks", idle_share(bench, large))
    print_row("Memory, by the number of passes", memory_over_passes(bench))
