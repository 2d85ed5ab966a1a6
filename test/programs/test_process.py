"""The tap as a process: exit codes, pipes, signals, terminals and limits."""

import contextlib
import itertools
import json
import os
import pty
import signal
import subprocess
import time

import pytest
from lake_files import schema
from programs import ROOT, TAP, ids, messages, run, tap


def start_tap(lake, *flags, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.Popen([TAP, "--lake", lake.root, *flags], **options)


@pytest.fixture
def long_lake(lake):
    """More than a pipe holds, so that the tap waits for its reader."""
    for first in range(0, 60_000, 6000):
        lake.add_ids("orders", range(first, first + 6000))
    return lake


def test_the_demo_lake_gives_its_expected_output():
    window = ["--start-date", "2024-03-01", "--end-date", "2024-03-03"]
    result = tap("--lake", ROOT / "fixtures/shop/lake", *window)
    assert result.stdout == (ROOT / "fixtures/shop/expected.jsonl").read_text()
    assert "replayed 9 records" in result.stderr


@pytest.mark.parametrize(
    "arguments",
    [[], ["--lake", "/no/such/lake"], ["--lake", ".", "--threads", "many"], ["--lak", "."]],
)
def test_wrong_usage_exits_2(arguments):
    result = tap(*arguments, expect=2)
    assert result.stdout == ""
    assert result.stderr.count("CRITICAL") == 1


def test_a_damaged_chunk_exits_1_after_what_came_before(lake):
    lake.add_ids("orders", [1, 2])
    damaged = lake.add_ids("orders", [3, 4])
    damaged.write_bytes(damaged.read_bytes()[:-3])
    result = tap("--lake", lake.root, expect=1)
    assert ids(result.stdout) == [1, 2]
    assert messages(result.stdout)[-1]["type"] == "STATE"
    assert f"CRITICAL {damaged}, line " in result.stderr
    assert "truncated" in result.stderr


def test_a_closed_pipe_ends_the_run_with_one_line(long_lake):
    with start_tap(long_lake) as process:
        process.stdout.readline()
        process.stdout.close()
        assert len(process.stderr.readlines()) == 1
    assert process.returncode == 1


def test_a_full_disk_is_an_error(long_lake):
    result = run("sh", "-c", '"$0" --lake "$1" >/dev/full', TAP, long_lake.root, expect=1)
    assert "No space left" in result.stderr


def test_a_non_blocking_pipe_gets_everything(long_lake):
    read_end, write_end = os.pipe()
    os.set_blocking(write_end, False)
    with start_tap(long_lake, stdout=write_end), os.fdopen(read_end) as output:
        os.close(write_end)
        time.sleep(0.2)
        assert ids(output.read()) == list(range(60_000))


@pytest.mark.parametrize(("number", "code"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_ends_the_run_with_a_state_to_resume_from(long_lake, tmp_path, number, code):
    with start_tap(long_lake, text=True) as process:
        output = process.stdout.readline()
        process.send_signal(number)
        time.sleep(0.2)
        output += process.stdout.read()
    assert process.returncode == code
    assert output.endswith("\n")
    sent = ids(output)
    assert len(sent) < 60_000
    (tmp_path / "state").write_text(output.splitlines()[-1])
    rest = ids(tap("--lake", long_lake.root, "--state", tmp_path / "state").stdout)
    assert sent + rest == list(range(60_000))


def test_a_terminal_gets_a_progress_bar_that_is_erased(long_lake):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with start_tap(long_lake, stderr=terminal, env=environment) as process:
        shown = b""
        while b" left" not in shown:
            shown += os.read(screen, 4096)
        process.stdout.read()
    os.close(terminal)
    with contextlib.suppress(OSError):  # A terminal's end is an error.
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert shown.endswith(b"\r\x1b[K")


def test_json_logs_have_the_keys_that_meltano_needs(lake):
    lake.add_ids("orders", [1])
    lines = tap("--lake", lake.root, "--log-format", "json").stderr.splitlines()
    needed = {"level", "pid", "logger_name", "ts", "thread_name", "app_name", "stream_name"}
    assert lines
    assert all(json.loads(line).keys() >= needed | {"message"} for line in lines)


def test_overlapping_chunks_spill_within_few_open_files(lake, tmp_path):
    for chunk in range(300):
        lake.add_ids("orders", range(chunk, 6000, 300))
    limits = ["--memory-limit", "16KiB", "--threads", "200", "--temp-dir", tmp_path]
    result = run("sh", "-c", 'ulimit -n 20; exec "$@"', "sh", TAP, "--lake", lake.root, *limits)
    assert ids(result.stdout) == list(range(6000))
    assert len(messages(result.stdout, "SCHEMA")) == 1
    assert "temporary disk" in result.stderr
    assert list(tmp_path.iterdir()) == [lake.root]


def test_pages_that_a_reader_passes_on_unread_do_not_change(lake):
    rows = [(n // 1000, {"id": n, "pad": str(n) * 200}) for n in range(40_000)]
    for part in range(20):
        lake.add(schema("s", {"id": "integer"}), rows[part * 2000 : (part + 1) * 2000])
    command = [TAP, "--lake", lake.root, "--threads", "1", "--memory-limit", "16MiB"]
    # As pv does, this moves the first of them on to other pipes, where they wait until the end.
    held = [os.pipe() for _ in range(8)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        sizes = [os.splice(process.stdout.fileno(), end, 1 << 16) for _, end in held]
        rest = process.stdout.read()
    start = b"".join(os.read(end, size) for (end, _), size in zip(held, sizes, strict=True))
    for end in itertools.chain(*held):
        os.close(end)
    assert ids(start + rest) == list(range(40_000))
