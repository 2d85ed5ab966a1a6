"""Merges the tap's config files, and refuses what a backfill cannot honour."""

import json
from pathlib import Path

from singerlake_backfill import exact_json
from singerlake_backfill.errors import BackfillError
from singerlake_backfill.exact_json import JsonObject


def repeats_a_name(value: object, depth: int) -> bool:
    """`value` has each object as a tuple of its members."""
    return (
        depth > 0
        and isinstance(value, tuple)
        and (len(dict(value)) < len(value) or any(repeats_a_name(v, depth - 1) for _, v in value))
    )


def refuse_replaced_choices(texts: list[str]) -> None:
    """The tap gets one merged config, so it cannot see that a condition or a mask was lost."""
    given: dict[str, object] = {}
    for text in texts:
        for name, value in json.loads(text, object_pairs_hook=tuple):
            if name not in ("where", "mask"):
                continue
            if (given.get(name) and given[name] != value) or repeats_a_name(value, 2):
                raise BackfillError(
                    f"{name}, or a name in it, is given more than once, and only the last would "
                    "count. Put all streams and properties in one JSON object, and name each once",
                    2,
                )
            given[name] = value


def read_config(paths: list[Path]) -> JsonObject:
    texts = [exact_json.read_object_text(path) for path in paths]
    refuse_replaced_choices(texts)
    config: JsonObject = {}
    for text in texts:
        config |= exact_json.loads(text)
    for name in "limit", "shard":
        if config.get(name) is not None:
            raise BackfillError(
                f"a backfill loads every record in its window, so take {name} out of the config", 2
            )
    if str(config.get("follow")).lower() == "true":
        raise BackfillError("a backfill must come to an end, so take follow out of the config", 2)
    return config
