"""singerlake schemas classes each change, and names what changed."""

import json

import pytest
from lake_files import schema
from programs import report

TIME = {"type": "string", "format": "date-time"}
TEXT = {"type": "string"}
WORDS = [f"a rather long word, number {n}" for n in range(9)]


def number(**keywords):
    return {"type": "number", **keywords}


def integer(**keywords):
    return {"type": "integer", **keywords}


def array(items):
    return {"type": "array", "items": items}


def versions_of(lake, *history):
    for second, version in enumerate(history):
        properties = {"id": "integer"} | ({} if version is None else {"v": version})
        lake.add(schema("t", properties), [(second, {"id": second})])
    return report("schemas", "--lake", lake.root)["streams"][0]["versions"]


CHANGES = [
    (number(multipleOf=0.01), number(multipleOf=0.0001), ["widening: multipleOf 0.01 to 0.0001"]),
    (number(multipleOf=0.0001), number(multipleOf=0.01), ["compatible: multipleOf 0.0001 to 0.01"]),
    (number(multipleOf=0.01), number(), ["widening: multipleOf 0.01 to none"]),
    (
        number(multipleOf=0.01, minimum=-100, maximum=100),
        number(multipleOf=0.01, minimum=-10, maximum=10000),
        ["widening: maximum 100 to 10000", "compatible: minimum -100 to -10"],
    ),
    (
        integer(minimum=0, maximum=99.0),
        integer(minimum=1, maximum=99999),
        ["widening: maximum 99.0 to 99999", "compatible: minimum 0 to 1"],
    ),
    (
        {"type": "integer", "x-sql-datatype": "smallint"},
        {"type": "integer", "x-sql-datatype": "bigint"},
        ['widening: x-sql-datatype "smallint" to "bigint", so its column goes from smallint'],
    ),
    (
        {"type": "boolean"},
        {"type": ["boolean", "integer"]},
        ["widening: boolean to boolean or integer"],
    ),
    ({"type": "null"}, {"type": ["null", "integer"]}, ["compatible: null to integer"]),
    (
        TIME,
        {"type": ["null", "string", "integer"]},
        [
            "widening: string to string or integer",
            "compatible: may now be null",
            'widening: format "date-time" to none',
        ],
    ),
    ({"anyOf": [TIME, TEXT]}, TEXT, ["widening: anyOf "]),
    (
        {"anyOf": [integer(), TEXT]},
        {"anyOf": [TEXT, integer()]},
        ["widening: its column goes from bigint to text"],
    ),
    (
        {"anyOf": [TEXT | {"maxLength": 1}, integer()]},
        {"anyOf": [TEXT | {"maxLength": 2}, integer()]},
        ["compatible: maxLength 1 to 2, in a branch of anyOf"],
    ),
    (
        {"type": "array"},
        array(TEXT),
        ["widening: any type to string, so its column goes from jsonb"],
    ),
    (
        {"enum": WORDS},
        {"enum": [*WORDS[1:], 7]},
        [f'compatible: enum gains 7, and loses "{WORDS[0]}"'],
    ),
    ({"required": WORDS}, {"required": [*WORDS, "z"]}, ['compatible: required gains "z"']),
    (
        TEXT | {"pattern": "x" * 90 + "a"},
        TEXT | {"pattern": "x" * 90 + "b"},
        [f'compatible: pattern ...{"x" * 20}a" to ...{"x" * 20}b"'],
    ),
    (TEXT, TEXT | {"description": "New"}, ['compatible: description none to "New"']),
    (array([TEXT]), array([integer()]), ["compatible: items "]),
]


@pytest.mark.parametrize(("older", "newer", "expected"), CHANGES)
def test_a_change_is_classed_and_named(lake, older, newer, expected):
    changes = versions_of(lake, older, newer)[1]["changes"]
    found = [f"{change['class']}: {change['description']}" for change in changes]
    assert len(found) == len(expected), found
    assert all(map(str.startswith, found, expected)), found


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        (TEXT, {"type": ["string"]}),
        ({"type": ["null", "string"]}, {"type": ["string", "null"]}),
        ({"type": ["null", "string"]}, {"anyOf": [TEXT, {"type": "null"}]}),
        ({"enum": [1, "a"]}, {"enum": ["a", 1.0]}),
        ({"required": ["a", "b"]}, {"required": ["b", "a"]}),
        ({"type": "object", "required": []}, {"type": "object", "properties": {}}),
        (integer(maximum=1000), integer(maximum=1000.0)),
    ],
)
def test_another_spelling_is_no_version(lake, older, newer):
    [version] = versions_of(lake, older, newer, older)
    assert (version["chunks"], len(version["periods"])) == (3, 1)


def test_a_property_that_comes_back_is_compared_with_its_old_column(lake):
    changes = versions_of(lake, TIME, None, TEXT)[2]["changes"]
    assert [(change["class"], change["kind"]) for change in changes] == [
        ("compatible", "added"),
        ("widening", "format"),
    ]


@pytest.mark.parametrize(
    ("later", "is_renamed"),
    [
        ([["user_name", "a"], ["userName", "b"]], True),
        ([["user_name", "a"], ["user_name", "b"], ["userName", "user_name"]], False),
        ([["userName", "a"], ["userName", "b"], ["userName", "user_name"]], False),
    ],
)
def test_two_names_that_any_version_has_side_by_side_are_no_rename(lake, later, is_renamed):
    for second, names in enumerate([["userName"], ["user_name"], *later]):
        lake.add(schema("t", dict.fromkeys(["id", *names], "string")), [(second, {"id": "1"})])
    changes = report("schemas", "--lake", lake.root)["streams"][0]["versions"][1]["changes"]
    assert ("likely renamed to user_name" in str(changes)) == is_renamed


@pytest.mark.parametrize(
    ("history", "renames"),
    [
        (["aB", "a_b", "AB"], {"aB": "AB", "a_b": "AB"}),
        (["aB", "a_b", "aB"], {"a_b": "aB"}),
        (["aB", "a_b", "AB", "a_b"], {"aB": "a_b", "AB": "a_b"}),
    ],
)
def test_the_advised_renames_lead_to_the_last_name(lake, history, renames):
    for second, name in enumerate(history):
        properties = {"id": "integer", name: "string", f"x{second}": {}}
        lake.add(schema("t", properties), [(second, {"id": second})])
    advice = json.dumps({"t": {"properties": renames}})
    for command in "schemas", "verify":
        assert advice in json.dumps(report(command, "--lake", lake.root))
