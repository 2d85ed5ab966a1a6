"""A frozen worker, driver or reader neither lets two targets overlap nor hangs the backfill."""

import fcntl
import os
import signal
import subprocess

import psutil
import pytest
from backfill_setup import Setup, have_ended
from dask_cluster import SHORT_LEASE, dask_cluster, running, wait_until


@pytest.fixture
def setup(lake, tmp_path):
    setup = Setup(lake, tmp_path)
    (setup.folder / "hang").touch()
    return setup


def stuck_target_with_saved_state(setup):
    [target] = setup.stuck_targets(1)
    state = setup.work / "unit-1.state"
    wait_until(lambda: state.exists() and state.read_text())
    return target


def check_loaded_without_overlap(setup, target):
    assert not (setup.folder / "overlap").exists()
    assert have_ended([target])
    assert set(setup.loaded()) == set(range(2000))


def test_a_frozen_workers_target_is_dead_before_dask_moves_its_unit(setup):
    # `timeout` takes the target out of the watchdog's process group.
    setup.target = ["timeout", "300", *setup.target]
    # Dask gives up on the worker before the lease expires, so the successor has to wait.
    impatient = {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "6s"}
    with dask_cluster(2, env=impatient) as (address, workers):
        command = setup.command("--scheduler", address, "--workers", "1")
        with running(command, env=SHORT_LEASE) as driver:
            target = stuck_target_with_saved_state(setup)
            [worker] = [w for w in workers if w.pid in {p.pid for p in target.parents()}]
            worker.send_signal(signal.SIGSTOP)
            assert driver.wait(120) == 0
            check_loaded_without_overlap(setup, target)


def test_a_later_run_on_another_scheduler_waits_for_a_frozen_workers_target(setup):
    with dask_cluster(1) as (address, [worker]):
        with running(setup.command("--scheduler", address, "--workers", "1"), env=SHORT_LEASE):
            target = stuck_target_with_saved_state(setup)
            worker.send_signal(signal.SIGSTOP)
        setup.run()
        check_loaded_without_overlap(setup, target)
    assert not (setup.work / "leases.json").exists()


def test_a_frozen_driver_loses_its_target_and_retries_when_it_wakes(setup):
    with dask_cluster(1) as (address, _):
        command = setup.command("--scheduler", address, "--workers", "1")
        with running(command, env=SHORT_LEASE) as driver:
            target = stuck_target_with_saved_state(setup)
            driver.send_signal(signal.SIGSTOP)
            wait_until(lambda: have_ended([target]))
            driver.send_signal(signal.SIGCONT)
            assert driver.wait(120) == 0
    check_loaded_without_overlap(setup, target)


@pytest.fixture
def full_pipe():
    reader, writer = os.pipe()
    os.write(writer, bytes(fcntl.fcntl(writer, fcntl.F_GETPIPE_SZ)))
    yield writer
    os.close(reader)
    os.close(writer)


def test_a_stalled_stderr_holds_up_neither_the_load_nor_a_signal(setup, full_pipe):
    with running(setup.command(), stderr=full_pipe) as driver:
        targets = setup.stuck_targets()
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(120) == 143
    assert have_ended(targets)
    assert all((setup.work / f"unit-{n}.state").read_text() for n in (1, 2))


def test_a_stalled_stdout_cannot_keep_a_signalled_backfill_alive(setup, full_pipe):
    (setup.folder / "hang").unlink()
    with running(setup.command(), stdout=full_pipe, stderr=full_pipe) as driver:
        wait_until((setup.work / "final.state").exists)
        driver.send_signal(signal.SIGINT)
        assert driver.wait(120) == 130


def test_a_second_signal_of_either_kind_does_not_wait_for_the_targets(setup):
    setup.target = ["sh", "-c", 'trap "" TERM; exec "$@"', "sh", *setup.target]
    with running(setup.command(), stderr=subprocess.PIPE) as driver:
        targets = setup.stuck_targets()
        driver.send_signal(signal.SIGINT)
        driver.send_signal(signal.SIGTERM)
        assert driver.wait(120) in (130, 143)
        assert b"stopped" not in driver.stderr.read()  # An orderly stop would print this.
    wait_until(lambda: have_ended(targets))


def test_a_frozen_scheduler_is_reported(setup):
    with dask_cluster(1) as (address, _):
        port = address.rpartition(":")[2]
        [scheduler] = [p for p in psutil.Process().children() if p.cmdline()[-1:] == [port]]
        command = setup.command("--scheduler", address, "--workers", "1")
        impatient = {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "10s"}
        with running(command, env=SHORT_LEASE | impatient, stderr=subprocess.PIPE) as driver:
            target = stuck_target_with_saved_state(setup)
            scheduler.suspend()
            assert b"scheduler does not answer" in driver.communicate(timeout=120)[1]
            assert driver.returncode == 1
            wait_until(lambda: have_ended([target]))


def test_the_wait_for_a_worker_has_a_deadline(setup):
    impatient = {"DASK_DISTRIBUTED__SCHEDULER__NO_WORKERS_TIMEOUT": "1s"}
    with (
        dask_cluster(0) as (address, _),
        running(setup.command("--scheduler", address), impatient, stderr=subprocess.PIPE) as driver,
    ):
        assert b"has had no worker" in driver.communicate(timeout=120)[1]
        assert driver.returncode == 1
