"""Measures how each command's cost grows with the streams, schema versions or columns of a lake."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from lakes import line_of
from postgres import Cluster
from timing import Command, Run, run_into_pipe
from workbench import Bench, print_heading, print_row

TEXT = {"type": ["null", "string"]}
ROUNDS = 3
MEMORY_LIMIT = "128MiB"
COMMON_FLAGS = [f"--memory-limit={MEMORY_LIMIT}", "--log-level=error"]

Messages = Iterator[dict[str, object]]


def schema(stream: str, properties: dict[str, object], **keywords: object) -> dict[str, object]:
    body = {"type": "object", "properties": {"id": {"type": "integer"}, **properties}, **keywords}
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
    """Every column is required, and holds a time."""
    row = columns(count, "2024-03-01T10:00:00Z")
    for extra in range(2):
        properties = columns(count + extra, TEXT | {"format": "date-time"})
        yield schema("s0", properties, required=list(row))
        yield from (record("s0", 15 * extra + key, **row) for key in range(15))


@dataclass(frozen=True)
class Growing:
    name: str
    messages: Callable[[int], Messages]
    count: int
    fits_postgresql: bool = True  # A table has at most 1,600 columns, and a row 8,160 bytes.


new_columns = versions(lambda n: {f"c{n}": TEXT})
new_names = versions(lambda n: {("userName" if n % 2 else "user_name_") + str(n // 2): TEXT})
new_bounds = versions(lambda n: {"a": TEXT | {"maxLength": n + 1}, **columns(20)})
SHAPES = [
    Growing("streams", streams, 10_000),
    Growing("streams of 200 columns", lambda count: streams(count, 200, 1), 1000),
    Growing("versions with a new column", new_columns, 1500),
    Growing("versions with a new column", new_columns, 5000, fits_postgresql=False),
    Growing("versions with a renamed column", new_names, 1500),
    Growing("versions with a new enum value", versions(lambda n: {"a": {"enum": [n]}}), 2000),
    Growing("versions with a new bound", new_bounds, 5000),
    Growing("columns", wide, 900),
    Growing("columns", wide, 20_000, fits_postgresql=False),
]


def edited(catalog: Path) -> object:
    """The catalog, with every other column deselected and the rest of another type."""
    document = json.loads(catalog.read_bytes())
    for entry in document["streams"]:
        for each in entry["metadata"][2::2]:
            each["metadata"]["selected"] = False
        for name in entry["schema"]["properties"].keys() - {"id"}:
            entry["schema"]["properties"][name] = {"type": ["null", "string", "integer"]}
    return document


def settings_for_each(catalog: Path) -> dict[str, object]:
    """A config that names every stream and column, in each setting that takes such names."""
    names = {
        entry["stream"]: [name for name in entry["schema"]["properties"] if name != "id"]
        for entry in json.loads(catalog.read_bytes())["streams"]
    }

    def for_each(value: Callable[[str], object]) -> dict[str, object]:
        return {stream: {name: value(name) for name in own} for stream, own in names.items()}

    return {
        "streams": list(names),
        "keys": {stream: ["id"] for stream in names},
        "where": {stream: {"id": list(range(20))} for stream in names},
        "mask": for_each(lambda _: "null"),
        "renames": {
            stream: {"stream": f"new_{stream}", "properties": properties}
            for stream, properties in for_each(lambda name: f"new_{name}").items()
        },
    }


def commands_for(shape: Growing, count: int, bench: Bench) -> Iterator[tuple[str, Command]]:
    """Each command may use what those before it have made."""
    folder = Path(tempfile.mkdtemp(dir=bench.folder / "growth"))
    messages = folder / "messages.jsonl"
    messages.write_bytes(b"".join(map(line_of, shape.messages(count))))

    def command(program: str, *flags: str | Path, lake: str = "lake") -> Command:
        arguments = [
            str(bench.programs / program),
            *map(str, flags),
            f"--lake={lake}",
            *COMMON_FLAGS,
        ]
        return Command(arguments, folder, messages)

    def tap(*flags: str) -> Command:
        return command("tap-singerlake", *flags)

    def python(module: str, *flags: str) -> Command:
        program = ["env", f"PATH={bench.programs}:{os.environ['PATH']}", sys.executable, "-m"]
        return Command([*program, module, "--config=tap.json", *flags], folder, is_noisy=True)

    def save(name: str, made_by: Command, lines: slice) -> str:
        output = subprocess.check_output(made_by.arguments, cwd=folder)
        (folder / name).write_bytes(b"\n".join(output.splitlines()[lines]))
        return name

    target = command("target-singerlake", "--tap-id=t", "--compression=gz", "--validate-records")
    yield "`target-singerlake`", target
    yield "A replay", tap()
    state = save("state.json", tap(), slice(-1, None))
    one_file = command("tap-singerlake", lake=messages.name)
    yield "A replay of one file", one_file
    resuming = ["--state", save("file-state.json", one_file, slice(-1, None))]
    yield "An idle run on one file", command("tap-singerlake", *resuming, lake=messages.name)
    yield "`status` of one file", command("singerlake", "status", *resuming, lake=messages.name)
    shards = [save(f"shard-{n}.json", tap(f"--shard={n}/2"), slice(-1, None)) for n in range(2)]
    yield "An idle run", tap("--state", state)
    yield "`--discover`", tap("--discover")
    catalog = save("catalog.json", tap("--discover"), slice(None))
    yield "A replay with a catalog", tap("--catalog", catalog)
    yield "One stream with a catalog", tap("--catalog", catalog, "--stream", "s0")
    (folder / "edited.json").write_text(json.dumps(edited(folder / catalog)))
    for mode in "merged", "as_written":
        yield f"An edited catalog, `{mode}`", tap("--catalog=edited.json", f"--schema-mode={mode}")
    (folder / "each.json").write_text(json.dumps(settings_for_each(folder / catalog)))
    yield "Settings for each stream and column", tap("--config", "each.json")
    yield "`latest_only`", tap("--latest-only", "--drop-deleted")
    for name in "jsonl", "arrow":
        config = json.dumps({"encoding": {"format": name}, "storage": {"root": "batches"}})
        yield f"Batches of `{name}`", tap("--batch-config", config)
        as_written = ["--batch-config", config, "--schema-mode=as_written"]
        yield f"`{name}`, as written", tap(*as_written)
        yield f"`{name}`, from one file", command("tap-singerlake", *as_written, lake=messages.name)
    (folder / "tap.json").write_text(json.dumps({"lake": "lake", "memory_limit": MEMORY_LIMIT}))
    yield "`singerlake-export`", python("singerlake_export", "--to=history")
    yield "An idle export", python("singerlake_export", "--to=history")
    yield "A snapshot", python("singerlake_export", "--to=snapshot", "--snapshot")
    copy = ["target-singerlake", "--lake", str(folder / "copy"), "--tap-id=t", "--compression=gz"]
    backfill = python("singerlake_backfill", "--work-dir=work", "--workers=2", "--", *copy)
    yield "`singerlake-backfill`", backfill
    for words in [
        "ls",
        f"status --state {state}",
        "verify --records",
        "schemas",
        "schemas --emit proto --numbers numbers.json",
        "plan --workers 8",
        f"combine --state {shards[0]} --state {shards[1]}",
        "compact --apply",
        'erase --apply --where {"s0":{"id":1}}',
        "expire --apply --before 2025-01-01 --keep none",
    ]:
        name = words.split()[0] + " --emit" * ("--emit" in words)
        yield f"`{name}`", command("singerlake", *words.split())
    if shape.fits_postgresql:
        with Cluster() as cluster:
            bulk = [*cluster.new_database().bulk(folder), *COMMON_FLAGS]
            yield "`target-postgres-bulk`", Command(bulk, folder, messages)


@dataclass
class Growth:
    """The runs of one command, on a tenth of a shape and on the whole of it."""

    pairs: list[tuple[Run, Run]] = field(default_factory=list)

    @property
    def ratios(self) -> list[float]:
        return [large.cpu_seconds / small.cpu_seconds for small, large in self.pairs]

    @property
    def peak_mebibytes(self) -> float:
        return max(large.peak_mebibytes for _, large in self.pairs)

    def cells(self) -> list[str]:
        return [
            f"{statistics.median(large.cpu_seconds for _, large in self.pairs):.2f} s",
            f"{statistics.median(self.ratios):.1f}x",
            f"{min(self.ratios):.1f} to {max(self.ratios):.1f}",
            f"{self.peak_mebibytes:.0f} MiB",
        ]


def growth_by_command(shape: Growing, bench: Bench) -> dict[str, Growth]:
    """The two sizes take turns, so that the machine's drift falls on both alike."""
    growth: dict[str, Growth] = defaultdict(Growth)
    for _ in range(ROUNDS):
        sizes = [commands_for(shape, count, bench) for count in (shape.count // 10, shape.count)]
        for (name, small), (_, large) in zip(*sizes, strict=True):
            growth[name].pairs.append((run_into_pipe(small), run_into_pipe(large)))
    return growth


def bad_lines(count: int, bench: Bench) -> Run:
    path = bench.folder / "bad-lines.jsonl"
    path.write_bytes(line_of(schema("s0", {})) + b"not JSON\n" * count + line_of(record("s0", 1)))
    tap = [str(bench.programs / "tap-singerlake"), "--lake", str(path), "--max-errors=-1"]
    if b'"RECORD"' not in subprocess.check_output(tap, stderr=subprocess.DEVNULL):
        sys.exit("the record behind the bad lines is missing")
    return run_into_pipe(Command([*tap, "--memory-limit=128MiB"], is_noisy=True))


def print_growth(bench: Bench, only: str) -> None:
    """With `only`, this prints every command for the shapes that have that text in their name."""
    print_heading(
        "Shape", "Command", "CPU time", "Against a tenth of the shape", "Range", "Peak memory"
    )
    # The folders stay until the end, because ext4 is slow to make files just after a deletion.
    (bench.folder / "growth").mkdir(parents=True, exist_ok=True)
    for shape in SHAPES:
        if only not in shape.name:
            continue
        growth = growth_by_command(shape, bench)
        steepest = max(growth, key=lambda name: statistics.median(growth[name].ratios))
        largest = max(growth, key=lambda name: growth[name].peak_mebibytes)
        for name in growth if only else dict.fromkeys([steepest, largest]):
            print_row(f"{shape.count:,} {shape.name}", name, *growth[name].cells())
    shutil.rmtree(bench.folder / "growth")
    pairs = [(bad_lines(10**5, bench), bad_lines(10**6, bench)) for _ in range(ROUNDS)]
    print_row("A million bad lines", "A replay", *Growth(pairs).cells())
