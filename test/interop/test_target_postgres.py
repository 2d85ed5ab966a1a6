import json
import random
from decimal import Decimal

import pytest
from lake_files import at, schema
from programs import TAP, report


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
