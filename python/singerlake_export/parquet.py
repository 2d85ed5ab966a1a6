"""Writes the partitions of a spool as Parquet files."""

import os
import secrets
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from singerlake_export.spool import MEBIBYTE, Partition, Spool

BYTES_IN_A_ROW_GROUP = 32 * MEBIBYTE  # Before compression.
BYTES_IN_A_FILE = 1024 * MEBIBYTE
# A column with more different values than fit in this is quicker to write without a dictionary.
BYTES_IN_A_DICTIONARY = MEBIBYTE // 16
MOST_THREADS = 4  # Each holds a row group.


def row_groups_of(partition: Partition) -> Iterator[pa.Table]:
    batches, size = [], 0
    for batch in partition.batches():
        batches.append(batch)
        size += batch.nbytes
        if size >= BYTES_IN_A_ROW_GROUP:
            yield partition.layout.as_stored(pa.Table.from_batches(batches))
            batches, size = [], 0
    if batches:
        yield partition.layout.as_stored(pa.Table.from_batches(batches))


def write_partition(partition: Partition, folder: Path) -> list[Path]:
    drafts = []
    row_groups = row_groups_of(partition)
    rows = next(row_groups, None)
    while rows is not None:
        # The name must not match a reader's *.parquet yet.
        drafts.append(folder / f"{secrets.token_hex(8)}.draft")
        with (
            pa.OSFile(str(drafts[-1]), "wb") as file,
            pq.ParquetWriter(
                file, rows.schema, dictionary_pagesize_limit=BYTES_IN_A_DICTIONARY
            ) as writer,
        ):
            while rows is not None and file.tell() < BYTES_IN_A_FILE:
                writer.write_table(rows)
                rows = next(row_groups, None)
    return drafts


def write_drafts(spool: Spool) -> list[tuple[str, Path]]:
    """Returns each file with the folder that it belongs in, and removes the spool's files."""
    spool.sort_all()
    pool = ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_THREADS))
    try:
        tasks = {
            folder: pool.submit(write_partition, partition, spool.folder)
            for folder, partition in spool.partitions.items()
        }
        drafts = [(folder, draft) for folder, task in tasks.items() for draft in task.result()]
    finally:
        pool.shutdown(cancel_futures=True)
    spool.remove_files()
    return drafts
