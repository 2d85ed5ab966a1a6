"""JSON whose numbers keep their spelling.

Python's json module would round 0.12345678901234567890 and turn 1e400 into Infinity.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from singerlake_backfill.errors import BackfillError

JsonObject = dict[str, Any]


@dataclass(frozen=True)
class Number:
    text: str


def loads(text: str) -> Any:
    return json.loads(text, parse_float=Number, parse_int=Number)


def dumps(value: object) -> str:
    if isinstance(value, Number):
        return value.text
    if isinstance(value, dict):
        return "{" + ", ".join([f"{json.dumps(k)}: {dumps(v)}" for k, v in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(dumps, value)) + "]"
    return json.dumps(value)


def read_object_text(path: Path) -> str:
    """Returns the text of a file that holds one JSON object in UTF-8, UTF-16 or UTF-32."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content))
        value = loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise BackfillError(f"cannot read {path}: {error}", 2) from error
    if not isinstance(value, dict):
        raise BackfillError(f"{path} must hold one JSON object", 2)
    return text
