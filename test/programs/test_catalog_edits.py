"""Catalogs and configs as people and templates write them."""

import json

import pytest
from lake_files import schema
from programs import ids, messages, report, tap


@pytest.fixture
def replay(lake, tmp_path):
    """Replays with a discovered catalog, after `edit` has changed its entry and metadata."""
    address = {"type": "object", "properties": {"zip": {"type": "string"}}}
    row = {"id": 1, "email": "a@example.com", "address": {"zip": "1"}}
    lake.add(schema("t", {"id": "integer", "email": "string", "address": address}), [(1, row)])

    def run(edit, *flags):
        catalog = json.loads(tap("--lake", lake.root, "--discover").stdout)
        [entry] = catalog["streams"]
        edit(entry, entry["metadata"][0]["metadata"])
        (tmp_path / "catalog.json").write_text(json.dumps(catalog))
        return tap("--lake", lake.root, "--catalog", tmp_path / "catalog.json", *flags)

    return run


def deselect(*breadcrumb, **more):
    item = {"breadcrumb": breadcrumb, "metadata": {"selected": False, **more}}
    return lambda entry, _: entry["metadata"].append(item)


@pytest.mark.parametrize(
    ("edit", "key"),
    [
        (lambda entry, _: entry.update(key_properties="email"), ["email"]),
        (lambda _, own: own.update({"table-key-properties": "email"}), ["email"]),
        (lambda entry, _: entry.update(key_properties="id", replication_key=None), ["id"]),
        (lambda entry, _: entry.update(key_properties=None, stream_alias=None), ["id"]),
    ],
)
def test_a_key_is_spelled_in_a_catalog_as_in_a_message(replay, edit, key):
    result = replay(edit)
    assert messages(result.stdout, "SCHEMA")[0]["key_properties"] == key
    assert "WARNING" not in result.stderr


def edit_both_keys(entry, own):
    entry["key_properties"] = ["address"]
    own["table-key-properties"] = ["email"]


@pytest.mark.parametrize(
    ("edit", "way_out"),
    [
        (
            lambda entry, _: entry.update(stream_alias="people"),
            'renames: {"t":{"stream":"people"}}',
        ),
        (lambda entry, _: entry.update(stream="people"), 'renames: {"t":{"stream":"people"}}'),
        (lambda _, own: own.update({"replication-key": "id"}), "set start_date"),
        (lambda _, own: own.update(key_properties=["email"]), 'write "table-key-properties"'),
        (lambda _, own: own.update(replication_method="FULL_TABLE"), 'write "replication-method"'),
        (lambda _, own: own.update(Selected=False), 'write "selected"'),
        (lambda entry, own: (entry.update(selected=False), own.update(selected=True)), "overrules"),
        (edit_both_keys, "two different keys"),
        (deselect("properties", "id"), "give another key"),
        (deselect("properties", "email", inclusion="automatic"), '"inclusion": "available"'),
        (deselect("properties", "address", "zip"), 'put "properties" before each name'),
        (deselect("properties", "address", "properties", "ZIP"), "no property 'address.ZIP'"),
    ],
)
def test_an_edit_that_is_ignored_is_warned_of_with_the_way_to_get_it(replay, edit, way_out):
    [warning] = [line for line in replay(edit).stderr.splitlines() if "WARNING" in line]
    assert way_out in warning


def test_an_alias_that_renames_gives_is_not_warned_of(replay):
    renames = ["--renames", '{"t": {"stream": "people"}}']
    assert "WARNING" not in replay(lambda e, _: e.update(stream_alias="people"), *renames).stderr


def test_an_edited_schema_under_as_written_is_warned_of(replay):
    def edit(entry, _):
        entry["schema"]["properties"]["id"] = {"type": "number"}

    assert "set schema_mode: merged" in replay(edit, "--schema-mode", "as_written").stderr
    assert "WARNING" not in replay(lambda *_: None, "--schema-mode", "as_written").stderr


def test_a_key_that_arrives_late_is_warned_of_with_the_way_out(replay, lake):
    lake.add(schema("t", {"id": "integer"}, keys=[]), [(0, {"id": 1})])
    assert 'set keys: {"t":["id"]}' in replay(lambda *_: None).stderr
    by_setting = replay(lambda *_: None, "--keys", '{"t":["id"]}')
    by_catalog = replay(lambda _, own: own.pop("singerlake.key-fingerprint"))
    for result in by_setting, by_catalog:
        assert [sent["key_properties"] for sent in messages(result.stdout, "SCHEMA")] == [["id"]]


@pytest.mark.parametrize("spell", [float, str, lambda number: f"{number}.0", lambda n: f"{n}e0"])
def test_a_whole_number_in_a_setting_may_be_a_decimal_or_a_string(lake, tmp_path, spell):
    lake.add_ids("s", range(5))
    numbers = {"limit": 3, "threads": 2, "memory_limit": 10**8, "s3_timeout": 9, "max_errors": -1}
    config = {name: spell(number) for name, number in numbers.items()}
    config |= {"lake": str(lake.root), "sanitize": "True", "streams": '["s"]', "renames": "{}"}
    (tmp_path / "config").write_text(json.dumps(config))
    assert ids(tap("--config", tmp_path / "config").stdout) == [0, 1, 2]
    batches = json.dumps({"batch_size": spell(2), "storage": {"root": str(tmp_path)}})
    output = tap("--config", tmp_path / "config", "--batch-config", batches).stdout
    assert len(messages(output, "BATCH")) == 2
    assert report("plan", "--lake", lake.root, "--workers", spell(1))["units"]


@pytest.mark.parametrize("wrong", [1.5, "1.5", "1,000", "", "null", "ten", True])
def test_what_is_no_whole_number_is_still_refused(lake, tmp_path, wrong):
    (tmp_path / "config").write_text(json.dumps({"lake": str(lake.root), "limit": wrong}))
    assert "limit must be a whole number" in tap("--config", tmp_path / "config", expect=2).stderr


def test_a_state_whose_numbers_a_runner_has_made_decimals_resumes(lake, tmp_path):
    lake.add_ids("s", range(5))
    state = tap("--lake", lake.root, "--limit", "2").stdout.splitlines()[-1]
    (tmp_path / "state").write_text(json.dumps(json.loads(state, parse_int=float)))
    assert ids(tap("--lake", lake.root, "--state", tmp_path / "state").stdout) == [2, 3, 4]
