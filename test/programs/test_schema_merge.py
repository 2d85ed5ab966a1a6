"""Holds merged schemas to an independent validator."""

import random

from jsonschema import Draft7Validator
from lake_files import schema
from programs import messages, report, tap
from target_postgres.connector import PostgresConnector


def random_schema(chance, depth=0):
    """A schema, and a maker of values that hold only what it declares."""
    kind = chance.choice(["integer", "number", "string", "enum", "boolean", "any"] + [
        "object", "object", "array", "either"
    ] * (depth < 3))  # fmt: skip
    low = chance.randint(0, 3)
    high = low + chance.randint(1, 4)
    if kind == "object":
        parts = {name: random_schema(chance, depth + 1) for name in chance.sample("abc", low)}
        result = {"type": kind, "properties": {name: part[0] for name, part in parts.items()}}
        result["required"] = [name for name in parts if chance.random() < 0.5]
        if chance.random() < 0.5:
            result["additionalProperties"] = False
        return result, lambda: {name: part[1]() for name, part in parts.items()}
    if kind == "array":
        items, make = random_schema(chance, depth + 1)
        result = {"type": kind, "items": items, "minItems": low}
        return result, lambda: [make() for _ in range(low)]
    if kind == "either":
        branch, make = random_schema(chance, depth + 1)
        other, value = chance.choice([("null", None), ("boolean", False)])
        return {"anyOf": [branch, {"type": other}]}, lambda: chance.choice([value, make()])
    return {
        "integer": (
            {"type": kind, "minimum": low, "maximum": high},
            lambda: chance.randint(low, high),
        ),
        "number": ({"type": kind, "exclusiveMinimum": low, "multipleOf": 0.5}, lambda: low + 0.5),
        "string": (
            {"type": [kind, "null"], "maxLength": high, "pattern": f"^{low}"},
            lambda: str(low) * high,
        ),
        "enum": ({"enum": [low, f"v{high}"]}, lambda: chance.choice([low, f"v{high}"])),
        "boolean": ({"type": kind}, lambda: True),
        "any": ({}, lambda: chance.choice([1, "x", {"a": []}, [{}], None])),
    }[kind]


def test_a_record_valid_under_its_version_is_valid_under_the_merged_one(lake):
    chance = random.Random(1)
    for stream in range(300):
        for version in range(chance.randint(2, 4)):
            part, make = random_schema(chance)
            name = chance.choice("ppq")
            header = schema(f"s{stream}", {name: part}, keys=[])
            if chance.random() < 0.3:
                header["schema"]["definitions"] = {"part": part}
                header["schema"]["properties"][name] = {"$ref": "#/definitions/part"}
            rows = [{name: make()} for _ in range(4)]
            assert all(Draft7Validator(header["schema"]).is_valid(row) for row in rows)
            lake.add(header, [(version, row) for row in rows])

    output = tap("--lake", lake.root).stdout
    schemas = messages(output, "SCHEMA")
    assert len(schemas) == 300
    validators = {message["stream"]: Draft7Validator(message["schema"]) for message in schemas}
    for message in schemas:
        Draft7Validator.check_schema(message["schema"])
    for message in messages(output, "RECORD"):
        validators[message["stream"]].validate(message["record"])


def test_the_validator_agrees_with_an_independent_one(lake):
    chance = random.Random(2)
    invalid = {}
    for number in range(150):
        (own, make), (_, make_other) = random_schema(chance), random_schema(chance)
        keyword = chance.choice(["allOf", "oneOf", "not", "patternProperties"])
        whole = {"properties": {"v": own}}
        whole = {
            keyword: {"not": whole, "patternProperties": {"^v": own}}.get(keyword, [whole]),
        }
        rows = [{"v": chance.choice([make, make_other])()} for _ in range(8)]
        lake.add({**schema(f"s{number}", {}, []), "schema": whole}, [(0, row) for row in rows])
        if count := sum(not Draft7Validator(whole).is_valid(row) for row in rows):
            invalid[f"s{number}"] = count
    faults = report("verify", "--lake", lake.root, "--records", expect=1)["faults"]
    assert {fault["stream"]: fault["count"] for fault in faults} == invalid


TIME = {"type": "string", "format": "date-time"}
SHAPES = [
    TIME,
    {"type": ["null", "string"], "format": "uuid"},
    {"type": "string", "format": "x-singer.decimal", "precision": 18, "scale": 2},
    {"type": "string", "format": "singer.decimal", "multipleOf": 0.01},
    {"type": "integer", "minimum": 0, "maximum": 9},
    {"type": "integer", "x-sql-datatype": "smallint"},
    {"type": ["integer", "number"]},
    {"type": ["object", "string"]},
    {"type": "array", "items": {"type": "integer"}},
    {"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
    {"type": "array", "items": [TIME, TIME]},
    {"type": "array"},
    {"enum": [1, 2]},
    {"properties": {"a": TIME}},
    {},
    {"anyOf": [TIME, {"type": ["string", "null"]}]},
    {"anyOf": [{"type": "null"}, {"type": "integer"}, {"type": "string"}]},
    {"anyOf": [{"type": "array", "items": TIME}, {"type": "object"}]},
    {"anyOf": [TIME, {}]},
    {"anyOf": [TIME, {"type": "string"}], "inclusion": "available", "x-source": "a"},
    {"anyOf": [{"format": "date-time"}, {"type": "null"}], "type": ["string", "null"]},
    {"oneOf": [{"type": "object"}, {"type": "string"}]},
    {"oneOf": [{"type": "integer"}, {"enum": ["none"]}]},
    {"allOf": [TIME], "description": "As pydantic writes it"},
]


def test_a_property_that_no_version_changes_keeps_its_column_in_target_postgres(lake):
    for number, shape in enumerate(SHAPES):
        described = shape | {"title": "New"}
        histories = [[shape, None], [None, shape], [shape, described], [shape, None, described]]
        for kind, history in enumerate(histories):
            for second, version in enumerate(history):
                properties = {"id": "integer"} | ({} if version is None else {"v": version})
                lake.add(schema(f"s{number}_{kind}", properties), [(second, {"id": second})])

    connector = PostgresConnector({"sqlalchemy_url": "postgresql+psycopg://127.0.0.1/unused"})
    sent = messages(tap("--lake", lake.root).stdout, "SCHEMA")
    assert len(sent) == 4 * len(SHAPES)
    changed = []
    for message in sent:
        stored = SHAPES[int(message["stream"][1:].split("_")[0])]
        merged = message["schema"]["properties"]["v"]
        if repr(connector.to_sql_type(merged)) != repr(connector.to_sql_type(stored)):
            changed.append((stored, merged))
    assert changed == []
