"""Loads a lake into PostgreSQL in each way, and checks that the tables are equal."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from lakes import PROPERTY_TYPES, Lake, Shape, order, record_lines
from postgres import Cluster, Database
from ratios import peer_tap
from workbench import Bench, print_heading, print_row

TABLE_DIGEST = (
    f"select md5(string_agg(row({', '.join(PROPERTY_TYPES)})::text, '' order by id)) from orders"
)
LATEST: dict[str, object] = {"latest_only": True}
BATCHES: dict[str, object] = {"batch_config": {}}


@dataclass(frozen=True)
class Way:
    """A pipeline from our tap, unless `source` says otherwise."""

    name: str
    is_bulk: bool = False
    tap: dict[str, object] = field(default_factory=dict)
    source: str = "ours"  # Or "peer", "shards" or "psql".
    use_copy: bool = False
    runs_twice: bool = False  # The second load has only updates.


# The first of each list is what the others are compared with.
NO_KEY_REPEATS = [
    Way("`tap-singerlake \\| target-postgres`", runs_twice=True),
    Way("`tap-singer-jsonl \\| target-postgres`", source="peer"),
    Way("`tap-singerlake \\| target-postgres`, with `batch_config`", tap=BATCHES),
    Way("`psql \\copy` of a ready file", source="psql"),
    Way("`tap-singerlake \\| target-postgres-bulk`", is_bulk=True, runs_twice=True),
    Way("The same in 2 shards, by `singerlake-backfill`", is_bulk=True, source="shards"),
]
FIVE_VERSIONS = [
    Way("`tap-singer-jsonl \\| target-postgres`", source="peer"),
    Way("`tap-singerlake \\| target-postgres`"),
    Way("The same with `latest_only`", tap=LATEST),
    Way("And `batch_config`", tap=LATEST | BATCHES),
    Way("And 2 shards, by `singerlake-backfill`", tap=LATEST | BATCHES, source="shards"),
    Way("And the target's `use_copy`", tap=LATEST | BATCHES, source="shards", use_copy=True),
    Way("`tap-singerlake \\| target-postgres-bulk`", is_bulk=True),
    Way("The same with `latest_only`", is_bulk=True, tap=LATEST),
]


def pipeline_for(bench: Bench, way: Way, lake: Lake, database: Database) -> list[list[str]]:
    scratch = bench.folder / "backfill"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    config = scratch / "tap.json"
    config.write_text(json.dumps({"lake": str(lake.root), "temp_dir": str(scratch), **way.tap}))
    tap = bench.replay(lake, "--config", str(config)).arguments
    target = database.target(scratch, use_copy=way.use_copy)
    bulk = [str(bench.programs / "target-postgres-bulk"), *target[1:]]
    if way.is_bulk:
        target = bulk

    if way.source == "psql":  # The file holds the very rows that our target stores.
        run_pipeline(bench, [tap, bulk])
        database.query(f"\\copy orders to '{scratch}/orders.tsv'")
        database.query("truncate orders")
        copy = f"\\copy orders from '{scratch}/orders.tsv'"
        return [["true"], [str(database.psql), "-Xc", copy, f"postgresql://{database.address}"]]
    if way.source == "shards":
        backfill = [sys.executable, "-m", "singerlake_backfill", "--workers=2"]
        return [
            ["true"],
            [*backfill, f"--config={config}", f"--work-dir={scratch}/work", "--", *target],
        ]
    return [peer_tap(bench, lake).arguments if way.source == "peer" else tap, target]


def run_pipeline(bench: Bench, pipeline: list[list[str]]) -> float:
    """Returns the seconds that it took."""
    tap, target = pipeline
    environment = os.environ | {"PATH": f"{bench.programs}:{os.environ['PATH']}"}
    start = time.perf_counter()
    with (
        (bench.folder / "backfill.log").open("w") as log,
        subprocess.Popen(tap, stdout=subprocess.PIPE, stderr=log) as source,
    ):
        subprocess.run(
            target, stdin=source.stdout, stdout=log, stderr=log, env=environment, check=True
        )
    return time.perf_counter() - start


def measure(
    bench: Bench, cluster: Cluster, lake: Lake, ways: list[Way], is_right: Callable[[Way], bool]
) -> list[list[list[float]]]:
    """Returns the times of each way's first and second loads. The ways take turns."""
    times: list[list[list[float]]] = [[[], []] for _ in ways]
    digests = set()
    for round_ in range(bench.rounds):
        for way, own in zip(ways, times, strict=True):
            if round_ > 0 and not way.is_bulk and way.source != "psql":
                continue  # These take minutes.
            database = cluster.new_database()
            pipeline = pipeline_for(bench, way, lake, database)
            for load in range(1 + way.runs_twice):
                database.query("checkpoint")  # So that no load pays for the one before.
                own[load].append(run_pipeline(bench, pipeline))
            if is_right(way):
                digests.add(database.query(TABLE_DIGEST))
            if len(digests) > 1:
                sys.exit(f"{way.name}: the table differs")
            Database(cluster, "postgres").query(f"drop database {database.name}")
    return times


def print_table(heading: str, rows: list[tuple[Way, list[float]]], records: int) -> None:
    print_heading(heading, "Time", "Range", "Records a second", "Speed-up")
    for way, times in rows:
        median = statistics.median(times)
        spread = f"{min(times):.2f} to {max(times):.2f} s" if len(times) > 1 else "one run"
        speed_up = statistics.median(rows[0][1]) / median
        print_row(
            way.name,
            f"{median:.2f} s",
            spread,
            f"{round(records / median, -2):,.0f}",
            f"{speed_up:.1f}x",
        )


def print_backfills(bench: Bench) -> None:
    records = len(record_lines(bench.megabytes, order, 1))
    with Cluster(options="") as cluster:
        times = measure(bench, cluster, bench.lake(Shape("gz", 20)), NO_KEY_REPEATS, lambda _: True)
        for load, heading in enumerate(["No key repeats", "The same rows again"]):
            rows = [
                (way, own[load])
                for way, own in zip(NO_KEY_REPEATS, times, strict=True)
                if own[load]
            ]
            print_table(heading, rows, records)

        # The peer reads files in no set order, so its table is right only where no key repeats.
        lake = bench.lake(Shape("gz", 20, versions=5))
        times = measure(bench, cluster, lake, FIVE_VERSIONS, lambda way: way.source != "peer")
        print_table(
            "Five versions of each key",
            [(way, own[0]) for way, own in zip(FIVE_VERSIONS, times, strict=True)],
            records,
        )
