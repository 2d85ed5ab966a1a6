"""One `tap | target`, with no shell, that cannot outlive the process that started it."""

import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from singerlake_backfill.errors import BackfillError
from singerlake_backfill.programs import find

# It leads the group of tap and target, and waits for its stdin to close, as it does even when we
# are killed. A target that ran on could write old rows over those of the retry.
WATCHDOG = """
import os, shutil, signal, sys
sys.stdin.read()
group = os.getpgrp()
if os.fork():
    signal.pause()
os.setsid()
os.killpg(group, signal.SIGKILL)
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


class Pipeline:
    """Its inputs, logs and batch files are in one temporary folder, which goes with it."""

    def __init__(
        self, config: dict[str, Any], files: dict[str, str], flags: list[str], target: list[str]
    ):
        self.config = config
        self.files = files
        self.flags = flags
        self.target_command = target

    def __enter__(self) -> "Pipeline":
        with ExitStack() as stack:
            self.folder = Path(tempfile.mkdtemp(prefix="singerlake-", dir=self.scratch_folder()))
            command = [sys.executable, "-I", "-S", "-c", WATCHDOG, str(self.folder)]
            watchdog = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0
            )
            stack.callback(self.end, watchdog)
            self.processes: list[subprocess.Popen[bytes]] = []

            with (
                (self.folder / "tap.log").open("wb") as tap_log,
                (self.folder / "target.log").open("wb") as target_log,
                (self.folder / "states").open("wb") as states,
            ):
                tap = self.start(
                    self.tap_command(), watchdog.pid, subprocess.DEVNULL, subprocess.PIPE, tap_log
                )
                assert tap.stdout
                with tap.stdout:
                    self.start(
                        [find(self.target_command[0]), *self.target_command[1:]],
                        watchdog.pid,
                        tap.stdout,
                        states,
                        target_log,
                    )
            self.cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self.cleanup.close()

    def end(self, watchdog: "subprocess.Popen[bytes]") -> None:
        watchdog.communicate()  # Its stdout closes only once the folder is gone.
        for process in self.processes:
            process.wait()

    def start(
        self, command: list[str], group: int, stdin: Any, stdout: Any, stderr: Any
    ) -> "subprocess.Popen[bytes]":
        self.processes.append(
            subprocess.Popen(
                command, stdin=stdin, stdout=stdout, stderr=stderr, process_group=group
            )
        )
        return self.processes[-1]

    def scratch_folder(self) -> Path | None:
        storage = (self.config.get("batch_config") or {}).get("storage") or {}
        root = storage.get("root") or self.config.get("temp_dir")
        if not root:
            return None
        folder = Path(root.removeprefix("file://")).expanduser().absolute()
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def tap_command(self) -> list[str]:
        config: dict[str, Any] = self.config | {"log_format": "text"}
        if (batches := config.get("batch_config")) is not None:
            storage = {**(batches.get("storage") or {}), "root": str(self.folder)}
            config["batch_config"] = {**batches, "storage": storage}
        command = [find("tap-singerlake"), *self.flags]
        for flag, text in {"config": json.dumps(config), **self.files}.items():
            (self.folder / flag).write_bytes(text.encode())
            command += [f"--{flag}", str(self.folder / flag)]
        return command

    def wait(self, seconds: float) -> bool:
        """Whether both have ended."""
        try:
            for process in reversed(self.processes):
                process.wait(seconds)
        except subprocess.TimeoutExpired:
            return False
        return True

    def terminate(self) -> None:
        for process in self.processes:
            process.terminate()

    def last_state(self) -> str | None:
        """The last whole line of the target's that is one of our states."""
        *lines, _unfinished = (self.folder / "states").read_text(errors="replace").split("\n")
        return next((line for line in reversed(lines) if is_state(line)), None)

    def log_of(self, program: str) -> list[str]:
        return (self.folder / f"{program}.log").read_text(errors="replace").splitlines()

    def warnings(self) -> list[str]:
        """The tap's first ones, and its last, which sum up."""
        lines = [line for line in self.log_of("tap") if " WARNING " in line]
        return lines if len(lines) <= 30 else [*lines[:20], "...", *lines[-10:]]

    def failure(self) -> BackfillError | None:
        """Of the one that failed first: a target that fails takes the tap with it."""
        for name, process in zip(["target", "tap"], reversed(self.processes), strict=True):
            if process.returncode != 0:
                log = "".join(f"\n    {line}" for line in self.log_of(name)[-12:])
                code = 2 if (name, process.returncode) == ("tap", 2) else 1
                return BackfillError(f"the {name} ended with {process.returncode}:{log}", code)
        return None


def is_state(line: str) -> bool:
    try:
        value = json.loads(line)
    except ValueError:
        return False
    return isinstance(value, dict) and "bookmarks" in value
