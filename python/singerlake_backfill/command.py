"""Runs the parsed command line, and turns the result into output and an exit code."""

import argparse
import sys
from contextlib import redirect_stderr, suppress

from singerlake_backfill import exact_json
from singerlake_backfill.console import BackgroundStderr, tell, write_all
from singerlake_backfill.errors import BackfillError
from singerlake_backfill.job import Job
from singerlake_backfill.signals import StopSignal
from singerlake_backfill.tap_config import read_config

SECONDS_TO_FLUSH_AFTER_A_SIGNAL = 2


def run_command(arguments: argparse.Namespace) -> int:
    stderr = BackgroundStderr(sys.stderr.fileno())
    stop = StopSignal()
    exit_code = 0
    with redirect_stderr(stderr):
        with suppress(KeyboardInterrupt), stop.interrupting():
            try:
                state = run_backfill(arguments, stop)
                # A terminal shows both streams, and the state should come after the log.
                stderr.drain(seconds=1)
                write_all(sys.stdout.fileno(), f"{state}\n".encode())
            except (BackfillError, OSError, UnicodeError) as error:
                tell(f"CRITICAL {error}")
                exit_code = error.exit_code if isinstance(error, BackfillError) else 1
            # Like any program, we wait for a slow reader of stderr unless we were told to stop.
            while not stop.number and not stderr.drain(seconds=0.25):
                pass
        stderr.drain(SECONDS_TO_FLUSH_AFTER_A_SIGNAL)
    return 128 + stop.number if stop.number else exit_code


def run_backfill(arguments: argparse.Namespace, stop: StopSignal) -> str:
    # Dask's log handlers keep the sys.stderr that they find on import, so import it only now.
    from singerlake_backfill.cluster import connect
    from singerlake_backfill.driver import backfill

    config = read_config(arguments.config)
    catalog = exact_json.read_object_text(arguments.catalog) if arguments.catalog else None
    with (
        Job(arguments.work_dir, config, catalog, arguments.target) as job,
        connect(arguments.scheduler, arguments.workers) as cluster,
    ):
        return backfill(job, cluster, arguments.workers, arguments.retries, stop)
