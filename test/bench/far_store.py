"""A MinIO that answers each request 30 ms late, as a store across a network does."""

import asyncio
import multiprocessing
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from lakes import Lake, Shape, digest_of
from minio_server import Minio, running_minio
from timing import COLUMNS, Command, Comparison, Run, compare, run_into_pipe
from workbench import Bench, print_heading, print_row, records_from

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


def print_s3(bench: Bench) -> None:
    print_heading("Lake on S3", "Against", *COLUMNS)
    with far_store() as store:

        def replay_from_store(lake: Lake) -> Command:
            variables = [f"{name}={value}" for name, value in store.far.environment.items()]
            replay = bench.replay(lake, "--lake", store.upload(lake))
            command = Command(["env", "no_proxy=*", *variables, *replay.arguments])
            if digest_of(records_from(command)) != lake.digest_file.read_text():
                sys.exit(f"the replay of {lake.root} from S3 is wrong")
            return command

        small = replay_from_store(Shape("bz2", 2000).make(bench.folder, 20))
        runs = [run_into_pipe(small) for _ in range(bench.rounds)]
        in_turn = Comparison(runs, [Run(2000 * DELAY, 0, 0)] * len(runs))
        print_row("bzip2, 2,000 chunks of 10 KB", "2,000 times 30 ms", *in_turn.cells())

        large = bench.lake(Shape("bz2", 20))
        from_disk = compare(replay_from_store(large), bench.checked_replay(large), bench.rounds)
        print_row("bzip2, 20 chunks in sequence", "the same from disk", *from_disk.cells())
