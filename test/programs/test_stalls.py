"""No stalled stdout, stderr or terminal keeps a signalled program alive."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import termios
import time
from pathlib import Path

import pytest
from dask_cluster import running, wait_until
from programs import SINGERLAKE, TAP, TARGET, ids, tap


@pytest.fixture
def full_pipe():
    """The writing end of a pipe that is full, and that nobody reads."""
    reading, writing = os.pipe()
    subprocess.run([TAP, "--version"], stdout=writing, check=True)  # It enlarges the pipe.
    os.set_blocking(writing, False)
    with contextlib.suppress(BlockingIOError):
        while os.write(writing, b"\n" * 4096):
            pass
    os.set_blocking(writing, True)
    yield writing
    os.close(reading)
    os.close(writing)


def watches_signals(process):
    def is_signalfd(path):
        with contextlib.suppress(OSError):
            return "signalfd" in str(path.readlink())

    return any(map(is_signalfd, Path(f"/proc/{process.pid}/fd").iterdir()))


def terminate(process, times=1):
    wait_until(lambda: watches_signals(process))
    for _ in range(times):
        time.sleep(0.5)
        process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 143


def test_one_signal_ends_programs_whose_stdout_and_stderr_have_both_stalled(lake, full_pipe):
    lake.add_ids("s", [1])
    commands = [[TAP], [SINGERLAKE, "ls"], [TARGET, "--tap-id", "t"]]
    stalled = {"stdin": subprocess.PIPE, "stdout": full_pipe, "stderr": full_pipe}
    with contextlib.ExitStack() as stack:
        processes = [
            stack.enter_context(running([*command, "--lake", lake.root], **stalled))
            for command in [*commands, [TAP]]
        ]
        processes[2].stdin.write(b'{"type":"STATE","value":{"n":1}}\n')
        processes[2].stdin.flush()
        terminate(processes.pop(), times=2)
        for process in processes:
            wait_until(lambda process=process: watches_signals(process))
            process.send_signal(signal.SIGTERM)
        assert [process.wait(60) for process in processes] == [143] * 3


def test_a_stalled_stderr_does_not_cost_the_last_state(lake, full_pipe, tmp_path):
    chunk = lake.add_ids("s", [1])
    chunk.with_name("stray.jsonl").touch()  # The warning comes before any record.
    with (
        (tmp_path / "out").open("w") as output,
        running([TAP, "--lake", lake.root], stdout=output, stderr=full_pipe) as process,
    ):
        terminate(process)
    assert json.loads((tmp_path / "out").read_text())["type"] == "STATE"


def test_the_target_publishes_what_it_holds_although_stderr_has_stalled(lake, full_pipe, tmp_path):
    lake.add_ids("s", [1])
    command = [TARGET, "--lake", tmp_path / "copy", "--tap-id", "t"]
    with running(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=full_pipe) as copy:
        copy.stdin.write(b'{"type":"STATE","value":1}\n' + tap("--lake", lake.root).stdout.encode())
        copy.stdin.flush()
        assert copy.stdout.readline() == b"1\n"
        terminate(copy)
    assert ids(tap("--lake", tmp_path / "copy").stdout) == [1]


def test_a_terminal_that_is_paused_keeps_no_program_alive(lake):
    lake.add_ids("s", [1])
    screen, terminal = pty.openpty()
    termios.tcflow(terminal, termios.TCOOFF)  # As Ctrl-S does.
    command = [TARGET, "--lake", lake.root, "--tap-id", "t"]
    with running(command, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        terminate(process)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("flag", ["--config", "--state", "--catalog"])
def test_a_signal_ends_the_wait_for_a_file_that_nobody_writes(lake, tmp_path, flag):
    lake.add_ids("s", [1])
    os.mkfifo(tmp_path / "pipe")
    with running([TAP, "--lake", lake.root, flag, tmp_path / "pipe"]) as process:
        terminate(process)
