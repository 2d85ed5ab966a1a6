"""Writes lakes without our own code, so that tests of the tap do not depend on it."""

import gzip
import json
from datetime import UTC, datetime, timedelta

START = datetime(2024, 3, 1, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


def schema(stream, properties, keys=("id",)):
    """A property is a JSON Schema, or just the name of its type."""
    full = {name: {"type": p} if isinstance(p, str) else p for name, p in properties.items()}
    return {
        "type": "SCHEMA",
        "stream": stream,
        "schema": {"type": "object", "properties": full},
        "key_properties": list(keys),
    }


class LakeFolder:
    def __init__(self, root, tap_id="tap-test"):
        self.root = root
        self.tap_id = tap_id

    def add(self, header, timed_rows, sequence=None):
        """Writes one chunk of (second, row) pairs under a SCHEMA message."""
        stream = header["stream"]
        times = [at(second) for second, _ in timed_rows]
        messages = [header] + [
            {"type": "RECORD", "stream": stream, "record": row, "time_extracted": time.isoformat()}
            for time, (_, row) in zip(times, timed_rows, strict=True)
        ]
        return self.add_text(
            stream, times, "".join(json.dumps(m) + "\n" for m in messages), sequence
        )

    def add_text(self, stream, times, text, sequence=None):
        """Writes one chunk that is named after the earliest and the latest of `times`."""
        suffix = f"-{sequence}" if sequence else ""
        name = f"{stream}-{min(times):%Y%m%dT%H%M%SZ}-{max(times):%Y%m%dT%H%M%SZ}{suffix}.singer.gz"
        path = self.root / "raw" / self.tap_id / stream / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(".draft")  # A tap that follows must not see half a file.
        draft.write_bytes(gzip.compress(text.encode(), 1, mtime=0))
        draft.replace(path)
        return path

    def add_ids(self, stream, seconds, keys=("id",)):
        return self.add(schema(stream, {"id": "integer"}, keys), [(s, {"id": s}) for s in seconds])
