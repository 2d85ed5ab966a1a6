"""Runs the built programs."""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = ROOT / os.environ.get("SINGERLAKE_BUILD", "build/release")
TAP = BUILD / "bin" / "tap-singerlake"
TARGET = BUILD / "bin" / "target-singerlake"
BULK = BUILD / "bin" / "target-postgres-bulk"
SINGERLAKE = BUILD / "bin" / "singerlake"
BACKFILL = [sys.executable, "-m", "singerlake_backfill"]
EXPORT = [sys.executable, "-m", "singerlake_export"]
FROM_CHECKOUT = {"PYTHONPATH": str(ROOT / "python"), "PATH": f"{TAP.parent}:{os.environ['PATH']}"}


def run(*arguments, expect=0, env=None, **options):
    result = subprocess.run(
        [str(argument) for argument in arguments],
        capture_output=True,
        text=True,
        timeout=600,
        env={**os.environ, **(env or {})},
        check=False,
        **options,
    )
    assert result.returncode == expect, result.stdout[-2000:] + result.stderr[-6000:]
    return result


def odd_system(name):
    """The variables that make a program meet one of the systems in preload/odd_system.cpp."""
    return {"LD_PRELOAD": str(BUILD / "bin" / "libodd_system.so"), "ODD_SYSTEM": name}


def tap(*arguments, **options):
    return run(TAP, *arguments, **options)


def target(lake, *arguments, **options):
    return run(TARGET, "--lake", lake, "--tap-id", "tap-test", *arguments, **options)


def singerlake(*arguments, **options):
    return run(SINGERLAKE, *arguments, **options)


def report(*arguments, **options):
    parsed = json.loads(singerlake(*arguments, "--json", **options).stdout)
    assert parsed["version"] == 1
    return parsed


def messages(output, kind=None):
    parsed = [json.loads(line) for line in output.splitlines()]
    return [message for message in parsed if kind in (None, message["type"])]


def ids(output):
    return [message["record"]["id"] for message in messages(output, "RECORD")]
