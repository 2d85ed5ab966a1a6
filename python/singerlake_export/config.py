"""Reads the few settings of the tap's config that the export itself must know."""

import hashlib
import json
import os
from pathlib import Path

from singerlake_export.errors import ExportError
from singerlake_export.tap import JsonObject

TEXTS = ["s3_endpoint_url", "s3_region", "s3_profile", "s3_sse", "s3_sse_kms_key_id"]
OBJECTS = ["where", "mask", "renames"]


def require_plain_file(path: str) -> None:
    if not Path(path).is_file():
        raise ExportError(f"{path} must be a file, and not a pipe, because it is read twice", 2)


def read_settings(configs: list[str]) -> JsonObject:
    settings: JsonObject = {}
    try:
        for config in configs:
            if config == "ENV":
                given = {
                    name: os.getenv(f"TAP_SINGERLAKE_{name.upper()}") for name in TEXTS + OBJECTS
                }
                settings |= {name: value for name, value in given.items() if value}
            else:
                require_plain_file(config)
                settings |= json.loads(Path(config).read_bytes())
        for name in OBJECTS:
            value = settings.get(name) or {}
            settings[name] = json.loads(value) if isinstance(value, str) else value
    except (OSError, TypeError, ValueError) as error:
        raise ExportError(f"cannot read the config {config}: {error}", 2) from error
    return {name: value for name, value in settings.items() if value or name in OBJECTS}


def choices_for(stream: str, settings: JsonObject) -> JsonObject:
    """Returns what a history must keep to. The tap has checked the settings."""
    # The conditions may name a person, so only their digest is stored.
    where = json.dumps(settings["where"].get(stream) or {}, sort_keys=True)
    return {
        "where": hashlib.sha256(where.encode()).hexdigest(),
        "masked": sorted(settings["mask"].get(stream) or {}),
        "sent_as": (settings["renames"].get(stream) or {}).get("stream") or stream,
    }


def refuse_other_choices(stream: str, before: JsonObject, now: JsonObject) -> None:
    for has_changed, change in [
        (before["where"] != now["where"], "other conditions in where"),
        (not set(before["masked"]) <= set(now["masked"]), f"a mask on {before['masked']}"),
        (before["sent_as"] != now["sent_as"], f"the name '{before['sent_as']}'"),
    ]:
        if has_changed:
            raise ExportError(
                f"stream '{stream}' was exported with {change}. Give the same config as before, or "
                "export to a new folder",
                2,
            )
