"""A target that appends each record's id to a file, and echoes each STATE at once.

After 300 records it makes the file `stuck` in its folder and hangs, if `hang` is there; or fails
if `fail` is there, which it first removes.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

folder = Path(sys.argv[1])
count = 0
with (folder / "ids").open("a", buffering=1) as ids:
    for message in map(json.loads, sys.stdin):
        if message["type"] == "RECORD":
            ids.write(f"{message['record']['id']}\n")
            count += 1
        elif message["type"] == "STATE":
            print(json.dumps(message["value"]), flush=True)
            if count == 300 and (folder / "hang").exists():
                (folder / f"stuck-{os.getpid()}").touch()
                time.sleep(120)
            with suppress(FileNotFoundError):
                if count == 300:
                    (folder / "fail").unlink()
                    sys.exit("the database \x1b[2Jhas gone")
