"""A MinIO server of our own, on 127.0.0.1, with one bucket: lake."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

MINIO = Path(__file__).parents[2] / "build/minio/bin/minio"


@dataclass(frozen=True)
class Minio:
    port: int
    secret: str

    @property
    def environment(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "tests",
            "AWS_SECRET_ACCESS_KEY": self.secret,
            "AWS_REGION": "us-east-1",
            "AWS_SESSION_TOKEN": "",
        }

    def is_ready(self) -> bool:
        with suppress(OSError):
            connection = HTTPConnection("127.0.0.1", self.port, timeout=5)
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == 200
        return False


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running_minio() -> Iterator[Minio]:
    minio = Minio(free_port(), secrets.token_hex(16))
    environment = {
        "PATH": os.environ["PATH"],
        "MINIO_ROOT_USER": "tests",
        "MINIO_ROOT_PASSWORD": minio.secret,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }
    with tempfile.TemporaryDirectory(prefix="singerlake-minio-") as folder:
        Path(folder, "data/lake").mkdir(parents=True)
        command = [str(MINIO), "server", "--quiet", "--address", f"127.0.0.1:{minio.port}", "data"]
        with subprocess.Popen(command, cwd=folder, env={**environment, "HOME": folder}) as server:
            try:
                deadline = time.monotonic() + 60
                while not minio.is_ready():
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError("MinIO did not start")
                    time.sleep(0.1)
                yield minio
            finally:
                server.kill()
