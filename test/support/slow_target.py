"""A target that appends each record's id to the file `ids`, and echoes each STATE at once.

Its first argument is a folder. These files in that folder change what it does:

    hang        After 300 records it creates `stuck-PID` and hangs.
    fail        After 300 records it removes this file and fails.
    on-batch    If the file is empty it ignores BATCH. Otherwise it fails with the file's text.
    one-writer  It fails as SQLite does if another target is loading records.

A target that gets a record while a stuck one is still alive creates the file `overlap`.
"""

import fcntl
import gzip
import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

folder = Path(sys.argv[1])
lock = (folder / "lock").open("w")


def gets_lock(kind):
    with suppress(BlockingIOError):
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
        return True
    return False


def records_in(message):
    if message["type"] == "RECORD":
        yield message["record"]
    elif message["type"] == "BATCH" and (folder / "on-batch").exists():
        if error := (folder / "on-batch").read_text():
            sys.exit(error)
    elif message["type"] == "BATCH":
        for url in message["manifest"]:
            with gzip.open(url.removeprefix("file://")) as rows:
                yield from map(json.loads, rows)


def start_loading():
    if (folder / "one-writer").exists():
        if not gets_lock(fcntl.LOCK_EX):
            (folder / "collided").touch()
            sys.exit("sqlite3.OperationalError: database is locked" + "\n  more of the log" * 20)
        # The first target keeps the lock until another has run into it.
        while not (folder / "collided").exists():
            time.sleep(0.05)
    elif any(folder.glob("stuck-*")) and not gets_lock(fcntl.LOCK_EX):
        (folder / "overlap").touch()
    else:
        fcntl.flock(lock, fcntl.LOCK_UN)


count = 0
with (folder / "ids").open("a", buffering=1) as ids:
    for line in sys.stdin:
        message = json.loads(line)
        for record in records_in(message):
            if count == 0:
                start_loading()
            ids.write(f"{record['id']}\n")
            count += 1
        if message["type"] == "SCHEMA":
            (folder / "schema").write_text(line)
        elif message["type"] == "STATE":
            print(json.dumps(message["value"]), flush=True)
            if count == 300 and (folder / "hang").exists():
                fcntl.flock(lock, fcntl.LOCK_SH)
                (folder / f"stuck-{os.getpid()}").touch()
                time.sleep(300)
            with suppress(FileNotFoundError):
                if count == 300:
                    (folder / "fail").unlink()
                    sys.exit("the database \x1b[2Jhas gone")
