"""What a Dask worker runs. It needs no file of the client's: all travels by the scheduler."""

import time
from dataclasses import dataclass, field
from typing import Any

from distributed import Client, get_client

from singerlake_backfill.pipeline import Pipeline

STOPPING = "stopping"
SECONDS_TO_STOP = 30


@dataclass(frozen=True)
class Board:
    """On the scheduler: each unit's state and warnings, and under "owner", the run in charge."""

    job_id: str

    def read(self, client: Client, name: str) -> str:
        return str(client.get_metadata(["singerlake", self.job_id, name], ""))

    def write(self, client: Client, name: str, text: str) -> None:
        client.set_metadata(["singerlake", self.job_id, name], text)


@dataclass(frozen=True)
class Unit:
    name: str
    size: int
    config: dict[str, Any]
    catalog: str
    target: list[str]
    flags: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outcome:
    is_done: bool
    refusal: str | None = None  # Why no further attempt could do better.


def run_unit(unit: Unit, board: Board, run_id: str) -> Outcome:
    """Starts from the state on the board, so that Dask may simply run it again."""
    client = get_client()
    if board.read(client, "owner") != run_id:
        return Outcome(is_done=False)
    state = board.read(client, unit.name)
    # A tap that resumes does not report again what it skipped, so earlier warnings are kept.
    earlier_warnings = board.read(client, f"{unit.name}.warnings").splitlines()
    files = {"catalog": unit.catalog, "state": state}
    with Pipeline(unit.config, files, unit.flags, unit.target) as pipeline:
        deadline = None
        while True:
            has_ended = pipeline.wait(0.25)
            owner = board.read(client, "owner")
            if owner not in (run_id, STOPPING):
                return Outcome(is_done=False)  # Our client died, and a later one has taken over.
            echoed = pipeline.last_state() or state
            if has_ended or echoed != state:
                warnings = "\n".join(earlier_warnings + pipeline.warnings())
                board.write(client, f"{unit.name}.warnings", warnings)
                board.write(client, unit.name, state := echoed)
            if has_ended or (deadline and time.monotonic() > deadline):
                break
            if owner == STOPPING and not deadline:
                pipeline.terminate()
                deadline = time.monotonic() + SECONDS_TO_STOP
        failure = None if deadline else pipeline.failure()
        if failure and failure.exit_code != 2:
            raise failure
        return Outcome(not deadline and not failure, str(failure) if failure else None)
