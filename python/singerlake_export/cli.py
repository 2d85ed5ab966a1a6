"""Exports a lake as Parquet files, which DuckDB, Spark and warehouses can read."""

# The wheel installs without pyarrow and on Python 3.9, where this module must still print --help
# and say what is missing. It therefore imports the rest of the package only after checking that.

import argparse
import importlib.util
import json
import re
import signal
import sys
from datetime import timedelta

from singerlake_export.errors import ExportError

EXAMPLES = """examples:
  singerlake-export --lake DIR --to silver
  singerlake-export --lake DIR --to today --snapshot
  singerlake-export --config tap.json --to s3://BUCKET/silver --event-time orders=created_at

Run the same command again to add what is new. See `man singerlake-export`."""

# These go to the tap as they are.
TAP_FLAGS = {
    "--lake": ("PATH", "the lake: a path or an s3:// URL"),
    "--config": ("FILE", "the tap's config file; if you give several, a later file wins"),
    "--tap-id": ("NAME", "which tap's data to read, if the lake has several"),
    "--stream": ("NAME", "a stream to export, by name or glob (default: all)"),
    "--start-date": ("TIME", "export records from this time on"),
    "--end-date": ("TIME", "export records before this time"),
    "--column-types": ("JSON", 'types for columns, as in {"orders": {"total": "decimal(38,6)"}}'),
    "--memory-limit": ("SIZE", "the memory that the tap may use, such as 256MiB"),
    "--log-level": ("LEVEL", "debug, info, warning, error or critical (default: info)"),
}
UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}


def duration(text: str) -> timedelta:
    match = re.fullmatch(r"\s*(\d{1,6}(?:\.\d+)?)\s*([smhd]?)\s*", text.lower())
    if not match:
        raise argparse.ArgumentTypeError("must be a duration such as 90s, 15m, 6h or 1d")
    return timedelta(**{UNITS[match[2] or "s"]: float(match[1])})


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="singerlake-export",
        description=f"{__doc__}\n\n{EXAMPLES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--to", metavar="PATH", required=True, help="the folder or s3:// URL to write to")
    add("--snapshot", action="store_true", help="export the table as it stands, not its history")
    add(
        "--event-time",
        metavar="STREAM=COLUMN",
        action="append",
        default=[],
        help="partition this stream by the date in this column, and add the column `delayed`",
    )
    add(
        "--delayed-after",
        metavar="DURATION",
        type=duration,
        default=timedelta(days=1),
        help="how long after its event a record counts as delayed (default: 1d)",
    )
    add("--json", action="store_true", help="print what the run has added, as JSON")
    add("--catalog", metavar="FILE", help="the catalog that selects what to export")
    for flag, (placeholder, text) in TAP_FLAGS.items():
        add(flag, dest=flag, metavar=placeholder, action="append", default=[], help=text)
    arguments = parser.parse_args()
    given = vars(arguments)
    if not arguments.to or not (given["--lake"] or given["--config"]):
        parser.error("--to needs a path, and the lake needs --lake or --config")
    arguments.configs = given["--config"]
    arguments.logs_info = ["info", *given["--log-level"]][-1].lower() in ("debug", "info")
    arguments.tap_flags = [f"{flag}={value}" for flag in TAP_FLAGS for value in given[flag]]
    return arguments


def main() -> None:
    # An exit unwinds the stack, which ends the tap and removes the temporary files.
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda number, _frame: sys.exit(128 + number))
    arguments = parse_arguments()
    if sys.version_info < (3, 11) or not importlib.util.find_spec("pyarrow"):
        print(
            "CRITICAL singerlake-export needs Python 3.11 or later and pyarrow. "
            "Install tap-singerlake[parquet] with such a Python",
            file=sys.stderr,
        )
        sys.exit(2)

    from singerlake_backfill.console import tell

    from singerlake_export.export import export

    try:
        summary = export(arguments)
        if arguments.logs_info:
            files = summary["files"]
            tell(f"INFO wrote {files:,} Parquet file{'s' * (files != 1)} to {arguments.to}")
        if arguments.json:
            print(json.dumps(summary))
    except ExportError as error:
        tell(f"CRITICAL {error}")
        sys.exit(error.exit_code)
    except SystemExit:
        tell("WARNING the export was stopped before its end. Run the same command again")
        raise
    except OSError as error:
        tell(f"CRITICAL cannot export to {arguments.to}: {error}. Run the same command again")
        sys.exit(1)
