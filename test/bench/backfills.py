"""Loads a lake into PostgreSQL in each way, once, and checks that the tables are equal."""

import json
import os
import shutil
import subprocess
import sys
import time

from lakes import PROPERTY_TYPES, Shape
from postgres import Cluster
from ratios import peer_tap
from workbench import Bench, print_heading, print_row

BATCHES = {"latest_only": True, "batch_config": {}}
# Each adds to the one before: its name, the tap's settings, use_copy, and whether it is sharded.
STEPS: list[tuple[str, dict[str, object], bool, bool]] = [
    ("Our plain replay", {}, False, False),
    ("With `latest_only`", {"latest_only": True}, False, False),
    ("And `batch_config`", BATCHES, False, False),
    ("And 2 shards, by `singerlake-backfill`", BATCHES, False, True),
    ("And the target's `use_copy`", BATCHES, True, True),
]
TABLE_DIGEST = (
    f"select md5(string_agg(row({', '.join(PROPERTY_TYPES)})::text, '' order by id)) from orders"
)


def timed(bench: Bench, tap: list[str], target: list[str]) -> float:
    """With no tap, `target` is all of the command."""
    start = time.perf_counter()
    with (bench.folder / "backfill.log").open("w") as log:
        environment = os.environ | {"PATH": f"{bench.programs}:{os.environ['PATH']}"}
        with subprocess.Popen(tap or ["true"], stdout=subprocess.PIPE, stderr=log) as source:
            subprocess.run(
                target, stdin=source.stdout, stdout=log, stderr=log, env=environment, check=True
            )
    return time.perf_counter() - start


def print_backfills(bench: Bench) -> None:
    print_heading("Versions of each key", "Load", "Time", "Speed-up", "Over the row above")
    scratch = bench.folder / "backfill"
    with Cluster() as cluster:
        for versions, steps in (5, STEPS), (1, STEPS[-2:-1]):
            lake = bench.lake(Shape("gz", 20, versions=versions))
            database = cluster.new_database()
            previous = theirs = timed(
                bench, peer_tap(bench, lake).arguments, database.target(bench.folder)
            )
            # It reads files in no set order, so it is right only where no key repeats.
            expected = database.query(TABLE_DIGEST) if versions == 1 else None
            print_row(str(versions), "`tap-singer-jsonl`", f"{theirs:.1f} s", "1x", "")

            for name, settings, use_copy, is_sharded in steps:
                shutil.rmtree(scratch, ignore_errors=True)
                scratch.mkdir()
                config = scratch / "tap.json"
                config.write_text(
                    json.dumps({"lake": str(lake.root), "temp_dir": str(scratch), **settings})
                )
                database = cluster.new_database()
                target = database.target(scratch, use_copy=use_copy)
                if is_sharded:
                    backfill = [sys.executable, "-m", "singerlake_backfill", "--workers=2"]
                    flags = [f"--config={config}", f"--work-dir={scratch}/work", "--"]
                    ours = timed(bench, [], backfill + flags + target)
                else:
                    ours = timed(
                        bench, bench.replay(lake, "--config", str(config)).arguments, target
                    )
                expected = expected or database.query(TABLE_DIGEST)
                if database.query(TABLE_DIGEST) != expected:
                    sys.exit(f"{name}: the table differs")
                shown = name if len(steps) > 1 else "All but `use_copy`"
                print_row(
                    str(versions),
                    shown,
                    f"{ours:.1f} s",
                    f"{theirs / ours:.1f}x",
                    f"{previous / ours:.1f}x",
                )
                previous = ours
