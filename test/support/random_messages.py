"""Random streams of every column type, with values that target-postgres loads."""

import uuid
from datetime import datetime, timedelta

from simplejson import RawJSON
from singer_text import line

PIECES = [
    "a",
    "B",
    " ",
    "'",
    '"',
    "\\",
    "\\N",
    "\\.",
    "\t",
    "\n",
    "\r",
    ",",
    "{",
    "}",
    "NULL",
    "é",
    "漢",
    "😀",
    "\x7f",
    "\x01",
    "%s",
    "$1",
    ";--",
]
NUMBERS = [
    "0",
    "-0",
    "-0.0",
    "0.00",
    "1.50",
    "1e3",
    "1.25E+2",
    "12E-9",
    "0.0000001",
    "0e5",
    "-9999.9999",
    "10000",
    "0.1e-20",
]
NAMES = [
    "name",
    "Name",
    "two words",
    "select",
    "naïve",
    "a.b",
    "it's",
    "x" * 63,
    "1st",
    "a-b",
    "user",
    "excluded",
]


def text(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(5)))


def text_with_nul(chance):
    return text(chance) + "\0" + text(chance)


def integer(bits):
    limit = 2 ** (bits - 1)
    return lambda c: c.choice([0, -limit, limit - 1, c.randrange(-limit, limit)])


def digits(chance, most):
    return "".join(chance.choices("0000123456789", k=chance.randint(1, most)))


def fraction(chance):
    exponent = chance.choice(["", "", f"e{chance.randint(-30, 30)}"])
    return RawJSON(
        f"{chance.choice(['', '-'])}{int(digits(chance, 25))}.{digits(chance, 25)}{exponent}"
    )


def number(chance):
    return chance.choice(
        [RawJSON(chance.choice(NUMBERS)), fraction(chance), int(digits(chance, 40))]
    )


def boolean(chance):
    return chance.random() < 0.5


def moment(chance):
    """Often within hours of a clock change in New York or on Lord Howe Island."""
    start = chance.choice(
        [
            "2024-03-10T04",
            "2024-11-03T03",
            "2024-04-06T13",
            "1883-11-18T14",
            "2437-03-08T04",
            "9000-06-01",
            "0002-01-01",
        ]
    )
    span = chance.choice([6 * 3600, 300 * 86400])
    return datetime.fromisoformat(start) + timedelta(seconds=chance.randrange(span))


def clock(chance, when):
    point = chance.choice(["", "", "." + digits(chance, 9), ".9999999"])
    return f"{when:%H:%M:%S}{point}" + chance.choice(
        ["", "Z", "Z", "+00:00", "-05:00", "+0530", "+13"]
    )


def timestamp(chance):
    when = moment(chance)
    day = when.date().isoformat()
    full = day + chance.choice("TT ") + clock(chance, when)
    return chance.choice(
        [full, full, full, day, day.replace("-", "") + f"T{when:%H%M}Z", "2024-W09-5T10"]
    )


def date(chance):
    return moment(chance).date().isoformat()


def time(chance):
    return clock(chance, moment(chance))


def guid(chance):
    return chance.choice([str, lambda u: u.hex, lambda u: str(u).upper()])(
        uuid.UUID(int=chance.getrandbits(128))
    )


def base16(chance):
    return chance.choice(["", "0x", "\\x"]) + "".join(
        chance.choices("00ffAB5c", k=chance.randrange(9))
    )


def anything(chance, depth=0):
    if depth < 3 and chance.random() < 0.4:
        return chance.choice([an_object, a_list])(chance, depth + 1)
    return chance.choice([text, number, boolean, lambda _: None])(chance)


def an_object(chance, depth=0):
    return {text(chance): anything(chance, depth) for _ in range(chance.randrange(4))}


def a_list(chance, depth=0):
    return [anything(chance, depth) for _ in range(chance.randrange(4))]


def list_of(item):
    return lambda c: [None if c.random() < 0.2 else item(c) for _ in range(c.randrange(4))]


def matrix(chance):
    width = chance.randint(1, 3)
    return [[number(chance) for _ in range(width)] for _ in range(chance.randrange(3))]


def one_of(*makers):
    return lambda chance: chance.choice(makers)(chance)


def of_type(*names, **keywords):
    return {"type": [*names, "null"], **keywords}


def array(*names, **keywords):
    return of_type("array", items=of_type(*names, **keywords))


KEY_TYPES = [
    ({"type": "integer"}, lambda c: c.randrange(12)),
    ({"type": "string"}, lambda c: c.choice(PIECES[:12])),
    ({"type": "number"}, lambda c: RawJSON(c.choice(["1", "1.0", "1.00", "2.5", "25e-1", "3"]))),
    ({"type": "string", "format": "date"}, lambda c: f"2024-03-0{c.randint(1, 9)}"),
    ({"type": "string", "format": "date-time"}, lambda c: f"2024-03-01T0{c.randrange(9)}:00:00Z"),
]
TYPES = [
    (of_type("string"), text),
    (of_type("string", maxLength=100, format="email"), text),
    (of_type("string", format="date-time"), timestamp),
    (of_type("string", format="date"), date),
    (of_type("string", format="time"), time),
    (of_type("string", format="uuid"), guid),
    (of_type("string", format="singer.decimal"), lambda c: digits(c, 9) + ".10"),
    (
        of_type("string", format="x-singer.decimal"),
        lambda c: c.choice([fraction(c).encoded_json, "NaN", " +.5 "]),
    ),
    (
        of_type("string", format="x-singer.decimal", precision=9, scale=3),
        lambda c: f"{digits(c, 6)}.{digits(c, 3)}",
    ),
    (of_type("string", contentEncoding="base16"), base16),
    (of_type("integer"), integer(64)),
    (of_type("integer", minimum=-32768, maximum=32767), integer(16)),
    (of_type("integer", minimum=-(2**31), maximum=2**31 - 1), integer(32)),
    (of_type("integer", **{"x-sql-datatype": "smallint"}), integer(16)),
    (of_type("array", **{"x-sql-datatype": "pgvector"}), list_of(integer(32))),
    (of_type("number"), number),
    (of_type("number"), one_of(number, lambda c: c.choice([float("nan"), float("-inf")]))),
    (of_type("boolean"), boolean),
    (of_type("object"), an_object),
    (of_type("array"), a_list),
    (array("string"), list_of(text)),
    (array("string", format="date-time"), list_of(timestamp)),
    (array("integer"), list_of(integer(64))),
    (array("number"), list_of(fraction)),
    (array("boolean"), list_of(boolean)),
    (array("object"), list_of(an_object)),
    (array("array"), matrix),
    (of_type("array", items={}), list_of(one_of(text, number, an_object))),
    (of_type("string", "object"), one_of(text, an_object)),
    (of_type("string", "number", "boolean"), one_of(text, number, boolean)),
    (of_type("integer", "number"), number),
    (of_type("string", "integer", format="date-time"), lambda c: None),
    (
        {
            "anyOf": [
                {"type": "null"},
                {"type": "string", "format": "date-time"},
                {"type": "string"},
            ]
        },
        timestamp,
    ),
    ({"anyOf": [of_type("string"), {"type": "string", "format": "date-time"}]}, timestamp),
    ({"anyOf": [of_type("string"), {"type": "string", "format": "time"}]}, time),
    (
        {"anyOf": [of_type("string"), {"type": "array"}]},
        one_of(text, list_of(text), list_of(fraction), list_of(boolean)),
    ),
    (
        {"anyOf": [of_type("integer"), {"type": "string"}]},
        one_of(integer(64), lambda c: digits(c, 9)),
    ),
    ({"oneOf": [{"type": "integer"}, {"type": "null"}]}, integer(64)),
    ({}, anything),
    ({}, lambda c: RawJSON('{"a":1,"b":{"c":2,"c":3},"\\u0061":4}')),
]
# target-postgres refuses these unless validate_records is off.
INVALID_TYPES = [
    (of_type("array", items=[{"type": "string"}, {}]), lambda c: [text(c), anything(c)]),
    (of_type("integer"), lambda c: RawJSON(c.choice(["2.0", "1e3", '"12"', "-0.0"]))),
    (of_type("string"), one_of(number, boolean)),
    (of_type("object"), anything),
]
NUL_TYPES = [
    (of_type("string"), text_with_nul),
    (array("string"), list_of(text_with_nul)),
    (of_type("object"), lambda c: {"a": text_with_nul(c)}),
    ({}, lambda c: c.choice([text_with_nul(c), [text_with_nul(c), [text_with_nul(c)]]])),
]


class RandomStream:
    """Each call of sync() gives one run of a tap. Its schema gains and loses columns in between."""

    def __init__(self, chance, name, types):
        self.chance = chance
        self.name = name
        self.version = 0
        keys = {f"key {n}": chance.choice(KEY_TYPES) for n in range(chance.choice([0, 1, 1, 2]))}
        self.keys = chance.sample(list(keys), len(keys))
        names = chance.sample(NAMES, len(types))
        self.columns = [*keys.items(), *zip(names, types, strict=True)]
        self.columns += [("_sdc_deleted_at", TYPES[2])] * chance.randrange(2)
        chance.shuffle(self.columns)

    def sync(self):
        chance = self.chance
        columns = {
            name: kind for name, kind in self.columns if name in self.keys or chance.random() < 0.8
        } or dict(self.columns)
        schema = {"type": "object", "properties": {name: kind[0] for name, kind in columns.items()}}
        yield self.line("SCHEMA", schema=schema, key_properties=self.keys)
        for _ in range(chance.randint(20, 40)):
            if chance.random() < 0.04:
                self.version += 1
                yield self.line("ACTIVATE_VERSION", version=self.version - chance.randrange(2))
            row = {"undeclared": 1} if chance.random() < 0.1 else {}
            for name, (_, make) in chance.sample(list(columns.items()), len(columns)):
                if name in self.keys or chance.random() < 0.8:
                    row[name] = make(chance)
                elif chance.random() < 0.5:
                    row[name] = None
            envelope = {"version": self.version, "time_extracted": timestamp(chance)}
            yield self.line(
                "RECORD", record=row, **{k: v for k, v in envelope.items() if chance.random() < 0.8}
            )

    def line(self, kind, **members):
        return line({"type": kind, "stream": self.name, **members})


def random_streams(chance, with_nul, with_invalid):
    """Every type is in one of them."""
    types = TYPES + NUL_TYPES * with_nul + INVALID_TYPES * with_invalid
    types = chance.sample(types, len(types))
    names = ["plain", "Mixed Case", "db-sales-orders", "déjà vu", "order", "y" * 63]
    return [RandomStream(chance, name, types[n :: len(names)]) for n, name in enumerate(names)]


def interleaved(chance, streams):
    queues = [list(stream.sync())[::-1] for stream in streams]
    lines = []
    while queues := [queue for queue in queues if queue]:
        lines.append(chance.choice(queues).pop())
    return "".join(lines)
