"""Prints how much faster than their peers our programs are, as a Markdown table."""

import argparse
import itertools
import json
import statistics
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import scale
from lakes import PROPERTY_TYPES, Lake, Shape, digest_of, make_hourly_lake, make_message_file
from timing import COLUMNS, Command, compare, run_into_pipe

LBZIP2 = ["lbzip2", "-n2", "-dc"]
PIGZ = ["pigz", "-dc"]
PLAIN = "our plain replay"


@dataclass(frozen=True)
class Bench:
    programs: Path
    peers: Path
    folder: Path
    megabytes: int

    def lake(self, shape: Shape) -> Lake:
        return shape.make(self.folder, self.megabytes)

    def replay(self, lake: Lake, *flags: str) -> Command:
        tap = str(self.programs / "tap-singerlake")
        return Command([tap, "--lake", str(lake.root), "--log-level", "warning", *flags])

    def checked_replay(self, lake: Lake) -> Command:
        command = self.replay(lake)
        if digest_of(records_from(command)) != lake.digest_file.read_text():
            sys.exit(f"the replay of {lake.root} is wrong")
        return command


def records_from(command: Command) -> Iterator[bytes]:
    with subprocess.Popen(command.arguments, stdout=subprocess.PIPE) as process:
        yield from (line for line in process.stdout or [] if line.startswith(b'{"type":"RECORD"'))
    if process.returncode != 0:
        sys.exit(f"{command.arguments[0]} failed")


def against_decompressor(shape: Shape, peer: list[str], bench: Bench) -> tuple[Command, Command]:
    lake = bench.lake(shape)
    return bench.checked_replay(lake), Command(peer + lake.chunk_names(), lake.stream_folder)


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
    return ours, Command(peer, input_file=ours.input_file)


def writing_gzip(bench: Bench) -> tuple[Command, Command]:
    ours = checked_writing("gz", bench)
    output = bench.folder / "written-by-peer"
    config = bench.folder / "peer.json"
    config.write_text(json.dumps({"local": {"folder": str(output)}, "add_record_metadata": False}))
    peer = [str(bench.peers / "target-singer-jsonl"), "--config", str(config)]
    return ours, Command(peer, input_file=ours.input_file, output_folder=output, is_noisy=True)


def bookmark_size(bench: Bench) -> str:
    lake = make_hourly_lake(bench.folder, 100_000)
    state = subprocess.check_output(bench.replay(lake).arguments).splitlines()[-1]
    if (
        sum(band[1] for band in json.loads(state)["value"]["bookmarks"]["orders"]["seen"])
        != 100_000
    ):
        sys.exit("the bookmark does not count every chunk")
    return f"The last STATE behind 100,000 hourly chunks is {len(state):,} bytes."


@dataclass(frozen=True)
class Row:
    work: str
    against: str
    commands: Callable[[Bench], tuple[Command, Command]]
    slow: bool = False  # The peer takes so long that the row gets fewer rounds.


def decompressor_row(work: str, shape: Shape, peer: list[str]) -> Row:
    return Row(work, f"`{' '.join(peer)}`", partial(against_decompressor, shape, peer))


ROWS = [
    decompressor_row("bzip2, 20 chunks in sequence", Shape("bz2", 20), LBZIP2),
    decompressor_row("bzip2, 20 chunks that all overlap", Shape("bz2", 20, True), LBZIP2),
    decompressor_row("bzip2, one chunk", Shape("bz2", 1), LBZIP2),
    decompressor_row("bzip2, 20,000 small chunks", Shape("bz2", 20_000), LBZIP2),
    decompressor_row("gzip, 20 chunks in sequence", Shape("gz", 20), PIGZ),
    decompressor_row("gzip, 20 chunks that all overlap", Shape("gz", 20, True), PIGZ),
    Row("bzip2, half the properties deselected", PLAIN, partial(half_deselected, Shape("bz2", 20))),
    Row("gzip, half the properties deselected", PLAIN, partial(half_deselected, Shape("gz", 20))),
    Row("Writing bzip2", "`bzip2 -9`", partial(writing_bzip2, ["bzip2", "-9"]), slow=True),
    Row("Writing gzip", "target-singer-jsonl", writing_gzip, slow=True),
]


def print_row(cells: list[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_scale(bench: Bench, rounds: int) -> None:
    print()
    print_row(["Lake", "Time", "Peak memory", "Temporary disk"])
    print_row(["---"] * 4)
    for awkward in scale.LAKES:
        lake = awkward.make(bench.folder)
        command = scale.limited(bench.replay(lake))
        disk = scale.temporary_disk_of_checked(command, lake)
        run = run_into_pipe(command)
        print_row([awkward.name, f"{run.seconds:.1f} s", f"{run.peak_mebibytes:.0f} MiB", disk])

    def replay_of(awkward: scale.Awkward, *flags: str) -> Command:
        return scale.limited(bench.replay(awkward.make(bench.folder), *flags))

    second = ["--start-date", "2024-03-01T00:30:00.00", "--end-date", "2024-03-01T00:30:00.01"]
    find = Command(["find", str(scale.MANY.make(bench.folder).root)])
    print()
    for subject, ours, other in [
        ("2 GB against 200 MB", replay_of(scale.LARGE), replay_of(scale.SMALL)),
        ("One record among 100,000 files against `find`", replay_of(scale.MANY, *second), find),
    ]:
        times = sorted(1 / ratio for ratio in compare(ours, other, rounds).speed_ups)
        spread = f"{times[0]:.1f} to {times[-1]:.1f}"
        print(f"- {subject}: {statistics.median(times):.1f} times the time ({spread}).")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, required=True, help="the folder of our programs")
    parser.add_argument("--peers", type=Path, required=True, help="that of the Python peers")
    parser.add_argument("--folder", type=Path, required=True, help="where to keep the lakes")
    parser.add_argument("--megabytes", type=int, default=200, help="the plain size of each lake")
    parser.add_argument("--rounds", type=int, default=7, help="timed pairs for each row")
    parser.add_argument(
        "--only", default="", help="only rows with this text; or bookmark, or scale"
    )
    options = parser.parse_args()
    bench = Bench(
        options.programs.resolve(),
        options.peers.resolve(),
        options.folder.resolve(),
        options.megabytes,
    )

    print_row(["Work", "Against", *COLUMNS])
    print_row(["---"] * (2 + len(COLUMNS)))
    for row in ROWS:
        if options.only in row.work:
            rounds = min(options.rounds, 2) if row.slow else options.rounds
            comparison = compare(*row.commands(bench), rounds)
            print_row([row.work, row.against, *comparison.cells()])
    if options.only in "bookmark":
        print(f"\n{bookmark_size(bench)}")
    if options.only in "scale":
        print_scale(bench, options.rounds)


if __name__ == "__main__":
    main()
