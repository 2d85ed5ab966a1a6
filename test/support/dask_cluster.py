"""A Dask scheduler and its workers, each a process of its own on 127.0.0.1."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

from minio_server import free_port
from programs import FROM_CHECKOUT

SHORT_LEASE = {"DASK_DISTRIBUTED__SCHEDULER__LOCKS__LEASE_TIMEOUT": "10s"}


@contextmanager
def running(command, env=None, **options):
    environment = os.environ | FROM_CHECKOUT | (env or {})
    with subprocess.Popen([str(part) for part in command], env=environment, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def dask_cluster(workers, **options):
    """Gives the scheduler's address and the workers' processes. The options are for Popen."""
    port = free_port()
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", f"127.0.0.1:{port}", *local, "--no-nanny", "--nthreads", "1"]
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", *local, "--port", port], **options))
        yield (
            f"tcp://127.0.0.1:{port}",
            [stack.enter_context(running(worker, **options)) for _ in range(workers)],
        )


def wait_until(holds):
    deadline = time.monotonic() + 120
    while not (result := holds()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result
