"""Runs one `tap | target` without a shell. Neither can outlive its worker or its lease."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from singerlake_backfill import exact_json, watchdog
from singerlake_backfill.batch_watch import BatchWatch
from singerlake_backfill.exact_json import JsonObject
from singerlake_backfill.failures import (
    REMOVE_BATCH_CONFIG,
    Failure,
    tap_failure,
    target_failure,
)
from singerlake_backfill.lease import LeaseLostError
from singerlake_backfill.logs import EchoedStates, TapWarnings, last_lines
from singerlake_backfill.programs import find

SECONDS_TO_DIE = 10

UNREAD_BATCHES = (
    "WARNING the target read no batch file, so it probably ignores BATCH and loaded no row. "
    f"Its state is not kept. {REMOVE_BATCH_CONFIG}"
)


class Pipeline:
    """Keeps its inputs, logs and batch files in a temporary folder, which it removes at the end."""

    def __init__(
        self,
        config: JsonObject,
        files: dict[str, str],
        flags: list[str],
        target: list[str],
        expires_at: float,
    ):
        """`files` maps a flag of the tap, such as "state", to the text of the file it names."""
        self.config = config
        self.files = files
        self.flags = flags
        self.target_command = target
        self.expires_at = expires_at
        self.sends_batch = config.get("batch_config") is not None and "--test=schema" not in flags
        self.processes: list[subprocess.Popen[bytes]] = []
        self.batch_watch: BatchWatch | None = None
        self.own_warnings: list[str] = []

    def __enter__(self) -> "Pipeline":
        with ExitStack() as stack:
            self.folder = Path(tempfile.mkdtemp(prefix="singerlake-", dir=self.scratch_folder()))
            stack.callback(shutil.rmtree, self.folder, ignore_errors=True)
            self.start_watchdog(stack)
            if self.sends_batch:
                self.watch_batch_files(stack)
            self.start_tap_and_target()
            self.states = EchoedStates(self.folder / "states")
            self.tap_warnings = TapWarnings(self.folder / "tap.log")
            self.cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def scratch_folder(self) -> Path | None:
        storage = (self.config.get("batch_config") or {}).get("storage") or {}
        root = storage.get("root") or self.config.get("temp_dir")
        if not root:
            return None
        folder = Path(root.removeprefix("file://")).expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def start_watchdog(self, stack: ExitStack) -> None:
        reader, self.to_watchdog = os.pipe()
        stack.callback(os.close, self.to_watchdog)
        os.set_blocking(self.to_watchdog, False)
        script = [watchdog.__file__, str(self.folder), repr(self.expires_at)]
        with os.fdopen(reader, "rb") as stdin:
            self.watchdog = subprocess.Popen(
                [sys.executable, "-I", "-S", *script],
                stdin=stdin,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,
            )
        stack.callback(self.kill)

    def watch_batch_files(self, stack: ExitStack) -> None:
        (self.folder / "batches").mkdir()
        try:
            self.batch_watch = BatchWatch(self.folder / "batches")
        except OSError as error:
            self.own_warnings.append(
                f"WARNING cannot check that the target reads the batch files (inotify: {error}). "
                "Count the rows that it loaded"
            )
        else:
            stack.callback(self.batch_watch.close)

    def start_tap_and_target(self) -> None:
        tap_command = self.tap_command()
        target_command = [find(self.target_command[0]), *self.target_command[1:]]
        with (
            (self.folder / "tap.log").open("wb") as tap_log,
            (self.folder / "target.log").open("wb") as target_log,
            (self.folder / "states").open("wb") as states,
        ):
            self.target = self.start(target_command, subprocess.PIPE, states, target_log)
            assert self.target.stdin
            with self.target.stdin as messages:
                # If we were frozen until now, the watchdog has acted already and missed the target.
                self.extend_lease(self.expires_at)
                self.tap = self.start(tap_command, subprocess.DEVNULL, messages, tap_log)

    def start(
        self, command: list[str], stdin: int, stdout: IO[bytes], stderr: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        self.processes.append(
            subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, process_group=self.watchdog.pid
            )
        )
        return self.processes[-1]

    def tap_command(self) -> list[str]:
        config: JsonObject = self.config | {"log_format": "text"}
        if (batches := config.get("batch_config")) is not None:
            storage = {**(batches.get("storage") or {}), "root": str(self.folder / "batches")}
            config["batch_config"] = {**batches, "storage": storage}
        command = [find("tap-singerlake"), *self.flags]
        for flag, text in {"config": exact_json.dumps(config), **self.files}.items():
            (self.folder / flag).write_bytes(text.encode())
            command += [f"--{flag}", str(self.folder / flag)]
        return command

    def extend_lease(self, expires_at: float) -> None:
        """Raises LeaseLostError if the watchdog may have acted before it got the new time."""
        target = self.target.pid if self.target.returncode is None else 0
        try:
            os.write(self.to_watchdog, f"{expires_at!r} {target}\n".encode())
        except OSError as error:  # Without a working watchdog, the target must not go on.
            raise LeaseLostError from error
        if watchdog.now() >= self.expires_at:
            raise LeaseLostError
        self.expires_at = expires_at

    def wait(self, seconds: float) -> bool:
        """Returns whether both the tap and the target have ended."""
        try:
            for process in self.processes:
                process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def terminate(self) -> None:
        for process in self.tap, self.target:
            process.terminate()

    def kill(self) -> None:
        # The watchdog has not been reaped yet, so no other group can have its number.
        os.killpg(self.watchdog.pid, signal.SIGKILL)
        for process in *self.processes, self.watchdog:
            if process.returncode is None:
                watchdog.kill_own_group_of(process.pid)
            with suppress(subprocess.TimeoutExpired):  # It may be stuck on a dead network mount.
                process.wait(SECONDS_TO_DIE)

    def has_unread_batches(self) -> bool:
        return self.batch_watch is not None and self.batch_watch.are_all_unread()

    def last_state(self) -> str | None:
        """Returns the last state that the target echoed, if it can have loaded the rows before."""
        state = self.states.last()
        return None if self.has_unread_batches() else state

    def warnings(self) -> list[str]:
        # This is no failure, since a target may move the files, or have another machine read them.
        unread = self.target.returncode == 0 and self.has_unread_batches()
        return self.own_warnings + self.tap_warnings.read() + [UNREAD_BATCHES] * unread

    def failure(self) -> Failure | None:
        """Blames the target if both failed, since a target that fails closes the tap's stdout."""
        if self.target.returncode != 0:
            log = last_lines(self.folder / "target.log")
            has_state = bool(self.files["state"] or self.last_state())
            return target_failure(self.target.returncode, log, self.sends_batch, has_state)
        if self.tap.returncode != 0:
            return tap_failure(self.tap.returncode, last_lines(self.folder / "tap.log"))
        return None
