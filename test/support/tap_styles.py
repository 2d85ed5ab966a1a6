"""Properties in the styles of real taps, each with values that such taps send, sound or not."""

from decimal import Decimal as D


def nullable(kind, **keywords):
    return {"type": ["null", kind], **keywords}


def array(items):
    return nullable("array", items=items)


TIME = {"type": "string", "format": "date-time"}
NULL = {"type": "null"}
TIMES = ["2024-03-01T10:00:00.5Z", "2024-03-01 10:00:00+02:00", "2024-03-01"]
BAD_TIMES = ["", "0000-00-00 00:00:00", "2016-12-31T23:59:60Z", "03/01/2024", 1709287200000]
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
DRAFT_4 = {"exclusiveMinimum": True, "exclusiveMaximum": True}

# A schema, values that it means to allow, and values that a tap may send all the same.
PROPERTIES = [
    (nullable("string"), ["a", "", "é\n", None], [1, {"a": 1}, "a\0"]),
    ({"type": "string", "maxLength": 3}, ["abc"], ["abcd", None]),
    (nullable("string", enum=["a", "b"]), ["a"], [None, "c"]),
    (nullable("string", pattern=r"^\w+$"), ["é1", "a\n"], ["a b"]),
    (nullable("integer"), [0, -(2**63), None], [2**63, D("1.0"), D("1.5"), "1", True]),
    (nullable("integer", minimum=-32768, maximum=32767), [32767], [32768]),
    (nullable("integer", **{"x-sql-datatype": "smallint"}), [7], [40000]),
    (nullable("number"), [1, D("1.50"), D("1e400")], ["1.5", D("1e200000")]),
    (nullable("number", multipleOf=D("0.01")), [D("12.25"), 10**12], [D("0.001"), 10**30]),
    (nullable("number", multipleOf=D("0.0001")), [D("1.2345")], [D("1.23456")]),
    (nullable("number", multipleOf=D("1e-38")), [0], [D("1.5")]),
    (nullable("number", minimum=-100, maximum=100, multipleOf=D("0.01"), **DRAFT_4), [1], [100]),
    (nullable("boolean"), [True, False], [1, "true"]),
    (nullable("string", format="date-time"), TIMES, BAD_TIMES),
    (nullable("string", format="date"), ["2024-02-29", "20240229"], ["2023-02-29", TIMES[0]]),
    (
        nullable("string", format="time"),
        ["10:00", "10:00:00.123456789Z"],
        ["24:00:00", "838:59:59"],
    ),
    (nullable("string", format="uuid"), [UUID, UUID.replace("-", "")], ["", "42"]),
    (nullable("string", format="singer.decimal"), ["1.5", "n/a"], [D("1.5")]),
    (nullable("string", format="x-singer.decimal"), ["1.5", "-1e5", "NaN"], ["", "1,5"]),
    (nullable("string", format="x-singer.decimal", precision=4, scale=2), ["99.994"], ["99.995"]),
    (nullable("integer", format="date-time"), [1709287200000], TIMES[:1]),
    ({"type": ["null", "string", "integer"], "format": "date-time"}, TIMES, BAD_TIMES),
    ({"type": ["null", "string", "object"], "format": "date-time"}, [None], TIMES),
    ({"anyOf": [TIME, {"type": ["string", "null"]}]}, TIMES, BAD_TIMES),
    ({"anyOf": [{"type": "integer"}, {"type": "string"}]}, [1, "2"], ["a"]),
    ({"anyOf": [NULL, array({"type": "integer"})]}, [[1], None], [[1, None]]),
    ({"oneOf": [TIME, NULL]}, [*TIMES, "never"], [1]),
    ({"allOf": [array({"type": "number"})]}, [[1, D("1.5")]], ["a"]),
    ({"type": ["null", "boolean", "integer"]}, [1], [True]),
    ({"type": ["null", "number", "string"]}, [1, "a", D("0.5")], [[]]),
    ({"type": ["null", "object", "string"]}, ["a", {"a": [1]}], [1]),
    ({}, [1, "a", {"a": 1}, [1, "a"], True], ["\ud83d"]),
    (nullable("object", properties={"n": nullable("integer")}), [{"n": 1}], [{"n": D("1.0")}]),
    (nullable("object", properties={"t": TIME}, required=["t"]), [{"t": ""}], [{}]),
    (nullable("object", additionalProperties=False), [{}], [{"a": 1}]),
    (nullable("array"), [[1, "a"], [[1], [2, 3]]], [{}]),
    (array(nullable("string")), [["a", None], []], [["a", 1]]),
    (array({"type": "integer"}), [[1, 2]], [[2**63], [None]]),
    (array({"type": "number"}), [[D("0.5")], [1]], [[1, D("0.5")]]),
    (array({"type": ["integer", "string"]}), [[1], ["a"]], [[1, "a"]]),
    (array({"anyOf": [{"type": "integer"}, {"type": "string"}]}), [[1, "a"]], [[True]]),
    (array({"type": "object"}), [[{"a": 1}, {}]], [[1]]),
    (array(array({"type": "number"})), [[[1, D("0.5")], [2, 3]]], [[[1], [2, 3]], [[1], None]]),
    ({"$ref": "#/definitions/count"}, [1], ["a"]),
    # The target refuses these schemas, whatever the values.
    ({"type": ["null", "string", "string"]}, ["a"], []),
    ({"type": ["null", "date-time"]}, TIMES, []),
    ({"type": "String", "required": True}, ["a"], []),
    (nullable("string", format=None, description=None), ["a"], []),
    (nullable("string", maxLength=D("255.0")), ["a"], []),
    (nullable("string", pattern=r"^\p{L}+$"), ["a"], []),
    (nullable("string", pattern=r"^[\w-.]+$"), ["a"], []),
    (nullable("string", format="x-singer.decimal", precision=2000), ["1"], []),
    (array([{"type": "string"}]), [["a"]], []),
    (array("string"), [["a"]], []),
    (nullable("object", properties=[]), [{}], []),
    (nullable("object", properties={"a": "string"}), [{"a": "b"}], []),
    ({"$ref": "#/definitions/gone"}, [1], []),
    (True, [1], []),
]
DEFINITIONS = {"count": nullable("integer")}
