"""Finds and runs our own programs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from singerlake_backfill.errors import BackfillError


def find(program: str) -> str:
    """Looks beside Python too, since a virtual environment need not be activated."""
    beside_python = str(Path(sys.executable).parent)
    path = shutil.which(program) or shutil.which(program, path=beside_python)
    if not path:
        raise BackfillError(f"{program} is not installed on {os.uname().nodename}", 2)
    return path


def output_of(program: str, *arguments: str | Path) -> str:
    """Its log goes to our stderr."""
    result = subprocess.run([find(program), *arguments], stdout=subprocess.PIPE, check=False)
    if result.returncode != 0:
        raise BackfillError(f"{program} failed; see above", 2 if result.returncode == 2 else 1)
    return result.stdout.decode()
