"""Arrow batches, as pyarrow reads them."""

import json
import random
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
import pytest
from lake_files import at, schema
from programs import messages, tap

TIMESTAMP = pa.timestamp("us", "UTC")


def arrow_tap(lake, *flags, size=10_000, **options):
    config = {
        "batch_size": size,
        "encoding": {"format": "arrow"},
        "storage": {"root": str(lake.root.parent / "batches")},
    }
    return tap("--lake", lake.root, "--batch-config", json.dumps(config), *flags, **options)


def tables_in(result):
    tables = []
    for message in messages(result.stdout, "BATCH"):
        assert message["encoding"]["format"] == "arrow"
        [url] = message["manifest"]
        with pa.OSFile(url.removeprefix("file://")) as file:
            tables.append(pa.ipc.open_file(file).read_all())
            tables[-1].validate(full=True)
            # Between its magic and its footer, a file must also be a stream.
            file.seek(8)
            assert pa.ipc.open_stream(file).read_all().num_rows == tables[-1].num_rows
    return tables


def add_spelled(lake, properties, records, second=0, version=""):
    """Each record maps names to JSON text, which is stored as it is."""
    lines = [json.dumps(schema("t", properties, keys=[]))]
    for record in records:
        members = ",".join(f"{json.dumps(name)}:{text}" for name, text in record.items())
        lines.append(
            f'{{"type":"RECORD","stream":"t","record":{{{members}}},{version}'
            f'"time_extracted":"{at(second).isoformat()}"}}'
        )
    return lake.add_text("t", [at(second)], "\n".join(lines) + "\n")


def column_of(lake, property_, texts, *flags):
    add_spelled(lake, {"v": property_}, [{"v": text} for text in texts])
    return pa.concat_tables(tables_in(arrow_tap(lake, *flags)))["v"]


# Each of these returns a value's JSON text, and what pyarrow must give for it.
def some_integer(chance, least=-(2**63), most=2**63 - 1):
    number = chance.choice([least, most, 0, chance.randint(least, most), chance.randint(0, 99)])
    return chance.choice([f"{number}", f"{number}.0", f"{number}e0"]), number


def some_decimal(chance, precision, scale):
    units = some_integer(chance, 1 - 10**precision, 10**precision - 1)[1]
    number = Decimal(f"{units}e-{scale}")
    return chance.choice([f"{number:f}", f"{number:e}", f"{number:f}00"]), number


def some_number(chance):
    text = chance.choice(["1.50", "-0", "1E+400", "NaN", f"0.{chance.getrandbits(200)}", "7"])
    return text, text


def some_string(chance):
    text = "".join(chance.choices('ab"\\\n\0é😀 ', k=chance.choice([0, 1, 5, 300])))
    return json.dumps(text, ensure_ascii=chance.random() < 0.5), text


def some_time_of_day(chance):
    return time(*map(chance.randrange, [24, 60, 60]), chance.choice([0, chance.randrange(10**6)]))


def some_date(chance):
    day = date.fromordinal(chance.randint(2, date.max.toordinal() - 1))
    return f'"{day}"', day


def some_timestamp(chance):
    zone = chance.choice([None, UTC, timezone(timedelta(minutes=chance.randint(-900, 900)))])
    moment = datetime.combine(some_date(chance)[1], some_time_of_day(chance), zone)
    return f'"{moment.isoformat()}"', moment.replace(tzinfo=zone or UTC)


def some_time(chance):
    moment = some_time_of_day(chance)
    return f'"{moment}{chance.choice(["", "Z", "+00:00"])}"', moment


def some_json(chance):
    text = chance.choice(['{"a": [1.50, "\\u0000NaN"]}', "[]", "{}", '[{"b":null},1e999]'])
    return text, text


def some_scalar(chance):
    return chance.choice([some_string(chance), some_number(chance), ("true", "true")])


def nullable(kind, **keywords):
    return {"type": [kind, "null"], **keywords}


KINDS = {
    "flag": (nullable("boolean"), pa.bool_(), lambda c: c.choice([("true", 1), ("false", 0)])),
    "int": (nullable("integer"), pa.int64(), some_integer),
    "unsigned": (
        nullable("integer", minimum=0, maximum=2**64 - 1),
        pa.decimal128(38, 0),
        lambda chance: some_integer(chance, 0, 2**64 - 1),
    ),
    "cents": (
        nullable("number", multipleOf=0.01),
        pa.decimal128(38, 2),
        lambda chance: some_decimal(chance, 38, 2),
    ),
    "sized": (
        nullable("number", precision=9, scale=4),
        pa.decimal128(9, 4),
        lambda chance: some_decimal(chance, 9, 4),
    ),
    "number": (nullable("number"), pa.string(), some_number),
    "moment": (
        {"anyOf": [{"type": "string", "format": "date-time"}, {"type": "null"}]},
        TIMESTAMP,
        some_timestamp,
    ),
    "day": (nullable("string", format="date"), pa.date32(), some_date),
    "clock": (nullable("string", format="time"), pa.time64("us"), some_time),
    'te"xt é': (nullable("string"), pa.string(), some_string),
    "mixed": ({"type": ["string", "number", "boolean", "null"]}, pa.string(), some_scalar),
    "nested": ({"type": ["object", "array", "null"]}, pa.json_(), some_json),
}


@pytest.mark.parametrize("seed", range(8))
def test_arrow_rows_equal_the_records_and_all_files_have_one_schema(lake, seed):
    chance = random.Random(seed)
    expected, declared = [], set()
    for second in range(4):
        # Each chunk has a schema of its own, and keeps or shuffles the order of its properties.
        names = chance.sample(list(KINDS), chance.randint(8, len(KINDS)))
        declared.update(names)
        is_regular, version = chance.random() < 0.5, chance.choice([None, 2**63 - 1])
        records = []
        for _ in range(6000 if seed == 0 else chance.choice([1, 9, 70])):
            present = names if is_regular else chance.sample(names, chance.randint(0, len(names)))
            cells = {
                name: ("null", None) if chance.random() < 0.2 else KINDS[name][2](chance)
                for name in present
            }
            records.append({name: text for name, (text, _) in cells.items()})
            metadata = {"_sdc_extracted_at": at(second), "_sdc_table_version": version}
            expected.append({name: value for name, (_, value) in cells.items()} | metadata)
        properties = {name: KINDS[name][0] for name in names}
        add_spelled(lake, properties, records, second, f'"version":{version},' * bool(version))

    size = 20_000 if seed == 0 else chance.choice([3, 8, 1000])
    tables = tables_in(arrow_tap(lake, "--memory-limit=32MiB", size=size))
    types = {name: KINDS[name][1] for name in declared}
    types |= {"_sdc_extracted_at": TIMESTAMP, "_sdc_table_version": pa.int64()}
    assert {field.name: field.type for field in tables[0].schema} == types
    assert all(table.schema == tables[0].schema for table in tables)
    assert pa.concat_tables(tables).to_pylist() == [dict.fromkeys(types) | row for row in expected]
    assert seed > 0 or len(tables[0].to_batches()) > 1


@pytest.mark.parametrize(
    ("property_", "arrow_type"),
    [
        ({"type": "integer", "minimum": -(2**63), "exclusiveMaximum": 2**63}, pa.int64()),
        ({"type": "integer", "maximum": 10**40}, pa.string()),
        ({"type": "number", "multipleOf": 1e-38, "maximum": 1e62, "minimum": -1e62}, pa.string()),
        ({"type": "number", "precision": 50, "scale": 2}, pa.string()),
        ({"type": "number", "precision": 3, "scale": -2}, pa.decimal128(5, 0)),
        ({"type": "string", "format": "x-singer.decimal", "precision": 5}, pa.decimal128(5, 0)),
        ({"type": "string", "format": "singer.decimal"}, pa.string()),
        ({"type": ["string", "integer"], "format": "date-time"}, pa.string()),
        ({"type": ["string", "object"]}, pa.json_()),
        ({"$ref": "#/properties/v/$defs/n", "$defs": {"n": {"type": "integer"}}}, pa.int64()),
        ({}, pa.string()),
    ],
)
def test_the_schema_alone_fixes_a_type(lake, property_, arrow_type):
    assert column_of(lake, property_, ["null"]).type == arrow_type


@pytest.mark.parametrize(
    ("property_", "text", "way_out"),
    [
        ("integer", "9223372036854775808", "decimal(38,0)"),
        ("integer", "1.5", "decimal(38,1)"),
        ({"type": "number", "multipleOf": 0.01}, "0.125", "decimal(38,3)"),
        ({"type": "number", "multipleOf": 0.01}, "NaN", "text"),
        ({"type": "number", "precision": 3}, "1e3", "decimal(38,0)"),
        ("number", "true", "text"),
        ("boolean", '"yes"', "text"),
        ("string", "{}", "text"),
        ("object", '{"a": NaN}', "text"),
        ({"type": "string", "format": "date-time"}, '"soon"', "text"),
        ({"type": "string", "format": "date"}, '"2024-03-01T10:00:00Z"', "text"),
        ({"type": "string", "format": "time"}, '"10:00:00+02:00"', "text"),
    ],
)
def test_a_misfit_is_a_bad_line_that_names_a_type_that_holds_it(lake, property_, text, way_out):
    add_spelled(lake, {"v": property_}, [{"v": "null"}, {"v": text}])
    setting = json.dumps({"t": {"v": way_out}}, separators=(",", ":"))
    error = arrow_tap(lake, expect=1).stderr
    assert "line 3" in error
    assert f"column_types, as in {setting}" in error
    assert tables_in(arrow_tap(lake, "--max-errors=1"))[0].num_rows == 1
    [table] = tables_in(arrow_tap(lake, "--column-types", setting))
    assert table["v"][1].as_py() == (text.strip('"') if way_out == "text" else Decimal(text))


def test_only_a_double_that_the_user_has_chosen_rounds(lake):
    exact = ["0.1", "0.30000000000000004", "1.50", "5e-324", "-0", "9007199254740992"]
    doubles = ["--unscaled-numbers", "double"]
    assert column_of(lake, "number", exact, *doubles).to_pylist() == list(map(float, exact))
    for text in "9007199254740993", "0.10000000000000001", "4.9e-324":
        chosen = column_of(lake, "number", [text], "--column-types", '{"t": {"v": " Double"}}')
        assert chosen.to_pylist() == [float(text)]
        assert "would be rounded" in arrow_tap(lake, *doubles, expect=1).stderr


def test_column_types_takes_the_lakes_names_and_refuses_others(lake):
    renames = ["--renames", '{"t": {"stream": "u", "properties": {"v": "w"}}}']
    add_spelled(lake, {"v": "number"}, [{"v": "2.0"}])
    [table] = tables_in(arrow_tap(lake, *renames, "--column-types", '{"t": {"v": "int64"}}'))
    assert table["w"].to_pylist() == [2]
    for setting, cause in [
        ({"t": {"x": "text"}}, "no schema of stream 't' has"),
        ({"t": {"v": "decimal(39,0)"}}, "p from 1 to 38"),
        ({"t": {"/v/x": "text"}}, "only a top-level property"),
    ]:
        assert cause in arrow_tap(lake, "--column-types", json.dumps(setting), expect=2).stderr


def test_a_property_with_no_column_is_reported(lake):
    add_spelled(lake, {"v": "integer"}, [{"v": "1", "extra": "2"}, {"v": "1", "other": "null"}])
    assert "1 record had properties that the schema does not declare" in arrow_tap(lake).stderr

    add_spelled(lake, {"v": "integer"}, [{"v": "1", "_sdc_deleted_at": '"2024-03-01"'}])
    assert "in a catalog" in arrow_tap(lake, expect=1).stderr
    catalog = json.loads(tap("--lake", lake.root, "--discover").stdout)
    catalog["streams"][0]["schema"]["properties"]["_sdc_deleted_at"] = {"type": "string"}
    (lake.root.parent / "catalog.json").write_text(json.dumps(catalog))
    [table] = tables_in(arrow_tap(lake, "--catalog", lake.root.parent / "catalog.json"))
    assert table["_sdc_deleted_at"].to_pylist() == ["2024-03-01"]


def test_with_a_mask_no_misfit_is_quoted(lake):
    add_spelled(lake, {"v": "integer", "m": "string"}, [{"v": '"private"'}])
    assert "private" not in arrow_tap(lake, "--mask", '{"t": {"m": "null"}}', expect=1).stderr


def test_as_written_gives_each_version_its_own_columns(lake):
    add_spelled(lake, {"v": "integer"}, [{"v": "1"}], 0)
    add_spelled(lake, {"v": "string"}, [{"v": '"a"'}], 1)
    tables = tables_in(arrow_tap(lake, "--schema-mode", "as_written"))
    assert [table["v"].to_pylist() for table in tables] == [[1], ["a"]]


def test_a_schema_within_a_chunk_is_refused_with_the_way_out(lake):
    lines = []
    for kind, value in ("integer", 1), ("string", "a"):
        record = {"type": "RECORD", "stream": "t", "record": {"v": value}}
        lines += [schema("t", {"v": kind}, []), record | {"time_extracted": at(0).isoformat()}]
    lake.add_text("t", [at(0)], "".join(json.dumps(line) + "\n" for line in lines))
    assert "trust_file_names: false" in arrow_tap(lake, expect=2).stderr
    [table] = tables_in(arrow_tap(lake, "--trust-file-names=false"))
    assert table["v"].to_pylist() == ["1", "a"]
