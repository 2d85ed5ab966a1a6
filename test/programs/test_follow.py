"""The tap keeps running, and sends each chunk as it arrives."""

import bz2
import gzip
import json
import os
import shutil
import signal
import subprocess
import time

import pytest
from lake_files import LakeFolder, schema
from programs import TAP, ids, tap
from running_tap import RunningTap
from running_target import wait_until
from scripted_s3 import error


def test_it_waits_for_a_lake_and_sends_new_chunks_and_streams_with_no_schema_twice(lake):
    lake.root.mkdir()
    with RunningTap(lake.root) as follower:
        wait_until(lambda: "waiting for the first chunk" in follower.log)
        lake.add_ids("orders", [10, 20])
        assert follower.next_outline() == ["SCHEMA", 10, 20]
        lake.add_ids("orders", [30])
        assert follower.next_outline() == [30]
        lake.add_ids("events", [5, 6], keys=[])
        assert follower.next_outline() == ["SCHEMA", 5, 6]
        lake.add_ids("events", [1], keys=[])
        assert follower.next_outline() == [1]
        assert len(follower.warnings) == 1
        lake.add_ids("orders", [15])
        assert follower.next_outline() == [15, 20, 30]
        time.sleep(0.2)
        assert follower.lines.empty()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_with_a_state_to_resume_from(lake, tmp_path, number):
    lake.add_ids("orders", [1])
    with RunningTap(lake.root, "--poll-interval", "1h") as follower:
        follower.next_pass()
        lake.add_ids("orders", [2])
        follower.send_signal(number)
        assert follower.wait(10) == 128 + number
        assert follower.next_pass() == []
    (tmp_path / "state").write_text(json.dumps(follower.state))
    assert ids(tap("--lake", lake.root, "--state", tmp_path / "state").stdout) == [2]


def test_limit_counts_over_all_passes(lake):
    lake.add_ids("orders", [1, 2])
    with RunningTap(lake.root, "--limit", 3) as follower:
        assert follower.next_outline() == ["SCHEMA", 1, 2]
        lake.add_ids("orders", [3, 4])
        assert follower.next_outline() == [3]
        assert follower.wait(10) == 0
        assert "replayed 3 records" in follower.log


def test_it_ends_when_its_reader_goes_although_it_has_nothing_to_send(lake):
    lake.add_ids("orders", [1])
    script = 'set -o pipefail; "$0" --lake "$1" --follow | head -3'
    result = subprocess.run(
        ["bash", "-c", script, TAP, lake.root], capture_output=True, timeout=30, check=False
    )
    assert result.returncode == 1
    assert b"stdout was closed" in result.stderr


def test_a_schema_only_ever_widens_and_each_change_is_warned_of(lake):
    narrow = schema("s", {"id": "integer"})
    lake.add(narrow, [(1, {"id": 1})])
    with RunningTap(lake.root) as follower:
        follower.next_pass()
        lake.add(schema("s", {"id": "integer", "name": "string"}), [(2, {"id": 2})])
        header, _ = follower.next_pass()
        assert list(header["schema"]["properties"]) == ["id", "name"]
        for second in 3, 4, 5:
            lake.add(narrow, [(second, {"id": second})])
            assert follower.next_outline() == [second]
        [warning] = follower.warnings
        assert "Meltano SDK may then keep stale rows" in warning


def test_a_selected_stream_may_come_later_and_a_full_table_is_sent_once(lake, tmp_path):
    lake.add_ids("orders", [1])
    catalog = json.loads(tap("--lake", lake.root, "--discover").stdout)
    catalog["streams"][0]["metadata"][0]["metadata"]["replication-method"] = "FULL_TABLE"
    (tmp_path / "catalog").write_text(json.dumps(catalog))
    (tmp_path / "state").write_text(tap("--lake", lake.root).stdout.splitlines()[-1])
    with RunningTap(lake.root, "--catalog", tmp_path / "catalog", "-s", tmp_path / "state") as full:
        assert full.next_outline() == ["SCHEMA", 1]
        lake.add_ids("orders", [2])
        assert full.next_outline() == [2]

    with RunningTap(lake.root, "--stream", "users") as follower:
        wait_until(lambda: "no stream matches 'users' yet" in follower.log)
        lake.add_ids("users", [3])
        assert follower.next_outline() == ["SCHEMA", 3]


def test_it_outlasts_a_lake_that_is_away_and_chunks_that_expire(lake, tmp_path):
    oldest = lake.add_ids("events", [1], keys=[])
    lake.add_ids("events", [2], keys=[])
    with RunningTap(lake.root) as follower:
        follower.next_pass()
        away = LakeFolder(lake.root.rename(tmp_path / "away"))
        wait_until(lambda: "trying again" in follower.log)
        away.add_ids("events", [3], keys=[])
        away.root.rename(lake.root)
        assert follower.next_outline() == [3]
        oldest.unlink()
        lake.add_ids("events", [4], keys=[])
        assert follower.next_outline() == [4]
        assert all("trying again" in warning for warning in follower.warnings)


def test_a_file_that_is_being_copied_in_is_waited_for_but_a_damaged_one_ends_the_run(
    lake, tmp_path
):
    folder = lake.add_ids("orders", [1]).parent
    elsewhere = LakeFolder(tmp_path / "elsewhere")
    with RunningTap(lake.root) as follower:
        follower.next_pass()
        source = elsewhere.add_ids("orders", [2])
        (folder / source.name).write_bytes(source.read_bytes()[:40])
        wait_until(lambda: "trying again" in follower.log)
        shutil.copy(source, folder)
        assert follower.next_outline() == [2]

        source = elsewhere.add_ids("orders", [3])
        (folder / source.name).write_bytes(source.read_bytes()[:40])
        assert follower.wait(30) == 1
        assert source.name in follower.log.splitlines()[-1]


@pytest.mark.parametrize("first_part", [0, 1, 40])
def test_a_late_file_that_is_being_copied_in_repeats_no_row(lake, tmp_path, first_part):
    folder = lake.add_ids("events", [5, 6], keys=[]).parent
    source = LakeFolder(tmp_path / "elsewhere").add_ids("events", [2], keys=[])
    with RunningTap(lake.root, "--max-errors", "5") as follower:
        follower.next_pass()
        (folder / source.name).write_bytes(source.read_bytes()[:first_part])
        wait_until(lambda: "still being written" in follower.log)
        lake.add_ids("events", [1], keys=[])
        shutil.copy(source, folder)
        sent = follower.next_outline()
        if sent == [2]:  # The folder was listed just before the other late file arrived.
            sent = follower.next_outline() + sent
        assert sent == [1, 2]
        lake.add_ids("events", [7], keys=[])
        assert follower.next_outline() == [7]


def test_a_copy_may_take_any_time_while_the_file_grows(lake, tmp_path):
    folder = lake.add_ids("orders", [1]).parent
    source = LakeFolder(tmp_path / "elsewhere").add_ids("orders", [2])
    content = bz2.compress(gzip.decompress(source.read_bytes()))
    with RunningTap(lake.root) as follower:
        follower.next_pass()
        with (folder / source.name).with_suffix(".bz2").open("wb", buffering=0) as copy:
            for start in range(0, 55, 5):
                copy.write(content[start : start + 5])
                time.sleep(0.5)
            copy.write(content[55:])
        assert follower.next_outline() == [2]


def test_a_chunk_is_found_although_its_folder_keeps_the_same_time(lake):
    folder = lake.add_ids("orders", [1]).parent
    with RunningTap(lake.root) as follower:
        follower.next_pass()
        before = folder.stat().st_mtime_ns
        lake.add_ids("orders", [2])
        os.utime(folder, ns=(before, before))
        assert follower.next_outline() == [2]


def test_on_s3_an_idle_look_costs_a_request_a_stream_and_a_full_listing_finds_the_rest(lake, s3):
    for second in range(100, 400):
        lake.add_ids("events", [second], keys=[])
    lake.add_ids("orders", [1])
    s3.upload(lake.root)
    with RunningTap("s3://lake", env=os.environ | s3.signed) as follower:
        follower.next_pass()
        start = len(s3.requests)
        wait_until(lambda: len(s3.requests) > start + 9)
        idle = s3.requests[start : start + 9]
        assert sorted(request.query["prefix"] for request in idle) == [
            f"raw/tap-test/{name}" for name in ["", "events/", "orders/"] for _ in range(3)
        ]
        assert all("start-after" in r.query for r in idle if r.query["prefix"].endswith("events/"))

        for stream, second, outline in [
            ("events", 400, [400]),
            ("users", 7, ["SCHEMA", 7]),
            ("events", 1, [1]),
        ]:
            lake.add_ids(stream, [second], keys=[])
            s3.upload(lake.root)
            assert follower.next_outline() == outline
        assert not follower.warnings


def test_on_s3_a_filter_for_one_stream_delays_no_other(lake, s3):
    lake.add_ids("events", [1, 2])
    lake.add_ids("orders", [3])
    s3.upload(lake.root)
    where = ["--where", '{"events": {"id": 2}}']
    with RunningTap("s3://lake", *where, env=os.environ | s3.signed) as follower:
        assert follower.next_outline() == ["SCHEMA", 2, "SCHEMA", 3]


def test_on_s3_it_outlasts_a_failure_but_not_credentials_that_never_worked(lake, s3):
    lake.add_ids("events", [1], keys=[])
    s3.upload(lake.root)
    environment = os.environ | s3.signed | {"AWS_MAX_ATTEMPTS": "1"}
    with RunningTap("s3://lake", env=environment) as follower:
        follower.next_pass()
        for second, kind, status in [(2, "LIST", 503), (3, "GET", 500), (4, "GET", 403)]:
            s3.script = lambda r, kind=kind, status=status: (
                error(status, f"Code{status}") if r.kind == kind else None
            )
            lake.add_ids("events", [second], keys=[])
            s3.upload(lake.root)
            wait_until(lambda status=status: f"Code{status}" in follower.log)
            s3.script = lambda _: None
            assert follower.next_outline() == [second]

    s3.script = lambda _: error(403, "AccessDenied")
    tap("--lake", "s3://lake", "--follow", env=environment, expect=1)


def test_a_sample_and_discovery_do_not_follow_and_an_interval_must_be_above_zero(lake):
    lake.add_ids("orders", [1, 2])
    assert ids(tap("--lake", lake.root, "--follow", "--test").stdout) == [1]
    assert json.loads(tap("--lake", lake.root, "--follow", "--discover").stdout)["streams"]
    for interval in "0", "soon", "-1", "1M":
        result = tap("--lake", lake.root, "--follow", f"--poll-interval={interval}", expect=2)
        assert "poll_interval must be" in result.stderr
