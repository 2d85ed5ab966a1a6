"""`singerlake status`, and what `ls` says of a consumer."""

import json
import time

import pytest
from lake_files import START
from programs import ROOT, report, singerlake, tap, target

HOUR = 3600


@pytest.fixture
def consume(lake, tmp_path):
    """Runs the tap from the last state, and returns the flags that name the lake and the state."""
    state = tmp_path / "state"
    state.touch()

    def run(*flags):
        state.write_text(tap("--lake", lake.root, "-s", state, *flags).stdout.splitlines()[-1])
        return ["--lake", lake.root, "--state", state]

    return run


def backlogs(*flags):
    streams = report("status", *flags)["streams"]
    return {row["stream"]: (row["pending_chunks"], row["lag"]) for row in streams}


def test_without_a_state_it_gives_only_ages(lake):
    lake.add_ids("orders", [0, HOUR])
    [row] = report("status", "--lake", lake.root)["streams"]
    assert row.pop("age") == pytest.approx(time.time() - START.timestamp() - HOUR, abs=60)
    assert row == {
        "tap_id": "tap-test",
        "stream": "orders",
        "pending_chunks": None,
        "pending_bytes": None,
        "lag": None,
    }


def test_pending_is_what_a_replay_would_send(lake, consume):
    paths = [lake.add_ids("orders", [n * HOUR, n * HOUR + 60]) for n in range(3)]
    lake.add_ids("users", [5 * HOUR, 6 * HOUR])
    flags = consume("--limit", 3)
    assert backlogs(*flags) == {"orders": (2, HOUR + 60), "users": (1, HOUR)}
    orders = report("status", *flags)["streams"][0]
    assert orders["pending_bytes"] == sum(path.stat().st_size for path in paths[1:])
    assert backlogs(*consume()) == {"orders": (0, 0), "users": (0, 0)}


def test_a_record_in_the_second_of_the_bookmark_is_pending(lake, consume):
    lake.add_ids("orders", [1, 1])
    assert backlogs(*consume("--limit", 1)) == {"orders": (1, 1)}
    assert backlogs(*consume()) == {"orders": (0, 0)}


def test_a_late_chunk_is_pending_alone_or_with_all_that_a_rewind_sends(lake, consume):
    for stream, keys in {"events": [], "orders": ["id"]}.items():
        for hour in 0, 2, 3:
            lake.add_ids(stream, [hour * HOUR], keys)
    flags = consume()
    late = lake.add_ids("events", [HOUR], [])
    lake.add_ids("orders", [HOUR])
    assert backlogs(*flags) == {"events": (1, 2 * HOUR), "orders": (3, 2 * HOUR)}
    chunks = report("ls", "--chunks", *flags)["taps"][0]["chunks"]
    reasons = [chunk["reason"] for chunk in chunks if chunk["streams"] == ["events"]]
    assert reasons == [
        "it is before the bookmark",
        "it is late, and its records are appended",
        "it is before the bookmark",
        "it reaches the bookmark",
    ]
    assert late.name in chunks[1]["file"]
    assert set(backlogs(*consume()).values()) == {(0, 0)}


def test_a_stream_with_no_record_has_no_age_and_nothing_pending(lake, consume):
    target(lake.root, input=json.dumps({"type": "SCHEMA", "stream": "unused", "schema": {}}))
    [row] = report("status", *consume(), "--max-age", "1s", "--max-lag", 0)["streams"]
    assert (row["age"], row["pending_chunks"], row["lag"]) == (None, 0, 0)


def test_a_consumer_with_an_end_date_has_caught_up_at_that_date(lake, consume):
    lake.add_ids("orders", [0, 2 * HOUR])
    window = ["--end-date", "2024-03-01T01:00"]
    assert backlogs(*consume(*window), *window) == {"orders": (0, 0)}


def test_limits_fail_the_command_and_name_the_streams(lake, consume):
    now = int(time.time() - START.timestamp())
    lake.add_ids("stale", [now - 3 * HOUR])
    lake.add_ids("fresh", [now - HOUR])
    flags = consume()
    lake.add_ids("fresh", [now])
    singerlake("status", *flags, "--max-age", "1d", "--max-lag", "61m")
    result = singerlake("status", *flags, "--max-age", "2h", "--max-lag", 900, expect=1)
    assert "--max-age in stale (3 h); " in result.stderr
    assert "--max-lag in fresh (60 min)" in result.stderr
    assert result.stdout.split()[:5] == ["STREAM", "AGE", "PENDING", "SIZE", "LAG"]
    assert "needs --state" in singerlake("status", *flags[:2], "--max-lag", 1, expect=2).stderr
    assert "such as 90s" in singerlake("status", *flags, "--max-age", "1 week", expect=2).stderr


def test_every_layout_has_nothing_pending_after_a_replay(tmp_path):
    saved = tmp_path / "messages.jsonl"
    saved.write_text(tap("--lake", ROOT / "fixtures/shop/lake").stdout)
    for lake in saved, ROOT / "fixtures/shop/lake", ROOT / "fixtures/format-1/lake":
        (tmp_path / "state").write_text("")
        flags = ["--lake", lake, "--state", tmp_path / "state"]
        assert any(pending for pending, _ in backlogs(*flags).values())
        (tmp_path / "state").write_text(tap("--lake", lake).stdout.splitlines()[-1])
        assert set(backlogs(*flags).values()) == {(0, 0)}


def test_ls_says_whose_delay_it_shows(lake):
    lake.add_ids("orders", [1])
    assert "DELAY is how long the writer took" in singerlake("ls", "--lake", lake.root).stdout
