import hmac
import json

import pytest
import yaml
from lake_files import schema
from meltano_project import MeltanoProject, yaml_in_guide
from programs import ROOT, ids, messages, run

ADDRESS = {"type": "object", "properties": {"city": {"type": "string"}, "zip": {"type": "string"}}}
USERS = schema("users", {"id": "integer", "name": "string", "address": ADDRESS})


def user(second, key, name):
    return second, {"id": key, "name": name, "address": {"city": "Leeds", "zip": "LS1"}}


def records_moved(log):
    points = [
        line["metric_info"]
        for line in log
        if line.get("name") == "tap-singerlake" and "metric_info" in line
    ]
    assert points
    return sum(point["value"] for point in points if point["metric"] == "record_count")


def test_the_guide_from_install_to_late_chunks(lake, database, wheel, tmp_path):
    day = 86_400
    lake.add(USERS, [user(0, 1, "first"), user(1, 2, "first")])
    lake.add(USERS, [user(9 * day, 1, "second"), user(9 * day, 3, "first")])
    lake.add_ids("orders", [5])
    meltano = MeltanoProject(
        tmp_path / "project",
        yaml_in_guide("meltano.md"),
        SINGERLAKE_WHEEL=wheel,
        LAKE=lake.root,
        DATABASE_URL=database.url,
    )

    def sync(*flags):
        return records_moved(meltano.run(*flags, "tap-singerlake", "target-postgres"))

    def names():
        return [row["name"] for row in database.rows("users")]

    meltano("install")
    meltano("config", "test", "tap-singerlake")
    meltano("select", "tap-singerlake", "*", "*")
    meltano("select", "tap-singerlake", "--exclude", "users", "address.zip")

    assert sync() == 5
    assert database.rows("users")[0] == {"id": 1, "name": "second", "address": {"city": "Leeds"}}
    assert database.rows("orders") == [{"id": 5}]
    assert sync() == 0

    lake.add(USERS, [user(9 * day, 3, "second")], sequence=1)  # In the bookmark's own second.
    assert sync() == 1
    assert names() == ["second", "first", "second"]

    lake.add(USERS, [user(8 * day, 1, "late and stale"), user(8 * day, 2, "late")])
    assert sync() == 5
    assert names() == ["second", "late", "second"]

    assert sync("--full-refresh") == 8
    assert sync() == 0
    assert names() == ["second", "late", "second"]


@pytest.mark.parametrize("path", sorted((ROOT / "meltano").iterdir()), ids=lambda path: path.stem)
def test_the_definition_agrees_with_about(path):
    definition = yaml.safe_load(path.read_text())
    program = ROOT / "build/release/bin" / definition["executable"]
    about = json.loads(run(program, "--about", "--format", "json").stdout)

    def as_meltano_has_it(name, setting):
        kinds = {"array": "array", "boolean": "boolean", "integer": "integer", "number": "decimal"}
        kinds["object"] = "object"
        kind = kinds.get(str(setting["type"]), "string")
        expected = {"name": name, "kind": kind, "description": setting["description"]}
        if setting.get("format") == "date-time":
            expected["kind"] = "date_iso8601"
        if "enum" in setting:
            expected["kind"] = "options"
            expected["options"] = [{"label": value, "value": value} for value in setting["enum"]]
        if "default" in setting:
            expected["value"] = setting["default"]
        if setting.get("secret"):
            expected["sensitive"] = True
        if name == "default_target_schema":
            expected["value"] = "$MELTANO_EXTRACT__LOAD_SCHEMA"
        return expected

    settings = about["settings"]
    assert definition["settings"] == [as_meltano_has_it(*s) for s in settings["properties"].items()]
    assert definition["settings_group_validation"] == [settings["required"]]
    for key in "name", "description", "capabilities":
        assert definition[key] == about[key]


def test_meltano_can_add_and_run_the_definition(lake, wheel, tmp_path):
    lake.add_ids("orders", [1, 2])
    meltano = MeltanoProject(
        tmp_path / "project",
        "send_anonymous_usage_stats: false\n",
        SINGERLAKE_WHEEL=wheel,
        TAP_SINGERLAKE_LAKE=lake.root,
        TAP_SINGERLAKE_START_DATE="2024-03-01T00:00:02Z",
    )
    meltano("add", "--from-ref", ROOT / "meltano/tap-singerlake.yml", "tap-singerlake")
    assert meltano("invoke", "tap-singerlake").stdout.count('"RECORD"') == 1


def test_filters_and_masks_as_meltano_passes_them(lake, wheel, tmp_path):
    lake.add(USERS, [user(0, 1, "first"), user(1, 2, "second"), user(2, 3, None)])
    definition = yaml.safe_load((ROOT / "meltano/tap-singerlake.yml").read_text())
    project = {"send_anonymous_usage_stats": False, "plugins": {"extractors": [definition]}}
    meltano = MeltanoProject(
        tmp_path / "project", "", SINGERLAKE_WHEEL=wheel, TAP_SINGERLAKE_MASK_SECRET="s"
    )

    def invoke_with(config, **options):
        definition["config"] = {"lake": str(lake.root), **config}
        (meltano.folder / "meltano.yml").write_text(yaml.dump(project))
        return meltano("invoke", "tap-singerlake", **options)

    choices = {
        "where": {"users": {"id": [2, 4], "/address/city": "Leeds"}},
        "mask": {"users": {"id": "hash", "name": "null", "/address/zip": "null"}},
        "keys": {"users": ["id"]},
    }
    [message] = messages(invoke_with(choices).stdout, "RECORD")
    key = hmac.digest(b"s", b"2", "sha256").hex()
    assert message["record"] == {"id": key, "name": None, "address": {"city": "Leeds", "zip": None}}

    assert ids(invoke_with({"where": {"users": {"name": [None]}}}).stdout) == [3]
    # Meltano leaves a bare null out of the config that it gives to the tap.
    for setting in ("mask", "where"):
        result = invoke_with({setting: {"users": {"name": None}}}, expect=1)
        assert f"{setting}.users.name is a bare null" in " ".join(result.stderr.split())
        assert "second" not in result.stdout


def test_the_bulk_target_from_its_definition(database, lake, wheel, tmp_path):
    project = yaml.safe_load(yaml_in_guide("meltano.md"))
    del project["plugins"]["loaders"]
    meltano = MeltanoProject(
        tmp_path / "project",
        yaml.dump(project),
        SINGERLAKE_WHEEL=wheel,
        LAKE=lake.root,
        TARGET_POSTGRES_BULK_SQLALCHEMY_URL=database.url,
    )
    meltano("add", "--from-ref", ROOT / "meltano/target-postgres-bulk.yml", "target-postgres-bulk")
    for second in 1, 2:
        lake.add(schema("clicks", {"id": "integer"}, []), [(second, {"id": second})])
        log = meltano.run("tap-singerlake", "target-postgres-bulk")
        assert [entry for entry in log if "WARNING" in entry["event"]] == []
    # The stream has no key, so a state that Meltano had not saved would repeat a row.
    assert database.query("select id from tap_singerlake.clicks order by id") == "1\n2\n"
