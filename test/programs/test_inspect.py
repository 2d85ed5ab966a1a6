"""singerlake ls, verify and schemas."""

import gzip
import json
import os
import pty
import random
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest
from lake_files import at, schema
from programs import ROOT, SINGERLAKE, ids, messages, report, run, singerlake, tap

FAULTS = ROOT / "fixtures/faults"
CHANGES = ROOT / "fixtures/changes"
DAY = 86_400


@pytest.mark.parametrize(
    ("fixture", "command", "code"),
    [(FAULTS, ["verify", "--records"], 1), (CHANGES, ["schemas"], 0)],
)
def test_each_fault_and_change_is_reported_alike_on_disk_and_s3(s3, fixture, command, code):
    expected = (fixture / "expected.txt").read_text()
    assert singerlake(*command, "--lake", fixture / "lake", expect=code).stdout == expected
    s3.upload(fixture / "lake")
    flags = ["--lake", "s3://lake", "--threads", "5"]
    assert singerlake(*command, *flags, env=s3.signed, expect=code).stdout == expected


def test_verify_finds_in_each_stream_the_fault_that_it_is_named_for():
    found = report("verify", "--lake", FAULTS / "lake", "--records", expect=1)
    assert not found["sound"]
    kinds = set()
    for entry in found["faults"] + found["warnings"]:
        if entry["kind"] in (entry["stream"] or entry["examples"][0]["file"]):
            kinds.add(entry["kind"])
    assert len(kinds) == 18


@pytest.mark.parametrize("fixture", ["shop", "format-1"])
def test_a_sound_lake_has_no_fault(fixture):
    found = report("verify", "--lake", ROOT / "fixtures" / fixture / "lake")
    assert (found["sound"], found["faults"]) == (True, [])
    assert found["records"] == len(
        messages(tap("--lake", ROOT / f"fixtures/{fixture}/lake").stdout, "RECORD")
    )


@pytest.mark.parametrize("folder", ["order_items", "public-order-items", "Order%20Items"])
def test_a_respelled_folder_is_no_fault(lake, folder):
    chunk = lake.add_ids("Order Items", [1])
    chunk.rename(chunk.with_name(chunk.name.replace("Order Items", folder)))
    chunk.parent.rename(chunk.parent.with_name(folder))
    assert report("verify", "--lake", lake.root, "--stream", "Order Items")["records"] == 1


@pytest.mark.parametrize("is_one_file", [False, True])
def test_validating_a_thousand_wide_streams_stays_within_the_memory_limit(lake, is_one_file):
    properties = {"id": "integer"} | {f"column_{n}": "string" for n in range(200)}
    for stream in range(1000):
        for second in range(2):
            lake.add(schema(f"s{stream}", properties), [(second, {"id": second})])
    path = lake.root
    if is_one_file:
        path = lake.root / "all.singer.gz"
        path.write_bytes(b"".join(map(Path.read_bytes, list(lake.root.rglob("*.gz")))))
    flags = ["--lake", path, "--memory-limit=64MiB", "--threads=4", "--json"]
    result = run("/usr/bin/time", "-f", "%M", SINGERLAKE, "verify", "--records", *flags)
    assert json.loads(result.stdout)["records"] == 2000
    assert int(result.stderr.split()[-1]) < (64 + 64) * 1024


def test_each_stream_is_validated_by_its_own_rules_and_warned_of_once(lake):
    for limit, stream in enumerate("abcd"):
        properties = {"id": {"maximum": limit}, "v": {"pattern": "(?=x)"}}
        for key in range(4):
            lake.add(schema(stream, properties), [(key, {"id": key})])
    flags = ["--lake", lake.root, "--threads=1", "--json"]
    result = singerlake("verify", "--records", *flags, expect=1)
    faults = json.loads(result.stdout)["faults"]
    assert {fault["stream"]: fault["count"] for fault in faults} == {"a": 3, "b": 2, "c": 1}
    for stream in "abcd":
        assert result.stderr.count(f"stream '{stream}' are not validated against") == 1


def test_a_chunk_of_no_bytes_is_a_warning(lake):
    lake.add_ids("orders", [1]).write_bytes(b"")
    [warning] = report("verify", "--lake", lake.root)["warnings"]
    assert warning["kind"] == "empty_chunk"


def test_a_chunk_in_the_folder_of_another_stream_is_a_fault(lake):
    chunk = lake.add_ids("orders", [1])
    chunk.rename(lake.add_ids("orders_old", [2]).with_name(chunk.name))
    lake.add_ids("orders", [3])
    [fault] = report("verify", "--lake", lake.root, expect=1)["faults"]
    assert (fault["kind"], fault["stream"], fault["count"]) == ("wrong_stream", "orders", 1)


def test_many_alike_are_one_entry_and_an_unreadable_file_stops_nothing(lake):
    for second in range(5):
        chunk = lake.add_ids("orders", [second])
        noise = b"".join(b"INFO page %d\n" % n for n in range(10_000))
        chunk.write_bytes(chunk.read_bytes() + gzip.compress(noise))
    chunk.with_name("gone.singer").symlink_to("nowhere")
    faults = report("verify", "--lake", lake.root, expect=1)["faults"]
    assert [(f["kind"], f["count"], f["files"]) for f in faults] == [
        ("unreadable", 1, 1),
        ("bad_line", 50_000, 5),
    ]
    assert [example["line"] for example in faults[1]["examples"]] == [3, 4, 5]
    assert (
        report("verify", "--lake", lake.root, "--end-date", "2020-01-01", expect=1)["chunks"] == 1
    )


@pytest.mark.parametrize(
    ("stream", "fails_on"),
    [("relaxed", []), ("integer_to_*", ["widening"]), ("key_changed", ["widening", "breaking"])],
)
def test_fail_on_gates_by_the_worst_change(stream, fails_on):
    flags = ["schemas", "--lake", CHANGES / "lake", "--stream", stream]
    for gate in "widening", "breaking":
        assert "v2" in singerlake(*flags, "--fail-on", gate, expect=int(gate in fails_on)).stdout
    singerlake(*flags, "--fail-on", "breaking", "--end-date", "2024-03-02")


def test_versions_within_one_file_have_their_own_times(tmp_path):
    sent = tap("--lake", CHANGES / "lake", "--schema-mode", "as_written").stdout
    (tmp_path / "messages.jsonl").write_text(sent)
    [stream] = report("schemas", "--lake", tmp_path / "messages.jsonl", "--stream", "narrowed")[
        "streams"
    ]
    assert [v["periods"][0]["first"][:10] for v in stream["versions"]] == [
        "2024-03-01",
        "2024-03-02",
    ]
    assert [change["class"] for change in stream["versions"][1]["changes"]] == ["compatible"]


@pytest.mark.parametrize(
    ("versions", "guessed"),
    [
        ([["min_price"], ["max_price"]], False),
        ([["name"], ["first_name", "last_name"]], False),
        ([["userId"], ["user_id"], ["userId", "user_id"]], False),
        ([["zip"], ["zip_code"]], True),
    ],
)
def test_a_doubtful_rename_is_not_put_in_a_config(lake, versions, guessed):
    for second, names in enumerate(versions):
        lake.add(schema("s", dict.fromkeys(names, "string"), []), [(second, {})])
    found = report("verify", "--lake", lake.root)
    assert (len(found["warnings"]), found["settings"]) == (guessed, {})


def test_the_name_that_mends_a_collision_is_free(lake, tmp_path):
    for stream in "a-users", "b-users", "a_users":
        lake.add_ids(stream, [1])
    (tmp_path / "config").write_text(json.dumps(report("verify", "--lake", lake.root)["settings"]))
    assert report("verify", "--lake", lake.root, "--config", tmp_path / "config")["warnings"] == []


@pytest.fixture
def gap_and_burst(lake):
    for day, delay in (0, 60), (1, 600), (59, 7200):
        chunk = lake.add_ids(
            "orders", range(day * DAY, (day + 1) * DAY, 1 if day == 59 else DAY - 1)
        )
        stored = at((day + 1) * DAY - 1 + delay).timestamp()
        os.utime(chunk, (stored, stored))
    return ["--lake", lake.root]


def test_ls_sums_up_and_draws_each_stream(lake, gap_and_burst):
    [tap_found] = report("ls", *gap_and_burst)["taps"]
    assert tap_found["streams"] == [
        {
            "stream": "orders",
            "chunks": 3,
            "bytes": sum(path.stat().st_size for path in lake.root.rglob("*.gz")),
            "first": "2024-03-01T00:00:00Z",
            "last": "2024-04-29T23:59:59Z",
            "median_delay": 600,
            "longest_delay": 7200,
        }
    ]
    for locale, timeline in ("C.UTF-8", "▁▁" + "·" * 57 + "█"), ("C", "__" + "." * 57 + "#"):
        lines = singerlake(
            "ls", *gap_and_burst, "--chunks", env={"LC_ALL": locale}
        ).stdout.splitlines()
        assert "  orders".ljust(20) + timeline in lines
        assert max(map(len, lines)) == 80


def test_ls_shows_every_tap_and_opens_no_ranged_chunk(lake, s3):
    lake.add_ids("orders", [1])
    s3.upload(lake.root)
    s3.objects["raw/other/users/users.singer"] = lake.add_ids("users", [DAY]).read_bytes()
    taps = report("ls", "--lake", "s3://lake", env=s3.signed)["taps"]
    firsts = [(tap["tap_id"], tap["streams"][0]["first"][:10]) for tap in taps]
    assert firsts == [("other", "2024-03-02"), ("tap-test", "2024-03-01")]
    assert [request.key for request in s3.seen("GET")] == ["raw/other/users/users.singer"]


def test_ls_says_why_a_replay_would_read_or_skip_each_chunk(lake, tmp_path):
    for day in range(5):
        lake.add_ids("orders", [day * DAY])
    lake.add_ids("users", [0])
    flags = ["--lake", lake.root, "--stream", "orders", "--start-date", "2024-03-02"]
    flags += ["--end-date", "2024-03-05"]
    state = tmp_path / "state.json"
    state.write_text(json.dumps(messages(tap(*flags).stdout, "STATE")[-1]))

    def reasons():
        [found] = report("ls", "--chunks", "--state", state, *flags)["taps"]
        return [(chunk["read"], chunk["reason"]) for chunk in found["chunks"]]

    assert reasons() == [
        (False, "it is before start_date"),
        (False, "it is before the bookmark"),
        (False, "it is before the bookmark"),
        (True, "it reaches the bookmark"),
        (False, "it is after end_date"),
        (False, "its stream is not selected"),
    ]
    lake.add_ids("orders", [2 * DAY + 5])
    assert reasons()[3:5] == [(True, "a late chunk rewinds its stream")] * 2


@pytest.mark.parametrize("command", ["ls", "verify", "schemas"])
@pytest.mark.parametrize("no_color", ["", "1"])
def test_only_our_own_colours_reach_a_terminal(lake, command, no_color):
    lake.add(schema("a\x1b]0;title\x07", {"id": "string"}), [(1, {"id": "\0"})])
    ours, theirs = pty.openpty()
    environment = {"TERM": "xterm", "NO_COLOR": no_color}
    subprocess.run(
        [SINGERLAKE, command, "--lake", lake.root], stdout=theirs, env=environment, check=True
    )
    shown = os.read(ours, 65536)
    os.close(ours)
    os.close(theirs)
    assert b"title" in shown
    assert b"\x1b]" not in shown
    assert (b"\x1b[" in shown) == (not no_color)


def test_plan_keeps_whole_what_balances_or_may_not_be_sharded(lake):
    noise = random.Random(1)

    def add(stream, size, keys=("id",), second=0):
        rows = [(second, {"id": n, "noise": noise.randbytes(500).hex()}) for n in range(size)]
        return lake.add(schema(stream, {"id": "integer"}, keys), rows)

    def plan():
        units = report("plan", "--lake", lake.root, "--workers", "4")["units"]
        assert {unit["settings"]["end_date"] for unit in units} == {"2024-03-01T00:00:10Z"}
        return sorted((unit["settings"]["streams"], unit["settings"]["shard"]) for unit in units)

    large = add("large", 200, second=9)
    for stream, size in ("a", 100), ("a*", 60), ("b", 40):
        add(stream, size)
    small = [(["a"], None), (["a\\*", "b"], None)]
    assert plan() == [*small, (["large"], "0/2"), (["large"], "1/2")]
    assert len(ids(tap("--lake", lake.root, "--stream", "a\\*").stdout)) == 60

    rekeyed = add("large", 1, keys=["noise"])
    assert (["large"], None) in plan()
    rekeyed.unlink()
    activation = b'{"type":"ACTIVATE_VERSION","stream":"large","version":1}'
    large.write_bytes(large.read_bytes() + gzip.compress(activation))
    assert (["large"], None) in plan()


def test_the_taps_config_is_taken_and_mistakes_are_explained(lake, tmp_path):
    lake.add_ids("orders", [1])
    (tmp_path / "tap.json").write_text(json.dumps({"lake": str(lake.root), "limit": 5}))
    assert singerlake("verify", "--config", tmp_path / "tap.json").stderr == ""
    assert "Start with one of ls" in singerlake("list", expect=2).stderr
    assert "lake is required" in singerlake("ls", expect=2).stderr
    for command in "ls", "verify", "schemas":
        flags = [command, "--lake", lake.root]
        assert "The lake has: orders" in singerlake(*flags, "--stream", "x", expect=2).stderr
        assert "unknown flag" in singerlake(*flags, "--limit", "1", expect=2).stderr


def test_a_plan_holds_a_record_of_the_last_second_that_can_be_spelled(lake, tmp_path):
    lake.add_ids("orders", [1])
    never = int((datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC) - at(0)).total_seconds())
    lake.add_ids("orders", [never])
    [unit] = report("plan", "--lake", lake.root, "--workers", "1")["units"]
    (tmp_path / "unit.json").write_text(json.dumps(unit["settings"]))
    assert ids(tap("--config", tmp_path / "unit.json").stdout) == [1, never]


def test_json_output_escapes_what_could_reorder_a_terminal(lake):
    name = "a\u202e\u2066\u200f\u061c\x9b"
    lake.add(schema(name, {name: "string"}, [name]), [(1, {})])
    outputs = [tap("--lake", lake.root, "--discover").stdout]
    for command, code in (
        (["ls"], 0),
        (["schemas"], 0),
        (["verify"], 1),
        (["plan", "--workers=1"], 0),
    ):
        outputs.append(singerlake(*command, "--json", "--lake", lake.root, expect=code).stdout)
    for output in outputs:
        assert output.isascii()
        assert json.dumps(name) in json.dumps(json.loads(output))
