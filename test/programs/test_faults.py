"""Faults of the machine in mid-run, and input at the limits."""

import bz2
import gzip
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest
import zstandard
from lake_files import LakeFolder, schema
from programs import TAP, ids, run, tap


def measured_tap(*arguments, expect):
    """Gives the result, and the peak memory in MiB."""
    result = run("/usr/bin/time", "-qf", "%M", TAP, *arguments, expect=expect)
    return result, int(result.stderr.split()[-1]) / 1024


@pytest.mark.parametrize(
    ("harm", "cause"),
    [
        (Path.unlink, "No such file"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "changed after"),
        (lambda path: (path.unlink(), os.mkfifo(path)), "changed after"),
    ],
    ids=["deleted", "replaced", "replaced by a pipe"],
)
def test_a_chunk_that_changes_after_listing_is_an_error(lake, harm, cause):
    chunks = [lake.add_ids("s", range(first, first + 2000)) for first in range(0, 60_000, 2000)]
    flags = ["--threads", "1", "--memory-limit", "1MiB", "--max-errors", "-1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([TAP, "--lake", lake.root, *flags], **pipes) as process:
        process.stdout.readline()
        harm(chunks[-1])
        process.stdout.read()
        assert f"CRITICAL {chunks[-1]}: " in (log := process.stderr.read())
    assert cause in log
    assert process.returncode == 1


@pytest.fixture
def shared_lake():
    """With a way to replay it as a user who, unlike root, may not read everything."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        lake = LakeFolder(folder / "lake")
        user = {"user": "nobody"} if os.geteuid() == 0 else {}
        yield lake, partial(run, shutil.copy(TAP, folder), "--lake", lake.root, **user)


@pytest.mark.parametrize(("locked", "cause"), [("file", "cannot open"), ("folder", "cannot list")])
@pytest.mark.parametrize("flags", [[], ["--stream", "b"], ["--stream", "*"]])
def test_what_may_not_be_read_is_an_error(shared_lake, locked, cause, flags):
    lake, replay = shared_lake
    lake.add_ids("a", [1])
    chunk = lake.add_ids("b", [2])
    (chunk if locked == "file" else chunk.parent).chmod(0)
    log = replay("--max-errors=-1", *flags, expect=1).stderr
    assert cause in log
    assert "Permission denied" in log


def test_a_closed_folder_stops_only_a_run_that_needs_it(shared_lake):
    lake, replay = shared_lake
    own = lake.add_ids("a", [1]).parents[1]
    (own / "payroll").mkdir(mode=0)
    assert ids(replay("--stream", "a").stdout) == [1]

    (own.parent / "tap-hr").mkdir(mode=0)
    (lake.root / "rejected").mkdir(mode=0)
    assert ids(replay("--tap-id", own.name, "--stream", "a").stdout) == [1]
    assert "cannot list" in replay("--stream", "a", expect=1).stderr
    assert "payroll" in replay("--tap-id", own.name, expect=1).stderr
    # It may be filed under any name.
    assert "cannot list" in replay("--tap-id", own.name, "--stream", "c", expect=1).stderr


def test_a_full_temporary_disk_is_an_error(lake):
    lake.add_ids("s", range(5000))
    flags = ["--lake", lake.root, "--memory-limit", "1KiB"]
    result = run("sh", "-c", 'ulimit -f 8; exec "$@"', "sh", TAP, *flags, expect=1)
    assert "cannot write a temporary file" in result.stderr
    assert "A higher memory_limit" in result.stderr


def test_a_stalled_stdout_cannot_keep_a_stopped_tap_alive(lake):
    lake.add_ids("s", range(60_000))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([TAP, "--lake", lake.root], **pipes) as process:
        process.stdout.read(1)
        time.sleep(0.2)
        process.send_signal(signal.SIGTERM)
        assert process.wait(timeout=120) == 143
        assert b"CRITICAL stdout" in process.stderr.read()


def test_a_stdout_that_was_never_open_is_an_error(lake):
    lake.add_ids("s", [1])
    result = run("sh", "-c", '"$@" >&-', "sh", TAP, "--lake", lake.root, expect=1)
    assert "cannot write to stdout" in result.stderr


@pytest.mark.parametrize(("filler", "flags", "code"), [
    (b"x", [], 1), (b"x", ["--max-errors", "1"], 0), (b" " * 999 + b"\n", [], 0),
])  # fmt: skip
def test_a_file_that_expands_a_millionfold_stays_within_the_limit(tmp_path, filler, flags, code):
    header = json.dumps(schema("s", {})).encode() + b"\n"
    record = b'\n{"type":"RECORD","stream":"s","record":{"id":1}}'
    member = bz2.compress(filler * (5_000_000 // len(filler)))
    bomb = tmp_path / "bomb.singer.bz2"
    bomb.write_bytes(bz2.compress(header) + member * 100 + bz2.compress(record))
    limits = ["--memory-limit", "16MiB", "--max-line-size", "1MiB"]
    result, peak = measured_tap("--lake", bomb, *limits, *flags, expect=code)
    assert peak < 16 + 64
    assert ids(result.stdout) == ([] if code else [1])


def test_dead_letter_is_a_folder_that_is_checked_first(lake, tmp_path):
    chunk = lake.add_ids("s", [1])
    (chunk.parent / "more.singer").write_text("not JSON\n")
    flags = ["--lake", lake.root, "--max-errors", "1", "--dead-letter"]
    assert ids(tap(*flags, tmp_path / "dead").stdout) == [1]
    [kept] = (tmp_path / "dead").glob("*.rejected")
    assert kept.read_text() == "not JSON\n"
    assert json.loads(kept.with_suffix(".jsonl").read_text())["line"] == 1
    assert tap(*flags, chunk, expect=1).stdout == ""


def test_the_page_of_guarantees_names_only_tests_that_exist():
    root = Path(__file__).parents[2]
    sources = "".join(
        path.read_text() for pattern in ("*.cpp", "*.py") for path in (root / "test").rglob(pattern)
    )
    rows = (root / "docs/guarantees.md").read_text().splitlines()
    names = [
        name for row in rows if row.startswith("|") for name in row.split("|")[-2].split("`")[1::2]
    ]
    assert len(names) > 20
    assert [name for name in names if name not in sources] == []


def test_a_long_line_among_untimed_interleaved_records_overflows_nothing(tmp_path):
    records = [{"stream": "ba"[n % 2], "record": {"id": n, "p": "x" * 150}} for n in range(20_000)]
    records.append({"stream": "a", "record": {"id": -1, "p": "y" * (10 << 20)}})
    records.append({"stream": "a", "record": {"id": -2}, "time_extracted": "2024-03-01T00:00:00Z"})
    lines = [schema("a", {}), schema("b", {}), *({"type": "RECORD"} | each for each in records)]
    (tmp_path / "saved").write_text("".join(json.dumps(line) + "\n" for line in lines))
    sent = ids(tap("--lake", tmp_path / "saved").stdout)
    assert sent == [*range(1, 20_000, 2), -1, -2, *range(0, 20_000, 2)]


@pytest.mark.parametrize("compress", [bz2.compress, gzip.compress, zstandard.compress])
def test_white_space_after_compressed_data_is_no_damage(lake, compress):
    chunk = lake.add_ids("s", [1, 2])
    header, *records = gzip.decompress(chunk.read_bytes()).splitlines(keepends=True)
    chunk.write_bytes(compress(header) + b"\n" + compress(b"".join(records)) + b" \t\r\n\0\n")
    assert ids(tap("--lake", lake.root).stdout) == [1, 2]
    chunk.write_bytes(chunk.read_bytes() + records[0])
    assert "not compressed" in tap("--lake", lake.root, expect=1).stderr


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("bad", ["01", "[1,\n2]", "1}} 1", '"' + "x" * 2000 + '"'])
def test_a_bad_line_among_thousands_of_one_shape_is_found_at_its_place(tmp_path, ending, bad):
    def record(value):
        start = '{"type":"RECORD","stream":"s","time_extracted":"2024-03-01T00:00:00Z"'
        return f'{start},"record":{{"id":{value}}}}}'

    lines = [json.dumps(schema("s", {})), *map(record, [*range(3000), bad, *range(3000, 3100)])]
    chunk = tmp_path / "s.singer"
    chunk.write_bytes((ending.join(lines) + ending).encode())
    flags = ["--lake", chunk, "--max-line-size", "1KiB"]
    assert "s.singer, line 3002:" in tap(*flags, expect=1).stderr
    assert ids(tap(*flags, "--max-errors=2").stdout) == list(range(3100))
