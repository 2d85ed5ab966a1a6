"""Runs singerlake-export with tiny limits, and kills it before its Nth change to --to."""

import itertools
import os
import signal
import sys

from singerlake_export import cli, destination, parquet, spool, tap

fatal_step = int(sys.argv.pop(1))
steps = itertools.count(1)


def or_die(change):
    def wrapped(*arguments):
        if next(steps) == fatal_step:
            os.kill(os.getpid(), signal.SIGKILL)
        return change(*arguments)

    return wrapped


for kind in destination.Folder, destination.Bucket:
    kind.publish, kind.remove = or_die(kind.publish), or_die(kind.remove)
tap.ROWS_IN_A_BATCH = 4
spool.MOST_PIECES = 3
spool.MOST_UNSORTED_BYTES = parquet.BYTES_IN_A_ROW_GROUP = 1
cli.main()
