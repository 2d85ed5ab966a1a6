"""The folder that --to names, on disk or on S3. In both, a file appears whole or not at all."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from singerlake_export.errors import ExportError
from singerlake_export.tap import JsonObject

# Spark and warehouses pass over a name that starts with an underscore.
OWN_FOLDER = "_singerlake"


class Destination(Protocol):
    """A name is a relative path."""

    work_folder: Path  # It is on disk, and is removed at the end.

    def read(self, name: str) -> bytes | None: ...

    def names_under(self, folder: str) -> list[str]:
        """Returns the last part of each file's name, at any depth."""

    def publish(self, draft: Path, name: str) -> None:
        """Durably stores a file of the work folder, in place of any that has this name."""

    def remove(self, name: str) -> None: ...


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


class Folder:
    def __init__(self, root: Path, work_folder: Path) -> None:
        self.root = root
        self.work_folder = work_folder

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError):
            return (self.root / name).read_bytes()
        return None

    def names_under(self, folder: str) -> list[str]:
        return [path.name for path in (self.root / folder).rglob("*")]

    def publish(self, draft: Path, name: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        sync(draft)
        draft.replace(self.root / name)
        for folder in Path(name).parents:
            sync(self.root / folder)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            (self.root / name).unlink()
            sync((self.root / name).parent)
        with suppress(OSError):  # Only an empty folder can go.
            for folder in Path(name).parents[:-1]:
                (self.root / folder).rmdir()


class Bucket:
    def __init__(self, url: str, settings: JsonObject, work_folder: Path) -> None:
        import pyarrow.fs  # It takes a while, and a folder on disk does not need it.

        if settings.keys() & {"s3_sse", "s3_sse_kms_key_id"}:
            raise ExportError(
                "an export cannot ask S3 for encryption, so s3_sse would not be applied. Take it "
                "out of the config, and set the bucket's default encryption instead",
                2,
            )
        if "s3_profile" in settings:
            os.environ["AWS_PROFILE"] = settings["s3_profile"]
        endpoint = (
            settings.get("s3_endpoint_url")
            or os.environ.get("AWS_ENDPOINT_URL_S3")
            or os.environ.get("AWS_ENDPOINT_URL")
        )
        self.fs = pyarrow.fs
        self.s3 = pyarrow.fs.S3FileSystem(
            endpoint_override=endpoint, region=settings.get("s3_region")
        )
        self.root = url.partition("://")[2].rstrip("/")
        self.work_folder = work_folder

    def read(self, name: str) -> bytes | None:
        with suppress(FileNotFoundError), self.s3.open_input_file(f"{self.root}/{name}") as file:
            return bytes(file.read())
        return None

    def names_under(self, folder: str) -> list[str]:
        files = self.fs.FileSelector(f"{self.root}/{folder}", allow_not_found=True, recursive=True)
        return [file.base_name for file in self.s3.get_file_info(files)]

    def publish(self, draft: Path, name: str) -> None:
        self.fs.copy_files(str(draft), f"{self.root}/{name}", destination_filesystem=self.s3)
        draft.unlink()

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            self.s3.delete_file(f"{self.root}/{name}")


@contextmanager
def open_destination(to: str, settings: JsonObject) -> Iterator[Destination]:
    if to.lower().startswith("s3://"):
        with tempfile.TemporaryDirectory(prefix="singerlake-export-") as work_folder:
            yield Bucket(to, settings, Path(work_folder))
        return
    if "://" in to.removeprefix("file://"):
        raise ExportError(f"--to must be a path or an s3:// URL, but is {to}", 2)

    root = Path(os.path.expanduser(to.removeprefix("file://"))).absolute()  # noqa: PTH111
    if root.is_file():
        raise ExportError(f"--to must be a folder, but {to} is a file", 2)
    own = root / OWN_FOLDER
    own.mkdir(parents=True, exist_ok=True)
    with (own / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ExportError(f"another export to {to} is running. Wait until it ends") from None
        for left_by_a_kill in own.glob("work-*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        # It lies here so that its files can be renamed into place.
        with tempfile.TemporaryDirectory(prefix="work-", dir=own) as work_folder:
            yield Folder(root, Path(work_folder))
