"""Submits a job's units to Dask, retries those that fail, and saves their states."""

import time
import uuid
from collections import Counter, deque
from datetime import timedelta

from distributed import Future

from singerlake_backfill import exact_json
from singerlake_backfill.cluster import Cluster, configured_seconds
from singerlake_backfill.console import show_progress, tell
from singerlake_backfill.errors import BackfillError
from singerlake_backfill.failures import REMOVE_BATCH_CONFIG, Cause, Failure, remedy_for
from singerlake_backfill.job import Job
from singerlake_backfill.lease import Run, take_charge
from singerlake_backfill.signals import SECONDS_FOR_TARGETS, StopSignal
from singerlake_backfill.target_config import inspect_target
from singerlake_backfill.unit import Outcome, Unit, run_unit

SECONDS_BETWEEN_POLLS = 1
# The targets' time to stop, and a little more for their workers to report the last states.
SECONDS_FOR_WORKERS = SECONDS_FOR_TARGETS + 5


def backfill(
    job: Job, cluster: Cluster, workers: int | None, retries: int, stop: StopSignal
) -> str:
    """Loads what is left of the job. Returns the state from which an ordinary tap continues."""
    threads = wait_for_a_worker(cluster, stop)
    if job.config.get("batch_config") is not None:
        check_target_suits_batch(job, cluster)
    plan = job.plan(workers or threads)
    catalog = job.given_catalog or exact_json.dumps(plan["catalog"])
    units = [
        Unit(
            f"unit-{n}", int(unit["bytes"].text), job.config | unit["settings"], catalog, job.target
        )
        for n, unit in enumerate(plan["units"], 1)
    ]
    if units:
        # Targets that start together race to create a table, so one gets the schemas first.
        streams = sorted({stream for unit in units for stream in unit.config["streams"]})
        config = units[0].config | {"streams": streams, "shard": None}
        schemas = Unit("schemas", 0, config, catalog, job.target, ["--test=schema"])
        with take_charge(job, cluster, stop) as run, stop.deferred():
            driver = Driver(job, cluster, run, stop, workers, retries)
            error = driver.load([schemas]) or driver.load(units)
        if error:
            raise error
    return job.combined_state([unit.name for unit in units]).strip()


def wait_for_a_worker(cluster: Cluster, stop: StopSignal) -> int:
    """Returns the number of threads in the cluster, which is 0 only after a stop signal."""
    seconds = configured_seconds("distributed.scheduler.no-workers-timeout", "10 minutes")
    deadline = None
    while not (threads := sum(cluster.threads_by_worker().values())) and not stop.number:
        if not deadline:
            tell("waiting for the scheduler to have a worker")
            deadline = time.monotonic() + seconds
        if time.monotonic() > deadline:
            raise BackfillError(
                f"the scheduler has had no worker for {seconds:g} seconds. "
                "Start one with `dask worker`, and then run the same command again"
            )
        time.sleep(0.25)
    return threads


def check_target_suits_batch(job: Job, cluster: Cluster) -> None:
    """Asks the workers, because the target's config may exist only on their machines."""
    inspections = cluster.ask_workers(inspect_target, job.target)
    if conflict := next(filter(None, (each.conflict for each in inspections)), None):
        message = f"{conflict}. {REMOVE_BATCH_CONFIG}"
        if job.has_started_loading():
            message += ". An earlier run may have loaded rows in that way, so check the tables"
        raise BackfillError(message, 2)
    if not all(each.saw_whole_config for each in inspections):
        tell(
            "WARNING cannot read the target's config from its command. Make sure that it sets "
            "neither stream_maps nor flattening_enabled, which a target skips under batch_config"
        )


class Driver:
    def __init__(
        self,
        job: Job,
        cluster: Cluster,
        run: Run,
        stop: StopSignal,
        most_at_once: int | None,
        retries: int,
    ) -> None:
        self.job = job
        self.cluster = cluster
        self.run = run
        self.stop = stop
        self.most_at_once = most_at_once
        self.retries = retries
        self.reports = run.reports(cluster)
        self.started = time.monotonic()
        self.waiting: deque[Unit] = deque()
        self.running: dict[Future[Outcome], Unit] = {}
        self.attempts: Counter[str] = Counter()
        self.causes: set[Cause] = set()
        self.ran_alone = True

    def load(self, units: list[Unit]) -> BackfillError | None:
        """Runs the units that are not loaded yet. Returns an error if any of them is left."""
        self.waiting = deque(unit for unit in units if not self.is_done(unit))
        for unit in self.waiting:
            state = self.job.read(f"{unit.name}.state") or ""
            (self.reports / unit.name).write({"state": state, "warnings": []})

        stop_deadline = None
        while self.submit_waiting():
            ended = self.wait_for_a_unit()
            self.save_states()
            for future in ended:
                self.finish(self.running.pop(future), self.outcome_of(future), units)
            if self.running:
                show_progress(self.progress(units))
                has_workers = wait_for_a_worker(self.cluster, self.stop) > 0
                if self.stop.number:
                    stop_deadline = stop_deadline or time.monotonic() + SECONDS_FOR_WORKERS
                    if not has_workers or time.monotonic() > stop_deadline:
                        break
        return self.error_for([unit.name for unit in units if not self.is_done(unit)])

    def is_done(self, unit: Unit) -> bool:
        return self.job.read(f"{unit.name}.done") is not None

    def submit_waiting(self) -> bool:
        """Submits as many units as may run at once. Returns whether any unit is running."""
        if self.stop.number or any(cause.is_permanent() for cause in self.causes):
            self.waiting.clear()
        while self.waiting and len(self.running) != self.most_at_once:
            unit = self.waiting.popleft()
            self.attempts[unit.name] += 1
            key = f"{unit.name}-{uuid.uuid4().hex}"
            future = self.cluster.client.submit(
                run_unit, unit, self.run, key=key, priority=unit.size
            )
            self.running[future] = unit
        self.ran_alone &= len(self.running) <= 1
        return bool(self.running)

    def wait_for_a_unit(self) -> "list[Future[Outcome]]":
        """Returns the units that have ended, or an empty list when it is time to save states."""
        deadline = time.monotonic() + SECONDS_BETWEEN_POLLS
        while True:
            ended = [future for future in self.running if future.done()]
            if ended or time.monotonic() > deadline:
                return ended
            time.sleep(0.05)

    def save_states(self) -> None:
        reports = self.reports.read({})
        for unit in self.running.values():
            state = reports[unit.name]["state"]
            if state != self.job.read(f"{unit.name}.state"):
                self.job.write(f"{unit.name}.state", state)

    def outcome_of(self, future: "Future[Outcome]") -> Outcome:
        try:
            # The deadline is for a worker that freezes before it hands over its result.
            outcome: Outcome = self.cluster.client.sync(
                self.cluster.client.gather, future, callback_timeout=self.run.lease_seconds
            )
        except Exception as error:
            return Outcome(failure=Failure(Cause.OTHER, str(error) or repr(error)))
        return outcome

    def finish(self, unit: Unit, outcome: Outcome, units: list[Unit]) -> None:
        failure = outcome.failure
        may_retry = self.attempts[unit.name] <= self.retries and not self.stop.number
        if failure and may_retry and not failure.cause.is_permanent():
            tell(f"retrying {unit.name}: {failure.message}")
            self.waiting.append(unit)
            return

        for warning in (self.reports / unit.name / "warnings").read([]):
            tell(f"{unit.name}: {warning}")
        if failure:
            self.causes.add(failure.cause)
            verb = "cannot run" if failure.cause.is_a_setting() else "failed"
            tell(f"{unit.name} {verb}: {failure.message}")
        elif outcome.final_state is not None:
            if unit.size and not outcome.final_state:
                tell(f"{unit.name}: WARNING the target echoed no state, so a later tap starts over")
            # The state on the scheduler may be older, if a frozen worker woke up and wrote it.
            self.job.write(f"{unit.name}.state", outcome.final_state)
            self.job.write(f"{unit.name}.done", "")
            tell(f"loaded {unit.name}" + (f": {self.progress(units)}" if unit.size else ""))

    def error_for(self, unfinished: list[str]) -> BackfillError | None:
        if self.stop.number:
            message = "stopped. Run the same command again to resume"
            return BackfillError(message, 128 + self.stop.number)
        if not unfinished:
            return None
        cause = next((cause for cause in Cause if cause in self.causes), Cause.OTHER)
        message = f"{', '.join(unfinished)} failed. {remedy_for(cause, self.ran_alone)}"
        return BackfillError(message, 2 if cause.is_a_setting() else 1)

    def progress(self, units: list[Unit]) -> str:
        done = [unit for unit in units if self.is_done(unit)]
        share = sum(unit.size + 1 for unit in done) / sum(unit.size + 1 for unit in units)
        elapsed = timedelta(seconds=round(time.monotonic() - self.started))
        return f"{len(done)} of {len(units)}, {share:.0%}, after {elapsed}"
