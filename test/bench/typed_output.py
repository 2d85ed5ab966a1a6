"""The commands of the rows for Arrow batches and the Parquet export, with their results checked."""

import json
import os
import sys

import duckdb
import pyarrow as pa
from lakes import PROPERTY_TYPES, Shape
from timing import Command, run_into_pipe
from workbench import Bench, records_from

DUCKDB = """import duckdb, sys
duckdb.connect(config={"autoinstall_known_extensions": False}).execute(sys.argv[1])"""
SQL_TYPES = {
    "integer": "BIGINT",
    "number": "DOUBLE",
    "string": "VARCHAR",
    "boolean": "BOOLEAN",
    "object": "JSON",
}
RECORD = ", ".join(f"{name} {SQL_TYPES[kind]}" for name, kind in PROPERTY_TYPES.items())
EXPORTING_QUERY = f"""SET enable_progress_bar = false; SET TimeZone = 'UTC';
COPY (
  SELECT record.*, time_extracted AS _sdc_extracted_at, version AS _sdc_table_version,
         time_extracted::TIMESTAMP::DATE AS extracted_date
  FROM read_ndjson('*.gz', columns = {{type: 'VARCHAR', record: 'STRUCT({RECORD})',
                                      time_extracted: 'TIMESTAMPTZ', version: 'BIGINT'}})
  WHERE type = 'RECORD'
) TO 'OUTPUT' (FORMAT parquet, PARTITION_BY extracted_date)"""


def arrow_batches(shape: Shape, bench: Bench) -> tuple[Command, Command]:
    lake, folder = bench.lake(shape), bench.folder / "batches"
    config = {"encoding": {"format": "arrow"}, "storage": {"root": str(folder)}}
    arguments = bench.replay(lake, "--batch-config", json.dumps(config)).arguments
    ours, plain = Command(arguments, output_folder=folder), bench.checked_replay(lake)
    run_into_pipe(ours)
    ids = [pa.ipc.open_file(path).read_all()["id"].to_pylist() for path in folder.iterdir()]
    if [n for own in sorted(ids) for n in own] != [
        json.loads(line)["record"]["id"] for line in records_from(plain)
    ]:
        sys.exit(f"the Arrow batches of {lake.root} are wrong")
    return ours, plain


def parquet_export(shape: Shape, bench: Bench) -> tuple[Command, Command]:
    lake, own, other = bench.lake(shape), bench.folder / "silver", bench.folder / "silver-of-peer"
    export = ["env", f"PATH={bench.programs}:{os.environ['PATH']}", sys.executable]
    export += ["-m", "singerlake_export", "--lake", str(lake.root), "--to", str(own)]
    ours = Command(export, output_folder=own, is_noisy=True)
    query = EXPORTING_QUERY.replace("OUTPUT", str(other).replace("'", "''"))
    peer = Command([sys.executable, "-c", DUCKDB, query], lake.stream_folder, output_folder=other)
    for command in ours, peer:
        run_into_pipe(command)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        summary = "SELECT count(*), sum(hash(t)) FROM read_parquet(?) t"
        summaries = [
            connection.execute(summary, [f"{folder}/*/*.parquet"]).fetchone()
            for folder in (own / "orders", other)
        ]
    if summaries[0] != summaries[1]:
        sys.exit(f"the export of {lake.root} differs from DuckDB's")
    return ours, peer
