"""Other tools on either side of our target."""

import json
import sys

import yaml
from meltano_project import MeltanoProject, yaml_in_guide
from postgres import TARGET_POSTGRES
from programs import ROOT, TAP, messages, run, tap, target


def product(key, name):
    return {
        "id": key,
        "name": name,
        "price": key + 0.25,
        "seen_at": "2024-03-01T10:00:00+02:00",
        "tags": ["a", "\u00e9\U0001f600"],
        "details": {"colour": None},
    }


def test_a_captured_sdk_tap_replays_to_the_same_tables_as_a_direct_load(cluster, wheel, tmp_path):
    direct, replayed = cluster.new_database(), cluster.new_database()
    executable = tmp_path / "tap-rows"
    executable.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$SDK_TAP" "$@"\n')
    executable.chmod(0o755)

    project = yaml.safe_load(yaml_in_guide("writing.md"))
    project["plugins"]["extractors"] = [
        {
            "name": "tap-rows",
            "namespace": "tap_rows",
            "executable": str(executable),
            "capabilities": ["state"],
            "config": {"emit_activate_version_messages": True},
        }
    ]
    project["plugins"]["loaders"].append(
        {
            "name": "target-postgres",
            "namespace": "target_postgres",
            "executable": str(TARGET_POSTGRES),
            "config": {"sqlalchemy_url": direct.url, "default_target_schema": "public"},
        }
    )
    rows = tmp_path / "rows.json"
    meltano = MeltanoProject(
        tmp_path / "project",
        yaml.dump(project),
        SINGERLAKE_WHEEL=wheel,
        LAKE=tmp_path / "lake",
        ROWS=rows,
        SDK_TAP=ROOT / "test/support/sdk_tap.py",
    )
    meltano("install", "target-singerlake")

    for products in (
        [product(1, "first"), product(2, "first"), product(3, "first")],
        [product(1, "second"), product(4, "first")],
    ):
        rows.write_text(json.dumps({"products": products, "empty": []}))
        meltano.run("tap-rows", "target-singerlake", "tap-rows", "target-postgres")
    assert [path.name for path in (tmp_path / "lake/raw").iterdir()] == ["tap-rows"]

    replayed.load([TAP, "--lake", tmp_path / "lake"])

    deleted = "select id from products where _sdc_deleted_at is not null order by id"
    assert direct.query(deleted).split() == ["2", "3"]
    assert replayed.query(deleted) == direct.query(deleted)
    columns = """select table_name, column_name, data_type from information_schema.columns
        where table_schema = 'public' order by 1, 2"""
    assert replayed.query(columns) == direct.query(columns)
    for table in "products", "empty":
        assert replayed.rows(table) == direct.rows(table)


def test_tap_singer_jsonl_reads_our_gzip_lake(tmp_path):
    ours = tap("--lake", ROOT / "fixtures/shop/lake").stdout
    target(tmp_path / "lake", "--compression", "gz", input=ours)
    config = tmp_path / "config.json"
    local = {"folders": [str(tmp_path / "lake")], "recursive": True}
    config.write_text(json.dumps({"local": local, "add_record_metadata": False}))

    theirs = run(ROOT / "build/peers/bin/tap-singer-jsonl", "--config", config).stdout

    assert sorted(messages(theirs, "RECORD"), key=str) == sorted(messages(ours, "RECORD"), key=str)
