"""Runs the tap, which does all the work on rows, and reads its messages."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from singerlake_backfill.programs import locate

from singerlake_export.errors import ExportError

JsonObject = dict[str, Any]

ROWS_IN_A_BATCH = 50_000


@dataclass(frozen=True)
class Tap:
    flags: list[str]
    folder: Path  # It receives the tap's inputs and batch files.
    is_snapshot: bool

    def discover(self) -> Path:
        """Returns a catalog of the whole lake.

        A later run reads only the new chunks. With this catalog it still gets the same columns.
        """
        path = self.folder / "catalog.json"
        with path.open("wb") as file:
            check_exit(subprocess.run(self.command("--discover"), stdout=file).returncode)
        return path

    @contextmanager
    def replay(self, catalog: Path, state: JsonObject) -> Iterator[Iterator[JsonObject]]:
        """Gives the messages. They end with an error if the tap fails."""
        (self.folder / "state.json").write_text(json.dumps(state))
        command = self.command(f"--catalog={catalog}", f"--state={self.folder / 'state.json'}")

        def messages() -> Iterator[JsonObject]:
            # The tap writes UTF-8, and a line that a kill has cut short has no newline.
            yield from (json.loads(line) for line in process.stdout or [] if line.endswith(b"\n"))
            check_exit(process.wait())

        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                yield messages()
            finally:
                process.kill()

    def command(self, *flags: str) -> list[str]:
        program = locate("tap-singerlake")
        if not program:
            raise ExportError("tap-singerlake is not installed. Install it, or put it on PATH", 2)
        # The user's config may be meant for another consumer, so these replace its values.
        settings = {
            "batch_config": {
                "batch_size": ROWS_IN_A_BATCH,
                "encoding": {"format": "arrow"},
                "storage": {"root": str(self.folder)},
            },
            "unscaled_numbers": "double",
            "schema_mode": "merged",
            "late_chunks": "append_or_fail",
            "latest_only": self.is_snapshot,
            "drop_deleted": self.is_snapshot,
            "follow": False,
            "limit": None,
            "shard": None,
        }
        if not self.is_snapshot:
            settings["activate_version"] = "never"
        (self.folder / "settings.json").write_text(json.dumps(settings))
        return [program, *self.flags, f"--config={self.folder / 'settings.json'}", *flags]


def check_exit(code: int) -> None:
    if code < 0:
        raise ExportError(f"signal {-code} has killed the tap. Run the same command again")
    if code != 0:
        raise ExportError("the tap has failed, and its message is above", 2 if code == 2 else 1)


def refuse_full_tables(catalog: Path) -> None:
    """The tap sends such a stream from its start in every run. It has already checked the file."""
    for entry in json.loads(catalog.read_bytes())["streams"]:
        methods = [entry.get("replication_method")] + [
            each.get("metadata", {}).get("replication-method")
            for each in entry.get("metadata") or []
        ]
        if "FULL_TABLE" in (str(method).upper() for method in methods):
            raise ExportError(
                f"{catalog} marks stream '{entry.get('tap_stream_id')}' as FULL_TABLE, so each run "
                "would add all its records again. Mark it as INCREMENTAL, or use --snapshot",
                2,
            )


def refuse_earlier_start(before: JsonObject, after: JsonObject) -> None:
    """The tap replays a stream from the new start_date if that has moved back."""
    for stream, bookmark in before.get("bookmarks", {}).items():
        old, new = bookmark["start_date"], after["bookmarks"].get(stream, {}).get("start_date")
        if old and (not new or datetime.fromisoformat(new) < datetime.fromisoformat(old)):
            raise ExportError(
                f"stream '{stream}' was exported from {old}, and an earlier start_date would add "
                "its records again. Keep that start_date, or export to a new folder",
                2,
            )
