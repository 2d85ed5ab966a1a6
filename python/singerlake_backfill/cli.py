"""Loads a lake into a Singer target with several taps and targets at once."""

import argparse
import importlib.util
import json
import os
import sys
from pathlib import Path

from singerlake_backfill.errors import BackfillError
from singerlake_backfill.job import Job, read_json_text

EXAMPLES = """examples:
  singerlake-backfill --config tap.json --work-dir backfill -- target-postgres --config pg.json
  singerlake-backfill --config tap.json --work-dir backfill --scheduler tcp://HOST:8786 -- ...

Run the same command again to go on after a stop. The reference is `man singerlake-backfill`."""


def at_least(least: int, text: str) -> int:
    if not text.isdecimal() or int(text) < least:
        raise argparse.ArgumentTypeError(f"must be a whole number, {least} or more")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="singerlake-backfill",
        description=f"{__doc__}\n\n{EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--config", type=Path, action="append", required=True, help="the tap's; a later one wins")
    add("--catalog", type=Path, help="what to select; without it, everything")
    add("--work-dir", type=Path, required=True, help="where to keep the plan and the states")
    add("--workers", type=lambda text: at_least(1, text), help="how many units to run at once")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler, in place of a local cluster")
    add(
        "--retries",
        type=lambda text: at_least(0, text),
        default=2,
        help="for each unit (default 2)",
    )
    add("target", nargs="+", help="after --, the target's program and arguments")
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> str:
    if sys.version_info < (3, 11) or not importlib.util.find_spec("distributed"):
        raise BackfillError("this needs Python 3.11 and Dask. Install tap-singerlake[backfill]", 2)
    from singerlake_backfill.driver import backfill, connect

    config = {}
    for path in arguments.config:
        config.update(json.loads(read_json_text(path)))
    for name in "limit", "shard":
        if config.get(name) is not None:
            raise BackfillError(
                f"a backfill loads all of its window; take {name} out of the config", 2
            )
    # As text, since Python would round the long numbers in a schema.
    catalog = read_json_text(arguments.catalog) if arguments.catalog else None
    cores = len(os.sched_getaffinity(0))
    with (
        Job(arguments.work_dir, config, catalog, arguments.target) as job,
        connect(arguments.scheduler, arguments.workers or cores) as client,
    ):
        return backfill(job, client, arguments.workers, arguments.retries)


def main() -> None:
    try:
        print(run(parse_arguments()))
    except (BackfillError, OSError, UnicodeError) as error:
        print(f"CRITICAL {error}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, BackfillError) else 1)
    except KeyboardInterrupt:
        sys.exit(130)
