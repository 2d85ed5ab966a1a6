"""The connection to Dask. Every request to the scheduler has a deadline."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, cast

import dask.config
import dask.system
from dask.utils import parse_timedelta
from distributed import Client, LocalCluster

from singerlake_backfill.errors import BackfillError

Answer = TypeVar("Answer")
SECONDS_FOR_A_WORKER_TO_ANSWER = 10


class SchedulerError(BackfillError):
    """The scheduler is gone, or did not answer in time."""


def configured_seconds(setting: str, default: str) -> float:
    """Reads a duration from Dask's configuration."""
    return float(parse_timedelta(dask.config.get(setting, None) or default))


@dataclass(frozen=True)
class Cluster:
    client: Client

    def is_local(self) -> bool:
        return self.client.cluster is not None

    def request(self, method: Callable[..., Any], *arguments: object) -> Any:
        """Calls a method of the client, which by itself would wait for ever."""
        seconds = configured_seconds("distributed.comm.timeouts.connect", "30s")
        try:
            return self.client.sync(method, *arguments, callback_timeout=seconds)
        except Exception as error:  # A client that has lost its scheduler raises many types.
            raise SchedulerError(
                f"the Dask scheduler does not answer ({error!r}). "
                "Check that it is running, and then run the same command again to resume"
            ) from error

    def scheduler_id(self) -> str:
        """Unlike its address, a scheduler's id changes when it is restarted."""
        return str(self.request(lambda: cast(Any, self.client.scheduler).identity())["id"])

    def threads_by_worker(self) -> dict[str, int]:
        return dict(self.request(self.client.nthreads))

    def ask_workers(self, function: Callable[..., Answer], *arguments: object) -> list[Answer]:
        """Calls a function on every worker. A worker that is frozen or fails is left out."""

        def ask(worker: str) -> Any:
            return self.client.sync(
                self.client.run,
                function,
                *arguments,
                workers=[worker],
                callback_timeout=SECONDS_FOR_A_WORKER_TO_ANSWER,
            )[worker]

        with ThreadPoolExecutor(max_workers=32) as pool:
            calls = [pool.submit(ask, worker) for worker in self.threads_by_worker()]
        return [call.result() for call in calls if not call.exception()]


@dataclass(frozen=True)
class Metadata:
    """A subtree of the scheduler's metadata, through which the driver and the workers talk."""

    cluster: Cluster
    path: tuple[str, ...]

    def __truediv__(self, name: str) -> "Metadata":
        return Metadata(self.cluster, (*self.path, name))

    def read(self, default: object) -> Any:
        return self.cluster.request(self.cluster.client.get_metadata, list(self.path), default)

    def write(self, value: object) -> None:
        self.cluster.request(self.cluster.client.set_metadata, list(self.path), value)


@contextmanager
def connect(scheduler: str | None, workers: int | None) -> Iterator[Cluster]:
    """Connects to the scheduler at an address, or else starts a cluster in this process."""
    with ExitStack() as stack:
        # The tap and the target do the work, so a thread is enough to wait for them.
        address = scheduler or stack.enter_context(
            LocalCluster(
                host="127.0.0.1",
                protocol="tcp",
                processes=False,
                n_workers=1,
                # Dask's count respects both CPU affinity and a cgroup's quota.
                threads_per_worker=workers or dask.system.CPU_COUNT,
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                worker_dashboard_address="127.0.0.1:0",
                silence_logs=logging.CRITICAL,
            )
        )
        try:
            client = Client(address)
        except ValueError as error:
            raise BackfillError(
                f"--scheduler must look like tcp://HOST:8786: {error}", 2
            ) from error
        stack.callback(close, client)
        yield Cluster(client)


def close(client: Client) -> None:
    try:
        client.close(timeout=5)
    except TimeoutError:
        logging.getLogger(__name__).warning("the Dask scheduler did not confirm our disconnection")
