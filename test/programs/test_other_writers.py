"""Lakes in the layouts of other writers replay with no more than --lake."""

import gzip
import json

import pytest
from lake_files import at, schema
from programs import ids, tap

RANGE = "20240301T000000Z-20240301T000009Z"


def lines(*seconds):
    records = [
        {"type": "RECORD", "stream": "s", "record": {"id": n}, "time_extracted": at(n).isoformat()}
        for n in seconds
    ]
    return "".join(
        json.dumps(m) + "\n" for m in [schema("s", {"id": "integer"}), *records]
    ).encode()


LAKES = {
    "short names": {f"raw/t/s/{RANGE}.singer": lines(1, 3), "raw/t/s/s.singer": lines(2)},
    "python-singerlake": {
        f"raw/t/s/Hash1/year=2024/month=3/s-{RANGE}.singer": lines(1, 3),
        f"raw/t/s/Hash2/2024/3/s-{RANGE}.singer": lines(2),
        "raw/t/s/manifest.json": b'{"files": []}',
        "singerlake.lock": b"",
    },
    "target-singer-jsonl": {
        "s/s-20240301T090000.singer.gz": gzip.compress(lines(3) + lines(1)),
        "s/s-20240301T100000.singer.gz": gzip.compress(lines(2)),
    },
    "alto": {
        "tap-x/s/68f9/20240301090000123456.singer.gz": gzip.compress(lines(3))
        + gzip.compress(lines(1)),
        "tap-x/s/68f9/20240301100000123456.singer.gz": gzip.compress(lines(2)),
        "tap-x/_reservoir.json": b"{}",
    },
}


@pytest.mark.parametrize("writer", LAKES)
def test_a_lake_replays_in_order_and_by_window(tmp_path, writer):
    for key, content in LAKES[writer].items():
        (tmp_path / key).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / key).write_bytes(content)
    result = tap("--lake", tmp_path)
    assert ids(result.stdout) == [1, 2, 3]
    assert "WARNING" not in result.stderr
    window = ["--start-date", at(2).isoformat(), "--end-date", at(3).isoformat()]
    assert ids(tap("--lake", tmp_path, "--stream", "s", *window).stdout) == [2]
