"""Makes the benchmark's lakes, once, from a fixed seed."""

import bz2
import gzip
import hashlib
import json
import random
import shutil
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path

START = datetime(2024, 3, 1, tzinfo=UTC)
STEP = timedelta(microseconds=250_001)

COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "bz2": bz2.compress,
    "gz": partial(gzip.compress, compresslevel=6),
}

PROPERTY_TYPES = {
    "id": "integer",
    "customer_id": "integer",
    "email": "string",
    "status": "string",
    "currency": "string",
    "total": "number",
    "quantity": "integer",
    "sku": "string",
    "gift": "boolean",
    "shipping": "object",
    "coupon": "string",
    "updated_at": "string",
}
SCHEMA = {
    "type": "SCHEMA",
    "stream": "orders",
    "schema": {
        "type": "object",
        "properties": {name: {"type": [kind, "null"]} for name, kind in PROPERTY_TYPES.items()},
    },
    "key_properties": ["id"],
}
SCHEMA_LINE = json.dumps(SCHEMA, separators=(",", ":")).encode() + b"\n"


def time_of(index: int) -> datetime:
    return START + STEP * index


def order_line(index: int, chance: random.Random) -> bytes:
    customer = chance.randrange(1, 200_000)
    time = time_of(index)
    city, country = chance.choice(
        [("Lisbon", "PT"), ("Leeds", "GB"), ("Lyon", "FR"), ("Osaka", "JP"), ("Denver", "US")]
    )
    record = {
        "id": 1_000_000 + index,
        "customer_id": customer,
        "email": f"customer{customer}@example.com",
        "status": chance.choice(["placed", "paid", "shipped", "delivered", "returned"]),
        "currency": chance.choice(["EUR", "GBP", "USD"]),
        "total": chance.randrange(100, 90_000) / 100,
        "quantity": chance.randrange(1, 9),
        "sku": f"SKU-{chance.randrange(16**6):06X}",
        "gift": chance.random() < 0.1,
        "shipping": {"city": city, "country": country, "zip": f"{chance.randrange(10**5):05}"},
        "coupon": None if chance.random() < 0.8 else f"SAVE{chance.randrange(5, 50)}",
        "updated_at": (time - timedelta(seconds=chance.randrange(86_400))).isoformat()[:19] + "Z",
    }
    message = {
        "type": "RECORD",
        "stream": "orders",
        "record": record,
        "time_extracted": time.isoformat(timespec="microseconds"),
    }
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


@cache
def order_lines(megabytes: int) -> list[bytes]:
    """Records in time order, as a right replay must give them."""
    chance = random.Random(1)
    lines: list[bytes] = []
    size = 0
    while size < megabytes * 1_000_000:
        lines.append(order_line(len(lines), chance))
        size += len(lines[-1])
    return lines


def digest_of(lines: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for line in lines:
        digest.update(line)
    return digest.hexdigest()


def chunk_name(first: datetime, last: datetime, codec: str) -> str:
    return f"orders-{first:%Y%m%dT%H%M%SZ}-{last:%Y%m%dT%H%M%SZ}.singer.{codec}"


@dataclass(frozen=True)
class Lake:
    root: Path

    @property
    def stream_folder(self) -> Path:
        return self.root / "raw" / "tap-shop" / "orders"

    @property
    def digest_file(self) -> Path:
        """Holds the digest of the records in order. Written last, so it marks a whole lake."""
        return self.root / "records.sha256"

    def chunk_names(self) -> list[str]:
        return sorted(path.name for path in self.stream_folder.iterdir())


@dataclass(frozen=True)
class Shape:
    codec: str
    chunks: int
    overlapping: bool = False

    def shares(self, count: int) -> Iterator[range]:
        for chunk in range(self.chunks):
            if self.overlapping:
                yield range(chunk, count, self.chunks)
            else:
                yield range(chunk * count // self.chunks, (chunk + 1) * count // self.chunks)

    def make(self, folder: Path, megabytes: int) -> Lake:
        order = "overlapping" if self.overlapping else "sequence"
        lake = Lake(folder / f"{megabytes}MB-{self.codec}-{self.chunks}-{order}")
        if lake.digest_file.exists():
            return lake
        shutil.rmtree(lake.root, ignore_errors=True)
        lake.stream_folder.mkdir(parents=True)
        lines = order_lines(megabytes)

        def write(number: int, share: range) -> None:
            name = chunk_name(time_of(share[0]), time_of(share[-1]), self.codec)
            if self.overlapping:
                name = name.replace(".singer", f"-{number + 1}.singer")
            plain = SCHEMA_LINE + b"".join(lines[index] for index in share)
            (lake.stream_folder / name).write_bytes(COMPRESSORS[self.codec](plain))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(self.chunks), self.shares(len(lines))))
        lake.digest_file.write_text(digest_of(lines))
        return lake


def make_hourly_lake(folder: Path, chunks: int) -> Lake:
    """One record a chunk, one chunk an hour."""
    lake = Lake(folder / f"hourly-{chunks}")
    if lake.digest_file.exists():
        return lake
    lake.stream_folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(1)
    indexes = [-hours * (timedelta(hours=1) // STEP) for hours in range(chunks, 0, -1)]
    lines = [order_line(index, chance) for index in indexes]
    for index, line in zip(indexes, lines, strict=True):
        name = chunk_name(time_of(index), time_of(index), "gz")
        (lake.stream_folder / name).write_bytes(gzip.compress(SCHEMA_LINE + line))
    lake.digest_file.write_text(digest_of(lines))
    return lake


def make_message_file(folder: Path, megabytes: int) -> Path:
    """The same records as a tap would send them."""
    path = folder / f"{megabytes}MB.jsonl"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")
        draft.write_bytes(SCHEMA_LINE + b"".join(order_lines(megabytes)))
        draft.rename(path)
    return path
