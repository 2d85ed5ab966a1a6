"""Kills a maintenance command before each of its changes, on a disk or in a bucket."""

import itertools
import json
import os
import signal
import subprocess

from lake_files import at, schema
from programs import SINGERLAKE, messages, odd_system, report, singerlake, tap, target

COMMANDS = [
    ["compact"],
    ["expire", "--before", at(4).isoformat()],
    ["erase", "--where", '{"orders": {"owner": 0}}'],
]


def write_lake(lake, env):
    lines = [schema("orders", {"id": "integer", "owner": "integer"})] + [
        {
            "type": "RECORD",
            "stream": "orders",
            "record": {"id": n % 3, "owner": n},
            "time_extracted": at(n).isoformat(),
        }
        for n in range(6)
    ]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    target(lake, "--max-chunk-records", "2", input=text, env=env)


def check_kills(command, root, env):
    def records(lake):
        return messages(tap("--lake", lake, env=env).stdout, "RECORD")

    def finish(lake):
        singerlake(*command, "--lake", lake, "--apply", env=env)
        found = report("verify", "--lake", lake, env=env)
        assert found["faults"] + found["warnings"] == []
        return records(lake), found["chunks"]

    write_lake(f"{root}/whole", env)
    before = records(f"{root}/whole")
    after, chunks = finish(f"{root}/whole")
    assert len(after) < len(before) or chunks == 1

    for change in itertools.count(1):
        lake = f"{root}/{change}"
        write_lake(lake, env)
        victim = subprocess.run(
            [SINGERLAKE, *command, "--lake", lake, "--apply"],
            env=os.environ | env | odd_system("") | {"KILL_AT": str(change)},
            capture_output=True,
            check=False,
        )
        if victim.returncode == 0:
            break
        assert victim.returncode == -signal.SIGKILL, victim.stderr
        assert records(lake) in (before, after)
        assert finish(lake) == (after, chunks)
    assert change > 8
