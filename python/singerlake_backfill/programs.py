"""Finds the tap, the target and `singerlake`, and runs the last of these."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from singerlake_backfill.errors import BackfillError


def locate(program: str) -> str | None:
    """Looks on PATH and then beside Python, since a virtual environment may not be activated."""
    return shutil.which(program) or shutil.which(program, path=Path(sys.executable).parent)


def find(program: str) -> str:
    if path := locate(program):
        return path
    raise BackfillError(
        f"{program} is not installed on {os.uname().nodename}. Install it, or put it on PATH", 2
    )


def output_of(program: str, *arguments: str | Path) -> str:
    """Returns the program's stdout. Its log goes to our stderr, and a stop signal kills it."""
    result = subprocess.run([find(program), *arguments], stdout=subprocess.PIPE, check=False)
    if result.returncode != 0:
        raise BackfillError(
            f"{program} failed; its message is above", 2 if result.returncode == 2 else 1
        )
    return result.stdout.decode()
