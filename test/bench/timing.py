"""Times two commands in turns, so that the machine's drift falls on both alike."""

import fcntl
import os
import resource
import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    folder: Path | None = None
    input_file: Path = Path(os.devnull)
    output_folder: Path | None = None  # Removed before each run.
    is_noisy: bool = False


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_mebibytes: float


def cpu_seconds_of_children() -> float:
    """This counts microseconds, where `time` rounds down to hundredths of a second."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_into_pipe(command: Command) -> Run:
    """Runs a command into a 1 MiB pipe that `cat` drains."""
    if command.output_folder:
        shutil.rmtree(command.output_folder, ignore_errors=True)
    read_end, write_end = os.pipe()
    fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, 1 << 20)
    report_read, report_write = os.pipe()
    # A child's peak memory starts at its parent's, so a small parent must do the measuring.
    measure = ["/usr/bin/time", "--format=%M", f"--output=/dev/fd/{report_write}"]
    with (
        subprocess.Popen(["cat"], stdin=read_end, stdout=subprocess.DEVNULL),
        command.input_file.open("rb") as input_file,
    ):
        os.close(read_end)
        start, cpu_at_start = time.perf_counter(), cpu_seconds_of_children()
        try:
            subprocess.run(
                measure + command.arguments,
                cwd=command.folder,
                stdin=input_file,
                stdout=write_end,
                stderr=subprocess.DEVNULL if command.is_noisy else None,
                pass_fds=[report_write],
                check=True,
            )
            cpu_seconds = cpu_seconds_of_children() - cpu_at_start  # `cat` has not ended yet.
        finally:
            os.close(write_end)
            os.close(report_write)
    seconds = time.perf_counter() - start
    with os.fdopen(report_read) as report:
        return Run(seconds, cpu_seconds, int(report.read()) / 1024)


def merging_share(command: Command, rounds: int) -> float:
    """The main thread's part of the CPU time. Linux keeps that until the process is reaped."""
    shares = []
    for _ in range(rounds):
        with (
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as drain,
            subprocess.Popen(command.arguments, stdout=drain.stdin) as process,
        ):
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            main_thread = int(Path(f"/proc/{process.pid}/schedstat").read_text().split()[0]) / 1e9
            usage = os.wait4(process.pid, 0)[2]
        shares.append(main_thread / (usage.ru_utime + usage.ru_stime))
    return statistics.median(shares)


@dataclass(frozen=True)
class Comparison:
    ours: list[Run]
    theirs: list[Run]

    @property
    def speed_ups(self) -> list[float]:
        return [b.seconds / a.seconds for a, b in zip(self.ours, self.theirs, strict=True)]

    def cells(self) -> list[str]:
        ratios = self.speed_ups
        return [
            f"{statistics.median(ratios):.2f}x",
            f"{min(ratios):.2f} to {max(ratios):.2f}",
            f"{statistics.median(run.seconds for run in self.ours):.2f} s",
            f"{statistics.median(run.cpu_seconds for run in self.ours):.2f} s",
            f"{max(run.peak_mebibytes for run in self.ours):.0f} MiB",
        ]


COLUMNS = ["Speed-up", "Range", "Our time", "Our CPU time", "Our peak memory"]


def compare(ours: Command, theirs: Command, rounds: int, seconds: float = 0) -> Comparison:
    """Times `rounds` pairs, and then more until `seconds` have passed."""
    for command in ours, theirs:
        run_into_pipe(command)  # This warms the page cache.
    timed: list[tuple[Run, Run]] = []
    end = time.monotonic() + seconds
    while len(timed) < rounds or time.monotonic() < end:
        timed.append((run_into_pipe(ours), run_into_pipe(theirs)))
    return Comparison([pair[0] for pair in timed], [pair[1] for pair in timed])
