"""Measures how each command's cost grows with the streams, schema versions or columns of a lake."""

import json
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from lakes import line_of
from postgres import Cluster
from timing import Command, Run, run_into_pipe
from workbench import Bench, print_heading, print_row

TEXT = {"type": ["null", "string"]}
# A shorter time is mostly the start of the process, and is too coarse to divide by.
SHORTEST_SECONDS = 0.02

Messages = Iterator[dict[str, object]]


def schema(stream: str, properties: dict[str, object]) -> dict[str, object]:
    body = {"type": "object", "properties": {"id": {"type": "integer"}, **properties}}
    return {"type": "SCHEMA", "stream": stream, "schema": body, "key_properties": ["id"]}


def record(stream: str, key: int, **values: object) -> dict[str, object]:
    time = f"2024-03-01T{key // 3600 % 24:02}:{key // 60 % 60:02}:{key % 60:02}Z"
    row = {"id": key, **values}
    return {"type": "RECORD", "stream": stream, "record": row, "time_extracted": time}


def columns(count: int, value: object = TEXT) -> dict[str, object]:
    return {f"column_{n}": value for n in range(count)}


def streams(count: int, width: int = 0, records: int = 20) -> Messages:
    yield from (schema(f"s{n}", columns(width)) for n in range(count))
    yield from (record(f"s{n}", key) for key in range(records) for n in range(count))


def versions(properties: Callable[[int], dict[str, object]]) -> Callable[[int], Messages]:
    def messages(count: int) -> Messages:
        for n in range(count):
            yield from (schema("s0", properties(n)), record("s0", n))

    return messages


def wide(count: int) -> Messages:
    for extra in range(2):
        yield schema("s0", columns(count + extra))
        yield from (record("s0", 15 * extra + key, **columns(count, "x")) for key in range(15))


@dataclass(frozen=True)
class Growing:
    name: str
    messages: Callable[[int], Messages]
    count: int
    fits_postgresql: bool = False


SHAPES = [
    Growing("streams", streams, 10_000, fits_postgresql=True),
    Growing("streams of 200 columns", lambda count: streams(count, 200, 1), 1000),
    Growing("versions with a new column", versions(lambda n: {f"c{n}": TEXT}), 5000),
    Growing("versions with a new enum value", versions(lambda n: {"a": {"enum": [n]}}), 2000),
    Growing(
        "versions with a new bound",
        versions(lambda n: {"a": TEXT | {"maxLength": n + 1}, **columns(20)}),
        5000,
        fits_postgresql=True,
    ),
    Growing("columns", wide, 20_000),
]


def commands_for(shape: Growing, count: int, bench: Bench) -> Iterator[tuple[str, Command]]:
    """Each command may use what those before it have made."""
    folder = bench.folder / "growth" / f"{count} {shape.name}".replace(" ", "-")
    shutil.rmtree(folder, ignore_errors=True)  # An interrupted run may have left it.
    folder.mkdir(parents=True)
    messages = folder / "messages.jsonl"
    messages.write_bytes(b"".join(map(line_of, shape.messages(count))))

    def command(program: str, *flags: str | Path) -> Command:
        common = ["--lake", "lake", "--memory-limit", "128MiB", "--log-level", "error"]
        arguments = [str(bench.programs / program), *map(str, flags), *common]
        return Command(arguments, folder, messages)

    def tap(*flags: str) -> Command:
        return command("tap-singerlake", *flags)

    def save(name: str, made_by: Command, lines: slice) -> str:
        output = subprocess.check_output(made_by.arguments, cwd=folder)
        (folder / name).write_bytes(b"\n".join(output.splitlines()[lines]))
        return name

    target = command("target-singerlake", "--tap-id=t", "--compression=gz", "--validate-records")
    yield "`target-singerlake`", target
    yield "A replay", tap()
    state = save("state.json", tap(), slice(-1, None))
    yield "An idle run", tap("--state", state)
    yield "`--discover`", tap("--discover")
    catalog = save("catalog.json", tap("--discover"), slice(None))
    yield "A replay with a catalog", tap("--catalog", catalog)
    yield "One stream with a catalog", tap("--catalog", catalog, "--stream", "s0")
    yield "`latest_only`", tap("--latest-only", "--drop-deleted")
    for name in "jsonl", "arrow":
        config = json.dumps({"encoding": {"format": name}, "storage": {"root": "batches"}})
        yield f"Batches of `{name}`", tap("--batch-config", config)
        yield f"`{name}`, as written", tap("--batch-config", config, "--schema-mode=as_written")
    for words in [
        "ls",
        f"status --state {state}",
        "verify --records",
        "schemas",
        "schemas --emit proto --numbers numbers.json",
        "plan --workers 8",
        f"combine --state {state}",
        "compact --apply",
        'erase --apply --where {"s0":{"id":1}}',
        "expire --apply --before 2025-01-01 --keep none",
    ]:
        name = words.split()[0] + " --emit" * ("--emit" in words)
        yield f"`{name}`", command("singerlake", *words.split())
    if shape.fits_postgresql:
        with Cluster() as cluster:
            bulk = [*cluster.new_database().bulk(folder), "--log-level", "error"]
            yield "`target-postgres-bulk`", Command(bulk, folder, messages)


def runs_of(shape: Growing, count: int, bench: Bench) -> dict[str, Run]:
    return {name: run_into_pipe(each) for name, each in commands_for(shape, count, bench)}


def bad_lines(count: int, bench: Bench) -> Run:
    path = bench.folder / "bad-lines.jsonl"
    path.write_bytes(line_of(schema("s0", {})) + b"not JSON\n" * count + line_of(record("s0", 1)))
    tap = [str(bench.programs / "tap-singerlake"), "--lake", str(path), "--max-errors=-1"]
    if b'"RECORD"' not in subprocess.check_output(tap, stderr=subprocess.DEVNULL):
        sys.exit("the record behind the bad lines is missing")
    return run_into_pipe(Command([*tap, "--memory-limit=128MiB"], is_noisy=True))


def growth_of(small: Run, large: Run) -> float:
    return large.cpu_seconds / max(small.cpu_seconds, SHORTEST_SECONDS)


def print_growth(bench: Bench, only: str) -> None:
    """With `only`, this prints every command for the shapes that have that text in their name."""
    print_heading("Shape", "Command", "CPU time", "Against a tenth of the shape", "Peak memory")

    def print_runs(shape: str, command: str, small: Run, large: Run) -> None:
        figures = f"{large.cpu_seconds:.2f} s", f"{growth_of(small, large):.1f}x"
        print_row(shape, command, *figures, f"{large.peak_mebibytes:.0f} MiB")

    # Nothing is deleted between the runs, because ext4 is slow to make files just after that.
    for shape in SHAPES:
        if only not in shape.name:
            continue
        small, large = (runs_of(shape, count, bench) for count in (shape.count // 10, shape.count))
        steepest = max(large, key=lambda name: growth_of(small[name], large[name]))
        largest = max(large, key=lambda name: large[name].peak_mebibytes)
        for name in large if only else dict.fromkeys([steepest, largest]):
            print_runs(f"{shape.count:,} {shape.name}", name, small[name], large[name])
    shutil.rmtree(bench.folder / "growth", ignore_errors=True)
    print_runs("A million bad lines", "A replay", *(bad_lines(10**n, bench) for n in (5, 6)))
