"""Two writers whose clocks disagree fill a lake, while a tap follows it into PostgreSQL."""

import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from lake_files import at, schema
from minio_server import MINIO, running_minio
from programs import TAP, TARGET, report, run, tap
from running_target import wait_until

ROUNDS = 60
COLUMNS = {"id": "integer", "writer": "integer", "round": "integer"}


@pytest.fixture(params=["disk", "minio"])
def place(request, tmp_path):
    """The lake, and the environment that reaches it."""
    if request.param == "disk":
        (tmp_path / "lake").mkdir()
        yield str(tmp_path / "lake"), dict(os.environ)
        return
    if not MINIO.exists():
        pytest.skip("MinIO is not installed")
    with running_minio() as minio:
        yield "s3://lake/following", os.environ | minio.environment


def write_lake(lake, environment, writer):
    """The second writer's clock is 20 seconds behind, so nearly all its chunks come late."""
    chance = random.Random(writer)
    command = [TARGET, "--lake", lake, "--tap-id", "shop", "--max-chunk-age", "0.03"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, env=environment, text=True) as target:
        for round_ in range(ROUNDS):
            columns = COLUMNS | ({"note": "string"} if round_ > ROUNDS // 2 else {})
            lines = [schema("orders", columns), schema("events", columns, keys=[])]
            for stream in chance.choices(["orders", "events"], k=20):
                row = {"id": chance.randrange(30), "writer": writer, "round": round_}
                time_extracted = at(round_ - 20 * writer + chance.random()).isoformat()
                message = {"stream": stream, "record": row, "time_extracted": time_extracted}
                lines.append({"type": "RECORD", **message})
            print(*map(json.dumps, lines), sep="\n", file=target.stdin, flush=True)
            time.sleep(0.1 * chance.random())
    assert target.returncode == 0


def test_the_tables_end_equal_to_those_of_a_full_replay(place, cluster, tmp_path):
    lake, environment = place
    followed, replayed = cluster.new_database(), cluster.new_database()
    settings = {"add_record_metadata": False, "activate_version": False}
    bulk = followed.bulk(tmp_path, state_id="shop", max_batch_age=0.1, **settings)
    state, log = tmp_path / "state.json", tmp_path / "tap.log"

    def save_state():
        state.write_text(run(*bulk, "--last-state").stdout)

    def has_caught_up():
        state.write_text(followed.query("select state from _singerlake_state"))
        streams = report("status", "--lake", lake, "--state", state, env=environment)["streams"]
        return not any(stream["pending_chunks"] for stream in streams)

    def follow_until(wait):
        save_state()
        command = [TAP, "--lake", lake, "--follow", "--poll-interval", "0.05", "--state", state]
        with (
            log.open("a") as errors,
            subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=errors, env=environment
            ) as tap_,
            subprocess.Popen(bulk, stdin=tap_.stdout, stdout=subprocess.DEVNULL),
        ):
            try:
                wait()
                assert tap_.poll() is None
            finally:
                tap_.kill()

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write_lake, lake, environment, writer) for writer in (0, 1)]
        follow_until(lambda: wait_until(lambda: log.read_text().count("INFO sent") >= 5))

        def wait_for_the_end():
            for writer in writers:
                writer.result()
            wait_until(has_caught_up, seconds=60)

        follow_until(wait_for_the_end)

    run(*replayed.bulk(tmp_path, **settings), input=tap("--lake", lake, env=environment).stdout)
    tables = followed.dump()
    del tables["_singerlake_state"]
    assert tables == replayed.dump()
    assert len(tables["events"]["rows"]) > 15 * ROUNDS
    assert "appending the late records" in log.read_text()
    assert "cannot tell" not in log.read_text()
