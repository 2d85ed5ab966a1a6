"""The task that a Dask worker runs. It needs no file from the machine of the driver."""

import time
from dataclasses import dataclass, field

from distributed import get_client

from singerlake_backfill.cluster import Cluster, Metadata
from singerlake_backfill.exact_json import JsonObject
from singerlake_backfill.failures import Cause, Failure
from singerlake_backfill.lease import Lease, Run
from singerlake_backfill.pipeline import Pipeline
from singerlake_backfill.signals import SECONDS_FOR_TARGETS
from singerlake_backfill.target_config import inspect_target


@dataclass(frozen=True)
class Unit:
    """The streams, or the shard of a stream, that one tap sends to one target."""

    name: str
    size: int
    config: JsonObject = field(repr=False)  # Dask logs the arguments of a task that fails.
    catalog: str
    target: list[str]
    flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    """An outcome with neither a final state nor a failure means that the run was stopped."""

    final_state: str | None = None  # Empty if the unit is loaded but its target echoed no state.
    failure: Failure | None = None


def run_unit(unit: Unit, run: Run) -> Outcome:
    """Starts from the state on the scheduler, so Dask can run it again on another worker."""
    # The driver has asked every worker already, but this one may have joined since.
    sends_batch = unit.config.get("batch_config") is not None
    if sends_batch and (conflict := inspect_target(unit.target).conflict):
        return Outcome(failure=Failure(Cause.TARGET_SETTING, conflict))

    cluster = Cluster(get_client())
    with Lease(cluster, run, unit.name) as lease:
        lease.acquire()
        if lease.is_stopping:
            return Outcome()
        return load(unit, lease, run.reports(cluster) / unit.name)


def load(unit: Unit, lease: Lease, report: Metadata) -> Outcome:
    earlier = report.read({})
    state: str = earlier["state"]
    files = {"catalog": unit.catalog, "state": state}
    with Pipeline(unit.config, files, unit.flags, unit.target, lease.expires_at) as pipeline:
        stop_deadline = None
        while True:
            has_ended = pipeline.wait(0.25)
            lease.renew()
            pipeline.extend_lease(lease.expires_at)
            echoed = pipeline.last_state() or state
            # A tap that resumes does not repeat its warnings, so those of earlier attempts stay.
            warnings = [*earlier["warnings"], *pipeline.warnings()]
            if has_ended or echoed != state:
                state = echoed
                report.write({"state": state, "warnings": warnings})
            if stop_deadline and (has_ended or time.monotonic() > stop_deadline):
                return Outcome()
            if has_ended:
                failure = pipeline.failure()
                return Outcome(None if failure else state, failure)
            if lease.is_stopping and not stop_deadline:
                pipeline.terminate()
                stop_deadline = time.monotonic() + SECONDS_FOR_TARGETS
