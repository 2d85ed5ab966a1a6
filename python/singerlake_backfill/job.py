"""The work folder, which holds everything that a stopped backfill needs to resume.

    lock                   Locked by the process that is using the folder.
    id                     Names the backfill on the scheduler.
    digest                 A hash of the config, the catalog and the target's command.
    backfill-config.json   The tap's config, without mask_secret.
    backfill-catalog.json  The catalog that the user gave, if any.
    backfill-plan.json     The output of `singerlake plan`.
    NAME.state             The last state that the target of a unit echoed.
    NAME.done              Exists once the unit is loaded. The first unit is named "schemas".
    leases.json            Exists while a target may be running on a remote scheduler's workers.
    final.state            The combined state of all units.

Every release must resume a folder that an earlier release left.
"""

import fcntl
import hashlib
import json
import os
import uuid
from collections.abc import Callable
from pathlib import Path

from singerlake_backfill import exact_json
from singerlake_backfill.console import tell
from singerlake_backfill.errors import BackfillError
from singerlake_backfill.exact_json import JsonObject
from singerlake_backfill.programs import output_of


class Job:
    """The load of one config into one target. Only one process at a time can enter it."""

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
            raise BackfillError(
                f"another backfill is using {self.folder}. Wait for it to end, or stop it", 2
            ) from None

        if self.read("digest") != self.digest_with(self.config):
            if self.has_started_loading():
                self.require_that_only_batch_config_was_removed()
                tell(
                    "batch_config was removed, so every unit starts again from its first record. "
                    "In a stream with no key, any rows that are already loaded will repeat"
                )
            self.start_over()
        self.id = self.remember("id", lambda: uuid.uuid4().hex)
        return self

    def __exit__(self, *_: object) -> None:
        self.lock.close()

    def has_started_loading(self) -> bool:
        return self.read("schemas.done") is not None

    def digest_with(self, config: JsonObject) -> str:
        """The folder keeps only a hash, because the target's arguments may hold a password."""
        # Existing folders hold the hash of the numbers as Python's json module spells them.
        plain = json.loads(exact_json.dumps(config))
        given = json.dumps([plain, self.given_catalog, self.target], sort_keys=True)
        return hashlib.sha256(given.encode()).hexdigest()

    def require_that_only_batch_config_was_removed(self) -> None:
        earlier = exact_json.loads(self.read("backfill-config.json") or "{}")
        restored = self.config | {"batch_config": earlier.get("batch_config")}
        if (
            self.config.get("batch_config") is not None
            or earlier.get("batch_config") is None
            or self.read("digest") != self.digest_with(restored)
        ):
            raise BackfillError(
                f"{self.folder} holds a backfill with another config, catalog or target. "
                "Give the same ones again to resume it, or a new --work-dir to start over",
                2,
            )

    def start_over(self) -> None:
        """Forgets all progress.

        The states of a run with batch_config are dropped too, because the target may have
        confirmed rows that it ignored, or that it loaded without applying its stream maps.
        """
        # With these two gone, a run that is killed here is followed by one that starts over too.
        self.remove("schemas.done", "digest")
        for pattern in "unit-*.done", "unit-*.state":
            self.remove(*[path.name for path in self.folder.glob(pattern)])
        self.remove("schemas.state", "backfill-plan.json", "final.state")
        # Only the taps need the secret, and they get their config from the driver.
        stored = {name: value for name, value in self.config.items() if name != "mask_secret"}
        self.write("backfill-config.json", exact_json.dumps(stored))
        self.write("digest", self.digest_with(self.config))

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

    def remove(self, *names: str) -> None:
        for name in names:
            (self.folder / name).unlink(missing_ok=True)

    def remember(self, name: str, make: Callable[[], str]) -> str:
        """Returns the text of a file, which is first written from `make` if it does not exist."""
        text = self.read(name)
        if text is None:
            self.write(name, text := make())
        return text

    def run_singerlake(self, *arguments: str) -> str:
        config = self.folder / "backfill-config.json"
        return output_of("singerlake", *arguments, "--config", config, "--log-level", "warning")

    def plan(self, workers: int) -> JsonObject:
        """Returns the folder's plan. `workers` matters only if the folder has none yet."""
        flags = ["--workers", str(workers)]
        if self.given_catalog:
            self.write("backfill-catalog.json", self.given_catalog)
            flags += ["--catalog", str(self.folder / "backfill-catalog.json")]
        text = self.remember("backfill-plan.json", lambda: self.run_singerlake("plan", *flags))
        return dict(exact_json.loads(text))

    def combined_state(self, names: list[str]) -> str:
        if not names:
            return self.remember("final.state", lambda: '{"bookmarks":{}}\n')
        states = [f"--state={self.folder / name}.state" for name in names]
        return self.remember("final.state", lambda: self.run_singerlake("combine", *states))
