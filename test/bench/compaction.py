"""Measures what `singerlake compact` gains on a lake of many small chunks."""

import shutil
import subprocess

from lakes import Lake, make_five_minute_lake
from timing import COLUMNS, Command, compare, run_into_pipe
from workbench import Bench, print_heading, print_row

CHUNKS = 200_000


def print_compaction(bench: Bench) -> None:
    small = make_five_minute_lake(bench.folder, CHUNKS)
    joined = Lake(bench.folder / "compacted")
    shutil.rmtree(joined.root, ignore_errors=True)
    subprocess.run(["cp", "-al", small.root, joined.root], check=True)
    state = bench.folder / "compacted.state"
    last_line = subprocess.check_output(bench.replay(small).arguments).splitlines()[-1]
    state.write_bytes(last_line)
    compact = [str(bench.programs / "singerlake"), "compact", "--apply", "--lake", str(joined.root)]
    run = run_into_pipe(Command(compact))
    bench.checked_replay(joined)

    print_heading(f"After `compact` of {CHUNKS:,} chunks", "Against", *COLUMNS)
    for work, flags in ("An idle run", ["--state", str(state)]), ("A full replay", []):
        replays = bench.replay(joined, *flags), bench.replay(small, *flags)
        print_row(work, "the same before it", *compare(*replays, bench.rounds).cells())
    print(
        f"\n- `compact` took {run.seconds:.0f} s and {run.peak_mebibytes:.0f} MiB, "
        f"and left {len(list(joined.stream_folder.glob('*.singer*'))):,} chunks."
    )
