"""When target-postgres-bulk commits, and what is left after a failure."""

import json
import random
import signal
import subprocess
import time
from functools import partial

import psycopg
import pytest
from lake_files import at
from postgres import Cluster
from programs import ROOT, TAP, run
from running_target import RunningTarget, wait_until
from singer_text import INTEGER, STRING, activation, line, record, schema, state

KEYLESS = schema({}, keys=[])
TARGETS = """from pg_stat_activity
    where application_name = 'target-postgres-bulk' and datname = current_database()"""


def ids(database):
    if database.query("select to_regclass('t')") == "\n":
        return []
    return [int(id_) for id_ in database.query("select id from t order by id").split()]


def last_state(command):
    return json.loads(run(*command, "--last-state").stdout)


def test_while_stdin_is_silent_rows_are_committed_and_the_state_is_echoed(database, tmp_path):
    with RunningTarget(database.bulk(tmp_path, max_batch_age=0.2)) as target:
        target.send(KEYLESS + record(1) + state(1))
        assert target.next_state() == {"n": 1}
        assert ids(database) == [1]
        target.send(record(2))
        wait_until(lambda: ids(database) == [1, 2])
        assert target.finish(line({"type": "STATE", "value": {}}))[:2] == (0, "")


def test_a_state_that_no_row_precedes_is_echoed_at_once(database, tmp_path):
    with RunningTarget(database.bulk(tmp_path, max_batch_age=3600)) as target:
        target.send(state(1))
        assert target.next_state() == {"n": 1}


@pytest.mark.parametrize(
    "after",
    [record(2), activation(5), record(2, v="x" * 1000) * 9000],
    ids=["row", "activation", "batches"],
)
def test_with_a_state_id_nothing_after_the_last_state_is_committed(database, tmp_path, after):
    command = database.bulk(
        tmp_path, state_id="it's", max_batch_age=0.05, hard_delete=True, memory_limit="1MiB"
    )
    assert last_state(command) == {}
    assert database.dump() == {}
    with RunningTarget(command) as target:
        target.send(schema({"v": STRING}, keys=[]) + record(1) + state(1) + after[:20_000])
        assert target.next_state() == last_state(command) == {"n": 1}
        code, output, log = target.finish(after[20_000:])
    assert (code, output, ids(database), last_state(command)) == (1, "", [1], {"n": 1})
    assert "no STATE follows" in log
    assert last_state([*command, "--state-id=other"]) == {}


def test_with_a_state_id_schemas_alone_make_tables(database, tmp_path):
    run(*database.bulk(tmp_path, state_id="a"), input=KEYLESS)
    assert database.dump().keys() == {"t", "_singerlake_state"}


def test_a_later_target_takes_the_state_id_over(database, tmp_path):
    command = database.bulk(tmp_path, state_id="a", max_batch_age=0)
    with RunningTarget(command) as earlier:
        earlier.send(KEYLESS + record(1) + state(1))
        earlier.next_state()
        run(*command, input=KEYLESS + record(2) + state(2))
        code, output, log = earlier.finish(record(2) + state(2))
    assert (code, output, ids(database)) == (1, "", [1, 2])
    assert "another target has started with the state_id 'a'" in log


def test_last_state_waits_for_a_commit_that_is_under_way(database, tmp_path):
    command = database.bulk(tmp_path, state_id="a")
    run(*command, input=KEYLESS)
    database.query("""
        create function slow() returns trigger language plpgsql
            as 'begin perform pg_sleep(1); return null; end';
        create constraint trigger slow after insert on t initially deferred
            for each row execute function slow()""")
    with RunningTarget(command) as target:
        target.send(KEYLESS + record(1) + state(1))
        target.stdin.close()
        wait_until(lambda: database.query(f"select wait_event {TARGETS}") == "PgSleep\n")
    assert (last_state(command), ids(database)) == ({"n": 1}, [1])


def test_the_frozen_state_table_is_read_and_written(database, tmp_path):
    database.query((ROOT / "fixtures/postgres-state-1/state.sql").read_text())
    command = database.bulk(tmp_path, state_id="shop")
    assert last_state(command) == {"bookmarks": {"orders": {"id": 7}}}
    run(*command, input=state(8))
    assert last_state(command) == {"n": 8}


@pytest.mark.parametrize("seed", range(2))
def test_every_keyless_row_arrives_once_whatever_is_killed(database, tmp_path, seed):
    chance = random.Random(seed)
    count = 60_000
    stamp = at(0).isoformat()
    rows = [
        f'{{"type":"RECORD","stream":"t","record":{{"id":{n}}},"time_extracted":"{stamp}"}}\n'
        for n in range(count)
    ]
    (tmp_path / "t.singer").write_text(KEYLESS + "".join(rows))
    command = database.bulk(tmp_path, state_id="a", max_batch_age=0.01, memory_limit="1MiB")
    # This slows the load down, so that many kills fall within it on any machine.
    run(*command, input=KEYLESS)
    database.query("alter table t add check (id % 100 > 0 or pg_sleep(0.002)::text = '')")

    def end_connection_of(target):
        # On a busy machine, the target may not have connected yet.
        sql = f"select pg_terminate_backend(pid) {TARGETS}"
        wait_until(lambda: database.query(sql).strip() or target.poll() is not None)

    progress = []
    while not progress or progress[-1] < count:
        stored = run(*command, "--last-state").stdout
        (tmp_path / "state").write_text(stored)
        progress.append(json.loads(stored).get("bookmarks", {}).get("t", {"line": 1})["line"] - 1)
        assert ids(database) == list(range(progress[-1]))

        flags = [
            f"--lake={tmp_path}/t.singer",
            f"--state={tmp_path}/state",
            f"--state-interval={chance.choice([1, 700, 9000])}",
        ]
        quiet = subprocess.DEVNULL
        with (
            subprocess.Popen([TAP, *flags], stdout=subprocess.PIPE, stderr=quiet) as tap,
            subprocess.Popen(command, stdin=tap.stdout, stdout=quiet, stderr=quiet) as target,
        ):
            tap.stdout.close()
            time.sleep(chance.uniform(0.02, 0.1 + 0.02 * len(progress)))
            kills = [target.kill, tap.kill, partial(end_connection_of, target), target.terminate]
            kills[len(progress) % len(kills)]()
    assert len(set(progress)) > 3


def test_a_crash_of_the_server_is_exit_1_with_no_state_too_many(tmp_path):
    # With these settings, a commit that did not wait for its log would be lost in the crash.
    with Cluster("-F -c synchronous_commit=off -c wal_writer_delay=10s") as cluster:
        database = cluster.new_database()
        with RunningTarget(database.bulk(tmp_path, max_batch_age=0)) as target:
            target.send(KEYLESS + record(1) + state(1))
            assert target.next_state() == {"n": 1}
            cluster.crash_and_start()
            code, output, log = target.finish(record(2) + state(2))
        assert (code, output, ids(database)) == (1, "", [1])
        assert "CRITICAL" in log
        assert "lost the connection to PostgreSQL" in log


def test_a_full_disk_is_exit_1_and_blames_no_record(database, tmp_path):
    command = database.bulk(tmp_path, max_errors=-1)
    run(*command, input=KEYLESS)
    database.query("""
        create function full_disk() returns trigger language plpgsql
            as 'begin raise disk_full; end';
        create trigger full_disk before insert on t execute function full_disk()""")
    result = run(*command, input=KEYLESS + record(1) + state(1), expect=1)
    assert result.stdout == ""
    assert "disk_full" in result.stderr


def test_a_signal_commits_up_to_the_last_state(database, tmp_path):
    with RunningTarget(database.bulk(tmp_path, max_batch_age=3600)) as target:
        # The write returns only once the target has read past the STATE.
        target.send(KEYLESS + record(1) + state(1) + record(2) + "\n" * 3_000_000)
        target.terminate()
        assert target.next_state() == {"n": 1}
        assert target.wait(30) == 128 + signal.SIGTERM
    assert ids(database) == [1]


def test_a_signal_ends_a_wait_for_a_lock(database, tmp_path):
    command = database.bulk(tmp_path, max_batch_age=0)
    run(*command, input=KEYLESS)
    with (
        psycopg.connect(f"postgresql://{database.address}") as other,
        RunningTarget(command) as target,
    ):
        other.execute("lock table t")
        target.send(KEYLESS + record(1) + state(1))
        wait_until(lambda: database.query(f"select wait_event_type {TARGETS}") == "Lock\n")
        target.terminate()
        assert target.finish()[:2] == (128 + signal.SIGTERM, "")


def test_several_start_at_once_on_one_new_table(database, tmp_path):
    command = database.bulk(tmp_path, default_target_schema="new")
    targets = [RunningTarget(command) for _ in range(8)]
    for number, target in enumerate(targets):
        own = [record(100 * (number + 1) + n, v=2**70 if n == 50 else n) for n in range(100)]
        target.send(
            schema({"v": INTEGER, f"c{number % 3}": STRING}) + record(0, v=0) + "".join(own)
        )
    for target in targets:
        target.stdin.close()
    for target in targets:
        with target:
            assert target.wait(60) == 0, target.stderr.read()
    assert database.query("select count(*), sum(v) from new.t") == f"801|{8 * (4900 + 2**70)}\n"


def test_a_type_that_changes_between_transactions_corrupts_no_value(database, tmp_path):
    with RunningTarget(database.bulk(tmp_path, max_batch_age=0)) as target:
        target.send(schema({"v": INTEGER}) + record(1, v=5) + state(1))
        target.next_state()
        database.query("alter table t alter v type numeric")
        assert target.finish(record(2, v=7))[0] == 0
    assert database.rows("t") == [{"id": 1, "v": 5}, {"id": 2, "v": 7}]


def test_tables_that_are_written_together_each_keep_their_own_types(database, tmp_path):
    names = ["a", 'b"], \\', "c"]
    with RunningTarget(database.bulk(tmp_path, max_batch_age=0)) as target:
        target.send("".join(schema({"v": INTEGER}, stream=name) for name in names) + state(1))
        target.next_state()
        database.query("alter table a alter v type text; alter table c alter v type smallint")
        assert target.finish("".join(record(1, name, v=70_000) for name in names))[0] == 0
    values = [database.query(f'select v, pg_typeof(v) from "{name}"') for name in ["a", "c"]]
    assert values == ["70000|text\n", "70000|bigint\n"]
    assert database.query('select v from "b""], \\"') == "70000\n"
