"""Every way to backfill leaves the tables that a plain replay does."""

import gzip
import json
import random
import subprocess

import psutil
import pytest
from dask_cluster import SHORT_LEASE, dask_cluster, running, wait_until
from lake_files import LakeFolder, at, schema
from programs import BACKFILL, FROM_CHECKOUT, TAP, ids, run, tap

TABLES = ["orders", "snapshots", "clicks"]


@pytest.fixture(scope="module")
def varied_lake(tmp_path_factory):
    """Updates, deletion markers, a schema change, offsets, table versions and a keyless stream."""
    lake, chance = LakeFolder(tmp_path_factory.mktemp("lake")), random.Random(1)
    time = {"type": ["string", "null"], "format": "date-time"}
    shared = {
        "id": "integer",
        "due": {"anyOf": [time, {"type": "string"}]},
        "tags": "object",
        "_sdc_deleted_at": time,
    }
    for part, total in enumerate(["integer", "integer", "number", "number"]):
        rows = []
        for _ in range(1500):
            row = {"id": chance.randrange(1200), "due": f"2024-01-01T10:00:00+0{part}:00"}
            row |= {"total": chance.randrange(99) + (total == "number") / 2}
            row["total"] = row["total"] if total == "number" else int(row["total"])
            row["tags"] = {"at": row["due"]}
            marker = {"id": row["id"], "_sdc_deleted_at": "2024-02-01T00:00:00-05:00"}
            rows.append(
                (part * 50 + chance.randrange(80), marker if chance.random() < 0.1 else row)
            )
        lake.add(schema("orders", {**shared, "total": total}), rows)

    for version, keys in (1, range(20)), (2, range(10, 30)):
        header = schema("snapshots", {"id": "integer", "of": "integer"})
        chunk = lake.add(header, [(version, {"id": key, "of": version}) for key in keys])
        head, *records = gzip.decompress(chunk.read_bytes()).decode().splitlines()
        messages = [json.loads(record) | {"version": version} for record in records]
        messages.append({"type": "ACTIVATE_VERSION", "stream": "snapshots", "version": version})
        chunk.write_bytes(gzip.compress("\n".join([head, *map(json.dumps, messages)]).encode()))
    for second in range(3):
        lake.add(schema("clicks", {"id": "integer"}, []), [(second, {"id": n}) for n in (1, 2, 2)])
    return lake


def tables_in(database):
    deleted = "select id, _sdc_deleted_at from orders order by id"
    kept = "select id, _sdc_extracted_at, _sdc_deleted_at is null from snapshots order by id"
    return [*map(database.rows, TABLES), database.query(deleted), database.query(kept)]


@pytest.fixture(scope="module")
def expected(cluster, varied_lake):
    database = cluster.new_database()
    database.load([TAP, "--lake", varied_lake.root])
    tables = tables_in(database)
    assert f"9|{at(1):%F %T}|f\n10|{at(2):%F %T}|t" in tables[-1]
    return tables


@pytest.mark.parametrize("option", ["latest_only", "batch_config"])
def test_one_pipe(database, varied_lake, expected, tmp_path, option):
    batches = {"batch_size": 700, "storage": {"root": f"file://{tmp_path}/my batches"}}
    config = {"lake": str(varied_lake.root), option: option == "latest_only" or batches}
    (tmp_path / "tap.json").write_text(json.dumps(config))
    database.load([TAP, "--config", tmp_path / "tap.json"])
    assert tables_in(database) == expected


def test_batches_keep_awkward_values_as_records_do(cluster, lake, tmp_path):
    time = {"type": ["string", "null"], "format": "date-time"}
    rows = [
        {"id": "2024-03-01T08:00:00Z", "due": None},
        {"id": "2024-03-01T08:00:00.000+00:00", "due": "2024-03-01T23:59:59.9999999Z"},
        {"id": "2024-03-02T10:00:00+02:00", "due": "9999-12-31T23:59:59.9999999"},
        {"id": "2024-03-03T00:00:00Z", "_sdc_deleted_at": "2024-03-04T10:00:00+02:00"},
    ]
    rows = [row | {"total": 2**53 + 1} for row in rows]
    lake.add(schema("s", {"id": time, "due": time, "total": "number"}), list(enumerate(rows)))
    tables = []
    for flags in [], ["--batch-config", "{}", "--temp-dir", tmp_path]:
        database = cluster.new_database()
        database.load([TAP, "--lake", lake.root, *flags])
        tables.append(database.query("select id, due, total, _sdc_deleted_at from s order by id"))
    assert tables[1] == tables[0]
    assert "2024-03-01 23:59:59.999999|9007199254740993|" in tables[1]


def backfill(database, lake, folder, settings, *flags):
    (folder / "tap.json").write_text(json.dumps({"lake": str(lake.root), **settings}))
    own = ["--config", folder / "tap.json", "--work-dir", folder / "work", "--workers", "3"]
    return [*BACKFILL, *own, *flags, "--", *database.target(folder, use_copy=bool(settings))]


def test_sharded_with_every_option(database, varied_lake, expected, tmp_path):
    settings = {
        "latest_only": True,
        "batch_config": {"storage": {"root": str(tmp_path / "batches")}},
    }
    state = run(*backfill(database, varied_lake, tmp_path, settings), env=FROM_CHECKOUT).stdout
    assert '"2/3"' in (tmp_path / "work/backfill-plan.json").read_text()
    assert tables_in(database) == expected
    assert list((tmp_path / "batches").iterdir()) == []
    (tmp_path / "state.json").write_text(state)
    assert ids(tap("--lake", varied_lake.root, "--state", tmp_path / "state.json").stdout) == []


@pytest.mark.parametrize("settings", [{}, {"latest_only": True, "batch_config": {}}])
def test_sharded_into_the_bulk_target(database, varied_lake, expected, tmp_path, settings):
    command = backfill(database, varied_lake, tmp_path, settings | {"temp_dir": str(tmp_path)})
    command[command.index("--") + 1] = "target-postgres-bulk"
    result = run(*command, env=FROM_CHECKOUT)
    assert '"2/3"' in (tmp_path / "work/backfill-plan.json").read_text()
    assert tables_in(database) == expected
    (tmp_path / "state.json").write_text(result.stdout)
    assert ids(tap("--lake", varied_lake.root, "--state", tmp_path / "state.json").stdout) == []


def test_sharded_on_a_scheduler_that_loses_a_worker(database, varied_lake, expected, tmp_path):
    with dask_cluster(2) as (address, workers):
        command = backfill(database, varied_lake, tmp_path, {}, "--scheduler", address)
        with running(command, env=SHORT_LEASE, stdout=subprocess.DEVNULL) as client:
            wait_until((tmp_path / "work/schemas.done").exists)
            wait_until(lambda: len(psutil.Process(workers[0].pid).children()) >= 3)
            workers[0].kill()
            assert client.wait(300) == 0
    assert tables_in(database) == expected


def test_a_column_that_the_target_hashes_is_never_loaded_in_clear(database, lake, tmp_path):
    header = schema("users", {"id": "integer", "email": "string"})
    lake.add(header, [(0, {"id": 1, "email": "ann@example.com"})])
    target = database.target(tmp_path, stream_maps={"users": {"email": "md5(email)"}})
    config = tmp_path / "tap.json"
    command = [*BACKFILL, "--config", config, "--work-dir", tmp_path / "work", "--", *target]

    config.write_text(json.dumps({"lake": str(lake.root), "batch_config": {}}))
    assert "Remove batch_config" in run(*command, env=FROM_CHECKOUT, expect=2).stderr
    assert database.query("select to_regclass('users') is null") == "t\n"
    config.write_text(json.dumps({"lake": str(lake.root)}))
    run(*command, env=FROM_CHECKOUT)
    assert database.query("select email = md5('ann@example.com') from users") == "t\n"
