"""A lake of 2,000 records, and the command that backfills it into slow_target.py."""

import json
import sys
from contextlib import suppress

import psutil
from dask_cluster import wait_until
from programs import BACKFILL, FROM_CHECKOUT, ROOT, run


class Setup:
    def __init__(self, lake, folder):
        lake.add_ids("orders", range(2000))
        # A shell would trip over this name.
        self.folder = folder / "a $(b); 'c'"
        self.folder.mkdir()
        self.config = folder / "tap.json"
        self.config.write_text(json.dumps({"lake": str(lake.root), "state_interval": 100}))
        self.work = folder / "work"
        self.target = [sys.executable, ROOT / "test/support/slow_target.py", self.folder]

    def configure(self, **settings):
        self.config.write_text(json.dumps(json.loads(self.config.read_text()) | settings))

    def command(self, *flags):
        own = ["--config", self.config, "--work-dir", self.work, "--workers", "2"]
        return [*BACKFILL, *own, *flags, "--", *self.target]

    def run(self, *flags, expect=0):
        return run(*self.command(*flags), env=FROM_CHECKOUT, expect=expect)

    def loaded(self):
        return sorted(map(int, (self.folder / "ids").read_text().split()))

    def stuck_targets(self, count=2):
        """Waits until `count` targets hang, and lets later ones run."""
        wait_until(lambda: len(list(self.folder.glob("stuck-*"))) == count)
        (self.folder / "hang").unlink()
        return [psutil.Process(int(path.name[6:])) for path in self.folder.glob("stuck-*")]


def have_ended(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                return False
    return True
