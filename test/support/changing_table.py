"""Random histories of a table, with updates, deletion markers and table versions."""

import json

from lake_files import at, schema

ADDRESS = {"type": ["object", "null"], "properties": {"country": {"type": "string"}}}
COLUMNS = {
    "id": "integer",
    "serial": "integer",
    "customer": {"type": ["integer", "null"]},
    "email": {"type": ["string", "null"]},
    "address": ADDRESS,
    "_sdc_deleted_at": {"type": ["string", "null"], "format": "date-time"},
}


def random_message(chance, stream, serial, version):
    if version and chance.random() < 0.08:
        return {"type": "ACTIVATE_VERSION", "stream": stream, "version": version}
    record = {
        "id": chance.randrange(12),
        "serial": serial,
        "customer": chance.choice([1, 2, 3, None]),
        "email": chance.choice([f"{serial}@example.com", "é@example.com", None]),
        "address": chance.choice([{"country": "DE"}, {"country": "SE"}, {}, None]),
    }
    if chance.random() < 0.1:
        del record["customer"]
    if chance.random() < 0.2:
        record["_sdc_deleted_at"] = chance.choice(["2024-03-01T00:00:00Z", None])
    message = {"type": "RECORD", "stream": stream, "record": record}
    return message | ({"version": version} if version and chance.random() < 0.9 else {})


def add_history(lake, chance, stream, keys):
    """Spreads 60 messages over chunks that overlap, and returns them in the order of a replay."""
    version = chance.choice([0, 1, 1, 8])
    chunks, history = {}, []
    for serial in range(60):
        if version and chance.random() < 0.08:
            version = max(1, version + chance.choice([1, 1, 1, -1]))
        second, number = serial // 3, serial // 15 + chance.randrange(2)
        message = random_message(chance, stream, serial, version)
        message["time_extracted"] = f"{at(second):%Y-%m-%dT%H:%M:%SZ}"
        chunks.setdefault(number, []).append((second, message))

    for number, timed in chunks.items():
        lines = [schema(stream, COLUMNS, keys), *(message for _, message in timed)]
        text = "".join(json.dumps(line) + "\n" for line in lines)
        lake.add_text(stream, [at(second) for second, _ in timed], text, number + 1)
        order = timed[0][0], timed[-1][0], number
        history += [((second, order, line), m) for line, (second, m) in enumerate(timed)]
    return [message for _, message in sorted(history, key=lambda each: each[0])]
