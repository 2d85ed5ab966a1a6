"""The target as a process, on a real file system."""

import bz2
import contextlib
import gzip
import io
import json
import random
import signal
import subprocess
import threading
import time

import pytest
import zstandard
from lake_files import schema
from programs import ROOT, TAP, TARGET, ids, messages, run, tap, target


def schema_line(stream="s"):
    return json.dumps(schema(stream, {"id": "integer"})) + "\n"


def record_line(key, stream="s", padding=""):
    """All in one second, as many taps stamp a sync."""
    return (
        f'{{"type":"RECORD","stream":"{stream}","record":{{"id":{key},"pad":"{padding}"}},'
        '"time_extracted":"2024-03-01T00:00:00Z"}\n'
    )


def state_line(number):
    return f'{{"type":"STATE","value":{number}}}\n'


def start_target(lake, *flags):
    return subprocess.Popen(
        [TARGET, "--lake", lake, "--tap-id", "tap-test", "--log-level", "error", *flags],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    )


def send(process, text):
    process.stdin.write(text)
    process.stdin.flush()


def read_zstd(data):
    reader = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(data), read_across_frames=True)
    return reader.read()


@pytest.mark.parametrize(
    ("compression", "program", "module"),
    [("bz2", "bzip2", bz2.decompress), ("gz", "gzip", gzip.decompress), ("zst", "zstd", read_zstd)],
)
def test_standard_tools_read_a_chunk_of_several_members(tmp_path, compression, program, module):
    text = schema_line() + "".join(map(record_line, range(25_000)))
    target(tmp_path, "--compression", compression, input=text)
    [chunk] = tmp_path.glob(f"raw/tap-test/s/s-*.singer.{compression}")
    assert run(program, "-dc", chunk).stdout == text
    assert module(chunk.read_bytes()).decode() == text


def test_a_silent_tap_still_gets_its_state(tmp_path):
    with start_target(tmp_path, "--max-chunk-age", "0.1") as process:
        send(process, schema_line() + record_line(1) + state_line(1))
        assert process.stdout.readline() == "1\n"
        assert ids(tap("--lake", tmp_path).stdout) == [1]
    assert process.returncode == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_publishes_what_is_held(tmp_path, number):
    with start_target(tmp_path) as process:
        send(process, schema_line() + record_line(1) + state_line(1) + '{"type":"REC')
        time.sleep(0.5)
        process.send_signal(number)
        assert process.stdout.read() == "1\n"
    assert process.returncode == 128 + number
    assert ids(tap("--lake", tmp_path).stdout) == [1]


def test_sigkill_at_any_moment_loses_nothing_before_the_last_state(tmp_path):
    def feed(process, first):
        with contextlib.suppress(BrokenPipeError):
            send(process, schema_line())
            for key in range(first, first + 100_000):
                process.stdin.write(record_line(key) + state_line(key))
        with contextlib.suppress(BrokenPipeError):
            process.stdin.close()

    chance = random.Random(1)
    confirmed = set()
    for first in range(0, 1_500_000, 100_000):
        with start_target(tmp_path, "--max-chunk-records", "50") as process:
            feeder = threading.Thread(target=feed, args=(process, first))
            feeder.start()
            states = [process.stdout.readline()]
            time.sleep(chance.random() * 0.03)
            process.kill()
            states += process.stdout.readlines()
            feeder.join()
        confirmed.update(range(first, int(states[-1]) + 1))

    result = tap("--lake", tmp_path)
    replayed = ids(result.stdout)
    assert confirmed <= set(replayed)
    assert replayed == sorted(set(replayed))
    assert "WARNING" not in result.stderr


def test_four_writers_on_one_stream_and_second_lose_nothing(tmp_path):
    def write(first, compression):
        text = schema_line() + "".join(map(record_line, range(first, first + 1000)))
        target(tmp_path, "--max-chunk-records", "10", "--compression", compression, input=text)

    jobs = [(0, "gz"), (1000, "gz"), (2000, "gz"), (3000, "zst")]
    writers = [threading.Thread(target=write, args=job) for job in jobs]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()

    replayed = ids(tap("--lake", tmp_path).stdout)
    assert sorted(replayed, key=lambda key: key // 1000) == list(range(4000))
    assert not list(tmp_path.rglob(".*"))


def test_a_thousand_interleaved_streams_give_a_chunk_each_within_the_limit(tmp_path):
    streams = [f"s{number}" for number in range(1000)]
    source = tmp_path / "messages"
    with source.open("w") as file:
        file.writelines(map(schema_line, streams))
        for key in range(150):
            file.writelines(record_line(key, stream, "x" * 1000) for stream in streams)

    measured = 'ulimit -n 30; exec /usr/bin/time -f %M "$@" --tap-id t --memory-limit 16MiB'
    with source.open() as file:
        flags = ["--lake", tmp_path, "--compression", "zst"]
        result = run("sh", "-c", measured, "sh", TARGET, *flags, stdin=file)
    assert int(result.stderr.split()[-1]) < (16 + 64) * 1024
    assert len(list(tmp_path.glob("raw/t/*/*"))) == 1000
    assert ids(tap("--lake", tmp_path / "raw", "--stream", "s999").stdout) == list(range(150))


def test_a_write_that_fails_leaves_no_partial_chunk_and_no_later_state(tmp_path):
    text = schema_line() + record_line(1) + state_line(1) + record_line(2, padding="x" * 9000)
    flags = ["--lake", tmp_path, "--tap-id", "t", "--compression", "none", "--max-chunk-records=1"]
    limited = ["sh", "-c", 'ulimit -f 8; exec "$@"', "sh", TARGET, *flags]
    result = run(*limited, input=text + state_line(2), expect=1)
    assert "cannot write a file" in result.stderr
    assert "2" not in result.stdout
    assert len(list(tmp_path.glob("raw/t/s/*"))) == 1
    assert ids(tap("--lake", tmp_path).stdout) == [1]


def test_a_lake_that_cannot_be_written_fails_before_any_input(tmp_path):
    (tmp_path / "file").touch()
    with start_target(tmp_path / "file") as process:
        assert process.wait(timeout=60) == 1


def test_a_closed_stdout_still_stores_what_was_read(tmp_path):
    with start_target(tmp_path) as process:
        send(process, schema_line() + record_line(1) + state_line(1))
        time.sleep(0.5)
        process.stdout.close()
        assert process.wait(timeout=60) == 1
    assert ids(tap("--lake", tmp_path).stdout) == [1]


def test_tap_id_is_required_unless_meltano_gives_it(tmp_path):
    assert "--tap-id" in run(TARGET, "--lake", tmp_path, input="", expect=2).stderr
    environment = {"MELTANO_EXTRACTOR_NAME": "tap-x", "TARGET_SINGERLAKE_LAKE": str(tmp_path)}
    run(TARGET, "--config", "ENV", input=schema_line(), env=environment)
    assert len(list(tmp_path.glob("raw/tap-x/s/*.singer.bz2"))) == 1


def test_a_copy_through_tap_and_target_keeps_times_and_schema_versions(tmp_path):
    exact = ["--schema-mode", "as_written", "--activate-version", "always"]
    original = run(TAP, "--lake", ROOT / "fixtures/shop/lake", *exact).stdout
    target(tmp_path, "--compression", "zst", input=original)
    copied = run(TAP, "--lake", tmp_path, *exact).stdout
    assert messages(copied)[:-1] == messages(original)[:-1]
    assert len(list(tmp_path.glob("raw/*/orders/*"))) == 2


def test_validate_records_keeps_failures_aside(lake):
    lines = [
        '{"type":"SCHEMA","stream":"s","key_properties":[],"schema":{"properties":'
        '{"id":{"type":"integer"},"far":{"$ref":"http://127.0.0.1:1/schema"}}}}\n',
        '{"type":"RECORD","stream":"s","record":{"id":"one"}}\n',
        '{"type":"RECORD","stream":"s","record":{"id":2,"far":3}}\n',
    ]
    flags = ["--validate-records", "--max-errors", "1"]
    log = target(lake.root, *flags, input="".join(lines)).stderr
    assert "line 2: the record's id breaks its schema" in log
    assert "not validated against: $ref" in log
    assert [path.read_text() for path in lake.root.glob("rejected/*/*.rejected")] == [lines[1]]
    assert ids(tap("--lake", lake.root).stdout) == [2]


@pytest.mark.parametrize("inner", ["raw", "raw/tap-test", "raw/tap-test/s/"])
def test_a_folder_within_a_lake_is_not_taken_for_its_root(tmp_path, inner):
    text = schema_line() + record_line(1)
    target(tmp_path, input=text)
    assert "Set lake to the folder" in target(f"{tmp_path}/{inner}", input=text, expect=2).stderr
    assert len(list(tmp_path.rglob("*.bz2"))) == 1

    for _ in range(2):
        target(tmp_path / "elsewhere" / inner, input=text)
    assert ids(tap("--lake", tmp_path / "elsewhere" / inner).stdout) == [1, 1]


def test_timezone_decides_the_name_of_a_chunk(tmp_path):
    text = schema_line() + record_line(1).replace("00Z", "00")
    target(tmp_path, "--timezone", "Asia/Tokyo", input=text)
    [chunk] = tmp_path.rglob("*.bz2")
    assert chunk.name == "s-20240229T150000Z-20240229T150000Z.singer.bz2"
    assert "check timezone" in tap("--lake", tmp_path).stderr


def test_a_stream_with_the_name_of_a_hidden_folder_is_replayed(tmp_path):
    target(tmp_path, input=schema_line("__MACOSX") + record_line(1, "__MACOSX"))
    assert ids(tap("--lake", tmp_path).stdout) == [1]


@pytest.mark.parametrize("empty", ["{}", "{ }", "null", "[]", '""', '{"bookmarks": {}}'])
def test_a_state_that_would_wipe_the_bookmarks_is_not_echoed(tmp_path, empty):
    cleared = '{"bookmarks": {"t": {}}}'
    lines = [f'{{"type": "STATE", "value": {value}}}\n' for value in [empty, cleared, empty]]
    assert target(tmp_path, input="".join(lines)).stdout == cleared + "\n"


@pytest.mark.parametrize(
    "row",
    [
        {"type": "RECORD", "stream": "t", "record": {"id": 1}},
        {"record": {"id": 1}, "type": "record"},
        {"type": "SCHEMA", "stream": "t", "schema": {}},
        {"type": "STATE", "value": {"n": 1}},
        {"type": "ACTIVATE_VERSION", "stream": "t", "version": 1},
    ],
)
def test_a_batch_row_that_is_a_whole_message_is_refused_unless_declared(tmp_path, row):
    (tmp_path / "rows").write_text(f'{{"type": "RECORD", "id": 0}}\n{json.dumps(row)}\n')
    batch = json.dumps({"type": "BATCH", "stream": "t", "manifest": [str(tmp_path / "rows")]})
    text = json.dumps(schema("t", {"id": "integer"})) + "\n" + batch
    log = target(tmp_path / "lake", input=text, expect=1).stderr
    assert f"rows, line 2: the row is a whole {row['type'].upper()} message" in log

    text = json.dumps(schema("t", {name: {} for name in row})) + "\n" + batch
    assert "stored 2 records" in target(tmp_path / "log", input=text).stderr
