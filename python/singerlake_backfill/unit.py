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
    """Notes on the scheduler: each unit's last state, and under "owner", the run in charge."""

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
    warnings: list[str] = field(default_factory=list)


def run_unit(unit: Unit, board: Board, run_id: str) -> Outcome:
    """Starts from the state on the board, so that Dask may simply run it again."""
    client = get_client()
    if board.read(client, "owner") != run_id:
        return Outcome(is_done=False)
    state = board.read(client, unit.name)
    files = {"catalog": unit.catalog, "state": state}
    with Pipeline(unit.config, files, unit.flags, unit.target) as pipeline:
        deadline = None
        while True:
            has_ended = pipeline.wait(0.25)
            owner = board.read(client, "owner")
            if owner not in (run_id, STOPPING):
                return Outcome(is_done=False)  # Our client died, and a later one has taken over.
            if (echoed := pipeline.last_state()) and echoed != state:
                board.write(client, unit.name, state := echoed)
            if has_ended or (deadline and time.monotonic() > deadline):
                break
            if owner == STOPPING and not deadline:
                pipeline.terminate()
                deadline = time.monotonic() + SECONDS_TO_STOP
        if not deadline:
            pipeline.check()
        warnings = [line for line in pipeline.log_of("tap") if "WARNING" in line]
        return Outcome(not deadline, warnings[:20])
