"""Makes the benchmark's lakes, once, from a fixed seed."""

import bz2
import gzip
import hashlib
import json
import os
import random
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path

import zstandard

START = datetime(2024, 3, 1, tzinfo=UTC)
STEP = timedelta(microseconds=250_001)

COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    "bz2": bz2.compress,
    "gz": partial(gzip.compress, compresslevel=6),
    "zst": partial(zstandard.compress, level=6),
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


def line_of(message: object) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


PROPERTIES = {name: {"type": [kind, "null"]} for name, kind in PROPERTY_TYPES.items()}
SCHEMA = {"type": "object", "properties": PROPERTIES}
SCHEMA_LINE = line_of(
    {"type": "SCHEMA", "stream": "orders", "schema": SCHEMA, "key_properties": ["id"]}
)


def time_of(index: int) -> datetime:
    return START + STEP * index


def order(index: int, chance: random.Random) -> dict[str, object]:
    customer = chance.randrange(1, 200_000)
    time = time_of(index)
    city, country = chance.choice(
        [("Lisbon", "PT"), ("Leeds", "GB"), ("Lyon", "FR"), ("Osaka", "JP"), ("Denver", "US")]
    )
    return {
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


def narrow_row(index: int, chance: random.Random) -> dict[str, object]:
    return {"id": index, "quantity": chance.randrange(1000)}


def sparse_row(index: int, chance: random.Random) -> dict[str, object]:
    """As a document store gives it: hardly two in a row have the same keys."""
    row = order(index, chance)
    return {name: row[name] for name in row if name == "id" or chance.random() < 0.8}


def nested_row(index: int, chance: random.Random) -> dict[str, object]:
    """About 5 KB, as an API gives it: lists of objects, and text with escapes."""
    words = ["late", "gift", "Zürich", '"fragile"', "call\nfirst", "door", "blue", "again"]
    lines = [
        {"item": order(index, chance), "note": " ".join(chance.choices(words, k=12))}
        for _ in range(13)
    ]
    return {"id": index, "shipping": {"lines": lines}}


RowMaker = Callable[[int, random.Random], dict[str, object]]


def record_line(index: int, row: dict[str, object]) -> bytes:
    time = time_of(index).isoformat(timespec="microseconds")
    return line_of({"type": "RECORD", "stream": "orders", "record": row, "time_extracted": time})


@cache
def record_lines(megabytes: int, row: RowMaker, versions: int) -> list[bytes]:
    """Records in time order, as a right replay must give them."""
    chance = random.Random(1)
    if versions > 1:
        count = len(record_lines(megabytes, row, 1))
        ids = [1_000_000 + index % (count // versions) for index in range(count)]
        return [record_line(n, row(n, chance) | {"id": id_}) for n, id_ in enumerate(ids)]
    lines: list[bytes] = []
    size = 0
    while size < megabytes * 1_000_000:
        lines.append(record_line(len(lines), row(len(lines), chance)))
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
        """As seen from the first stream's folder."""
        paths = self.stream_folder.parent.glob("*/*")
        return sorted(os.path.relpath(path, self.stream_folder) for path in paths)


@dataclass(frozen=True)
class Shape:
    codec: str
    chunks: int
    overlapping: bool = False
    row: RowMaker = order
    is_timed: bool = True
    versions: int = 1  # Of each key.
    streams: int = 1  # They take turns at random, as the tables in a database's log do.

    def shares(self, count: int) -> Iterator[tuple[str, Sequence[int]]]:
        """For each chunk, its stream and the indexes of its records."""
        owners = random.Random(1).choices(range(self.streams), k=count)
        chunks = self.chunks // self.streams
        for stream in range(self.streams):
            name = f"orders_{stream}" if stream else "orders"
            own = [index for index in range(count) if owners[index] == stream]
            for chunk in range(chunks):
                if self.overlapping:
                    yield name, own[chunk::chunks]
                else:
                    yield name, own[chunk * len(own) // chunks : (chunk + 1) * len(own) // chunks]

    def make(self, folder: Path, megabytes: int) -> Lake:
        traits = [self.codec, self.chunks, self.row.__name__, self.versions]
        traits += ["overlapping"] * self.overlapping + ["untimed"] * (not self.is_timed)
        traits += [f"{self.streams}streams"] * (self.streams > 1)
        lake = Lake(folder / "-".join(map(str, [f"{megabytes}MB", *traits])))
        if lake.digest_file.exists():
            return lake
        shutil.rmtree(lake.root, ignore_errors=True)
        lines = list(record_lines(megabytes, self.row, self.versions))

        def write(number: int, stream: str, share: Sequence[int]) -> None:
            quoted = f'"{stream}"'.encode()
            for index in share:
                lines[index] = lines[index].replace(b'"orders"', quoted, 1)
            name = chunk_name(time_of(share[0]), time_of(share[-1]), self.codec)
            if self.overlapping:
                name = name.replace(".singer", f"-{number + 1}.singer")
            stored = [lines[index] for index in share]
            if not self.is_timed:
                # They will take the time in the chunk's name.
                stored = [line[: line.rindex(b',"time_extracted"')] + b"}\n" for line in stored]
                added = f',"time_extracted":"{time_of(share[0]):%Y-%m-%dT%H:%M:%SZ}"}}\n'.encode()
                for index, line in zip(share, stored, strict=True):
                    lines[index] = line[:-2] + added
            plain = SCHEMA_LINE.replace(b'"orders"', quoted, 1) + b"".join(stored)
            path = lake.stream_folder.with_name(stream) / name.replace("orders", stream)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(COMPRESSORS[self.codec](plain))

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(write, range(self.chunks), *zip(*self.shares(len(lines)), strict=True)))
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
    lines = [record_line(index, order(index, chance)) for index in indexes]
    for index, line in zip(indexes, lines, strict=True):
        name = chunk_name(time_of(index), time_of(index), "gz")
        (lake.stream_folder / name).write_bytes(gzip.compress(SCHEMA_LINE + line))
    lake.digest_file.write_text(digest_of(lines))
    return lake


def make_five_minute_lake(folder: Path, chunks: int) -> Lake:
    """What target-singerlake leaves with its defaults, from a tap that sends a record a minute."""
    lake = Lake(folder / f"five-minute-{chunks}")
    if lake.digest_file.exists():
        return lake
    lake.stream_folder.mkdir(parents=True, exist_ok=True)
    chance = random.Random(1)
    indexes = [-minutes * (timedelta(minutes=1) // STEP) for minutes in range(5 * chunks, 0, -1)]
    lines = [record_line(index, order(index, chance)) for index in indexes]
    header = bz2.compress(SCHEMA_LINE, 1)

    def write(start: int) -> None:
        name = chunk_name(time_of(indexes[start]), time_of(indexes[start + 4]), "bz2")
        records = bz2.compress(b"".join(lines[start : start + 5]), 1)
        (lake.stream_folder / name).write_bytes(header + records)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, range(0, len(lines), 5)))
    lake.digest_file.write_text(digest_of(lines))
    return lake


def make_message_file(folder: Path, megabytes: int) -> Path:
    """The same records as a tap would send them."""
    path = folder / f"{megabytes}MB.jsonl"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".tmp")
        draft.write_bytes(SCHEMA_LINE + b"".join(record_lines(megabytes, order, 1)))
        draft.rename(path)
    return path
