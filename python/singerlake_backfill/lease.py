"""Leases, which keep two targets from loading the same unit at the same time.

A target that ran on after its unit was given to another could write old rows over new ones. So
each attempt at a unit holds a lease, and its watchdog kills the tap and the target when the lease
expires. The watchdog is a separate process, so it acts even if the worker is frozen.

The scheduler's metadata holds, for each work folder:

    owner            The run of the driver that is in charge. A later run replaces it.
    heartbeats/RUN   A counter that the driver raises several times a second, and a stop flag.
    holders/UNIT     The newest attempt at the unit.
    attempts/ID      The run, unit and lease length of an attempt, or None once its target is dead.

An attempt can renew its lease only while its run is the owner, it is the holder, and the heartbeat
advances. A new attempt registers itself, becomes the holder, and only then reads the other
attempts, so of two that start together at least one sees the other. It waits until each earlier
attempt is marked as dead, or until that attempt's whole lease has passed. No clocks are compared
between machines: each side only measures a duration.
"""

import json
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from singerlake_backfill.cluster import Cluster, Metadata, SchedulerError, configured_seconds
from singerlake_backfill.console import tell
from singerlake_backfill.errors import BackfillError
from singerlake_backfill.job import Job
from singerlake_backfill.signals import StopSignal
from singerlake_backfill.watchdog import now

SECONDS_BETWEEN_HEARTBEATS = 0.2
# The time that a watchdog is given to notice an expired lease and to kill the target.
SECONDS_TO_KILL = 2


class LeaseLostError(BackfillError):
    def __init__(self) -> None:
        super().__init__(
            "its lease expired, because the worker or singerlake-backfill itself was frozen or "
            "cut off from the scheduler"
        )


@dataclass(frozen=True)
class Run:
    """One run of the driver on a work folder."""

    job_id: str
    id: str
    lease_seconds: float

    def leases(self, cluster: Cluster) -> Metadata:
        return Metadata(cluster, ("singerlake", self.job_id, "leases"))

    def reports(self, cluster: Cluster) -> Metadata:
        """Each unit's state and warnings. A worker of an earlier run cannot overwrite them."""
        return Metadata(cluster, ("singerlake", self.job_id, "reports", self.id))


class Lease:
    """The worker's side. Leaving the block declares that the attempt's target is dead."""

    def __init__(self, cluster: Cluster, run: Run, unit: str) -> None:
        self.leases = run.leases(cluster)
        self.run = run
        self.unit = unit
        self.id = uuid.uuid4().hex
        self.expires_at = 0.0
        self.is_stopping = False
        self.heartbeat: int | None = None
        self.last_read_at = now()

    def __enter__(self) -> "Lease":
        attempt = {"run": self.run.id, "unit": self.unit, "seconds": self.run.lease_seconds}
        (self.leases / "attempts" / self.id).write(attempt)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(SchedulerError):  # Then a successor waits for the lease to expire.
            (self.leases / "attempts" / self.id).write(None)

    def acquire(self) -> None:
        """Returns once no earlier target can be running, or once the driver is stopping."""
        if (self.leases / "owner").read("") != self.run.id:
            raise LeaseLostError
        (self.leases / "holders" / self.unit).write(self.id)
        claimed_at = now()
        while True:
            earlier = self.earlier_attempts(self.renew())
            longest = max((seconds + SECONDS_TO_KILL for seconds in earlier.values()), default=0)
            if self.is_stopping:
                return
            if now() >= claimed_at + longest and now() < self.expires_at:
                break
            if now() > max(self.expires_at, claimed_at + self.run.lease_seconds):
                raise LeaseLostError
            time.sleep(0.1)
        for attempt in earlier:
            (self.leases / "attempts" / attempt).write(None)

    def earlier_attempts(self, attempts: dict[str, Any]) -> dict[str, float]:
        """Returns the lease length of each attempt that this one must wait for."""
        # An earlier run may have had another plan, so any of its units may overlap this one.
        return {
            name: attempt["seconds"]
            for name, attempt in attempts.items()
            if attempt
            and name != self.id
            and (attempt["run"] != self.run.id or attempt["unit"] == self.unit)
        }

    def renew(self) -> dict[str, Any]:
        """Moves `expires_at` if the driver's heartbeat has advanced. Returns all attempts."""
        read_at = now()
        leases = self.leases.read({})
        if (
            leases.get("owner") != self.run.id
            or leases["holders"][self.unit] != self.id
            or not leases["attempts"][self.id]
        ):
            raise LeaseLostError
        heartbeat, self.is_stopping = leases["heartbeats"][self.run.id]
        if self.heartbeat not in (None, heartbeat):
            # The new heartbeat was written after our previous read began. Counting from then
            # makes the lease expire within its length of the driver's last sign of life.
            self.expires_at = self.last_read_at + self.run.lease_seconds
        self.heartbeat, self.last_read_at = heartbeat, read_at
        return dict(leases["attempts"])


@contextmanager
def take_charge(job: Job, cluster: Cluster, stop: StopSignal) -> Iterator[Run]:
    """The driver's side: makes a new run the owner, and sends its heartbeat during the block."""
    seconds = configured_seconds("distributed.scheduler.locks.lease-timeout", "30s")
    run = Run(job.id, uuid.uuid4().hex, seconds)
    leases = run.leases(cluster)
    scheduler = cluster.scheduler_id()
    wait_for_leases_elsewhere(job, scheduler)
    # A local cluster dies with this process, and its watchdogs then kill the targets at once.
    if not cluster.is_local():
        job.write("leases.json", json.dumps({"scheduler": scheduler, "seconds": seconds}))
    (leases / "owner").write(run.id)
    (leases / "heartbeats").write({run.id: [0, False]})
    Metadata(cluster, run.reports(cluster).path[:-1]).write({})

    has_ended = threading.Event()
    arguments = [leases / "heartbeats" / run.id, stop, has_ended]
    threading.Thread(target=send_heartbeats, args=arguments, daemon=True).start()
    try:
        yield run
    finally:
        has_ended.set()
    (leases / "owner").write("")
    if not any((leases / "attempts").read({}).values()):
        job.remove("leases.json")


def wait_for_leases_elsewhere(job: Job, scheduler: str) -> None:
    """Waits out the leases of an earlier run on another scheduler, which this one cannot see."""
    earlier = json.loads(job.read("leases.json") or "null")
    if not earlier or earlier["scheduler"] == scheduler:
        return
    seconds = earlier["seconds"] + SECONDS_TO_KILL
    tell(f"waiting {seconds:g} s for the targets of an earlier run on another scheduler to end")
    time.sleep(seconds)
    job.remove("leases.json")


def send_heartbeats(heartbeat: Metadata, stop: StopSignal, has_ended: threading.Event) -> None:
    count = 0
    while not has_ended.wait(SECONDS_BETWEEN_HEARTBEATS):
        count += 1
        with suppress(SchedulerError):  # The driver's own requests report a lost scheduler.
            heartbeat.write([count, bool(stop.number)])
