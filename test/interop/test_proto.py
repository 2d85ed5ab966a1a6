"""`singerlake schemas --emit proto`, with real protoc and Protobuf's own JSON parser."""

import json
import random
import shutil

import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
from lake_files import LakeFolder, at, schema
from programs import ROOT, messages, run, singerlake, tap

MOMENT = {"type": "string", "format": "date-time"}


class Definition:
    def __init__(self, lake, folder, *flags):
        numbers = folder / "numbers.json"
        command = ["schemas", "--lake", lake, "--emit", "proto", "--numbers", numbers, *flags]
        self.text = singerlake(*command).stdout
        stored = numbers.read_text()
        # One value a line keeps the file's changes easy to review and merge.
        assert stored.count("\n") == json.dumps(json.loads(stored), indent=2).count("\n") + 1
        assert (singerlake(*command).stdout, numbers.read_text()) == (self.text, stored)
        self.names = {m["sent_as"]: m["name"] for m in json.loads(stored)["messages"].values()}

        (folder / "lake.proto").write_text(self.text)
        flags = ["--fatal_warnings", "--include_imports", "--descriptor_set_out=lake.bin"]
        run("protoc", *flags, "lake.proto", cwd=folder)
        self.pool = descriptor_pool.DescriptorPool()
        files = descriptor_pb2.FileDescriptorSet.FromString((folder / "lake.bin").read_bytes())
        for file in files.file:
            self.pool.Add(file)

    def message(self, stream):
        types = self.pool.FindFileByName("lake.proto").message_types_by_name
        return message_factory.GetMessageClass(types[self.names[stream]])

    def parse(self, stream, record):
        return json_format.Parse(json.dumps(record), self.message(stream)())

    def reread(self, stream, message):
        return json_format.MessageToDict(
            self.message(stream).FromString(message.SerializeToString())
        )

    def numbers(self, stream):
        return {field.json_name: field.number for field in self.message(stream).DESCRIPTOR.fields}


def define(lake, *flags):
    return Definition(lake.root, lake.root.parent, *flags)


@pytest.mark.parametrize(
    "fixture", sorted(ROOT.glob("fixtures/*/lake")), ids=lambda path: path.parent.name
)
def test_every_fixture_compiles_and_its_records_parse(fixture, tmp_path):
    definition = Definition(fixture, tmp_path)
    if fixture.parent.name == "faults":  # Its records are wrong on purpose.
        assert len(definition.names) > 5
        return
    records = messages(tap("--lake", fixture).stdout, "RECORD")
    assert records
    for each in records:
        parsed = json_format.MessageToDict(definition.parse(each["stream"], each["record"]))
        assert parsed.keys() >= {k for k, v in each["record"].items() if v not in (None, [])}


def test_each_kind_of_property_keeps_its_value(lake):
    point = {"type": "object", "properties": {"x": {"type": "number"}}}
    properties = {
        "id": ("integer", 2**63 - 1, str(2**63 - 1)),
        "big": ({"type": "integer", "minimum": 0, "maximum": 2**64 - 1}, 2**63, str(2**63)),
        "zero": ({"type": ["number", "null"]}, 0, 0),
        "nothing": ({"type": ["number", "null"]}, None, None),
        "flag": ("boolean", False, False),
        "at": (MOMENT, "2024-03-01T10:00:00+02:00", "2024-03-01T08:00:00Z"),
        "day": ({"type": "string", "format": "date"}, "2024-03-01", "2024-03-01"),
    }
    for name, property_, value in [
        ("point", {"anyOf": [point, {"type": "null"}]}, {"x": 1.5}),
        ("points", {"type": "array", "items": point}, [{"x": 1}, {}]),
        ("tags", {"type": "array", "items": {"type": ["string", "null"]}}, ["a", None]),
        ("grid", {"type": "array", "items": {"type": "array"}}, [[1], []]),
        ("pair", {"type": "array", "items": [{"type": "string"}]}, ["a", 1]),
        ("open", point | {"additionalProperties": True}, {"y": "b"}),
        ("mixed", {"type": ["string", "integer"]}, 1),
        ("tree", {"type": "object", "properties": {"up": {"$ref": "#"}}}, {"up": {}}),
    ]:
        properties[name] = property_, value, value
    record = {name: each[1] for name, each in properties.items()}
    lake.add(schema("t", {name: each[0] for name, each in properties.items()}), [(1, record)])
    definition = define(lake)
    assert definition.reread("t", definition.parse("t", record)) == {
        name: each[2] for name, each in properties.items() if each[2] is not None
    }
    assert "  repeated Points points = " in definition.text


def test_odd_names_and_descriptions_compile_and_stay_text(lake):
    names = ["a-b", "a_b", "aB", "AB", "a_b_2", "1", "é", "ü", "message", 'q"\\', "_", "a\nb"]
    names += ["google", "field", "\u202e", "id", "_id", "_sdc_x", "__v", "X_y", "_y"]
    nested = {"type": "object", "properties": {name: {"type": "string"} for name in names}}
    description = "*/ }\nmessage Injected {}\r\x00\x1b[2J \\"
    properties = {name: nested | {"description": description} for name in names}
    properties |= {"at": MOMENT, "": {}, "[x]": {}, "\0": {}, "\ud800": {}}
    deep = {"type": "string"}
    for _ in range(40):
        deep = {"type": "object", "properties": {"deep": deep}}
    record = {name: {inner: name + inner for inner in names} for name in names}
    for stream in "a-b", "a_b", "9", "Google":
        lake.add(schema(stream, properties | {"deep": deep}, []), [(1, record)])
    definition = define(lake)
    for stream in definition.names:
        assert definition.reread(stream, definition.parse(stream, record)) == record
    assert "  // message Injected {}" in definition.text
    assert definition.text.replace("\n", "").isprintable()


KINDS = [
    ({"type": "integer"}, -7, "-7"),
    ({"type": "number"}, 1.5, 1.5),
    ({"type": "string"}, "é", "é"),
    (MOMENT, "2024-03-01T00:00:00Z", "2024-03-01T00:00:00Z"),
    ({"type": "array", "items": {"type": "boolean"}}, [True], [True]),
    ({"type": "object", "properties": {"x": {"type": "string"}}}, {"x": "a"}, {"x": "a"}),
    ({"type": "object", "properties": {"x": {"type": "boolean"}}}, {"x": True}, {"x": True}),
]


@pytest.mark.parametrize("seed", range(3))
def test_bytes_of_an_earlier_definition_parse_under_every_later_one(tmp_path, seed):
    chance = random.Random(seed)
    lake = LakeFolder(tmp_path / "lake")
    written = []
    for second in range(8):
        kinds = {name: chance.choice(KINDS) for name in chance.sample("abcde", 4)}
        record = {name: kind[1] for name, kind in kinds.items()}
        lake.add(schema("t", {n: kind[0] for n, kind in kinds.items()}, []), [(second, record)])
        # The window leaves the older versions out, so properties go and come back.
        definition = define(lake, "--start-date", at(second).isoformat())
        written.append((kinds, definition.parse("t", record)))
        for earlier, message in written:
            read = definition.reread("t", message)
            kept = {name: kind[2] for name, kind in earlier.items() if kinds.get(name) is kind}
            assert {name: value for name, value in read.items() if value != {}} == kept
    assert "reserved" in definition.text


def test_a_field_keeps_its_number_through_renames_and_is_reserved_when_its_type_changes(lake):
    lake.add(schema("t", {"id": "integer", "a": "string", "b": "string"}), [(1, {"id": 1})])
    assert define(lake).numbers("t") == {"id": 1, "a": 2, "b": 3}
    swap = '{"t": {"stream": "u", "properties": {"a": "b", "b": "a"}}}'
    assert define(lake, "--renames", swap).numbers("u") == {"id": 1, "b": 2, "a": 3}
    assert define(lake).numbers("t") == {"id": 1, "a": 2, "b": 3}

    lake.add(schema("t", {"new": "string", "id": "number", "b": "string"}), [(2, {"id": 1})])
    definition = define(lake, "--renames", '{"t": {"properties": {"a": "new"}}}')
    assert definition.numbers("t") == {"new": 2, "b": 3, "id": 4}
    assert "reserved 1;" in definition.text


def test_the_numbers_that_protobuf_keeps_are_skipped(lake, tmp_path):
    lake.add_ids("t", [1])
    define(lake)
    numbers = tmp_path / "numbers.json"
    numbers.write_text(numbers.read_text().replace('"number": 1', '"number": 18999'))
    lake.add(schema("t", {"id": "integer", "a": "string"}), [(2, {"id": 1})])
    assert define(lake).numbers("t") == {"id": 18_999, "a": 20_000}

    flags = ["schemas", "--lake", lake.root, "--emit", "proto", "--numbers", numbers]
    for text, cause in [
        (numbers.read_text().replace("20000", "18999"), "listed twice"),
        ('{"lake": "x"}', "not a record of field numbers"),
        ("[1]", "not a record of field numbers"),
        ('{"version": 2}', "a later release"),
        ("\n<<<<<<< HEAD", "line 2"),
    ]:
        numbers.write_text(text)
        assert cause in singerlake(*flags, expect=2).stderr
        assert numbers.read_text() == text


def test_a_frozen_record_of_numbers_gives_the_same_definition(tmp_path):
    shutil.copy(ROOT / "fixtures/changes/numbers-format-1.json", tmp_path / "numbers.json")
    definition = Definition(ROOT / "fixtures/changes/lake", tmp_path)
    assert definition.text == (ROOT / "fixtures/changes/expected.proto").read_text()
