"""Network and FUSE file systems, and the limits that a system puts on a process."""

import json
import os
import random

import pytest
from lake_files import at, schema
from programs import TAP, TARGET, ids, odd_system, run, tap, target


def three_messages(padding=""):
    record = {"type": "RECORD", "stream": "s", "record": {"id": 1, "padding": padding}}
    record["time_extracted"] = at(0).isoformat()
    lines = [schema("s", {"id": "integer"}), record, {"type": "STATE", "value": {"n": 1}}]
    return "".join(json.dumps(line) + "\n" for line in lines)


def test_a_chunk_whose_close_fails_is_neither_published_nor_confirmed(tmp_path):
    result = target(tmp_path, input=three_messages(), env=odd_system("gcsfuse"), expect=1)
    assert result.stdout == ""
    assert "Input/output error. Check the disk or the mount" in result.stderr
    assert list(tmp_path.rglob("*.singer*")) == []


def test_output_to_a_file_whose_close_fails_is_an_error(lake, tmp_path):
    lake.add_ids("s", [1])
    command = ["sh", "-c", '"$@" >"$0"', tmp_path / "out", TAP, "--lake", lake.root]
    assert "cannot write to stdout" in run(*command, env=odd_system("gcsfuse"), expect=1).stderr


def test_a_link_that_succeeds_but_reports_a_taken_name_stores_the_chunk_once(tmp_path):
    for runs in 1, 2:
        target(tmp_path, input=three_messages(), env=odd_system("nfs"))
        assert ids(tap("--lake", tmp_path).stdout) == [1] * runs


def test_a_mount_that_cannot_publish_is_refused_before_any_input_is_read(lake, tmp_path):
    mount = odd_system("mountpoint-s3")
    assert "give its s3:// URL" in target(tmp_path / "new", input="", env=mount, expect=1).stderr
    lake.add_ids("s", [1])
    for flags in ["--dead-letter", tmp_path / "dead"], ["--batch-config", "{}"]:
        assert tap("--lake", lake.root, *flags, env=mount, expect=1).stdout == ""


def test_the_write_check_leaves_nothing_behind(tmp_path):
    target(tmp_path, input="")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_folders_that_share_an_inode_number_are_all_listed(lake):
    lake.add_ids("a", [1])
    folder = lake.add_ids("b", [2]).parent
    (folder / "loop").symlink_to(lake.root)
    assert ids(tap("--lake", lake.root, env=odd_system("btrfs")).stdout) == [1, 2]


def test_a_link_to_a_folder_that_is_not_there_is_warned_of(lake):
    (lake.add_ids("a", [1]).parents[1] / "orders").symlink_to("/not/mounted")
    assert "a folder that is not mounted: " in tap("--lake", lake.root).stderr


@pytest.mark.parametrize("limit", ["-f 8", "-n 5"])
def test_a_limit_of_the_process_is_named_with_its_remedy(tmp_path, limit):
    command = [TARGET, "--lake", tmp_path, "--tap-id", "t"]
    text = three_messages(random.Random(1).randbytes(50_000).hex())
    result = run("sh", "-c", f'ulimit {limit}; exec "$@"', "sh", *command, input=text, expect=1)
    assert f"(ulimit {limit[:2]})" in result.stderr
    assert "may write to" not in result.stderr


def test_a_thread_that_cannot_start_is_named_with_its_remedy(lake):
    lake.add_ids("s", [1])
    result = tap("--lake", lake.root, "--threads", "8", env=odd_system("few-threads"), expect=1)
    assert "cannot start a thread. Lower the setting threads" in result.stderr


def test_a_batch_that_lists_a_pipe_is_refused(tmp_path):
    os.mkfifo(tmp_path / "rows")
    batch = {"type": "BATCH", "stream": "s", "manifest": [str(tmp_path / "rows")]}
    result = target(tmp_path / "lake", input=three_messages() + json.dumps(batch), expect=1)
    assert "must list regular files" in result.stderr
