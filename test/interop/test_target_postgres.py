import json
import random
from decimal import Decimal

import pytest
from changing_table import add_history
from lake_files import at, schema
from programs import TAP, ids, messages, report, singerlake, tap


def test_a_lake_with_schema_changes_leaves_the_table_that_a_model_predicts(lake, database):
    chance = random.Random(1)
    old = schema("orders", {"id": "integer", "status": "string", "total": "integer"})
    new = schema(
        "orders", {"id": "integer", "status": "string", "total": "number", "note": "string"}
    )
    before = [(i, {"id": i % 700, "status": f"old {i}", "total": i}) for i in range(2000)]
    after = [
        (2000 + i, {"id": 350 + i % 10_500, "status": f"new {i}", "total": i + 0.5, "note": "n"})
        for i in range(12_000)
    ]
    for header, rows in (old, before), (new, after):
        shuffled = chance.sample(rows, len(rows))
        for part in range(3):
            lake.add(header, shuffled[part::3], sequence=part)

    database.load([TAP, "--lake", lake.root])

    latest = {row["id"]: {"note": None, **row} for _, row in before + after}
    assert database.rows("orders") == [latest[key] for key in sorted(latest)]


def test_every_kind_of_widening_loads(lake, database):
    date_time = {"type": "string", "format": "date-time"}
    noon = "2024-01-01T12:00:00Z"
    changes = {
        "to_number": ("integer", 1, "number", 1.5, [1, Decimal("1.5")]),
        "to_string": ("integer", 1, "string", "a", ["1", "a"]),
        "to_text": (date_time, noon, "string", "soon", [noon, "soon"]),
        "to_object": ("string", "a", "object", {"b": 1}, ["a", {"b": 1}]),
        "to_integer": ("boolean", True, "integer", 7, ["true", "7"]),
    }
    for row in 0, 1:
        header = schema("t", {"id": "integer"} | {k: v[2 * row] for k, v in changes.items()})
        lake.add(header, [(row, {"id": row} | {k: v[2 * row + 1] for k, v in changes.items()})])

    database.load([TAP, "--lake", lake.root])

    rows = database.rows("t")
    assert {k: [row[k] for row in rows] for k in changes} == {k: v[4] for k, v in changes.items()}


def test_a_decimal_whose_scale_grows_keeps_its_digits(lake, database):
    for row, (scale, value) in enumerate([(2, "1234567890123456.34"), (4, "0.4567")]):
        decimal = {"type": "string", "format": "x-singer.decimal", "precision": 18, "scale": scale}
        lake.add(schema("t", {"id": "integer", "v": decimal}), [(row, {"id": row, "v": value})])
    database.load([TAP, "--lake", lake.root])
    values = [row["v"] for row in database.rows("t")]
    assert values == [Decimal("1234567890123456.34"), Decimal("0.4567")]
    singerlake("schemas", "--lake", lake.root, "--fail-on", "widening", expect=1)


def test_a_choice_keeps_its_column_as_it_comes_and_goes(lake, database, tmp_path):
    time = {"anyOf": [{"type": "string", "format": "date-time"}, {"type": ["string", "null"]}]}
    state = tmp_path / "state.jsonl"
    state.touch()
    for row, properties in enumerate([{"v": time}, {}, {"v": time | {"title": "When"}}]):
        record = {"id": row} | dict.fromkeys(properties, "2024-01-01T10:00:00+02:00")
        lake.add(schema("t", {"id": "integer", **properties}), [(row, record)])
        state.write_text(database.load([TAP, "--lake", lake.root, "--state", state]))
    eight = "2024-01-01T08:00:00"
    assert [row["v"] for row in database.rows("t")] == [eight, None, eight]


def test_a_changed_key_loads_under_the_one_that_keys_gives(lake, database):
    for row, (region, key) in enumerate([("eu", ["id"]), ("us", ["id", "region"])]):
        header = schema("t", {"id": "integer", "region": "string"}, key)
        lake.add(header, [(row, {"id": 1, "region": region})])
    database.load([TAP, "--lake", lake.root, "--keys", '{"t": ["id", "region"]}'])
    assert sorted(row["region"] for row in database.rows("t")) == ["eu", "us"]


@pytest.mark.parametrize("window", [[], ["--start-date", at(6), "--end-date", at(17)]])
def test_drop_deleted_gives_the_rows_that_are_live_after_a_plain_replay(lake, database, window):
    streams = [f"t{seed}" for seed in range(16)]
    for seed, stream in enumerate(streams):
        add_history(lake, random.Random(seed), stream, ["id"] if seed % 2 else [])
    database.load([TAP, "--lake", lake.root, *window])
    output = tap("--lake", lake.root, *window, "--latest-only", "--drop-deleted").stdout
    sent = {(m["stream"], m["record"]["serial"]) for m in messages(output, "RECORD")}
    live = " union ".join(
        f"select '{s}', serial from {s} where _sdc_deleted_at is null" for s in streams
    )
    assert {f"{stream}|{serial}" for stream, serial in sent} == set(database.query(live).split())
    assert 50 < len(sent) < len(ids(tap("--lake", lake.root, *window, "--latest-only").stdout)) - 50


def test_a_masked_copy_loads(lake, database):
    add_history(lake, random.Random(1), "t", ["id"])
    mask = {"t": {"id": "hash", "serial": "null", "/address/country": "hash"}}
    database.load([TAP, "--lake", lake.root, "--mask", json.dumps(mask), "--mask-secret", "s"])
    assert {(len(row["id"]), row["serial"]) for row in database.rows("t")} == {(64, None)}


def test_a_window_that_cuts_a_version_deletes_no_row(database, tmp_path):
    def sync(version, seconds_and_ids):
        for second, key in seconds_and_ids:
            yield {
                "type": "RECORD",
                "stream": "t",
                "record": {"id": key},
                "version": version,
                "time_extracted": at(second).isoformat(),
            }
        yield {"type": "ACTIVATE_VERSION", "stream": "t", "version": version}

    saved = tmp_path / "messages.jsonl"
    lines = [schema("t", {"id": "integer"}), *sync(1, [(1, 1), (2, 2), (3, 3)])]
    lines += sync(2, [(11, 1), (12, 2)])
    saved.write_text("".join(json.dumps(line) + "\n" for line in lines))
    live = "select id from t where _sdc_deleted_at is null order by id"

    database.load([TAP, "--lake", saved, "--end-date", at(10).isoformat()])
    database.load([TAP, "--lake", saved, "--start-date", at(12).isoformat()])
    assert database.query(live).split() == ["1", "2", "3"]
    database.load([TAP, "--lake", saved])
    assert database.query(live).split() == ["1", "2"]


def test_a_lake_that_verify_flags_loads_with_the_settings_that_it_names(lake, database, tmp_path):
    shared = {"id": "integer", "note": "string", "ratio": "number", "detail": {"type": "object"}}
    old = {
        "id": 1,
        "eventType": "a\0b",
        "note": float("nan"),
        "ratio": float("nan"),
        "detail": {"x": float("-inf")},
    }
    new = {"id": 2, "event_type": "\ud83d 😀", "ratio": 0.5, "detail": {"k\0": 1}}
    lake.add(schema("a-events", {"eventType": "string", **shared}), [(1, old)])
    lake.add(schema("a-events", {"event_type": "string", **shared}), [(2, new)])
    lake.add_ids("events", [7])
    with pytest.raises(AssertionError):
        database.load([TAP, "--lake", lake.root, "--stream", "a-events"])
    database.query("drop table events")

    found = report("verify", "--lake", lake.root)
    kinds = ["nul", "lone_surrogate", "non_finite_number", "likely_rename", "name_collision"]
    assert [warning["kind"] for warning in found["warnings"]] == kinds
    config = tmp_path / "config.json"
    config.write_text(json.dumps({"lake": str(lake.root), **found["settings"]}))
    assert report("verify", "--config", config)["warnings"] == []

    database.load([TAP, "--config", config])
    assert database.rows("events") == [{"id": 7}]
    assert database.rows("a_events") == [
        {"id": 1, "event_type": "ab", "note": None, "ratio": None, "detail": {"x": None}},
        {
            "id": 2,
            "event_type": "\ufffd 😀",
            "note": None,
            "ratio": Decimal("0.5"),
            "detail": {"k": 1},
        },
    ]


@pytest.mark.parametrize("count", [1, 200])
def test_a_dropped_column_becomes_null_whichever_run_a_row_changes_in(
    lake, database, tmp_path, count
):
    kinds = [
        ("integer", 7),
        ("object", {"a": 1}),
        ({"type": "string", "format": "date"}, "2024-01-01"),
    ]
    dropped = {f"dropped_{n}": kinds[n % 3] for n in range(count)}
    old = schema("t", {"id": "integer"} | {name: kind for name, (kind, _) in dropped.items()})
    first = lake.add(
        old, [(0, {"id": n} | {k: v for k, (_, v) in dropped.items()}) for n in range(5)]
    )
    state = tmp_path / "state.json"
    state.touch()
    for day in range(5):
        if day > 0:
            lake.add(schema("t", {"id": "integer"}), [(day * 86_400, {"id": day})])
        if day == 3 and count == 1:
            first.unlink()  # The bookmark has room for the column, and so outlasts its chunks.
        state.write_text(database.load([TAP, "--lake", lake.root, "--state", state]))
        assert len(state.read_text()) < 4096
    rows = database.rows("t")
    assert rows[0]["dropped_0"] == 7
    assert rows[1:] == [{"id": n} | dict.fromkeys(dropped) for n in range(1, 5)]
