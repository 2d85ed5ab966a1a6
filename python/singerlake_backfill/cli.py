"""Loads a lake into a Singer target with several taps and targets at once."""

# The wheel installs on Python 3.9, where this module must still print --help and the version
# error. It therefore imports the rest of the package only after checking the version.

import argparse
import importlib.util
import signal
import sys
from pathlib import Path

EXAMPLES = """examples:
  singerlake-backfill --config tap.json --work-dir backfill -- target-postgres --config pg.json
  singerlake-backfill --config tap.json --work-dir backfill --scheduler tcp://HOST:8786 -- ...

To resume a stopped backfill, run the same command again. See `man singerlake-backfill`."""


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
    add(
        "--config",
        type=Path,
        action="append",
        required=True,
        help="the tap's config file; if you give several, a later file wins",
    )
    add("--catalog", type=Path, help="the catalog that selects what to load (default: everything)")
    add("--work-dir", type=Path, required=True, help="the folder that keeps the plan and states")
    add("--workers", type=lambda text: at_least(1, text), help="how many units to run at once")
    add("--scheduler", metavar="ADDRESS", help="a Dask scheduler to use instead of a local cluster")
    add(
        "--retries",
        type=lambda text: at_least(0, text),
        default=2,
        help="how many times to retry a unit that fails (default: 2)",
    )
    add("target", nargs="+", help="the target's program and its arguments, after --")
    return parser.parse_args()


def main() -> None:
    # Python's own handler prints a traceback, which would block on a stalled stderr.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    arguments = parse_arguments()
    has_libraries = all(map(importlib.util.find_spec, ["distributed", "dotenv"]))
    if sys.version_info < (3, 11) or not has_libraries:
        print(
            "CRITICAL singerlake-backfill needs Python 3.11 or later, Dask and python-dotenv. "
            "Install tap-singerlake[backfill] with such a Python",
            file=sys.stderr,
        )
        sys.exit(2)

    from singerlake_backfill.command import run_command

    sys.exit(run_command(arguments))
