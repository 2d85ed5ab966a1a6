"""compact, expire and erase, as a user runs them. test/maintain has the property tests."""

import bz2
import gzip
import json
import os
import shutil
from subprocess import PIPE, Popen

import pytest
from killed_maintenance import COMMANDS, check_kills
from lake_files import at, schema
from programs import ROOT, TAP, TARGET, ids, messages, report, run, singerlake, tap, target
from running_tap import RunningTap

DAY = 86_400
FIXTURES = ROOT / "fixtures"
PEOPLE = schema("people", {"id": "integer", "email": "string"})


def apply(lake, *command, **options):
    return report(*command, "--lake", lake, "--apply", **options)


def files_of(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def chunks_of(root):
    return sorted(root.rglob("*.singer*"))


def state_after(lake, path, *flags):
    path.write_text(json.dumps(messages(tap("--lake", lake, *flags).stdout, "STATE")[-1]))
    return path


def kinds(lake, expect=0):
    found = report("verify", "--lake", lake, expect=expect)
    return [group["kind"] for group in found["faults"] + found["warnings"]]


def test_a_dry_run_changes_nothing_and_gives_the_figures_of_the_real_one(lake):
    for second in 1, 2, 3, DAY:
        lake.add_ids("orders", [second])
    stored = files_of(lake.root)
    dry = report("compact", "--lake", lake.root)
    assert "Add --apply" in singerlake("compact", "--lake", lake.root).stdout
    assert files_of(lake.root) == stored

    real = apply(lake.root, "compact")
    assert real == dry | {"applied": True}
    joined, untouched = chunks_of(lake.root)
    assert real["streams"][0] == {
        "tap_id": "tap-test",
        "stream": "orders",
        "before": {
            "chunks": 3,
            "bytes": sum(map(len, stored.values())) - len(stored[untouched]),
            "records": 3,
        },
        "after": {"chunks": 1, "bytes": joined.stat().st_size, "records": 3},
        "untouched_chunks": 1,
        "leftover_files": 0,
    }
    assert "nothing to change" in singerlake("compact", "--lake", lake.root, "--apply").stdout


def test_compact_keeps_to_the_span_the_schema_and_the_size(lake, tmp_path):
    for second in 0, 1, DAY - 1, DAY, DAY + 1, 31 * DAY, 31 * DAY + 1:
        lake.add_ids("orders", [second])
    lake.add(schema("orders", {"id": "number"}), [(31 * DAY + 2, {"id": 1})])
    today = "".join(
        json.dumps(line) + "\n"
        for line in [PEOPLE] + [{"type": "RECORD", "stream": "people", "record": {"id": 1}}] * 2
    )
    target(lake.root, "--max-chunk-records", "1", input=today)

    def counts(*flags):
        streams = report("compact", "--lake", lake.root, *flags)["streams"]
        return [each["after"]["chunks"] + each["untouched_chunks"] for each in streams]

    assert counts() == [4, 2]
    assert counts("--span", "month") == [3, 2]
    assert counts("--before", "2024-03-02") == [6, 2]
    assert counts("--start-date", "2024-03-02") == [6, 2]
    assert counts("--before", "2999-01-01", "--stream", "people") == [1]
    assert counts("--max-chunk-size", "400") == [5, 2]

    # Other tools read the result as any chunk.
    apply(lake.root, "compact", "--compression", "bz2", "--before", "2024-03-02")
    lines = messages(bz2.decompress(chunks_of(lake.root)[0].read_bytes()).decode())
    assert [line["type"] for line in lines] == ["SCHEMA", "RECORD", "RECORD", "RECORD"]
    expected = ids(tap("--lake", lake.root).stdout)
    shutil.rmtree(lake.root / "raw/tap-test/orders/~history")
    assert ids(tap("--lake", lake.root).stdout) == expected


@pytest.mark.parametrize(
    ("fixture", "stream", "state", "flags"),
    [
        ("shop", "orders", "state-format-1.json", ["--start-date", "2024-03-01"]),
        ("changes", "added_and_dropped", "state-format-1.json", ["--start-date", "2024-03-02"]),
        ("appending-1", "events", "state.json", []),
        ("format-1", "shop/items", None, ["--schema-mode", "as_written"]),
    ],
)
def test_frozen_fixtures_replay_the_same_after_compact(fixture, stream, state, flags, tmp_path):
    lake = shutil.copytree(FIXTURES / fixture / "lake", tmp_path / "lake")
    # Neighbours in two of the fixtures differ in their schemas, so give the last chunk a partner.
    sent = tap("--lake", lake, "--schema-mode", "as_written", "--stream", stream).stdout
    record = {"type": "RECORD", "stream": stream, "record": {}, "time_extracted": "2024-03-20"}
    text = f"{json.dumps(messages(sent, 'SCHEMA')[-1])}\n{json.dumps(record)}\n"
    run(TARGET, "--lake", lake, "--tap-id", next(lake.glob("raw/*")).name, input=text)
    flags = [*flags, "--stream", stream]
    command = ["--lake", lake, *flags, *(["--state", FIXTURES / fixture / state] if state else [])]
    before, count = tap(*command).stdout, len(chunks_of(lake))
    apply(lake, "compact", "--span", "month")
    after = tap(*command)
    assert after.stdout == before
    assert "WARNING" not in after.stderr
    assert len(chunks_of(lake)) < count


def test_a_frozen_history_opens_whole():
    fixture = FIXTURES / "history-1"
    flags = ["--lake", fixture / "lake", "--late-chunks", "fail"]
    assert ids(tap(*flags).stdout) == [3, 4, 6, 7, 8, 10, 9, 11]
    resumed = tap(*flags, "--state", fixture / "state.json")
    assert ids(resumed.stdout) == [7, 8, 10, 9, 11]
    assert "WARNING" not in resumed.stderr
    assert set(kinds(fixture / "lake")) == {"unfinished_rewrite"}


def test_after_erase_no_file_under_raw_holds_the_value(lake, tmp_path):
    email = "zoë@example.com"
    lake.add(PEOPLE, [(1, {"id": 1, "email": "old@example.com"}), (2, {"id": 2, "email": "b"})])
    lake.add(PEOPLE, [(3, {"id": 1, "email": email})])
    apply(lake.root, "compact")
    lake.add(PEOPLE, [(DAY, {"id": 1}), (DAY + 1, {"id": 3, "email": "c"})])
    lake.add(PEOPLE, [(DAY + 2, {"id": 4, "email": email})])
    target(lake.root, "--max-errors", "1", input=json.dumps({"email": email}) + "\n")
    state = state_after(lake.root, tmp_path / "state")

    done = apply(lake.root, "erase", "--where", json.dumps({"people": {"email": email}}))
    [rejected] = lake.root.glob("rejected/*/*.rejected")
    assert done["files_with_value"] == [str(rejected.relative_to(lake.root))]
    assert "versioned bucket" in done["beyond_reach"]
    for path, stored in files_of(lake.root / "raw").items():
        is_history = path.suffix == ".history"
        text = run("zstd", "-dc", path).stdout if is_history else gzip.decompress(stored).decode()
        assert "example.com" not in text
    assert ids(tap("--lake", lake.root).stdout) == [2, 3]
    idle = tap("--lake", lake.root, "--state", state)
    assert (ids(idle.stdout), "WARNING" in idle.stderr) == ([], False)
    assert kinds(lake.root) == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["erase"], "needs --where"),
        (["erase", "--where", "{}"], "needs a condition"),
        (["erase", "--where", '{"people": {}}'], "needs a condition"),
        (["erase", "--where", '{"people": {"emial": "a"}}'], "emial"),
        (["erase", "--where", '{"peple": {"email": "a"}}'], "peple"),
        (["expire"], "either --before"),
        (["expire", "--before", "2025-01-01", "--older-than", "1d"], "either --before"),
        (["expire", "--older-than", "365"], "seconds or minutes"),
        (["expire", "--older-than", "6m"], "seconds or minutes"),
    ],
)
def test_an_unclear_command_deletes_nothing(lake, tmp_path, flags, cause):
    lake.add(PEOPLE, [(1, {"id": 1, "email": "a"})])
    stored = files_of(lake.root)
    config = tmp_path / "tap.json"
    config.write_text(json.dumps({"lake": str(lake.root), "where": {"people": {"id": 1}}}))
    assert cause in singerlake(*flags, "--config", config, "--apply", expect=2).stderr
    assert files_of(lake.root) == stored


def test_expire_waits_for_a_consumer_and_one_behind_it_is_warned(lake, tmp_path):
    for second in 1, 2, 3, 4:
        lake.add_ids("events", [second], keys=[])
    behind = state_after(lake.root, tmp_path / "behind", "--limit", "1")
    ahead = state_after(lake.root, tmp_path / "ahead", "--limit", "3")
    expire = ["expire", "--lake", lake.root, "--before", at(4).isoformat(), "--apply"]
    refusal = singerlake(*expire, "--state", ahead, "--state", behind, expect=1).stderr
    assert f"state {behind} has not read" in refusal
    assert len(chunks_of(lake.root)) == 4

    singerlake(*expire, "--state", ahead)
    for state in behind, ahead:
        result = tap("--lake", lake.root, "--state", state)
        assert ids(result.stdout) == [4]
        assert ("behind an expiry" in result.stderr) == (state == behind)


def test_expire_names_a_state_that_is_not_the_taps(lake, tmp_path):
    lake.add_ids("events", [1], keys=[])
    state = tmp_path / "source.json"
    state.write_text('{"bookmarks": {"events": {"replication_key_value": 5}}}')
    flags = ["--lake", lake.root, "--older-than", "1d", "--state", state]
    assert f"{state}: the bookmark of stream" in singerlake("expire", *flags, expect=2).stderr


def test_erase_follows_a_key_that_changes_its_type(lake):
    lake.add(PEOPLE, [(1, {"id": 42, "email": "a"}), (2, {"id": 7, "email": "b"})])
    as_text = schema("people", {"id": "string", "email": "string"})
    lake.add(as_text, [(3, {"id": "42", "email": "c"}), (4, {"id": "042", "email": "d"})])
    apply(lake.root, "erase", "--where", '{"people": {"id": "42"}}')
    assert ids(tap("--lake", lake.root).stdout) == [7, "042"]


def test_verify_notices_a_backup_that_kept_the_replaced_chunks(lake, tmp_path):
    for second in 1, 2:
        lake.add_ids("events", [second])
    backup = shutil.copytree(lake.root, tmp_path / "backup")
    apply(lake.root, "compact")
    assert kinds(lake.root) == []
    shutil.copytree(lake.root, backup, dirs_exist_ok=True)
    assert kinds(backup) == ["restored_chunk"]


def test_a_stream_keeps_its_schema_when_all_its_records_expire(lake):
    lake.add_ids("orders", [1])
    assert "nothing" in singerlake("expire", "--lake", lake.root, "--older-than", "1d").stdout
    apply(lake.root, "expire", "--older-than", "1d", "--keep", "none")
    assert messages(tap("--lake", lake.root).stdout, "RECORD") == []
    catalog = json.loads(tap("--lake", lake.root, "--discover").stdout)
    assert [stream["stream"] for stream in catalog["streams"]] == ["orders"]


def test_a_table_version_that_expiry_has_cut_is_not_activated(lake):
    def add(second, kind, version):
        line = {"type": kind, "stream": "people", "version": version, "record": {"id": second}}
        text = f"{json.dumps(PEOPLE)}\n{json.dumps(line | {'time_extracted': str(at(second))})}\n"
        lake.add_text("people", [at(second)], text)

    for second, kind in enumerate(["RECORD", "RECORD", "ACTIVATE_VERSION"] * 2):
        add(second, kind, 1 + second // 3)
    apply(lake.root, "expire", "--before", at(1).isoformat(), "--keep", "none")
    sent = messages(tap("--lake", lake.root).stdout, "ACTIVATE_VERSION")
    assert [message["version"] for message in sent] == [2]


def test_a_damaged_chunk_is_left_alone_and_reported(lake):
    paths = [lake.add_ids("orders", [second]) for second in range(5)]
    paths[2].write_bytes(damaged := paths[2].read_bytes()[:-6])
    done = apply(lake.root, "compact", expect=1)
    assert [each["file"] for each in done["skipped"]] == [str(paths[2].relative_to(lake.root))]
    assert paths[2].read_bytes() == damaged
    assert len(chunks_of(lake.root)) == 3
    assert ids(tap("--lake", lake.root, "--max-errors", "1").stdout) == [0, 1, 3, 4]


def test_another_layout_is_refused_with_the_way_to_import_it(lake):
    lake.add_ids("orders", [1])
    lake.add_ids("orders", [2])
    path = lake.add_ids("users", [1])
    path.rename(path.with_name("users-20240301T000001.singer.gz"))
    stored = files_of(lake.root)
    refusal = singerlake("compact", "--lake", lake.root, "--apply", expect=2).stderr
    assert "| target-singerlake" in refusal
    assert files_of(lake.root) == stored
    apply(lake.root, "compact", "--stream", "orders")
    assert len(chunks_of(lake.root)) == 2


def test_messages_with_no_time_keep_the_one_they_had(lake):
    for second in 1, 2:
        record = {"type": "RECORD", "stream": "people", "record": {"id": second}}
        lines = [PEOPLE, record, {"type": "STATE", "value": {}}, PEOPLE, record]
        lake.add_text("people", [at(second)], "\r\n".join(map(json.dumps, lines)))
    before = messages(tap("--lake", lake.root).stdout)
    apply(lake.root, "compact")
    assert len(chunks_of(lake.root)) == 1
    assert messages(tap("--lake", lake.root).stdout) == before


def test_verify_checks_the_history_against_the_chunks(lake):
    for second in 1, 2, DAY:
        lake.add_ids("orders", [second])
    apply(lake.root, "compact", "--compression", "none")
    joined = chunks_of(lake.root)[0]
    [history] = lake.root.rglob("*.history")
    text, stored = joined.read_text(), history.read_bytes()

    history.write_bytes(stored[:-3])
    assert kinds(lake.root, expect=1) == ["history"]
    assert "Restore the file" in tap("--lake", lake.root, expect=1).stderr
    history.write_bytes(stored)

    joined.write_text(text.replace('"id": 2', '"id": 7'))
    assert kinds(lake.root, expect=1) == ["history"]
    joined.unlink()
    assert kinds(lake.root, expect=1) == ["history"]
    assert "has been deleted" in singerlake("compact", "--lake", lake.root, "--apply").stderr
    assert kinds(lake.root) == []


def test_ls_status_plan_and_combine_work_across_a_rewrite(lake, tmp_path):
    for second in range(12):
        lake.add_ids("events", [second], keys=[])
    units = report("plan", "--lake", lake.root, "--workers", "2")["units"]
    shards = [["--shard", unit["settings"]["shard"]] for unit in units]
    states = [state_after(lake.root, tmp_path / s[1][0], *s, "--limit", "2") for s in shards]

    def outcome():
        flags = [part for state in states for part in ("--state", state)]
        return singerlake("combine", "--lake", lake.root, *flags).stdout, [
            tap("--lake", lake.root, *shard, "--state", state).stdout
            for shard, state in zip(shards, states, strict=True)
        ]

    before = outcome()
    apply(lake.root, "compact")
    assert outcome() == before
    assert len(report("plan", "--lake", lake.root, "--workers", "2")["units"]) == 2
    [joined] = chunks_of(lake.root)
    [listed] = report("ls", "--lake", lake.root, "--chunks")["taps"][0]["chunks"]
    assert (lake.root / listed["file"], listed["bytes"]) == (joined, joined.stat().st_size)
    state = state_after(lake.root, tmp_path / "state", "--limit", "8")
    [status] = report("status", "--lake", lake.root, "--state", state)["streams"]
    assert (status["pending_chunks"], status["lag"]) == (1, 4)


def test_follow_outlasts_each_command(lake):
    lake.add_ids("events", [1, 2], keys=[])
    with RunningTap(lake.root) as running:
        assert running.next_outline() == ["SCHEMA", 1, 2]
        erase = ["erase", "--where", '{"events": {"id": 2}}']
        for second, command in enumerate([["compact"], erase, COMMANDS[1], ["compact"]], 3):
            lake.add_ids("events", [second], keys=[])
            assert running.next_outline() == [second]
            apply(lake.root, *command)
        lake.add_ids("events", [9], keys=[])
        assert running.next_outline() == [9]
        assert "replaying" not in running.log


def test_a_replay_that_loses_a_file_says_so_and_can_be_resumed(lake, tmp_path):
    wide = schema("events", {"id": "integer", "text": "string"}, [])
    for second in range(80):
        lake.add(wide, [(second, {"id": second, "text": os.urandom(100_000).hex()})])
    flags = ["--lake", lake.root, "--state-interval", "1"]
    with Popen([TAP, *flags, "--threads", "1"], stdout=PIPE, stderr=PIPE, text=True) as slow:
        first = slow.stdout.readline()
        apply(lake.root, "compact")
        first += slow.stdout.read()
        assert "run again from the last state" in slow.stderr.read()
    assert slow.returncode == 1
    (tmp_path / "state").write_text(json.dumps(messages(first, "STATE")[-1]))
    assert ids(first) + ids(tap(*flags, "--state", tmp_path / "state").stdout) == list(range(80))


@pytest.mark.parametrize("command", COMMANDS, ids=lambda command: command[0])
def test_maintenance_that_is_killed_at_any_change(tmp_path, command):
    check_kills(command, tmp_path, {})


def test_a_store_that_cannot_refuse_a_name_is_not_maintained(lake, s3):
    lake.add_ids("orders", [1])
    lake.add_ids("orders", [2])
    s3.upload(lake.root)
    s3.if_none_match = "ignored"
    refusal = singerlake("compact", "--lake", "s3://lake", "--apply", env=s3.signed, expect=2)
    assert "does not honour If-None-Match" in refusal.stderr
    assert len([key for key in s3.objects if key.endswith(".gz")]) == 2
