"""Our programs against their peers, and against a plain replay."""

import hmac
import itertools
import json
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from lakes import (
    PROPERTY_TYPES,
    Lake,
    Shape,
    digest_of,
    make_message_file,
    narrow_row,
    nested_row,
    sparse_row,
)
from timing import COLUMNS, Command, compare, merging_share, run_into_pipe
from typed_output import DUCKDB, arrow_batches, parquet_export
from workbench import Bench, print_heading, print_row, records_from

LBZIP2 = ["lbzip2", "-n2", "-dc"]
IGZIP = ["igzip", "-dc"]
PLAIN = "our plain replay"
BZIP2, GZIP = Shape("bz2", 20), Shape("gz", 20)

SORTING_QUERY = """SET enable_progress_bar = false;
COPY (SELECT json FROM read_ndjson_objects('*.gz') ORDER BY json->>'time_extracted')
TO '/dev/stdout' (FORMAT csv, HEADER false, QUOTE '', DELIMITER '\\t')"""


def against_decompressor(shape: Shape, peer: list[str], bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(shape)
    return bench.checked_replay(lake), Command(peer + lake.chunk_names(), lake.stream_folder)


def against_rapidgzip(bench: Bench) -> tuple[Command, Command]:
    """It takes one file at a time, and decodes that on all cores."""
    program = str(bench.build / "rapidgzip/bin/rapidgzip")
    return against_decompressor(Shape("gz", 1), [program, "-P2", "-dc"], bench)


def against_duckdb(bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(GZIP)
    peer = Command([sys.executable, "-c", DUCKDB, SORTING_QUERY], lake.stream_folder)
    if digest_of(records_from(peer)) != lake.digest_file.read_text():
        sys.exit("DuckDB does not give the same records")
    return bench.checked_replay(lake), peer


def peer_tap(bench: Bench, lake: Lake) -> Command:
    config = bench.folder / "peer-tap.json"
    local = {"folders": [str(lake.stream_folder)]}
    config.write_text(json.dumps({"local": local, "add_record_metadata": False}))
    return Command([str(bench.peers / "tap-singer-jsonl"), "--config", str(config)], is_noisy=True)


def against_peer_tap(bench: Bench) -> tuple[Command, Command]:
    return bench.checked_replay(bench.lake(GZIP)), peer_tap(bench, bench.lake(GZIP))


def verifying(shape: Shape, bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(shape)
    verify = [str(bench.programs / "singerlake"), "verify", "--json", "--lake", str(lake.root)]
    replay = bench.checked_replay(lake)
    if json.loads(subprocess.check_output(verify))["records"] != sum(
        1 for _ in records_from(replay)
    ):
        sys.exit(f"verify does not read all of {lake.root}")
    return Command(verify), replay


def half_deselected(shape: Shape, bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(shape)
    catalog = json.loads(subprocess.check_output(bench.replay(lake, "--discover").arguments))
    kept = list(PROPERTY_TYPES)[::2]
    for entry in catalog["streams"][0]["metadata"][1:]:
        entry["metadata"]["selected"] = entry["breadcrumb"][1] in kept
    path = bench.folder / "half.json"
    path.write_text(json.dumps(catalog))

    plain, selecting = bench.checked_replay(lake), bench.replay(lake, "--catalog", str(path))
    for whole, cut in zip(records_from(plain), records_from(selecting), strict=True):
        record = json.loads(whole)["record"]
        if json.loads(cut)["record"] != {name: record[name] for name in kept}:
            sys.exit(f"the selection from {lake.root} is wrong")
    return selecting, plain


def one_key(bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(GZIP)
    plain = bench.checked_replay(lake)
    first, *others = records_from(plain)
    key = json.loads(first)["record"]["id"]
    filtering = bench.replay(lake, "--where", json.dumps({"orders": {"id": key}}))
    if list(records_from(filtering)) != [first] or not others:
        sys.exit(f"where gives the wrong records of {lake.root}")
    return filtering, plain


def masked_email(bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(GZIP)
    plain = bench.checked_replay(lake)
    masking = bench.replay(lake, "--mask", '{"orders": {"email": "hash"}}', "--mask-secret", "s")
    for clear, masked in zip(records_from(plain), records_from(masking), strict=True):
        email = json.loads(clear)["record"]["email"].encode()
        if masked != clear.replace(email, hmac.digest(b"s", email, "sha256").hex().encode()):
            sys.exit(f"the mask of {lake.root} is wrong")
    return masking, plain


def checked_writing(compression: str, bench: Bench) -> Command:
    lake = Lake(bench.folder / "written")
    target = [str(bench.programs / "target-singerlake"), "--log-level", "warning"]
    flags = ["--lake", str(lake.root), "--tap-id", "tap-shop", "--compression", compression]
    messages = make_message_file(bench.folder, bench.megabytes)
    command = Command(target + flags, input_file=messages, output_folder=lake.root)
    run_into_pipe(command)
    with messages.open("rb") as lines:
        lake.digest_file.write_text(digest_of(itertools.islice(lines, 1, None)))
    bench.checked_replay(lake)
    return command


def writing_bzip2(peer: list[str], bench: Bench) -> tuple[Command, Command]:
    ours = checked_writing("bz2", bench)
    with ours.input_file.open("rb") as messages:
        size_of_peer = len(subprocess.check_output(peer, stdin=messages))
    if (
        sum(path.stat().st_size for path in bench.folder.glob("written/**/*.bz2"))
        > 1.02 * size_of_peer
    ):
        sys.exit(f"our files are over 2% larger than those of {peer[0]}")
    return ours, Command(peer, input_file=ours.input_file)


def writing_gzip(bench: Bench) -> tuple[Command, Command]:
    ours = checked_writing("gz", bench)
    output = bench.folder / "written-by-peer"
    config = bench.folder / "peer.json"
    config.write_text(json.dumps({"local": {"folder": str(output)}, "add_record_metadata": False}))
    peer = [str(bench.peers / "target-singer-jsonl"), "--config", str(config)]
    return ours, Command(peer, input_file=ours.input_file, output_folder=output, is_noisy=True)


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    commands: Callable[[Bench], tuple[Command, Command]]
    slow: bool = False  # The peer takes so long that the row gets fewer rounds.


def decompressor_row(work: str, shape: Shape, peer: list[str]) -> Row:
    return Row(work, f"`{' '.join(peer)}`", partial(against_decompressor, shape, peer))


ROWS = [
    decompressor_row("bzip2, 20 chunks in sequence", BZIP2, LBZIP2),
    decompressor_row("bzip2, 20 chunks that all overlap", Shape("bz2", 20, True), LBZIP2),
    decompressor_row("bzip2, 5 streams that take turns", Shape("bz2", 20, streams=5), LBZIP2),
    decompressor_row("bzip2, one chunk", Shape("bz2", 1), LBZIP2),
    decompressor_row("bzip2, 20,000 small chunks", Shape("bz2", 20_000), LBZIP2),
    decompressor_row("bzip2, narrow rows", Shape("bz2", 20, row=narrow_row), LBZIP2),
    decompressor_row("bzip2, 5 KB nested rows", Shape("bz2", 20, row=nested_row), LBZIP2),
    decompressor_row("bzip2, no `time_extracted`", Shape("bz2", 20, is_timed=False), LBZIP2),
    decompressor_row("gzip, 20 chunks in sequence", GZIP, IGZIP),
    decompressor_row("gzip, 20 chunks that all overlap", Shape("gz", 20, True), IGZIP),
    decompressor_row("gzip, 5 streams that take turns", Shape("gz", 20, streams=5), IGZIP),
    decompressor_row("gzip, narrow rows", Shape("gz", 20, row=narrow_row), IGZIP),
    decompressor_row("gzip, 5 KB nested rows", Shape("gz", 20, row=nested_row), IGZIP),
    decompressor_row("gzip, keys that vary", Shape("gz", 20, row=sparse_row), IGZIP),
    decompressor_row("gzip, no `time_extracted`", Shape("gz", 20, is_timed=False), IGZIP),
    decompressor_row("gzip, 20 chunks in sequence", GZIP, ["pigz", "-dc"]),
    Row("gzip, one chunk", "`rapidgzip -P2 -dc`", against_rapidgzip),
    decompressor_row("zstd, 20 chunks in sequence", Shape("zst", 20), ["zstd", "-qdc"]),
    Row("gzip, 20 chunks in sequence", "DuckDB, read and `ORDER BY`", against_duckdb),
    Row("gzip, 20 chunks in sequence", "tap-singer-jsonl", against_peer_tap, slow=True),
    Row("bzip2, half the properties deselected", PLAIN, partial(half_deselected, BZIP2)),
    Row("gzip, half the properties deselected", PLAIN, partial(half_deselected, GZIP)),
    Row("gzip, `where` on the key", PLAIN, one_key),
    Row("gzip, `mask` with a hash of one column", PLAIN, masked_email),
    Row("gzip, Arrow batches", PLAIN, partial(arrow_batches, GZIP)),
    Row("gzip, Parquet export", "DuckDB, the same columns", partial(parquet_export, GZIP)),
    Row("`verify`, bzip2", PLAIN, partial(verifying, BZIP2)),
    Row("`verify`, gzip", PLAIN, partial(verifying, GZIP)),
    Row("Writing bzip2", "`bzip2 -9`", partial(writing_bzip2, ["bzip2", "-9"]), slow=True),
    Row(
        "Writing bzip2",
        "`lbzip2 -n2 -9`",
        partial(writing_bzip2, ["lbzip2", "-n2", "-9"]),
    ),
    Row("Writing gzip", "target-singer-jsonl", writing_gzip, slow=True),
]


def print_ratios(bench: Bench, only: str, seconds: float) -> None:
    print_heading("Work", "Against", *COLUMNS)
    for row in ROWS:
        if only in f"{row.work} {row.against}":
            rounds = min(bench.rounds, 2) if row.slow else bench.rounds
            comparison = compare(*row.commands(bench), rounds, seconds)
            print_row(row.work, row.against, *comparison.cells())


def print_merging_share(bench: Bench) -> None:
    print_heading("Lake", "The merging thread's share of the CPU time")
    for codec, name in ("bz2", "bzip2"), ("gz", "gzip"):
        overlapping = Shape(codec, 20, overlapping=True)
        for work, shape, flags in [
            ("20 chunks in sequence", Shape(codec, 20), []),
            ("5 streams that take turns", Shape(codec, 20, streams=5), []),
            ("20 chunks that all overlap", overlapping, []),
            ("the same, with `memory_limit: 48MiB`", overlapping, ["--memory-limit=48MiB"]),
        ]:
            replay = bench.checked_replay(bench.lake(shape), *flags)
            print_row(f"{name}, {work}", f"{merging_share(replay, bench.rounds):.1%}")
