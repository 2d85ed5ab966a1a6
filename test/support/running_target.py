"""A target whose stdin stays open."""

import json
import select
import subprocess
import time


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


class RunningTarget(subprocess.Popen):
    def __init__(self, command):
        pipe = subprocess.PIPE
        super().__init__(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)

    def __exit__(self, *details):
        self.kill()
        super().__exit__(*details)

    def send(self, text):
        self.stdin.write(text.encode())

    def next_state(self):
        assert select.select([self.stdout], [], [], 30)[0], "no state was echoed"
        return json.loads(self.stdout.readline())

    def finish(self, text=""):
        """Returns the exit code, the rest of stdout, and the log."""
        output, log = self.communicate(text.encode(), timeout=60)
        return self.returncode, output.decode(), log.decode()
