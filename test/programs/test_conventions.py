"""The flags and log lines that Singer runners expect."""

import json
import re

import pytest
from jsonschema import Draft7Validator
from lake_files import schema
from programs import ROOT, ids, messages, tap


@pytest.fixture
def two_streams(lake):
    lake.add_ids("orders", [1, 2, 3])
    lake.add_ids("users", [4, 5])
    return ["--lake", lake.root]


def test_config_env_reads_lists_as_json_and_takes_its_turn(lake, two_streams, tmp_path):
    (tmp_path / "config.json").write_text('{"limit": 1, "streams": ["users"]}')
    environment = {
        "TAP_SINGERLAKE_LAKE": str(lake.root),
        "TAP_SINGERLAKE_STREAMS": '["orders"]',
        "TAP_SINGERLAKE_LIMIT": "2",
    }
    file = tmp_path / "config.json"
    assert ids(tap("-c", file, "-c", "ENV", env=environment).stdout) == [1, 2]
    assert ids(tap("-c", "ENV", "-c", file, env=environment).stdout) == [4]
    assert ids(tap(*two_streams, env=environment).stdout) == [1, 2, 3, 4, 5]


def test_about_needs_no_settings_and_describes_them():
    about = json.loads(tap("--about", "--format", "json", "--config", "/no/such/file").stdout)
    assert tap("--version").stdout.split() == [about["name"], about["version"]]
    Draft7Validator.check_schema(about["settings"])
    markdown = tap("--about", "--format=markdown").stdout
    assert all(f"| `{name}` |" in markdown for name in about["settings"]["properties"])
    tap("--about", "--format", "yaml", expect=2)


def test_test_sends_a_record_of_each_stream_or_only_schemas(two_streams):
    assert ids(tap("--test", *two_streams).stdout) == [1, 4]
    sent = messages(tap("--test=schema", *two_streams).stdout)
    assert [(m["type"], m["stream"]) for m in sent] == [("SCHEMA", "orders"), ("SCHEMA", "users")]
    tap("--test=other", *two_streams, expect=2)


@pytest.mark.parametrize("flag", ["--catalog", "--properties", "-p"])
def test_a_discovered_catalog_selects(two_streams, tmp_path, flag):
    discovered = tap("-d", *two_streams, "--start-date", "2030-01-01").stdout
    assert max(map(len, discovered.splitlines())) < 100
    catalog = json.loads(discovered)
    catalog["streams"][0]["metadata"][0]["metadata"]["selected"] = False
    (tmp_path / "catalog.json").write_text(json.dumps(catalog))
    assert ids(tap(flag, tmp_path / "catalog.json", *two_streams).stdout) == [4, 5]


@pytest.mark.parametrize("flag", ["--catalog", "--state"])
def test_a_wrong_file_is_named(two_streams, tmp_path, flag):
    (tmp_path / "config.json").write_text('{"lake": "."}')
    result = tap(flag, tmp_path / "config.json", *two_streams, expect=2)
    assert f"the {flag[2:]} file {tmp_path}/config.json: it has no" in result.stderr


def test_metrics_count_records_and_time_the_run(two_streams):
    lines = re.findall(r"METRIC: (.*)$", tap(*two_streams).stderr, re.MULTILINE)
    *counters, timer = map(json.loads, lines)
    assert counters == [
        {"type": "counter", "metric": "record_count", "value": count, "tags": {"stream": stream}}
        for stream, count in [("orders", 3), ("users", 2)]
    ]
    assert (timer["type"], timer["metric"]) == ("timer", "sync_duration")


def test_a_frozen_bookmark_of_format_1_resumes():
    fixture = ROOT / "fixtures/shop"
    flags = ["--start-date", "2024-03-01", "--late-chunks", "fail"]
    result = tap("--lake", fixture / "lake", "-s", fixture / "state-format-1.json", *flags)
    sent = [(m["stream"], m["record"]["id"]) for m in messages(result.stdout, "RECORD")]
    assert sent == [("orders", 5)]
    assert "WARNING" not in result.stderr


def test_a_frozen_bookmark_with_dropped_properties_goes_on_declaring_them():
    state = ROOT / "fixtures/changes/state-format-1.json"
    flags = ["--stream", "added_and_dropped", "--start-date", "2024-03-02", "--state", state]
    [sent] = messages(tap("--lake", ROOT / "fixtures/changes/lake", *flags).stdout, "SCHEMA")
    assert sent["schema"]["properties"]["fax"] == {"type": ["string", "null"]}


def test_a_frozen_bookmark_in_the_middle_of_an_append_resumes():
    fixture = ROOT / "fixtures/appending-1"
    result = tap("--lake", fixture / "lake", "--state", fixture / "state.json")
    assert ids(result.stdout) == [1520, 1530]
    assert "WARNING" not in result.stderr


def test_a_frozen_lake_of_format_1_opens_whole():
    fixture = ROOT / "fixtures/format-1"
    result = tap("--lake", fixture / "lake", "--schema-mode", "as_written")
    *sent, _state = result.stdout.splitlines()
    assert sent == (fixture / "expected.jsonl").read_text().splitlines()
    assert "WARNING" not in result.stderr


def test_timezone_is_for_the_records_and_the_window_alike(tmp_path):
    times = ["2024-07-01 12:00", "2024-07-01T10:30:00Z", "2024-07-01 11:59"]
    lines = [schema("s", {})] + [
        {"type": "RECORD", "stream": "s", "record": {"id": n}, "time_extracted": time}
        for n, time in enumerate(times)
    ]
    (tmp_path / "messages").write_text("\n".join(map(json.dumps, lines)))
    flags = ["--timezone", "Europe/Berlin", "--start-date", "2024-07-01T12:00"]
    sent = messages(tap("--lake", tmp_path / "messages", *flags).stdout, "RECORD")
    assert [m["time_extracted"] for m in sent] == ["2024-07-01T10:00:00Z", times[1]]


def test_a_replay_leaves_the_lake_untouched(lake, two_streams):
    def snapshot():
        return {path: path.stat().st_mtime_ns for path in [lake.root, *lake.root.rglob("*")]}

    before = snapshot()
    assert len(ids(tap(*two_streams, "--memory-limit", "1", "--latest-only").stdout)) == 5
    assert snapshot() == before


def test_an_unknown_variable_is_warned_of_but_for_meltanos_own(two_streams):
    environment = {"TAP_SINGERLAKE_STARTDATE": "2030-01-01", "TAP_SINGERLAKE__SELECT": "[]"}
    log = tap("-c", "ENV", *two_streams, env=environment).stderr
    [warning] = [line for line in log.splitlines() if "WARNING" in line]
    assert "'startdate'; the nearest is 'start_date'" in warning


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["--start", "2024-01-01"], "The nearest is --start-date"),
        (["--output", "x"], "unknown flag --output. See --help"),
        (["--catalog"], "--catalog needs a value"),
        (["--state", "torn.jsonl"], "Delete that line"),
    ],
)
def test_a_slip_is_told_the_way_out(two_streams, tmp_path, flags, advice):
    (tmp_path / "torn.jsonl").write_text('{"bookmarks": {}}\n{"bookmarks": {"ord')
    assert advice in tap(*two_streams, *flags, cwd=tmp_path, expect=2).stderr


def test_a_wrong_setting_is_reported_in_the_format_of_the_log(two_streams):
    line = json.loads(tap(*two_streams, "--limit", "x", "--log-format", "json", expect=2).stderr)
    assert "limit" in line["message"]


def test_the_log_explains_what_is_left_out(two_streams):
    window = ["--start-date", "2030-01-01", "--end-date", "2030-01-01"]
    log = tap(*two_streams, *window, "--stream", "users", "--log-level", "debug").stderr
    assert re.search("skipping .*/orders-.*: its stream is not selected", log)
    assert re.search("skipping .*/users-.*: it is before start_date", log)
    assert "end_date is exclusive" in log


def test_state_stays_a_small_share_of_the_output(tmp_path):
    streams = [f"s{n}" for n in range(1000)]
    lines = [json.dumps(schema(stream, {"id": "integer"})) for stream in streams]
    record = '{"type":"RECORD","stream":"%s","record":{},"time_extracted":"2024-03-01T10:%02d:00Z"}'
    lines += [record % (stream, n % 60) for n in range(120) for stream in streams]
    (tmp_path / "messages.jsonl").write_text("\n".join(lines) + "\n")

    def states_and_share(*flags):
        output = tap("--lake", tmp_path / "messages.jsonl", *flags).stdout
        states = [line for line in output.splitlines() if line.startswith('{"type":"STATE"')]
        return len(states), sum(map(len, states[:-1])) / len(output)

    count, share = states_and_share()
    assert count > 1
    assert share < 0.1
    assert states_and_share("--state-interval", "10000")[0] == 13
