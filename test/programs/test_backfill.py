"""singerlake-backfill stops, fails and goes on without losing or repeating a record."""

import ast
import gzip
import json
import shutil
import signal
import sys
import tomllib
from pathlib import Path

import psutil
import pytest
from backfill_setup import Setup, have_ended
from dask_cluster import dask_cluster, running, wait_until
from lake_files import schema
from programs import BACKFILL, FROM_CHECKOUT, ROOT, ids, run, singerlake, tap


@pytest.fixture
def setup(lake, tmp_path):
    return Setup(lake, tmp_path)


def test_a_failed_unit_is_retried_from_its_state_and_a_tap_carries_on(setup, lake, tmp_path):
    (setup.folder / "fail").touch()
    result = setup.run()
    assert not (setup.folder / "fail").exists()
    assert setup.loaded() == list(range(2000))
    assert "2 of 2, 100%" in result.stderr

    assert setup.run().stdout == result.stdout
    assert len(setup.loaded()) == 2000
    lake.add_ids("orders", [5000])
    (tmp_path / "state.json").write_text(result.stdout)
    assert ids(tap("--config", setup.config, "--state", tmp_path / "state.json").stdout) == [5000]


def test_it_filters_and_masks_and_stores_no_secret(setup, lake):
    lake.add(
        schema("orders", {"id": "integer", "email": "string"}), [(3000, {"id": 7, "email": "a"})]
    )
    setup.configure(
        where={"orders": {"id": [7, 8]}},
        mask={"orders": {"email": "hash"}},
        mask_secret="HIDDEN",
        latest_only=True,
        drop_deleted=True,
    )
    result = setup.run()
    assert setup.loaded() == [7, 8]
    stored = [path.read_text() for path in setup.work.iterdir()]
    assert "HIDDEN" not in "".join([result.stdout, result.stderr, *stored])
    setup.configure(mask_secret="another")
    assert "another config" in setup.run(expect=2).stderr


def test_a_failure_shows_the_log_and_a_second_run_finishes(setup):
    (setup.folder / "fail").touch()
    assert "the database \\x1b[2Jhas gone" in setup.run("--retries", "0", expect=1).stderr
    assert len(setup.loaded()) < 2000
    original = setup.config.read_text()
    setup.config.write_text(original.replace("100", "50"))
    assert "another config" in setup.run(expect=2).stderr
    setup.config.write_text(original)
    setup.run()
    assert setup.loaded() == list(range(2000))


def test_a_signal_stops_it_and_it_goes_on_from_there(setup):
    (setup.folder / "hang").touch()
    with running(setup.command()) as backfill:
        setup.stuck_targets()
        listening = [
            c.laddr.ip for c in psutil.Process(backfill.pid).net_connections() if not c.raddr
        ]
        assert set(listening) == {"127.0.0.1"}
        assert "another backfill" in setup.run(expect=2).stderr
        backfill.send_signal(signal.SIGTERM)
        assert backfill.wait(60) == 143
    setup.run()
    assert setup.loaded() == list(range(2000))


@pytest.mark.parametrize("victim", ["workers", "client"])
def test_no_target_runs_on_beside_its_successor(setup, victim):
    (setup.folder / "hang").touch()
    with (
        dask_cluster(2) as (address, workers),
        running(setup.command("--scheduler", address)) as client,
    ):
        targets = setup.stuck_targets()
        wait_until(lambda: sum(bool(p.read_text()) for p in setup.work.glob("unit-*.state")) == 2)
        for process in workers if victim == "workers" else [client]:
            process.kill()
            process.wait()
        if victim == "client":
            setup.run("--scheduler", address)
            assert set(setup.loaded()) == set(range(2000))
        wait_until(lambda: have_ended(targets))


def test_what_a_failed_attempt_skipped_is_still_reported(setup, lake):
    chunk = lake.add_ids("orders", [-1])
    chunk.write_bytes(chunk.read_bytes() + gzip.compress(b"oops\n"))
    setup.configure(max_errors=1, log_format="json")
    (setup.folder / "fail").touch()
    assert "line 3: the line is not a JSON object" in setup.run().stderr


def test_the_schema_is_that_of_the_window(setup, lake):
    lake.add(schema("orders", {"id": "string"}), [(9000, {"id": "a"})])
    setup.configure(end_date="2024-03-01T01:00")
    assert "widens" not in setup.run().stderr
    [stream] = json.loads((setup.work / "backfill-plan.json").read_text())["catalog"]["streams"]
    assert stream["schema"]["properties"] == {"id": {"type": "integer"}}


def test_a_chunk_that_no_unit_would_meet_is_an_error(setup, lake):
    chunk = lake.add_ids("users", [1])
    sound = chunk.read_bytes()
    chunk.write_bytes(sound[:30])
    assert "truncated" in setup.run(expect=1).stderr
    chunk.write_bytes(sound)
    (lake.root / "raw/tap-test/orders" / chunk.name.replace("users", "orders")).write_bytes(sound)
    assert "that stream's unit may miss it" in setup.run(expect=1).stderr


def test_an_empty_window_gives_an_empty_state(setup):
    setup.configure(start_date="2999-01-01")
    assert json.loads(setup.run().stdout) == {"bookmarks": {}}


def test_a_wrong_setting_exits_2(setup, lake):
    assert "--scheduler must" in setup.run("--scheduler", "nonsense://127.0.0.1:1", expect=2).stderr
    assert "cannot read" in setup.run("--catalog", setup.folder / "absent.json", expect=2).stderr
    assert "needs --state" in singerlake("combine", "--lake", lake.root, expect=2).stderr
    setup.configure(limit=3)
    assert "take limit out" in setup.run(expect=2).stderr
    lake.add(schema("orders", {"id": "integer"}, []), [(9000, {"id": 1})])
    setup.configure(limit=None, follow=True)
    assert "take follow out" in setup.run(expect=2).stderr
    setup.configure(follow=None, latest_only=True)
    assert "latest_only cannot be used" in setup.run(expect=2).stderr


@pytest.mark.parametrize("mask", ["{}", '{"orders": {"id": "hash"}, "orders": {}}'])
def test_no_later_mask_drops_an_earlier_one(setup, mask):
    if mask == "{}":
        setup.configure(mask={"orders": {"id": "hash"}}, mask_secret="secret")
    later = setup.folder / "later.json"
    later.write_text(f'{{"mask": {mask}}}')
    assert "more than once" in setup.run("--config", later, expect=2).stderr


def test_a_work_folder_of_format_1_is_resumed(tmp_path):
    shutil.copytree(ROOT / "fixtures/backfill-1", tmp_path, dirs_exist_ok=True)
    shutil.copy(ROOT / "test/support/slow_target.py", tmp_path)
    own = ["--config", "tap.json", "--work-dir", "work"]
    target = ["python3", "slow_target.py", "."]
    state = run(*BACKFILL, *own, "--", *target, cwd=tmp_path, env=FROM_CHECKOUT).stdout
    assert sorted(map(int, (tmp_path / "ids").read_text().split())) == list(range(800))
    (tmp_path / "state.json").write_text(state)
    assert ids(tap("-c", "tap.json", "--state", "state.json", cwd=tmp_path).stdout) == []


def test_numbers_and_booleans_reach_the_tap_as_they_were_written(setup, lake, tmp_path):
    bound = "0.12345678901234567890123"
    chunk = lake.add(schema("orders", {"id": {"type": "integer", "minimum": 7}}), [(0, {"id": 9})])
    text = gzip.decompress(chunk.read_bytes()).replace(b": 7", f": {bound}".encode())
    shutil.rmtree(chunk.parent)
    chunk.parent.mkdir()
    chunk.write_bytes(gzip.compress(text))
    values = f'"unknown": [{bound}, 1e400, 1000.0, "1000", "true", {10**30}]'
    setup.config.write_text(setup.config.read_text().replace("}", f", {values}}}"))
    # The tap's config is in the unit's folder under temp_dir, where the target can copy it.
    (tmp_path / "temp").mkdir()
    (tmp_path / "more.json").write_text(json.dumps({"temp_dir": str(tmp_path / "temp")}))
    script = 'cat "$0"/temp/*/config > "$0/seen"; exec "$@"'
    setup.target = ["sh", "-c", script, tmp_path, *setup.target]
    setup.run("--config", tmp_path / "more.json", "--workers", "1")
    assert values in (tmp_path / "seen").read_text()
    assert values in (setup.work / "backfill-config.json").read_text()
    assert bound in (setup.folder / "schema").read_text()


def test_the_default_number_of_workers_is_dasks_count_of_cores(setup):
    program = "import dask.system as s, singerlake_backfill.cli as c; s.CPU_COUNT = 3; c.main()"
    own = ["--config", setup.config, "--work-dir", setup.work]
    result = run(sys.executable, "-c", program, *own, "--", *setup.target, env=FROM_CHECKOUT)
    assert "3 of 3, 100%" in result.stderr


def test_an_old_python_is_told_so_and_imports_only_what_it_can_run():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    module, function = project["scripts"]["singerlake-backfill"].split(":")
    pretend = """
import atexit, runpy, sys
sys.version_info = (3, 9, 18)
ours = lambda: [m.__file__ for name, m in sys.modules.items() if name.startswith("singerlake_")]
atexit.register(lambda: print(*ours(), sep="\\n"))
"""
    for entry in f"import {module} as m; m.{function}()", "runpy.run_module('singerlake_backfill')":
        command = [sys.executable, "-c", pretend + entry, "--config=a", "--work-dir=b", "c"]
        result = run(*command, env=FROM_CHECKOUT, expect=2)
        assert "needs Python 3.11" in result.stderr
        assert "cli.py" in result.stdout
        for path in result.stdout.splitlines():
            tree = ast.parse(Path(path).read_text(), feature_version=(3, 9))
            # Python 3.9 parses `str | None`, and then fails on it with a TypeError.
            assert not any(isinstance(node, ast.BitOr) for node in ast.walk(tree)), path


def test_the_version_is_read_without_the_table_that_scikit_build_deprecates():
    tools = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]
    assert "metadata" not in tools["scikit-build"]
    assert [entry["field"] for entry in tools["dynamic-metadata"]] == ["version"]
