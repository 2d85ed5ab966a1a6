"""target-postgres-bulk leaves the tables that the real target-postgres leaves."""

import gzip
import os
import random

import pytest
from programs import run
from random_messages import interleaved, random_streams
from singer_text import INTEGER, STRING, line, record, schema
from target_in_process import TargetInProcess

FROM_THE_CLOCK = ["_sdc_received_at", "_sdc_batched_at", "_sdc_sequence", "_sdc_sync_started_at"]
ZONES = ["UTC", "America/New_York", "Australia/Lord_Howe", "<+0330>-3:30"]


class Pair:
    """Two databases, for one target each."""

    def __init__(self, cluster, folder, zone="UTC", **settings):
        self.folder = folder
        self.settings = {"default_target_schema": "melty", **settings}
        self.databases = [cluster.new_database(), cluster.new_database()]
        for database in self.databases:
            database.query(f"alter database {database.name} set timezone = '{zone}'")

    def load(self, text):
        """The targets change places after each load, so each carries on in the other's tables."""
        theirs, ours = self.databases
        assert TargetInProcess(theirs).refusal(text, **self.settings) is None
        run(*ours.bulk(self.folder, **self.settings), input=text)
        expected, found = self.dump(theirs), self.dump(ours)
        assert found.keys() == expected.keys()
        for name, table in expected.items():
            assert {**found[name], "rows": None} == {**table, "rows": None}
            for our_row, their_row in zip(found[name]["rows"], table["rows"], strict=True):
                assert our_row == their_row
        self.databases.reverse()
        return found

    def dump(self, database):
        # A row that ACTIVATE_VERSION marks gets the time of day.
        for name, table in database.dump().items():
            if "_sdc_deleted_at" in dict(table["columns"]):
                recent = "_sdc_deleted_at between now() - interval '1 hour' and now()"
                database.query(f"update {name} set _sdc_deleted_at = 'epoch' where {recent}")
        return database.dump(without=FROM_THE_CLOCK)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SINGERLAKE_SEEDS", "8"))))
def test_random_streams_give_equal_tables_and_each_target_carries_on_in_the_others(
    cluster, tmp_path, seed
):
    chance = random.Random(seed)
    settings = {
        "hard_delete": seed % 2 == 1,
        "interpret_content_encoding": seed % 3 != 0,
        "sanitize_null_text_characters": seed % 3 != 1,
        "add_record_metadata": seed % 8 != 7,
        "activate_version": seed % 8 < 6,
        "validate_records": seed % 4 < 2,
    }
    pair = Pair(cluster, tmp_path, ZONES[seed // 2 % len(ZONES)], **settings)
    streams = random_streams(
        chance, settings["sanitize_null_text_characters"], not settings["validate_records"]
    )
    for _ in range(3):
        tables = pair.load(interleaved(chance, streams))
    assert sum(len(table["rows"]) for table in tables.values()) > 10


@pytest.mark.parametrize("unset", ["", None])
def test_without_a_default_schema_the_streams_name_gives_one(cluster, tmp_path, unset):
    streams = ["a", "sales-b", "db-Sales-c", "w-x-y-d"]
    text = "".join(schema({}, stream=name) + record(1, name) for name in streams)
    pair = Pair(cluster, tmp_path, default_target_schema=unset)
    assert pair.load(text).keys() == {"a", "sales.b", '"Sales".c', "d"}


def test_batch_files_bring_their_own_metadata(cluster, tmp_path):
    rows = [
        {"id": 1, "v": "a", "_sdc_table_version": 3, "_sdc_extracted_at": "2024-03-01T10:00:00Z"},
        {"id": 2},
        {"id": 2, "v": "b"},
    ]
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress("".join(map(line, rows)).encode()))
    encoding = {"format": "jsonl", "compression": "gzip"}
    batch = {
        "type": "BATCH",
        "stream": "t",
        "encoding": encoding,
        "manifest": [f"file://{tmp_path}/rows.jsonl.gz"],
    }
    pair = Pair(cluster, tmp_path)
    assert len(pair.load(schema({"v": STRING}) + line(batch))["melty.t"]["rows"]) == 2
    assert pair.databases[0].dump() == pair.databases[1].dump()


def test_a_table_that_someone_else_made_keeps_its_types(cluster, tmp_path):
    when = {**STRING, "format": "date-time"}
    columns = {
        "zoned": (
            "timestamptz",
            when,
            ["2024-03-10T02:30:00", "2024-11-03T01:30:00", "2024-03-01T10:00:00+02:00"],
        ),
        "short": ("varchar(3)", STRING, ["é漢😀", "", None]),
        "small": ("numeric(6,2)", INTEGER, [1, -9999, None]),
        "was_text": ("text", {"type": ["object", "null"]}, [{"bb": 1, "a": [1, "é"]}, {}, None]),
        "was_string": ("text", INTEGER, [1, -2, None]),
    }
    pair = Pair(cluster, tmp_path, "America/New_York", default_target_schema="public")
    definition = ", ".join(f"{name} {column[0]}" for name, column in columns.items())
    for database in pair.databases:
        database.query(f"create table t (own int default 7, {definition}, id bigint primary key)")
    rows = [record(n, **{name: column[2][n] for name, column in columns.items()}) for n in range(3)]
    for _ in range(2):
        pair.load(schema({name: column[1] for name, column in columns.items()}) + "".join(rows))


AUDIT = """create table audit (id bigint);
    create function audit() returns trigger language plpgsql
        as 'begin insert into audit values (new.id); return new; end';"""


@pytest.mark.parametrize(
    "change",
    [
        "delete from t; create table child () inherits (t); insert into child values (1)",
        "alter table t drop constraint t_pkey, add primary key (id) deferrable initially deferred",
        "create rule quiet as on update to t do also notify changed",
        AUDIT + "create trigger audit before insert on t for each row execute function audit()",
        "alter table t add foreign key (v) references parent",
    ],
    ids=["child", "deferrable", "rule", "trigger", "foreign key"],
)
def test_tables_with_more_than_columns(cluster, tmp_path, change):
    head = schema({}, stream="parent") + schema({"v": INTEGER})
    pair = Pair(cluster, tmp_path, default_target_schema="public")
    pair.load(head + record(1, "parent") + record(1, v=1))
    for database in pair.databases:
        database.query(change)
    pair.load(head + record(2, v=1) + record(2, "parent") + record(1, v=2) + record(2, v=2))


def test_target_postgres_carries_on_in_a_column_that_was_widened(database, tmp_path):
    run(*database.bulk(tmp_path), input=schema({"v": INTEGER}) + record(1, v=2**70))
    text = schema({"v": INTEGER}) + record(2, v=3)
    assert TargetInProcess(database).refusal(text, default_target_schema="public") is None
    assert database.rows("t") == [{"id": 1, "v": 2**70}, {"id": 2, "v": 3}]
