"""Gathers rows on disk by partition, so that each partition can be written as one file.

A Parquet writer for every partition would need memory and a descriptor for each. The rows therefore
wait in Arrow files, and the spool remembers which record batches belong to which partition. Most of
those files are the tap's own. Only batches that mix partitions are sorted and written again.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from singerlake_export.layout import Layout

MEBIBYTE = 1 << 20
MOST_UNSORTED_BYTES = 64 * MEBIBYTE
# The spool is full when its average partition makes a large file, or at either of the limits.
BYTES_FOR_A_PARTITION = 2048 * MEBIBYTE
MOST_BYTES = 8192 * MEBIBYTE
MOST_PIECES = 500_000


@dataclass
class Partition:
    layout: Layout
    pieces: list[tuple[Path, int]] = field(default_factory=list)  # A file and a batch in it.

    def batches(self) -> Iterator[pa.RecordBatch]:
        for path, pieces in itertools.groupby(self.pieces, lambda piece: piece[0]):
            with pa.memory_map(str(path)) as file:
                reader = pa.ipc.open_file(file)
                yield from (reader.get_batch(index) for _, index in pieces)


class Spool:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.partitions: dict[str, Partition] = {}  # By their folder.
        self.unsorted: dict[Layout, list[pa.RecordBatch]] = {}
        self.unsorted_bytes = self.bytes = self.pieces = 0
        self.files: list[Path] = []

    def add_file(self, path: Path, layout: Layout) -> int:
        """Takes over the file, and returns its number of rows."""
        is_in_use = False
        rows = 0
        with pa.memory_map(str(path)) as file:
            self.bytes += file.size()
            reader = pa.ipc.open_file(file)
            for index in range(reader.num_record_batches):
                batch = reader.get_batch(index)
                rows += batch.num_rows
                days = pc.unique(layout.dates_of(batch)) if layout.key else [None]
                if len(days) == 1:
                    self.sort(layout)  # This keeps the rows of a partition in their order.
                    self.add_piece(layout, days[0], path, index)
                    is_in_use = True
                    continue
                self.unsorted.setdefault(layout, []).append(batch)
                self.unsorted_bytes += batch.nbytes
                if self.unsorted_bytes > MOST_UNSORTED_BYTES:
                    self.sort_all()
        if is_in_use:
            self.files.append(path)
        else:
            path.unlink()  # Its mapping stays valid.
        return rows

    def is_full(self) -> bool:
        enough = min(BYTES_FOR_A_PARTITION * max(len(self.partitions), 1), MOST_BYTES)
        return self.bytes >= enough or self.pieces >= MOST_PIECES

    def sort_all(self) -> None:
        for layout in list(self.unsorted):
            self.sort(layout)

    def sort(self, layout: Layout) -> None:
        if not (batches := self.unsorted.pop(layout, [])):
            return
        self.unsorted_bytes -= sum(batch.nbytes for batch in batches)
        rows = pa.concat_batches(batches)
        batches.clear()
        days = layout.dates_of(rows)
        order = pc.sort_indices(days)
        runs = pc.run_end_encode(days.take(order))
        path = self.folder / f"sorted-{len(self.files)}.arrow"
        self.files.append(path)
        with pa.ipc.new_file(str(path), rows.schema) as file:
            edges = itertools.pairwise([0, *runs.run_ends.to_pylist()])
            for index, (start, end) in enumerate(edges):
                file.write_batch(rows.take(order[start:end]))
                self.add_piece(layout, runs.values[index], path, index)

    def add_piece(self, layout: Layout, day: pa.Scalar | None, path: Path, index: int) -> None:
        partition = self.partitions.setdefault(layout.folder_for(day), Partition(layout))
        partition.pieces.append((path, index))
        self.pieces += 1

    def remove_files(self) -> None:
        for path in self.files:
            path.unlink()
