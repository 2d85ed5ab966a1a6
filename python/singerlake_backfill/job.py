"""The work folder: all that a backfill needs to go on after a stop."""

import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from singerlake_backfill.errors import BackfillError
from singerlake_backfill.programs import output_of

JsonObject = dict[str, Any]


def read_json_text(path: Path) -> str:
    """The text of a file that holds one JSON object, in any of JSON's encodings."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        value = json.loads(text)
    except (OSError, ValueError) as error:
        raise BackfillError(f"cannot read {path}: {error}", 2) from error
    if not isinstance(value, dict):
        raise BackfillError(f"{path} must hold one JSON object", 2)
    return text


class Job:
    """One config, loaded into one target. Only one process at a time may hold it."""

    def __init__(self, folder: Path, config: JsonObject, catalog: str | None, target: list[str]):
        self.folder = folder
        self.config = config
        self.target = target
        self.given_catalog = catalog

    def __enter__(self) -> "Job":
        self.folder.mkdir(parents=True, exist_ok=True)
        self.lock = (self.folder / "lock").open("w")
        try:
            fcntl.flock(self.lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BackfillError(f"another backfill is using {self.folder}", 2) from None

        # As a digest, since the target's arguments may hold a password.
        given = json.dumps([self.config, self.given_catalog, self.target], sort_keys=True)
        digest = hashlib.sha256(given.encode()).hexdigest()
        if self.read("schemas.done") is None and self.read("digest") != digest:
            self.start_afresh(digest)
        if self.read("digest") != digest:
            raise BackfillError(
                f"{self.folder} holds a backfill with another config, catalog or target. "
                "Give the same again to go on, or a new --work-dir to start over",
                2,
            )
        self.id = self.remember("id", lambda: uuid.uuid4().hex)
        return self

    def __exit__(self, *_: object) -> None:
        self.lock.close()

    def start_afresh(self, digest: str) -> None:
        """No row was loaded yet, so a mistake in the command may still be mended."""
        for name in "backfill-plan.json", "final.state":
            (self.folder / name).unlink(missing_ok=True)
        self.write("backfill-config.json", json.dumps(self.config))
        self.write("digest", digest)

    def read(self, name: str) -> str | None:
        path = self.folder / name
        return path.read_bytes().decode() if path.exists() else None

    def write(self, name: str, text: str) -> None:
        draft = self.folder / f".{name}"
        with draft.open("wb") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
        draft.replace(self.folder / name)

    def remember(self, name: str, make: Callable[[], str]) -> str:
        text = self.read(name)
        if text is None:
            self.write(name, text := make())
        return text

    def ask(self, *arguments: str) -> str:
        config = self.folder / "backfill-config.json"
        return output_of("singerlake", *arguments, "--config", config, "--log-level", "warning")

    def plan(self, workers: int) -> JsonObject:
        flags = ["--workers", str(workers)]
        if self.given_catalog:
            self.write("backfill-catalog.json", self.given_catalog)
            flags += ["--catalog", str(self.folder / "backfill-catalog.json")]
        return dict(
            json.loads(self.remember("backfill-plan.json", lambda: self.ask("plan", *flags)))
        )

    def combined_state(self, names: list[str]) -> str:
        if not names:
            return self.remember("final.state", lambda: '{"bookmarks":{}}\n')
        states = [f"--state={self.folder / name}.state" for name in names]
        return self.remember("final.state", lambda: self.ask("combine", *states))
