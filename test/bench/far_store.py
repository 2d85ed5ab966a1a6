"""A MinIO that answers each request 30 ms late, as a store across a network does."""

import asyncio
import multiprocessing
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from lakes import Lake
from minio_server import Minio, running_minio

DELAY = 0.030


async def pass_on(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay: float) -> None:
    with suppress(ConnectionError):
        while data := await source.read(1 << 20):
            await asyncio.sleep(delay)
            sink.write(data)
            await sink.drain()
    sink.close()


def serve_late(listener: socket.socket, port: int) -> None:
    async def connect(request: asyncio.StreamReader, reply: asyncio.StreamWriter) -> None:
        from_store, to_store = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(pass_on(request, to_store, DELAY), pass_on(from_store, reply, 0))

    async def serve() -> None:
        await (await asyncio.start_server(connect, sock=listener)).serve_forever()

    asyncio.run(serve())


@dataclass(frozen=True)
class FarStore:
    near: Minio
    far: Minio

    def upload(self, lake: Lake) -> str:
        """Gives the URL of the copy."""
        folder = f"lake/{lake.root.name}/{lake.stream_folder.relative_to(lake.root)}"
        curl = ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*"]
        curl += ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"tests:{self.near.secret}"]
        curl += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]
        for name in lake.chunk_names():
            curl += ["--upload-file", name, f"http://127.0.0.1:{self.near.port}/{folder}/{name}"]
        subprocess.run(curl, cwd=lake.stream_folder, check=True)
        return f"s3://lake/{lake.root.name}/"


@contextmanager
def far_store() -> Iterator[FarStore]:
    # asyncio turns Nagle's algorithm off only where the protocol is named.
    with running_minio() as minio, socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.listen(128)
        proxy = multiprocessing.Process(target=serve_late, args=(listener, minio.port))
        proxy.start()
        try:
            yield FarStore(minio, replace(minio, port=listener.getsockname()[1]))
        finally:
            proxy.kill()
