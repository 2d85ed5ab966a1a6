"""A mask fails closed. Wherever these tests write HIDDEN, it must not come out."""

import gzip
import hmac
import json

import pytest
from jsonschema import Draft202012Validator
from lake_files import at, schema
from programs import messages, singerlake, tap

MASK = {"email": "hash", "phone": "null", "/address/zip": "hash", "/tags/1": "null"}
COLUMNS = {name: {} for name in ["id", "email", "phone", "address", "tags"]}
TIME = '"time_extracted":"2024-03-01T00:00:00Z"'


def digest(text):
    return hmac.digest(b"HIDDEN secret", text.encode(), "sha256").hex()


@pytest.fixture
def flags(lake, tmp_path):
    config = {"lake": str(lake.root), "mask": {"t": MASK}, "mask_secret": "HIDDEN secret"}
    (tmp_path / "config").write_text(json.dumps(config | {"log_level": "debug"}))
    return ["--config", tmp_path / "config"]


def add_lines(lake, lines, header=None):
    header = json.dumps(header or schema("t", COLUMNS, []))
    lake.add_text("t", [at(0)], "\n".join([header, *lines]))


def record_line(members):
    return f'{{"type":"RECORD","stream":"t",{members},{TIME}}}'


SPELLINGS = [
    r""""record":{"\u0065mail" : "HIDDEN", "ph\u006fne":"HIDDEN"}""",
    r""""rec\u006frd":{"email":"HIDDEN","email":null,"phone":"HIDDEN","phone":1}""",
    '"record":{"email":"HIDDEN"},"record":{"email":"HIDDEN"}',
    '"record":["HIDDEN"],"record":{"id":1}',
    '"record":{"email":{"a":["HIDDEN"]},"phone":["HIDDEN"],"id":NaN}',
    '"record":{"address":{"zip":"HIDDEN","zip":"HIDDEN"},"address":{"zip":["HIDDEN"]}}',
    '"record":{"address":[{"zip":"HIDDEN"},[{"zip":"HIDDEN"}],"HIDDEN"]}',
    r""""record":{"address":"{\"zip\":\"HIDDEN\"}","tags":"a,HIDDEN"}""",
    '"record":{"tags":["a","HIDDEN"],"tags":{"1":"HIDDEN"}}',
    '"record":{"tags":{"label":"HIDDEN"}}',
]


@pytest.mark.parametrize("more", [[], ["--sanitize"], ["--add-record-metadata"], ["--latest-only"]])
def test_no_spelling_of_a_record_lets_a_value_through(lake, flags, tmp_path, more):
    # A line that repeats is read with a template, and the first few without.
    add_lines(lake, [record_line(members) for members in SPELLINGS for _ in range(50)])
    result = tap(*flags, *more)
    assert len(messages(result.stdout, "RECORD")) == 50 * len(SPELLINGS)
    assert "150 records had a value of another shape than mask expects" in result.stderr
    tap(*flags, *more, "--batch-config", json.dumps({"storage": {"root": str(tmp_path)}}))
    [batch] = tmp_path.glob("*.jsonl.gz")
    rows = gzip.decompress(batch.read_bytes()).decode()
    assert "HIDDEN" not in result.stdout + result.stderr + rows


@pytest.mark.parametrize(
    ("pointer", "value", "masked"),
    [
        ("/v/0/email", {"email": "HIDDEN"}, None),
        ("/v/0", {"0": "HIDDEN", "1": "kept"}, {"0": None, "1": "kept"}),
        ("/v/0", {"1": "kept"}, {"1": "kept"}),
        ("/v/01", {"01": "HIDDEN", "a": "kept"}, {"01": None, "a": "kept"}),
        ("/v/01", ["a", "HIDDEN"], [None, None]),
    ],
)
def test_an_index_hides_its_value_in_an_object_too(lake, pointer, value, masked):
    properties = {"email": {"type": "string", "enum": ["HIDDEN"]}}
    column = {"type": ["object", "array"], "properties": properties if "email" in value else {}}
    lake.add(schema("t", {"0": {}, "v": column}, []), [(0, {"v": value})])
    result = tap("--lake", lake.root, "--mask", json.dumps({"t": {pointer: "null", "0": "null"}}))
    header, message, _ = messages(result.stdout)
    assert message["record"] == {"v": masked}
    Draft202012Validator(header["schema"]).validate(message["record"])
    assert "HIDDEN" not in result.stdout + result.stderr


def test_a_name_that_is_repaired_or_renamed_into_a_masked_one_is_masked(lake, flags):
    add_lines(
        lake, [record_line(rf'"record":{{"{n}":"HIDDEN"}}') for n in ["mail", r"e\u0000mail"]]
    )
    result = tap(*flags, "--sanitize", "--renames", '{"t": {"properties": {"mail": "email"}}}')
    assert [m["record"] for m in messages(result.stdout, "RECORD")] == 2 * [
        {"email": digest("HIDDEN")}
    ]


def test_equal_values_get_equal_hashes_and_all_other_bytes_stay(lake, flags):
    hashed = {
        r'"\u00e9"': "é",
        '""': "",
        "42": "42",
        "4.20e1": "42",
        "-0.50": "-0.5",
        "25e-3": "0.025",
        "true": "true",
        '{"b": 1, "a": [2]}': '{"a":[2],"b":1}',
    }

    def line(email, zip_code, tag):
        others = rf'"id": 1.50e0 , "address":{{ "city":"\u00e9", "zip" : {zip_code} }}'
        return record_line(f'"record": {{ "email":\t{email} ,{others},"tags":[ 1.0, {tag} , 3]}}')

    add_lines(lake, [line(value, "null", 2) for value in hashed] + [line("null", 7, 2)])
    assert tap(*flags).stdout.splitlines()[1:-1] == [
        *(line(f'"{digest(text)}"', "null", "null") for text in hashed.values()),
        line("null", f'"{digest("7")}"', "null"),
    ]


QUOTING = {"enum": ["HIDDEN"], "default": "HIDDEN", "examples": ["HIDDEN"], "x-sample": "HIDDEN"}
TEXT = {"type": "string", "maxLength": 6, "pattern": "^HIDDEN$", **QUOTING}
ROW = {"email": "HIDDEN", "phone": "HIDDEN", "address": {"zip": "HIDDEN"}, "tags": ["a", "HIDDEN"]}
PROPERTIES = {
    "email": TEXT,
    "phone": {"oneOf": [TEXT, {"type": "integer"}]},
    "address": {"type": "object", "properties": {"zip": TEXT}, "default": ROW["address"]},
    "tags": {"type": "array", "items": {"type": "string", "enum": ROW["tags"]}},
}
REFERENCES = {name: {"$ref": f"#/definitions/{name}"} for name in PROPERTIES}


@pytest.mark.parametrize(
    "later",
    [
        {"properties": PROPERTIES, "examples": [ROW], "required": list(ROW)},
        {"properties": REFERENCES, "definitions": PROPERTIES},
        {"allOf": [{"properties": PROPERTIES}, {"const": ROW}]},
        {"oneOf": [{"properties": PROPERTIES}, {"properties": {"email": {"const": "other"}}}]},
        {"if": {"properties": PROPERTIES}, "then": {"enum": [ROW]}},
        {"patternProperties": {"^e": TEXT}, "additionalProperties": {"enum": list(ROW.values())}},
        {"properties": {"tags": {"prefixItems": [{}, TEXT], "items": False}}},
        {"properties": {"address": {"anyOf": [PROPERTIES["address"], {"type": "null"}]}}},
    ],
)
def test_no_schema_quotes_a_value_and_masked_records_fit_it(lake, flags, later):
    Draft202012Validator(later).validate(ROW)
    lake.add(schema("t", PROPERTIES, []), [(0, ROW)])
    lake.add(schema("t", {}, []) | {"schema": {"type": "object", **later}}, [(1, ROW)])
    for mode in "merged", "as_written":
        result = tap(*flags, "--schema-mode", mode)
        assert "HIDDEN" not in result.stdout + result.stderr
        for message in messages(result.stdout):
            if message["type"] == "SCHEMA":
                validator = Draft202012Validator(message["schema"])
            elif message["type"] == "RECORD":
                validator.validate(message["record"])
    assert "HIDDEN" not in tap(*flags, "--discover").stdout
    assert "HIDDEN" not in singerlake("plan", "--workers", "1", *flags).stdout
    assert "HIDDEN" not in singerlake("verify", "--records", *flags).stdout


@pytest.mark.parametrize(("declared", "kept"), [(["email", "id"], {}), (COLUMNS, TEXT)])
def test_additional_properties_stay_only_if_no_mask_can_reach_them(lake, flags, declared, kept):
    lake.add(schema("t", COLUMNS, []), [(0, {})])
    later = schema("t", {name: {} for name in declared}, [])
    later["schema"]["additionalProperties"] = TEXT
    lake.add(later, [(1, {})])
    sent = messages(tap(*flags, "--schema-mode", "as_written").stdout)
    assert [m for m in sent if m["type"] == "SCHEMA"][-1]["schema"]["additionalProperties"] == kept


def test_a_hash_is_a_string_and_null_keeps_the_type(lake, flags):
    time = {"type": "string", "format": "date-time"}
    lake.add(schema("t", COLUMNS | {"email": "integer", "phone": time}, ["email"]), [(0, {})])
    [entry] = json.loads(tap(*flags, "--discover").stdout)["streams"]
    assert entry["schema"]["properties"]["email"] == {"type": "string"}
    assert entry["schema"]["properties"]["phone"] == time | {"type": ["string", "null"]}


def test_a_stale_catalog_or_bookmark_brings_no_value_back(lake, flags, tmp_path):
    lake.add(schema("t", PROPERTIES, []), [(0, ROW)])
    lake.add(schema("t", {"id": "integer"}, []), [(1, {"id": 1})])
    (tmp_path / "catalog").write_text(tap("--lake", lake.root, "--discover").stdout)
    (tmp_path / "state").write_text(tap("--lake", lake.root).stdout.splitlines()[-1])
    assert "HIDDEN" in (tmp_path / "state").read_text()
    lake.add(schema("t", {"id": "integer"}, []), [(2, {"id": 2})])
    for more in ["--catalog", tmp_path / "catalog"], ["--state", tmp_path / "state"], []:
        result = tap(*flags, *more)
        assert "email" in messages(result.stdout, "SCHEMA")[0]["schema"]["properties"]
        assert "HIDDEN" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    "line",
    [
        'ail":"HIDDEN"}}',
        '{"type":"RECORD","stream":"t","record":{"email":"HIDDEN',
        '{"type":"RECORD","stream":"t","record":{},"time_extracted":"HIDDEN"}',
        '{"type":"RECORD","stream":"t","record":{"_sdc_extracted_at":{"email":"HIDDEN"}}}',
    ],
)
def test_no_message_about_a_bad_line_quotes_it(lake, flags, tmp_path, line):
    add_lines(lake, [line])
    failed = tap(*flags, expect=1)
    skipped = tap(*flags, "--max-errors", "1", "--dead-letter", tmp_path / "dead")
    for text in failed.stderr, skipped.stderr, singerlake("verify", *flags, expect=1).stdout:
        assert "gz, line 2" in text or "gz:2" in text
        assert "HIDDEN" not in text
    assert any(b"HIDDEN" in path.read_bytes() for path in (tmp_path / "dead").iterdir())


def test_values_of_every_length_get_the_hash_that_python_gives(lake):
    values = ["x" * size for size in range(200)]
    rows = [(n, {"id": n, "email": value}) for n, value in enumerate(values)]
    lake.add(schema("t", COLUMNS), rows)
    flags = ["--mask", '{"t": {"email": "hash"}}', "--mask-secret", "HIDDEN secret"]
    sent = messages(tap("--lake", lake.root, *flags).stdout, "RECORD")
    assert [each["record"]["email"] for each in sent] == list(map(digest, values))
