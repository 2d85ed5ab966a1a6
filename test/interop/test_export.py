"""singerlake-export, as DuckDB reads its files."""

import fcntl
import json
import random
import shutil
import signal
import subprocess
import sys
from datetime import date, timedelta
from decimal import Decimal

import duckdb
import pyarrow.fs
import pytest
from lake_files import at, schema
from minio_server import MINIO, running_minio
from programs import EXPORT, FROM_CHECKOUT, ROOT, TAP, run, singerlake, target

DAY = 86_400
MOMENT = {"type": ["string", "null"], "format": "date-time"}
ORDERS = schema("orders", {"id": "integer", "total": "number"})


def export(lake, to, *flags, env=None, **options):
    environment = FROM_CHECKOUT | (env or {})
    return run(*EXPORT, "--lake", lake.root, "--to", to, *flags, env=environment, **options)


def query(folder, columns, rest="order by all"):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        files = "read_parquet(?, union_by_name = true, hive_partitioning = true)"
        sql = f"select {columns} from {files} {rest}"
        return connection.execute(sql, [f"{folder}/**/*.parquet"]).fetchall()


class Place:
    """Where an export goes, on disk or on MinIO."""

    def __init__(self, folder, minio):
        self.folder = folder / "silver"
        self.minio = minio
        self.to = f"s3://lake/{folder.name}" if minio else self.folder
        self.environment = {"TMPDIR": str(folder)} | (minio.environment if minio else {})

    def query(self, *parts):
        if self.minio:  # DuckDB would have to download an extension to read S3 itself.
            s3 = pyarrow.fs.S3FileSystem(
                access_key="tests",
                secret_key=self.minio.secret,
                region="us-east-1",
                endpoint_override=f"http://127.0.0.1:{self.minio.port}",
            )
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir()
            pyarrow.fs.copy_files(self.to[5:], str(self.folder), source_filesystem=s3)
        return query(self.folder / "orders", *parts)

    def survives(self, lake, step, *flags):
        """Returns whether the export has ended before that step."""
        command = [sys.executable, ROOT / "test/support/killed_export.py", str(step)]
        command += ["--lake", lake.root, "--to", self.to, *flags]
        environment = FROM_CHECKOUT | self.environment | {"AWS_EC2_METADATA_DISABLED": "true"}
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert result.returncode in (0, -signal.SIGKILL), result.stderr
        return result.returncode == 0


@pytest.fixture(scope="module")
def minio():
    if not MINIO.exists():
        pytest.skip("installing MinIO needs micromamba")
    with running_minio() as running:
        yield running


@pytest.fixture(params=["disk", "minio"])
def place(request, tmp_path):
    return Place(tmp_path, request.getfixturevalue("minio") if request.param == "minio" else None)


def test_each_record_is_there_once_after_kills_late_chunks_and_a_new_column(lake, place):
    stored = []

    def add(second, header, extra):
        # The keys repeat, and a history keeps every version.
        rows = [(second + n * DAY // 4, {"id": n % 3, "total": second + n}) for n in range(6)]
        lake.add(header, [(time, row | extra) for time, row in rows])
        stored.extend((row["total"], extra.get("note"), at(time).date()) for time, row in rows)

    wider = schema("orders", {"id": "integer", "total": "number", "note": "string"})
    for step in range(1, 100):
        add(step * 3 * DAY + 100, *((wider, {"note": "new"}) if step > 2 else (ORDERS, {})))
        add(step * 10, ORDERS, {})  # From the second round on, this one is late.
        has_survived = place.survives(lake, step)
        if step % 3 == 0:
            place.survives(lake, 1)  # The run that cleans up may be killed too.
        export(lake, place.to, env=place.environment)
        if step > 2:
            assert place.query("total, note, extracted_date") == sorted(stored)
        if has_survived:
            break
    assert step > 6  # There were at least two commits to kill.

    singerlake("compact", "--lake", lake.root, "--span", "month", "--apply")
    assert "wrote 0 Parquet files" in export(lake, place.to, env=place.environment).stderr


def test_a_snapshot_is_replaced_only_by_a_whole_one(lake, place):
    lake.add(ORDERS, [(1, {"id": 1, "total": 1})])
    export(lake, place.to, "--snapshot", env=place.environment)
    lake.add(ORDERS, [(2, {"id": 1, "total": 2}), (3, {"id": 2, "total": 3})])
    for step in range(1, 100):
        if place.survives(lake, step, "--snapshot"):
            break
        assert place.query("total") == [(1,)]
    assert step > 1
    assert place.query("total") == [(2,), (3,)]

    lake.add(ORDERS, [(4, {"id": 3, "total": 2**53 + 1})])
    export(lake, place.to, "--snapshot", env=place.environment, expect=1)
    assert place.query("total") == [(2,), (3,)]


def test_a_snapshot_in_partitions_is_whole_after_a_kill_and_another_run(lake, tmp_path):
    place = Place(tmp_path, None)
    flags = ["--snapshot", "--event-time", "orders=made"]
    header = schema("orders", {"id": "integer", "made": MOMENT})
    for step in range(1, 100):
        days = [at((step + n) * DAY) for n in range(2)]
        lake.add(header, [(step, {"id": n, "made": day.isoformat()}) for n, day in enumerate(days)])
        has_survived = place.survives(lake, step, *flags)
        export(lake, place.to, *flags)
        assert place.query("event_date") == [(day.date(),) for day in days]
        if has_survived:
            break
    assert step > 5


def test_a_snapshot_equals_the_live_rows_in_postgresql(lake, database, tmp_path):
    chance = random.Random(1)
    price = {"type": "number", "multipleOf": 0.01}
    header = schema("orders", {"id": "integer", "total": price, "_sdc_deleted_at": MOMENT})
    lines = [header]
    for second in range(300):
        version = {"version": 1 + second // 100, "time_extracted": at(second).isoformat()}
        row = {"id": chance.randrange(90), "total": chance.randrange(10**6) / 100}
        row["_sdc_deleted_at"] = at(second).isoformat() if chance.random() < 0.2 else None
        lines.append({"type": "RECORD", "stream": "orders", "record": row, **version})
        if second == 199:
            lines.append({"type": "ACTIVATE_VERSION", "stream": "orders", **version})
    target(lake.root, "--max-chunk-records=40", input="\n".join(map(json.dumps, lines)) + "\n")

    for window in ["--end-date", at(150).isoformat()], []:
        database.query("drop table if exists orders")
        run(*database.bulk(tmp_path), input=run(TAP, "--lake", lake.root, *window).stdout)
        live = database.query("select id, total from orders where _sdc_deleted_at is null")
        export(lake, tmp_path / "silver", "--snapshot", *window)
        expected = sorted(tuple(map(Decimal, line.split("|"))) for line in live.splitlines())
        assert query(tmp_path / "silver/orders", "id, total") == expected
        assert len(expected) > 30


def test_event_time_gives_one_file_a_day_and_marks_the_delayed(lake, tmp_path):
    header = schema("orders", {"id": "integer", "made": MOMENT})
    ages = [n * 3600 for n in range(2400)]
    random.Random(1).shuffle(ages)
    rows = [(0, {"id": age, "made": at(-age).isoformat()}) for age in ages]
    lake.add(header, [*rows, (0, {"id": -1, "made": None})])
    flags = ["--event-time", "orders=made", "--delayed-after", "2h"]
    export(lake, tmp_path / "silver", *flags)
    assert query(tmp_path / "silver/orders", "id, event_date, delayed") == [(-1, None, False)] + [
        (age, at(-age).date(), age > 7200) for age in sorted(ages)
    ]
    assert len(list(tmp_path.glob("silver/orders/*/*.parquet"))) == 102

    lake.add(header, [(1, {"id": 1, "made": None})])
    assert "as before" in export(lake, tmp_path / "silver", expect=2).stderr
    for wrong, cause in (
        ("order=made", "streams are: orders"),
        ("orders=id", "holds dates or times"),
    ):
        assert cause in export(lake, tmp_path / "other", "--event-time", wrong, expect=2).stderr


def test_an_event_time_may_be_a_date_or_text(lake, tmp_path):
    properties = {"event_date": {"type": "string", "format": "date"}}
    lake.add(schema("a", properties, []), [(9, {"event_date": f"2024-02-{d}"}) for d in (28, 29)])
    lake.add(
        schema("b=c", {"at": "string"}, []), [(0, {"at": "2024-03-01T01:00:00.123456789+02:00"})]
    )
    flags = ["--event-time", "a=event_date", "--event-time", "b=c=at"]
    export(lake, tmp_path / "silver", *flags)
    assert query(tmp_path / "silver/a", "event_date, delayed") == [
        (date(2024, 2, 28), True),
        (date(2024, 2, 29), False),
    ]
    assert query(tmp_path / "silver/b%3Dc", "event_date") == [(at(0).date() - timedelta(1),)]

    lake.add(schema("b=c", {"at": "string"}, []), [(1, {"at": "../../soon"})])
    assert "format date-time" in export(lake, tmp_path / "silver", *flags, expect=1).stderr


def test_json_tells_what_each_run_has_added(lake, tmp_path):
    def summary():
        result = export(lake, tmp_path / "silver", "--json", "--log-level", "warning")
        assert result.stderr == ""
        return json.loads(result.stdout)

    lake.add(ORDERS, [(1, {"id": 1}), (2, {"id": 2}), (DAY + 1, {"id": 3})])
    added = [{"stream": "orders", "records": 3}]
    assert summary() == {"version": 1, "kind": "history", "files": 2, "streams": added}
    assert summary() == {"version": 1, "kind": "history", "files": 0, "streams": []}


def test_a_changed_type_is_an_error_with_a_way_out(lake, tmp_path):
    to = tmp_path / "silver"
    lake.add(schema("orders", {"id": "integer", "n": "integer"}), [(1, {"id": 1, "n": 1})])
    export(lake, to)
    lake.add(schema("orders", {"id": "integer", "n": "number"}), [(2, {"id": 2, "n": 2.0})])
    setting = '{"orders": {"n": "int64"}}'
    assert f"column_types: {setting}" in export(lake, to, expect=1).stderr
    export(lake, to, "--column-types", setting)
    assert query(to / "orders", "n") == [(1,), (2,)]


def test_a_later_run_keeps_the_types_of_versions_that_it_does_not_read(lake, tmp_path):
    narrow = schema("orders", {"id": "integer", "total": "integer"})
    lake.add(ORDERS, [(1, {"id": 1, "total": 1.5})])
    for second in 2, 3:
        lake.add(narrow, [(second, {"id": second, "total": second})])
        export(lake, tmp_path / "silver")
    assert query(tmp_path / "silver/orders", "total") == [(1.5,), (2,), (3,)]


def test_a_number_that_a_double_would_change_stops_the_export(lake, tmp_path):
    lake.add(ORDERS, [(1, {"id": 1, "total": 0.1})])
    lake.add(ORDERS, [(2, {"id": 2, "total": 2**53 + 1})])
    error = export(lake, tmp_path / "silver", expect=1).stderr
    assert 'column_types, as in {"orders":{"total":"decimal(38,0)"}}' in error
    export(lake, tmp_path / "silver", "--column-types", '{"orders":{"total":"decimal(38,1)"}}')
    assert query(tmp_path / "silver/orders", "total") == [(Decimal("0.1"),), (2**53 + 1,)]


def test_names_stay_inside_and_no_other_file_is_deleted(lake, tmp_path):
    names = ["../up", "/root", "..", "_singerlake", "a%2Fb", "a/b", "é" * 90, "é" * 91]
    lines = []
    for name in names:
        record = {"type": "RECORD", "stream": name, "record": {"id": 1}}
        lines += [schema(name, {"id": "integer"}), record]
    lake.root = tmp_path / "messages.jsonl"
    lake.root.write_text("".join(json.dumps(line) + "\n" for line in lines))
    to = tmp_path / "deep/silver"
    export(lake, to, "--snapshot")
    folders = {path.parent for path in tmp_path.rglob("*.parquet")}
    assert [folder.parent for folder in folders] == [to] * len(names)
    assert not any(folder.name.startswith((".", "_")) for folder in folders)

    foreign = [folder / "part-0.parquet" for folder in folders]
    for path in foreign:
        path.touch()
    export(lake, to, "--snapshot", "--stream", "a/b")
    assert all(path.exists() for path in foreign)
    assert len(list(to.rglob("singerlake-*.parquet"))) == 1


def test_what_would_repeat_records_is_refused(lake, tmp_path):
    to = tmp_path / "silver"
    start = ["--start-date", at(2).isoformat()]
    lake.add_ids("orders", [1, 2, 3])
    lake.add_ids("orders", [500])
    export(lake, to, *start)
    assert "earlier start_date" in export(lake, to, expect=2).stderr
    assert "holds a history" in export(lake, to, "--snapshot", expect=2).stderr

    catalog = json.loads(run(TAP, "--lake", lake.root, "--discover").stdout)
    catalog["streams"][0]["metadata"][0]["metadata"]["replication-method"] = "FULL_TABLE"
    (tmp_path / "catalog.json").write_text(json.dumps(catalog))
    flags = [*start, "--catalog", tmp_path / "catalog.json"]
    assert "FULL_TABLE" in export(lake, to, *flags, expect=2).stderr

    with (to / "_singerlake/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert "another export" in export(lake, to, *start, expect=1).stderr

    lake.add_ids("orders", [1, 2, 2, 3])  # The file changes its size.
    assert "sent twice" in export(lake, to, *start, expect=1).stderr
    shutil.rmtree(to / "_singerlake")
    assert "does not record" in export(lake, to, expect=1).stderr
    assert query(to / "orders", "id") == [(2,), (3,), (500,)]


def test_a_config_for_another_consumer_still_gives_the_whole_history(lake, tmp_path):
    lake.add(ORDERS, [(n, {"id": 1, "total": n}) for n in range(3)])
    config = {"latest_only": True, "limit": 1, "follow": True, "shard": "1/9", "batch_config": {}}
    (tmp_path / "tap.json").write_text(
        json.dumps(config | {"where": {"orders": {"total": [0, 2]}}})
    )
    export(lake, tmp_path / "silver", "--config", tmp_path / "tap.json")
    assert query(tmp_path / "silver/orders", "total") == [(0,), (2,)]


def test_a_history_keeps_to_its_conditions_masks_and_names(lake, tmp_path):
    config = {"where": {"orders": {"id": 1}}, "mask": {"orders": {"total": "null"}}}

    def export_with(settings, second, **options):
        lake.add(ORDERS, [(second, {"id": 1, "total": second})])
        (tmp_path / "tap.json").write_text(json.dumps(settings), encoding="utf-8-sig")
        return export(
            lake, tmp_path / "silver", "--config", tmp_path / "tap.json", **options
        ).stderr

    export_with(config, 1)
    assert "other conditions" in export_with(config | {"where": None}, 2, expect=2)
    assert "a mask on" in export_with(config | {"mask": {}}, 3, expect=2)
    renames = {"renames": {"orders": {"stream": "sales"}}}
    assert "the name 'orders'" in export_with(config | renames, 4, expect=2)
    export_with(config, 5)
    assert query(tmp_path / "silver", "total") == [(None,)] * 5


def test_a_frozen_export_of_format_1_goes_on(lake, tmp_path):
    fixture = shutil.copytree(ROOT / "fixtures/export-1", tmp_path / "copy")
    lake.root = fixture / "lake"
    export(lake, fixture / "silver")
    assert query(fixture / "silver/orders", "id") == [(1,), (2,), (3,)]
