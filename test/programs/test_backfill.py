"""singerlake-backfill stops, fails and goes on without losing or repeating a record."""

import gzip
import json
import signal
import sys

import psutil
import pytest
from dask_cluster import dask_cluster, running, wait_until
from lake_files import schema
from programs import BACKFILL, FROM_CHECKOUT, ROOT, ids, run, singerlake, tap


class Setup:
    def __init__(self, lake, folder):
        lake.add_ids("orders", range(2000))
        # A shell would trip over this name.
        self.folder = folder / "a $(b); 'c'"
        self.folder.mkdir()
        self.config = folder / "tap.json"
        self.config.write_text(json.dumps({"lake": str(lake.root), "state_interval": 100}))
        self.work = folder / "work"

    def configure(self, **settings):
        self.config.write_text(json.dumps(json.loads(self.config.read_text()) | settings))

    def command(self, *flags):
        target = [sys.executable, ROOT / "test/support/slow_target.py", self.folder]
        own = ["--config", self.config, "--work-dir", self.work, "--workers", "2"]
        return [*BACKFILL, *own, *flags, "--", *target]

    def run(self, *flags, expect=0):
        return run(*self.command(*flags), env=FROM_CHECKOUT, expect=expect)

    def loaded(self):
        return sorted(map(int, (self.folder / "ids").read_text().split()))

    def stuck_targets(self):
        """Waits until both hang, with their states kept."""
        wait_until(lambda: len(list(self.folder.glob("stuck-*"))) == 2)
        (self.folder / "hang").unlink()
        return [psutil.Process(int(path.name[6:])) for path in self.folder.glob("stuck-*")]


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
        wait_until(lambda: not any(t.is_running() and t.status() != "zombie" for t in targets))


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
    assert "whose unit may not look there" in setup.run(expect=1).stderr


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
    setup.configure(limit=None, latest_only=True)
    assert "latest_only cannot be used" in setup.run(expect=2).stderr
