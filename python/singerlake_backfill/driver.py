"""Hands a job's units to Dask, and keeps what comes back."""

import json
import logging
import signal
import sys
import time
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta

from distributed import Client, Future, LocalCluster, wait

from singerlake_backfill.errors import BackfillError
from singerlake_backfill.job import Job
from singerlake_backfill.unit import STOPPING, Board, Outcome, Unit, run_unit


@contextmanager
def connect(scheduler: str | None, local_threads: int) -> Iterator[Client]:
    with ExitStack() as stack:
        # The work is done by other programs, so threads are enough to wait for them.
        cluster = scheduler or stack.enter_context(
            LocalCluster(
                host="127.0.0.1",
                protocol="tcp",
                processes=False,
                n_workers=1,
                threads_per_worker=local_threads,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                worker_dashboard_address="127.0.0.1:0",
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = stack.enter_context(Client(cluster))
        except ValueError as error:
            raise BackfillError(
                f"--scheduler must look like tcp://HOST:8786: {error}", 2
            ) from error
        yield client


def backfill(job: Job, client: Client, workers: int | None, retries: int) -> str:
    """Returns the state from which an ordinary tap goes on."""
    if not client.nthreads():
        tell("waiting for the scheduler to have a worker")
        client.wait_for_workers(1)
    plan = job.plan(workers or sum(client.nthreads().values()))
    catalog = job.given_catalog or json.dumps(plan["catalog"])
    units = [
        Unit(f"unit-{number}", unit["bytes"], job.config | unit["settings"], catalog, job.target)
        for number, unit in enumerate(plan["units"], 1)
    ]
    if units:
        driver = Driver(job, client, retries)
        # Targets that start together race to create a table.
        streams = sorted({stream for unit in units for stream in unit.config["streams"]})
        config = units[0].config | {"streams": streams, "shard": None}
        driver.run([Unit("schemas", 0, config, catalog, job.target, ["--test=schema"])])
        driver.run(units)
    return job.combined_state([unit.name for unit in units]).strip()


def tell(message: str) -> None:
    """Escapes what a target's log may hold, which could steer a terminal."""
    shown = "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    print(("\r\x1b[K" if sys.stderr.isatty() else "") + shown, file=sys.stderr, flush=True)


class Driver:
    def __init__(self, job: Job, client: Client, retries: int) -> None:
        self.job = job
        self.client = client
        self.retries = retries
        self.board = Board(job.id)
        self.run_id = uuid.uuid4().hex
        self.started = time.monotonic()
        self.stopped_by = 0
        self.was_refused = False
        self.board.write(client, "owner", self.run_id)
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, self.note_signal)

    def note_signal(self, number: int, _frame: object) -> None:
        self.stopped_by = number
        signal.signal(number, signal.SIG_DFL)

    def is_done(self, unit: Unit) -> bool:
        return self.job.read(f"{unit.name}.done") is not None

    def run(self, units: list[Unit]) -> None:
        running = {self.submit(unit): unit for unit in units if not self.is_done(unit)}
        while running:
            if self.stopped_by:
                self.board.write(self.client, "owner", STOPPING)
            with suppress(TimeoutError):
                wait(list(running), timeout=1, return_when="FIRST_COMPLETED")
            ended = [future for future in running if future.done()]
            for unit in running.values():
                self.keep_state(unit)
            for future in ended:
                self.settle(running.pop(future), future, units)
            if running and sys.stderr.isatty():
                print(f"\r\x1b[K{self.progress(units)}", end="", file=sys.stderr, flush=True)

        if self.was_refused:
            raise BackfillError("the tap refuses a setting. Mend it, and use a new --work-dir", 2)
        if left := [unit.name for unit in units if not self.is_done(unit)]:
            cause = "stopped" if self.stopped_by else f"{', '.join(left)} failed"
            code = 128 + self.stopped_by if self.stopped_by else 1
            raise BackfillError(f"{cause}. Run the same command again to go on", code)

    def submit(self, unit: Unit) -> "Future[Outcome]":
        self.board.write(self.client, unit.name, self.job.read(f"{unit.name}.state") or "")
        self.board.write(self.client, f"{unit.name}.warnings", "")
        key = f"{unit.name}-{self.run_id}"
        return self.client.submit(
            run_unit,
            unit,
            self.board,
            self.run_id,
            key=key,
            retries=self.retries,
            priority=unit.size,
        )

    def keep_state(self, unit: Unit) -> None:
        state = self.board.read(self.client, unit.name)
        if state != self.job.read(f"{unit.name}.state"):
            self.job.write(f"{unit.name}.state", state)

    def settle(self, unit: Unit, future: "Future[Outcome]", units: list[Unit]) -> None:
        for warning in self.board.read(self.client, f"{unit.name}.warnings").splitlines():
            tell(f"{unit.name}: {warning}")
        try:
            outcome = future.result()
        except Exception as error:
            tell(f"{unit.name} failed: {error}")
            return
        if outcome.refusal:
            self.was_refused = True
            tell(f"{unit.name} cannot run: {outcome.refusal}")
        if outcome.is_done and unit.size and not self.job.read(f"{unit.name}.state"):
            tell(f"{unit.name}: WARNING the target echoed no state, so a later tap starts over")
        if outcome.is_done:
            self.job.write(f"{unit.name}.done", "")
            tell(f"loaded {unit.name}" + (f": {self.progress(units)}" if unit.size else ""))

    def progress(self, units: list[Unit]) -> str:
        done = [unit for unit in units if self.is_done(unit)]
        share = sum(unit.size + 1 for unit in done) / sum(unit.size + 1 for unit in units)
        elapsed = timedelta(seconds=round(time.monotonic() - self.started))
        return f"{len(done)} of {len(units)}, {share:.0%}, after {elapsed}"
