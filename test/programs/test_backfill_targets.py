"""singerlake-backfill names what is wrong with a target, and the way out that it names works."""

import json
import os

import pytest
from backfill_setup import Setup
from dask_cluster import dask_cluster
from singerlake_backfill.failures import Cause, remedy_for, target_failure
from singerlake_backfill.target_config import inspect_target

MAPS = {"orders": {"email": "md5(email)"}}
MAPS_TEXT = json.dumps(MAPS)


@pytest.fixture
def setup(lake, tmp_path):
    return Setup(lake, tmp_path)


def remove_batch_config(setup):
    config = json.loads(setup.config.read_text())
    del config["batch_config"]
    setup.config.write_text(json.dumps(config))


def test_stream_maps_with_batch_config_are_refused_before_any_target_runs(setup, tmp_path):
    (tmp_path / "target.json").write_text(json.dumps({"stream_maps": MAPS}))
    setup.target += ["--config", tmp_path / "target.json"]
    setup.configure(batch_config={})
    log = setup.run(expect=2).stderr
    assert f"stream_maps (in {tmp_path}/target.json" in log
    assert "Remove batch_config" in log
    assert not (setup.folder / "ids").exists()
    remove_batch_config(setup)
    setup.run()
    assert setup.loaded() == list(range(2000))


def test_a_config_that_only_the_workers_have_is_checked(setup, tmp_path):
    (tmp_path / "target.json").write_text(json.dumps({"stream_maps": MAPS}))
    setup.target += ["--config=target.json"]
    setup.configure(batch_config={})
    with dask_cluster(1, cwd=tmp_path) as (address, _):
        assert "stream_maps" in setup.run("--scheduler", address, expect=2).stderr
        assert not (setup.folder / "ids").exists()
        (tmp_path / "target.json").write_text('{"stream_maps": {}}')
        assert "WARNING" not in setup.run("--scheduler", address).stderr
    assert setup.loaded() == list(range(2000))


def test_a_config_that_changes_after_the_first_check_is_checked_again(setup, tmp_path):
    (tmp_path / "next.json").write_text(json.dumps({"stream_maps": MAPS}))
    script = 'cp "$0/next.json" "$0/target.json"; exec "$@"'
    setup.target = ["sh", "-c", script, tmp_path, *setup.target, "-c", tmp_path / "target.json"]
    setup.configure(batch_config={})
    log = setup.run(expect=2).stderr
    assert "WARNING cannot read the target's config" in log
    assert "cannot run: the target has stream_maps" in log
    assert setup.loaded() == []


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The current folder is beside a project whose virtual environment has a target."""
    venv = tmp_path / "project/.venv"
    (venv / "lib/python3.11/site-packages/singer_sdk/configuration").mkdir(parents=True)
    (venv / "bin").mkdir()
    (venv / "bin/target-db").touch(0o755)
    monkeypatch.setenv("PATH", str(venv / "bin"))
    (tmp_path / "current").mkdir()
    monkeypatch.chdir(tmp_path / "current")
    configs = {
        "maps": {"stream_maps": MAPS},
        "empty": {"stream_maps": {}},
        "null": {"stream_maps": None},
        "idle": {"stream_maps": {"orders": {}}},
        "drops": {"stream_maps": {"orders": None}},
        "other": {"host": "db"},
        "flat": {"flattening_enabled": True, "flattening_max_depth": 1},
        "depth-0": {"flattening_max_depth": 0},
    }
    for name, config in configs.items():
        (tmp_path / "current" / name).write_text(json.dumps(config))
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "current" / encoding).write_text(json.dumps(configs["maps"]), encoding)
    os.mkfifo(tmp_path / "current/pipe")
    return venv.parent


def conflicts(*command):
    return inspect_target(list(command)).conflict is not None


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("--config maps", True),
        ("--config=maps", True),
        ("-c maps", True),
        ("-cmaps", True),
        ("-c utf-8-sig", True),
        ("-c utf-16", True),
        ("-c drops", True),
        ("-c flat", True),
        ("-c empty -c maps", True),
        ("-c maps -c other", True),
        ("-c maps -c absent -c pipe", True),
        ("-c maps -c ENV", True),
        ("-c maps -c empty", False),
        ("-c flat -c depth-0", False),
        ("-c null", False),
        ("-c idle", False),
        ("--input maps", False),
        ("--config", False),
    ],
)
def test_config_files_are_merged_as_the_sdk_merges_them(arguments, expected):
    assert conflicts("target-db", *arguments.split()) == expected
    assert conflicts("bash", "-ec", f"exec target-db {arguments}; true") == expected


def test_variables_count_only_with_config_env_and_override_the_files(project, monkeypatch):
    monkeypatch.setenv("TARGET_OTHER_STREAM_MAPS", MAPS_TEXT)
    assert not conflicts("target-db", "--config", "ENV")
    assert conflicts("./a-wrapper", "--config", "ENV")
    assert conflicts("env", "TARGET_DB_FLATTENING_ENABLED=On", "target-db", "--config", "ENV")
    monkeypatch.setenv("TARGET_DB_STREAM_MAPS", MAPS_TEXT)
    assert not conflicts("target-db", "--config", "other")
    assert conflicts("target-db", "--config", "ENV", "--config", "empty")
    monkeypatch.setenv("TARGET_DB_STREAM_MAPS", "{}")
    assert not conflicts("target-db", "--config", "ENV", "--config", "maps")


def test_a_dotenv_file_above_the_sdk_overrides_the_variables(project, monkeypatch):
    monkeypatch.setenv("TARGET_DB_STREAM_MAPS", "{}")
    (project / ".env").write_text(f"# Masks\nexport TARGET_DB_STREAM_MAPS='{MAPS_TEXT}'\n")
    assert str(project / ".env") in inspect_target(["target-db", "--config=ENV"]).conflict
    monkeypatch.setenv("TARGET_DB_STREAM_MAPS", MAPS_TEXT)
    (project / ".env").write_text("TARGET_DB_STREAM_MAPS={}")
    assert not conflicts("target-db", "--config=ENV")


def test_a_dotenv_file_in_the_current_folder_adds_a_conflict_but_hides_none(project, monkeypatch):
    dotenv = project.parent / "current/.env"
    dotenv.write_text(f"TARGET_DB_STREAM_MAPS='{MAPS_TEXT}'")
    assert conflicts("target-db", "--config=ENV")
    dotenv.write_text("TARGET_DB_STREAM_MAPS={}")
    monkeypatch.setenv("TARGET_DB_STREAM_MAPS", MAPS_TEXT)
    assert conflicts("target-db", "--config=ENV")


def test_a_target_that_ignores_batch_is_warned_of_and_moves_no_bookmark(setup):
    (setup.folder / "on-batch").write_text("")
    setup.configure(batch_config={"batch_size": 100})
    result = setup.run()
    assert "probably ignores BATCH" in result.stderr
    assert json.loads(result.stdout) == {"bookmarks": {}}
    remove_batch_config(setup)
    setup.run()
    assert setup.loaded() == list(range(2000))


def test_a_target_without_batch_is_named_and_loads_once_it_is_removed(setup):
    (setup.folder / "on-batch").write_text("Unknown message type BATCH in message")
    setup.configure(batch_config={"batch_size": 100})
    diagnosis = "does not accept"
    result = setup.run(expect=1)
    assert diagnosis in result.stderr
    assert "Remove batch_config" in result.stderr
    assert "retrying" not in result.stderr
    assert result.stdout == ""
    assert diagnosis in setup.run(expect=1).stderr
    remove_batch_config(setup)
    setup.run()
    assert setup.loaded() == list(range(2000))


def test_removing_batch_config_loads_again_what_a_target_had_confirmed(setup):
    setup.configure(batch_config={})
    setup.run()
    setup.configure(batch_config=None, state_interval=7)
    assert "another config" in setup.run(expect=2).stderr
    setup.configure(state_interval=100)
    assert "starts again" in setup.run().stderr
    assert setup.loaded() == sorted([*range(2000)] * 2)


def test_a_lock_is_named_and_one_worker_then_loads_even_on_a_cluster(setup):
    (setup.folder / "one-writer").touch()
    log = setup.run("--retries", "0", expect=1).stderr
    assert "database is locked" in log
    assert "--workers 1" in log
    for path in [*setup.work.glob("unit-*"), setup.folder / "ids"]:
        path.unlink()  # So that both units are left to load.
    with dask_cluster(2) as (address, _):
        setup.run("--scheduler", address, "--workers", "1", "--retries", "0")
    assert setup.loaded() == list(range(2000))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ValueError: Unknown message type 'BATCH' in message.", Cause.BATCH_REJECTED),
        ("AttributeError: 'NoneType' object has no attribute 'asdict'", Cause.BATCH_REJECTED),
        ("NotImplementedError: Unsupported batch encoding format: jsonl", Cause.BATCH_REJECTED),
        ('IO Error: Could not set lock on file "a.duckdb": Conflicting lock', Cause.LOCK),
        ("psycopg.errors.DeadlockDetected: deadlock detected", Cause.LOCK),
        ("LockNotAvailable: canceling statement due to lock timeout", Cause.LOCK),
        ("(1205, 'Lock wait timeout exceeded; try restarting transaction')", Cause.LOCK),
        ("KeyError: 'record'", Cause.PERHAPS_BATCH),
        ("invalid type for batch_size_rows; lock_timeout is 5", Cause.PERHAPS_BATCH),
    ],
)
def test_the_cause_is_found_in_the_targets_log(line, cause):
    assert target_failure(1, [line], sends_batch=True, has_state=False).cause == cause
    without_batch = target_failure(1, [line], sends_batch=False, has_state=False).cause
    assert without_batch == (Cause.LOCK if cause == Cause.LOCK else Cause.OTHER)


def test_one_worker_is_not_advised_to_someone_who_has_one():
    assert "--workers" not in remedy_for(Cause.LOCK, ran_alone=True)
