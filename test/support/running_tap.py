"""A tap that follows a lake, and whose output a test reads as it comes."""

import json
import queue
import subprocess
import tempfile
import threading
from pathlib import Path

from programs import TAP


class RunningTap(subprocess.Popen):
    def __init__(self, lake, *flags, env=None):
        self.log_file = tempfile.NamedTemporaryFile()  # noqa: SIM115
        command = [TAP, "--lake", lake, "--follow", "--poll-interval", "0.02", *map(str, flags)]
        super().__init__(command, stdout=subprocess.PIPE, stderr=self.log_file, env=env)
        self.lines = queue.Queue()
        self.reader = threading.Thread(target=lambda: [*map(self.lines.put, self.stdout)])
        self.reader.start()

    def __exit__(self, *details):
        self.kill()
        self.reader.join()
        super().__exit__(*details)
        self.log_file.close()

    @property
    def log(self):
        return Path(self.log_file.name).read_text()

    @property
    def warnings(self):
        return [line for line in self.log.splitlines() if "WARNING" in line]

    def next_pass(self):
        """Returns the messages up to the next STATE, and keeps that state."""
        sent = []
        while (message := json.loads(self.lines.get(timeout=30)))["type"] != "STATE":
            sent.append(message)
        self.state = message["value"]
        return sent

    def next_outline(self):
        """Like next_pass(), but it skips a lone STATE, and gives each record as its id."""
        while not (sent := self.next_pass()):
            pass
        return [m["record"]["id"] if m["type"] == "RECORD" else m["type"] for m in sent]
