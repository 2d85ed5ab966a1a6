"""where, keys and drop_deleted, by themselves and together with masks and the other settings."""

import gzip
import hmac
import json
import random
from pathlib import Path

import pytest
from changing_table import add_history
from lake_files import at, schema
from programs import ids, messages, report, singerlake, tap
from running_tap import RunningTap

WHERES = [
    {},
    {"customer": 2.0},
    {"customer": [1, None], "/address/country": ["DE", "SE"]},
    {"/address/country": None},
    {"email": "é@example.com"},
    {"address": {"country": "DE"}},
]
MASKS = [{}, {"email": "hash"}, {"id": "hash", "customer": "null"}, {"/address/country": "hash"}]


def value_at(record, name):
    for step in name.strip("/").split("/"):
        record = (record or {}).get(step)
    return record


def masked(record, mask):
    record = json.loads(json.dumps(record))
    for name, method in mask.items():
        parent, _, last = name.strip("/").rpartition("/")
        holder = value_at(record, parent) if parent else record
        if (holder or {}).get(last) is not None:
            digest = hmac.digest(b"secret", str(holder[last]).encode(), "sha256").hex()
            holder[last] = digest if method == "hash" else None
    return record


def model(history, key, config):
    """Returns the records that a run with no state sends."""
    history = [m for m in history if m["time_extracted"] < config["end_date"]]
    rows = {}
    for index, message in enumerate(history):
        if message["type"] == "RECORD":
            values = tuple(message["record"].get(name) for name in key)
            has_key = config["latest_only"] and key and None not in values
            rows.pop(values if has_key else index, None)
            rows[values if has_key else index] = message
        elif config["drop_deleted"]:
            rows = {k: m for k, m in rows.items() if m.get("version", 0) >= message["version"]}
    return [
        masked(record, config["mask"]["t"])
        for record in (message["record"] for message in rows.values())
        if not (config["drop_deleted"] and record.get("_sdc_deleted_at"))
        and all(
            value_at(record, name) in (wanted if isinstance(wanted, list) else [wanted])
            for name, wanted in config["where"]["t"].items()
        )
    ]


def records_in(output):
    records = []
    for message in messages(output):
        records += [message["record"]] if message["type"] == "RECORD" else []
        for url in message.get("manifest", []):
            for row in map(json.loads, gzip.decompress(Path(url[7:]).read_bytes()).splitlines()):
                del row["_sdc_extracted_at"], row["_sdc_table_version"]
                records.append(row)
    return records


@pytest.mark.parametrize("seed", range(80))
def test_any_combination_sends_what_the_model_does(lake, tmp_path, seed):
    chance = random.Random(seed)
    key = chance.choice([["id"], []])
    history = add_history(lake, chance, "t", key)
    is_latest = chance.random() < 0.7
    config = {
        "lake": str(lake.root),
        "end_date": f"{at(chance.choice([12, 17, 99])):%Y-%m-%dT%H:%M:%SZ}",
        "where": {"t": chance.choice([{}, *WHERES])},
        "mask": {"t": chance.choice(MASKS)},
        "mask_secret": "secret",
        "latest_only": is_latest,
        "drop_deleted": is_latest and chance.random() < 0.7,
        "state_interval": 3,
    }
    if chance.random() < 0.4:
        key = chance.choice([["id"], ["id", "email"], []])
        config["keys"] = {"t": key}
    if chance.random() < 0.3:
        config["batch_config"] = {"batch_size": 4, "storage": {"root": str(tmp_path)}}
    renamed = {"email": "customer", "customer": "email", "id": "key", "_sdc_deleted_at": "gone"}
    new_names = chance.choice([{}, renamed])
    config["renames"] = {"t": {"stream": "u", "properties": new_names}} if new_names else {}
    (tmp_path / "config").write_text(json.dumps(config))
    flags = ["--config", tmp_path / "config"]

    deselected = chance.choice([None, None, "address", "_sdc_deleted_at"])
    if deselected:
        catalog = json.loads(tap(*flags, "--discover").stdout)
        breadcrumb = ["properties", new_names.get(deselected, deselected)]
        choice = {"breadcrumb": breadcrumb, "metadata": {"selected": False}}
        catalog["streams"][0]["metadata"].append(choice)
        (tmp_path / "catalog").write_text(json.dumps(catalog))
        flags += ["--catalog", tmp_path / "catalog"]

    def expected(**changes):
        return [
            {new_names.get(name, name): v for name, v in record.items() if name != deselected}
            for record in model(history, key, config | changes)
        ]

    result = tap(*flags)
    assert records_in(result.stdout) == expected()
    assert "WARNING" not in result.stderr
    [header] = messages(result.stdout, "SCHEMA")
    assert header["key_properties"] == [new_names.get(name, name) for name in key]

    mode = "auto" if config["drop_deleted"] else "never"
    shards = [tap(*flags, "--shard", f"{n}/2", "--activate-version", mode) for n in (0, 1)]
    sharded = [record for shard in shards for record in records_in(shard.stdout)]
    assert sorted(sharded, key=repr) == sorted(expected(), key=repr)

    # A stream that has a bookmark gets its deletions.
    lines = result.stdout.splitlines()
    states = [n for n, line in enumerate(lines) if line.startswith('{"type":"STATE"')]
    (tmp_path / "state").write_text(lines[states[-1]])
    assert records_in(tap(*flags, "--state", tmp_path / "state").stdout) == []
    if len(states) > 1:
        stop = chance.choice(states[:-1])
        (tmp_path / "state").write_text(lines[stop])
        rest = records_in(tap(*flags, "--state", tmp_path / "state").stdout)
        everything = expected(drop_deleted=False)
        assert rest == everything[everything.index(records_in("\n".join(lines[:stop]))[-1]) + 1 :]


def add_versions(lake, *syncs):
    """Each sync is a table version, its ids, and maybe a bad line."""
    for version, keys, *bad in syncs:
        lines = [schema("t", {"id": "integer"})]
        for key in keys:
            envelope = {"stream": "t", "time_extracted": at(10 * version + key).isoformat()}
            lines.append({"type": "RECORD", "record": {"id": key}, "version": version, **envelope})
        lines.append({"type": "ACTIVATE_VERSION", "stream": "t", "version": version})
        text = "\n".join([*map(json.dumps, lines[:-1]), *bad, json.dumps(lines[-1])])
        lake.add_text("t", [at(10 * version + key) for key in keys], text)


def test_an_incomplete_version_drops_no_row_unless_it_is_always_activated(lake):
    add_versions(lake, (1, [1, 2, 3]), (2, [1, 2]), (3, [1], "{"))
    flags = ["--lake", lake.root, "--latest-only", "--drop-deleted", "--max-errors", "1"]
    assert ids(tap(*flags).stdout) == [2, 1]
    assert ids(tap(*flags, "--activate-version", "never").stdout) == [2, 1]
    assert ids(tap(*flags, "--activate-version", "always").stdout) == [1]


def test_deletions_go_out_if_the_state_has_a_bookmark_that_the_run_ignores(lake, tmp_path):
    header = schema("t", {"id": "integer", "_sdc_deleted_at": "string"})
    lake.add(header, [(1, {"id": 1}), (2, {"id": 2, "_sdc_deleted_at": "2024-03-01"})])
    flags = ["--lake", lake.root, "--latest-only", "--drop-deleted"]
    first = tap(*flags, "--start-date", "2024-03-01").stdout
    assert ids(first) == [1]
    (tmp_path / "state").write_text(first.splitlines()[-1])
    assert ids(tap(*flags, "--state", tmp_path / "state").stdout) == [1, 2]


def test_following_filters_every_pass_and_sends_later_deletions(lake):
    header = schema("t", {"id": "integer", "_sdc_deleted_at": "string"})
    gone = {"_sdc_deleted_at": "2024-03-01"}
    lake.add(header, [(1, {"id": 1}), (2, {"id": 2} | gone), (3, {"id": 3})])
    flags = ["--latest-only", "--drop-deleted", "--where", '{"t": {"id": [1, 2]}}']
    with RunningTap(lake.root, *flags) as follower:
        assert follower.next_outline() == ["SCHEMA", 1]
        lake.add(header, [(4, {"id": 3}), (5, {"id": 1} | gone)])
        assert follower.next_outline() == [1]


def test_values_compare_as_keys_do_and_keep_their_bytes(lake):
    values = ["1", "1.0", "10e-1", '"1"', '"\\u0031"', "true", '[1, "a"]', "9007199254740993"]
    lines = [
        f'{{"type":"RECORD", "stream":"t", "record":{{"id":{n}, "v":0, "\\u0076": {value} }},'
        '"time_extracted":"2024-03-01T00:00:00Z"}'
        for n, value in enumerate(values)
    ]
    header = json.dumps(schema("t", {"id": "integer", "v": {}}))
    lake.add_text("t", [at(0)], "\n".join([header, *lines]))
    for condition, matches in [
        ('"v": 1', [0, 1, 2]),
        ('"v": "1"', [3, 4]),
        ('"v": [true, [1.0, "a"]]', [5, 6]),
        ('"/v/1": "a"', [6]),
        ('"v": 9007199254740992', []),
        ('"v": []', []),
    ]:
        output = tap("--lake", lake.root, "--where", f'{{"t": {{{condition}}}}}').stdout
        assert output.splitlines()[1:-1] == [lines[n] for n in matches]


@pytest.mark.parametrize(
    ("flag", "setting", "cause"),
    [
        ("--where", {"order": {"id": 1}}, "stream 'order', which the lake does not have"),
        ("--mask", {"order": {}}, "The lake has: orders, users"),
        ("--mask", {"users": {"emial": "null"}}, "The nearest is 'email'"),
        ("--where", {"users": {"/adress/zip": 1}}, "the property 'adress'"),
        ("--keys", {"users": ["mail"]}, "from before any renames"),
    ],
)
def test_a_name_that_the_lake_lacks_ends_the_run_before_any_output(lake, flag, setting, cause):
    lake.add_ids("orders", [1])
    lake.add(schema("users", {"id": "integer", "email": "string"}), [(2, {"id": 1})])
    renames = json.dumps({"users": {"properties": {"email": "mail"}}})
    flags = ["--lake", lake.root, "--renames", renames, flag, json.dumps(setting)]
    for mode in [], ["--discover"], ["--test=schema"], ["--follow"], ["--stream", "orders"]:
        result = tap(*flags, *mode, expect=2)
        assert result.stdout == ""
        assert cause in result.stderr


def test_a_name_counts_wherever_the_lake_has_it(lake):
    lake.add(schema("t", {"id": "integer", "old": "string"}), [(0, {"id": 0})])
    headers = [schema("t", {"id": "integer"}), schema("t", {"mid": "string"})]
    lake.add_text("t", [at(1)], "\n".join(map(json.dumps, headers)))
    lake.add_text("elsewhere", [at(1)], json.dumps(schema("misfiled", {"id": "integer"})))
    for second in range(2, 9):
        lake.add_ids("t", [second])
    mask = json.dumps({"t": {"old": "null", "mid": "null"}, "misfiled": {}})
    flags = ["--lake", lake.root, "--stream", "t", "--start-date", at(8).isoformat()]
    assert ids(tap(*flags, "--mask", mask).stdout) == [8]


def test_a_likely_mistake_is_warned_of(lake):
    address = {"type": "object", "properties": {"zip": {"type": "string"}}}
    lake.add(schema("t", {"id": "integer", "address": address}), [(1, {"id": 1})])
    log = tap("--lake", lake.root, "--where", '{"t": {"id": "1", "/address/zpi": "1"}}').stderr
    assert "another type than integer" in log
    assert "'/address/zpi', which the newest schema" in log


def test_a_condition_on_the_items_of_an_array_needs_an_index(lake):
    items = {"type": "array", "items": {"type": "object", "properties": {"sku": {}}}}
    lake.add(
        schema("t", {"id": "integer", "items": items}), [(1, {"id": 1, "items": [{"sku": 7}]})]
    )
    result = tap("--lake", lake.root, "--where", '{"t": {"/items/0/sku": 7}}')
    assert ids(result.stdout) == [1]
    assert "WARNING" not in result.stderr
    result = tap("--lake", lake.root, "--where", '{"t": {"/items/sku": 7}}')
    assert "does not search an array" in result.stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"stream_maps": {"t": {"id": "md5(id)"}}}, "where, mask, keys and renames"),
        ({"drop_deleted": True}, "needs latest_only"),
        ({"mask": {"t": {"id": "hash"}}}, "needs mask_secret"),
        ({"mask": {"t": {"id": "null"}}}, "it is in the key of stream 't'"),
        ({"mask": {"t": {"id": "md5"}}}, 'must be "hash" or "null"'),
        ({"mask": {"t": {"/id/*/email": "null"}}}, "has no wildcard"),
        ({"mask": {"t": ["id"]}}, 'mask must look like {"t": {"email"'),
        ({"where": {"id": 1}}, "where must look like"),
        ({"where": {"t": {"/a~b": 1}}}, "not a JSON Pointer"),
        ({"keys": {"t": ["/a/b"]}}, "top-level properties"),
        ({"keys": {"t": [1]}}, "keys must look like"),
    ],
)
def test_a_setting_that_cannot_work_is_refused(lake, tmp_path, settings, cause):
    lake.add_ids("t", [1])
    (tmp_path / "config").write_text(json.dumps(settings))
    result = tap("--lake", lake.root, "--config", tmp_path / "config", expect=2)
    assert result.stdout == ""
    assert cause in result.stderr


def test_empty_settings_change_nothing(lake, tmp_path):
    lake.add_ids("t", [1])
    empty = {name: {} for name in ["stream_maps", "where", "mask", "keys"]}
    (tmp_path / "config").write_text(json.dumps(empty))
    result = tap("--lake", lake.root, "--config", tmp_path / "config")
    assert result.stdout == tap("--lake", lake.root).stdout
    assert "WARNING" not in result.stderr


@pytest.mark.parametrize("setting", ["mask", "where"])
def test_no_later_value_drops_an_earlier_one(lake, tmp_path, setting):
    lake.add(schema("t", {"a": {}, "b": {}}, []), [(0, {})])
    first, second = '{"t": {"a": null}}', '{"t": {"b": null}}'
    repeats = ['{"t": {"a": null}, "t": {"b": null}}', ' {"t": {"a": null, "\\u0061": null}}']

    def config(*values):
        path = tmp_path / f"config-{len(list(tmp_path.iterdir()))}"
        path.write_text(" {" + ", ".join(f'"{setting}": {value}' for value in values) + "}")
        return ["--config", path]

    for flags in [
        [f"--{setting}", first, f"--{setting}", second],
        [*config(first), f"--{setting}", second],
        config(first) + config("null"),
        config(first, second),
        *([f"--{setting}", text] for text in repeats),
        *(config(text) for text in repeats),
        *(config(json.dumps(text)) for text in repeats),
    ]:
        assert "more than once" in tap("--lake", lake.root, *flags, expect=2).stderr
    tap("--lake", lake.root, *config("{}"), *config(first), f"--{setting}", first)


def test_keys_holds_for_every_version_mode_and_command(lake, tmp_path):
    for second, key in enumerate([[], ["id"], ["id", "region"]]):
        header = schema("t", {"id": "integer", "region": "string"}, key)
        lake.add(header, [(second, {"id": second, "region": "eu"})])
    assert "the keys setting" in tap("--lake", lake.root, "--latest-only", expect=2).stderr
    (tmp_path / "config").write_text(json.dumps({"lake": str(lake.root), "keys": {"t": "region"}}))
    flags = ["--config", tmp_path / "config"]
    for mode in "merged", "as_written":
        result = tap(*flags, "--latest-only", "--schema-mode", mode)
        assert [m["key_properties"] for m in messages(result.stdout, "SCHEMA")] == [["region"]]
        assert ids(result.stdout) == [2]
    assert report("verify", *flags)["warnings"] == []
    catalog = json.loads(singerlake("plan", "--workers", "1", *flags).stdout)["catalog"]
    assert catalog == json.loads(tap(*flags, "--discover").stdout)

    catalog["streams"][0]["metadata"][0]["metadata"]["table-key-properties"] = ["id"]
    (tmp_path / "catalog").write_text(json.dumps(catalog))
    result = tap(*flags, "--catalog", tmp_path / "catalog")
    assert messages(result.stdout, "SCHEMA")[0]["key_properties"] == ["region"]
    assert "and not with the catalog's" in result.stderr
